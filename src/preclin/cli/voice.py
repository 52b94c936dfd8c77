"""Options and commands as they are typed in a terminal."""

import re

from preclin.core.mentions import Mention
from preclin.core.options import flag


def in_terminal(said: Mention) -> str:
    if said.is_command:
        return f"`preclin {said.name}`"
    if said.values and isinstance(said.values[0], bool):
        return flag(said.name if said.values[0] else f"no_{said.name}")
    return " ".join([flag(said.name), *map(_typed, said.values)])


def _typed(value: str | float) -> str:
    text = str(value) if isinstance(value, str | int) else f"{value:g}"
    # Double quotes are the only ones that every shell strips.
    return text if re.fullmatch(r"[\w@.+-]+", text) else f'"{text}"'
