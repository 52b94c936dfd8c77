"""TOML files as people save them."""

import tomllib
from typing import Any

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
            f'{file.name} is not TOML: {fault}. Write lines such as key = 1.5 or key = "word".'
        ) from error
