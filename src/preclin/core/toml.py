"""TOML files as people save and edit them."""

import json
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from preclin.core.errors import InputError


def load_toml(file: Any) -> tuple[str, dict[str, Any]]:
    """The text and the values of a path, or of anything else with `name` and `read_bytes`."""
    try:
        text = file.read_bytes().decode("utf-8-sig")
        return text, tomllib.loads(text)
    except OSError as error:
        raise InputError(f"Cannot open {file}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{file.name} is not UTF-8 text (line {line}). Save it as UTF-8."
        ) from error
    except tomllib.TOMLDecodeError as error:
        last = text.rstrip().count("\n") + 1
        fault = str(error).replace("at end of document", f"at line {last}, where the file ends")
        raise InputError(
            f"{file.name} is not TOML: {fault}. Give each key once, with words in straight quotes "
            'and several values in brackets: key = "two words", key = [0, 1.5] or key = true. '
            "In a path, write / for \\."
        ) from error


class Statement(NamedTuple):
    """A key with its value, or a table's header, on the lines `first:end`."""

    path: tuple[str, ...]
    first: int
    end: int
    is_header: bool


def statements(text: str) -> list[Statement]:
    """Of a text that loads. The library keeps no lines, but each statement loads by itself."""
    rows, first = text.split("\n"), 0
    found, table = list[Statement](), tuple[str, ...]()
    for end, row in enumerate(rows, start=1):
        if end > first + 1 and not any(closing in row for closing in ("]", "}", '"""', "'''")):
            continue
        with suppress(tomllib.TOMLDecodeError):
            value, keys = tomllib.loads("\n".join([*rows[first:end], ""])), tuple[str, ...]()
            while isinstance(value, dict) and len(value) == 1:
                ((key, value),) = value.items()
                keys += (key,)
            if is_header := rows[first].lstrip().startswith("["):
                table, keys = keys, ()
            if keys or is_header:
                found.append(Statement(table + keys, first, end, is_header))
            first = end
    return found


def toml_text(value: Any) -> str:
    """A value as one would type it: a table on one line, and a list too unless it is long."""
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key} = {toml_text(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list | tuple):
        items = [*map(toml_text, value)]
        short = ", ".join(items)
        return f"[{short}]" if len(short) < 70 else "[\n    " + ",\n    ".join(items) + ",\n]"
    text = json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", r"\u007f")
    return text.removesuffix(".0")
