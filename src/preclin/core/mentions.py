"""Options and commands inside a message, as data that each interface words in its own way.

`mention("start_day")` stands in a sentence until an interface replaces it: with `--start-day` in
the terminal, `start_day=` in Python, and the field's label on the page.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_EDGE = "\ufdd0"  # a noncharacter, which Unicode keeps for a program's own use


@dataclass(frozen=True)
class Mention:
    """An option, with any values that the message suggests for it; or a command."""

    name: str
    values: tuple[Any, ...] = ()
    is_command: bool = False

    def __str__(self) -> str:
        return _EDGE + json.dumps([self.name, self.values, self.is_command]) + _EDGE


Voice = Callable[[Mention], str]


def mention(option: str, *values: str | float | bool) -> str:
    """As in `mention("window", 0, 21)`, or `mention("published", True)` for a switch."""
    return str(Mention(option, values))


def mention_command(name: str) -> str:
    return str(Mention(name, is_command=True))


def pieces(text: str) -> list[str | Mention]:
    """A message's plain parts and its mentions, in order."""
    return [_decoded(piece) for piece in text.split(_EDGE)] if _EDGE in text else [text]


def _decoded(piece: str) -> str | Mention:
    try:
        name, values, is_command = json.loads(piece)
        return Mention(name, tuple(values), is_command)
    except (ValueError, TypeError):
        return piece


def worded(text: str, voice: Voice) -> str:
    return "".join(piece if isinstance(piece, str) else voice(piece) for piece in pieces(text))


def in_python(said: Mention) -> str:
    if said.is_command:
        return f"preclin.{'read' if said.name == 'inspect' else said.name}()"
    value = said.values[0] if len(said.values) == 1 else said.values
    return f"{said.name}={value!r}" if said.values else f"{said.name}="
