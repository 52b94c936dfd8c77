"""The one error that bad input raises."""

from collections.abc import Sequence

from preclin.core.mentions import in_python, worded

SHOWN_PROBLEMS = 20


class InputError(ValueError):
    """A file or an option cannot be used. The message says what, where and what to do."""

    @property
    def message(self) -> str:
        """With its mentions of options, for an interface to word. `str` words them for Python."""
        return self.args[0]

    def __str__(self) -> str:
        return worded(self.message, in_python)


def refuse(problems: Sequence[str]) -> None:
    """Raise one `InputError` that lists all the problems, if there are any."""
    if len(problems) == 1:
        raise InputError(problems[0])
    if problems:
        lines = [f"- {problem}" for problem in problems[:SHOWN_PROBLEMS]]
        if len(problems) > SHOWN_PROBLEMS:
            lines.append(f"- and {len(problems) - SHOWN_PROBLEMS} more")
        raise InputError("\n".join([f"{len(problems)} problems:", *lines]))
