"""Settings are frozen dataclasses. Flags, keywords and web forms all come from their fields."""

import dataclasses
import math
import re
import types
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from preclin.core.errors import InputError, each_checked
from preclin.core.files import HeldFile
from preclin.core.mentions import mention

T = TypeVar("T")
DEFAULT_SEED = 1


def option(
    default: Any,
    help: str,
    *,
    rare: bool = False,
    least: float | None = None,
    above: float | None = None,
    most: float | None = None,
) -> Any:
    """A dataclass field with its help text and the range of its numbers.

    Its type is a bool, int, float, str, Path or Literal, or a tuple or Sequence of these. In a union
    the first type is the one that is held, and the others are what else a caller may give.
    """
    limits = {"least": least, "above": above, "most": most}
    return dataclasses.field(default=default, metadata={"help": help, "rare": rare, **limits})


@dataclass(frozen=True)
class Setting:
    """One field of a settings class, as a command line or a form needs it."""

    name: str
    type: Any  # as it is held once it is parsed
    default: Any
    help: str
    rare: bool
    least: float | None
    above: float | None
    most: float | None

    def without(self, choices: Collection[str]) -> "Setting":
        kept = tuple(choice for choice in get_args(self.type) if choice not in choices)
        return dataclasses.replace(self, type=Literal[kept]) if choices else self

    def parse(self, value: Any) -> Any:
        """The value in this setting's type. Numbers may come as text."""
        return self.default if value is None else self._convert(value, self.type)

    def _convert(self, value: Any, kind: Any) -> Any:
        choices = get_args(kind)
        if get_origin(kind) is tuple:
            if isinstance(value, Mapping):
                value = [f"{key}={','.join(map(str, _items(v)))}" for key, v in value.items()]
            items = _items(value)
            if choices[-1] is not ... and len(items) != len(choices):
                raise self._error(f"{len(choices)} values", value)
            return tuple(self._convert(item, choices[0]) for item in items)
        if get_origin(kind) is Literal:
            for choice in choices:
                if str(choice).replace("_", "-") == str(value).lower().replace("_", "-"):
                    return choice
            raise self._error("one of " + ", ".join(map(str, choices)), value)
        if kind is bool:
            if value not in (True, False):
                raise self._error("True or False", value)
            return bool(value)
        if kind in (int, float):
            return kind(self._number(value, whole=kind is int))
        if kind is Path and hasattr(value, "to_csv"):  # a DataFrame, as it would be saved
            named = any(value.index.names) or value.index.dtype.kind not in "iu"
            if self.name == "markers":  # models and genes may have numbers for names
                named = named or [*value.index] != [*range(len(value))]
            return HeldFile("DataFrame", value.to_csv(index=named).encode())
        if kind is Path:  # an upload is held in memory, and reads as a path does
            return value if hasattr(value, "read_bytes") else Path(value)
        return str(value)

    def _number(self, value: Any, whole: bool) -> float:
        try:
            # In a list, a comma may part two numbers.
            alone = isinstance(value, str) and self.type in (int, float)
            number = self._as_typed(value.strip()) if alone else value
            number = number if isinstance(number, int) else float(number)
        except (TypeError, ValueError):
            number = math.nan
        if not math.isfinite(number) or (whole and number != int(number)):
            raise self._error("a whole number" if whole else "a number", value)
        if self.least is not None and number < self.least:
            raise self._error(f"{self.least:g} or more", value)
        if self.above is not None and number <= self.above:
            raise self._error(f"a number above {self.above:g}", value)
        if self.most is not None and number > self.most:
            raise self._error(f"at most {self.most:g}", value)
        return number

    def _as_typed(self, text: str) -> str | int:
        """A number as people type it, where that has only one meaning."""
        # Nobody ends three decimals with a nought, or gives a count any.
        if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text) and (self.type is int or text[-1] == "0"):
            return text.replace(",", "")
        if self.type is int:
            return int(text) if text.isdecimal() else text  # a float would round a long seed
        typed = re.fullmatch(r"(-?\d+(?:\.\d+)?) ?(%?)", text.replace("−", "-"))
        if not typed or self.most is None:
            return text
        if 99 < self.most <= 100:  # it is a percentage
            return typed[1]
        # A power of 80 is a percentage too, since no share in its range is as large as any percentage.
        plainly = self.most < 100 * (self.least or 0) <= float(typed[1])
        return f"{typed[1]}e-2" if self.most <= 1 and (typed[2] or plainly) else text

    def _error(self, wanted: str, value: Any) -> InputError:
        return InputError(f"{mention(self.name)} needs {wanted}, not {value!r}.")


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def settings(cls: Any) -> tuple[Setting, ...]:
    """The fields of a settings class."""
    hints = get_type_hints(cls)
    return tuple(
        Setting(field.name, _held_type(hints[field.name]), field.default, **field.metadata)
        for field in dataclasses.fields(cls)
    )


def _held_type(hint: Any) -> Any:
    if get_origin(hint) in (Union, types.UnionType):
        hint = get_args(hint)[0]
    if get_origin(hint) is Sequence:
        return types.GenericAlias(tuple, (*get_args(hint), ...))
    return hint


def build(cls: type[T], values: Mapping[str, Any]) -> T:
    """A settings object from those of `values` that are its fields, each checked."""
    given = [setting for setting in settings(cls) if setting.name in values]
    return cls(**dict(each_checked(lambda s: (s.name, s.parse(values[s.name])), given)))


def reject_unknown(values: Mapping[str, Any], *classes: Any) -> None:
    known = [field.name for cls in classes for field in dataclasses.fields(cls)]
    for name in values:
        if name not in known:
            raise InputError(f"There is no option {name!r}. The options: {', '.join(known)}.")


def changed(chosen: Any) -> dict[str, Any]:
    """The fields that differ from their defaults."""
    values = {field: getattr(chosen, field.name) for field in dataclasses.fields(chosen)}
    return {field.name: value for field, value in values.items() if value != field.default}


@dataclass(frozen=True)
class CommonOptions:
    """What every analysis's options begin with."""

    published: bool = option(
        False, "Use the source paper's method exactly, not the one that holds its error rate."
    )
    seed: int = option(DEFAULT_SEED, "Seed of the random methods.", rare=True, least=0)


@dataclass(frozen=True)
class SimulationOptions:
    seed: int = option(DEFAULT_SEED, "Another seed, another study.", least=0)
