"""Flags from the fields of settings classes."""

import inspect
from collections.abc import Callable, Iterable
from typing import Annotated, get_args

from cyclopts import Group, Parameter

from preclin.cli.voice import in_terminal
from preclin.core.mentions import worded
from preclin.core.options import Setting

COMMON = Group("Options", sort_key=1)
READING = Group("Reading the file", sort_key=2)
RARE = Group("Less often needed", sort_key=3)


def with_flags(
    command: Callable[..., None], settings: Iterable[Setting], reading: Iterable[Setting] = ()
) -> Callable[..., None]:
    """The command with a flag for each setting in place of its `**flags`."""
    own = inspect.signature(command).parameters.values()
    parameters = [parameter for parameter in own if parameter.kind != parameter.VAR_KEYWORD]
    parameters += [_parameter(setting, RARE if setting.rare else COMMON) for setting in settings]
    parameters += [_parameter(setting, READING) for setting in reading]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _parameter(setting: Setting, group: Group) -> inspect.Parameter:
    details = Parameter(
        name=setting.flag,
        help=worded(setting.help, in_terminal),
        group=group,
        consume_multiple=... in get_args(setting.type),
        negative=None if setting.type is bool and setting.default is not False else (),
        show_default=setting.default not in (None, ()) and setting.default is not False,
    )
    kind = setting.type | None if setting.default is None else setting.type
    return inspect.Parameter(
        setting.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=setting.default,
        annotation=Annotated[kind, details],
    )
