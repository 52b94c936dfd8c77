"""Options and commands as they are typed in a terminal."""

import re

from preclin.core.mentions import Mention


def in_terminal(said: Mention) -> str:
    if said.is_command:
        return f"`preclin {said.name}`"
    name = said.name.replace("_", "-")
    if said.values and isinstance(said.values[0], bool):
        return f"--{name}" if said.values[0] else f"--no-{name}"
    return " ".join([f"--{name}", *map(_typed, said.values)])


def _typed(value: str | float) -> str:
    text = value if isinstance(value, str) else f"{value:g}"
    # Double quotes are the only ones that every shell strips.
    return text if re.fullmatch(r"[\w@.+-]+", text) else f'"{text}"'
