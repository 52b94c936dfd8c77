"""The one error that bad input raises."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from preclin.core.mentions import in_python, worded

SHOWN_PROBLEMS = 20
T = TypeVar("T")
U = TypeVar("U")


class InputError(ValueError):
    """A file or an option cannot be used. The message says what, where and what to do."""

    def __init__(self, message: str) -> None:
        super().__init__(worded(message, in_python))
        self.message = message  # with its mentions of options, for an interface to word


def each_checked(check: Callable[[T], U], items: Iterable[T]) -> list[U]:
    """`check` of each item. All that it refuses are refused together."""
    found, problems = [], []
    for item in items:
        try:
            found.append(check(item))
        except InputError as error:
            problems.append(error.message)
    refuse(problems)
    return found


def refuse(problems: Sequence[str]) -> None:
    """Raise one `InputError` that lists all the problems, if there are any."""
    if len(problems) == 1:
        raise InputError(problems[0])
    if problems:
        lines = [f"- {problem}" for problem in problems[:SHOWN_PROBLEMS]]
        if len(problems) > SHOWN_PROBLEMS:
            lines.append(f"- and {len(problems) - SHOWN_PROBLEMS} more")
        raise InputError("\n".join([f"{len(problems)} problems:", *lines]))
