"""Flags from the fields of settings classes."""

import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, get_args, get_origin

from cyclopts import Group, Parameter, Token

from preclin.cli.voice import in_terminal
from preclin.core.display import Display
from preclin.core.mentions import worded
from preclin.core.options import Setting, flag, settings
from preclin.core.vocabulary import ReadOptions

COMMON = Group("Options", sort_key=1)
SHOWING = Group("The report", sort_key=2)
READING = Group("Reading the file", sort_key=3)
RARE = Group("Less often needed", sort_key=4)


def with_flags(command: Callable[..., None], *classes: Any) -> Callable[..., None]:
    """The command with a flag for each field of the classes in place of its `**flags`."""
    *parameters, _ = inspect.signature(command).parameters.values()
    for cls in classes:
        for setting in settings(cls):
            group = READING if cls is ReadOptions else RARE if setting.rare else COMMON
            parameters.append(_parameter(setting, SHOWING if issubclass(cls, Display) else group))
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _parameter(setting: Setting, group: Group) -> inspect.Parameter:
    can_be_on = setting.type is bool and setting.default is not False
    typed = get_origin(setting.type) is Literal or setting.type in (int, float)
    details = Parameter(
        converter=_as_typed if typed else None,
        name=flag(setting.name),
        help=worded(setting.help, in_terminal),
        group=group,
        consume_multiple=... in get_args(setting.type),
        negative=flag(f"no_{setting.name}") if can_be_on else (),
        show_default=setting.default not in (None, ()) and setting.default is not False,
    )
    kind = setting.type | None if setting.default is None else setting.type
    return inspect.Parameter(
        setting.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=setting.default,
        annotation=Annotated[kind, details],
    )


def _as_typed(_: Any, tokens: Sequence[Token]) -> str:
    """The setting reads a choice or a number itself, as it does for the page."""
    return tokens[-1].value
