"""Options and commands inside a message, as data that each interface words in its own way.

`mention("start_day")` stands in a sentence until an interface replaces it: with `--start-day` in
the terminal, `start_day=` in Python, and the field's label on the page.
"""

import json
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

_EDGE = "\ufdd0"  # a noncharacter, which Unicode keeps for a program's own use
_MENTION = re.compile(rf'{_EDGE}(\["\w+", \[[ -~]*\], (?:true|false)\]){_EDGE}')


@dataclass(frozen=True)
class Mention:
    """An option, with any values that the message suggests for it; or a command."""

    name: str
    values: tuple[Any, ...] = ()
    is_command: bool = False

    def __str__(self) -> str:
        return _EDGE + json.dumps([self.name, self.values, self.is_command], default=float) + _EDGE


Voice = Callable[[Mention], str]


def mention(option: str, *values: str | float | bool) -> str:
    """As in `mention("window", 0, 21)`, or `mention("published", True)` for a switch."""
    return str(Mention(option, values))


def mention_command(name: str) -> str:
    return str(Mention(name, is_command=True))


def mentions(text: str) -> list[Mention]:
    found = map(json.loads, _MENTION.findall(text))
    return [Mention(name, tuple(values), is_command) for name, values, is_command in found]


def worded(text: str, voice: Voice) -> str:
    if _EDGE not in text:
        return text
    pieces = _MENTION.split(text)
    pieces[1::2] = map(voice, mentions(text))
    # Added and not joined, so that a voice that gives markup has the rest escaped.
    return reduce(operator.add, pieces)


def in_python(said: Mention) -> str:
    if said.is_command:
        return f"preclin.{'read' if said.name == 'inspect' else said.name}()"
    value = said.values[0] if len(said.values) == 1 else said.values
    return f"{said.name}={value!r}" if said.values else f"{said.name}="
