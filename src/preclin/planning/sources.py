"""Where each value of a scenario came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from preclin.core.errors import InputError
from preclin.core.options import build

Kind = Literal["user", "pilot", "paper", "default", "unrecorded"]


class Source(NamedTuple):
    """`name` is the pilot's or the paper's, or that of a saved plan that recorded no sources.

    `ends` are the value at the least and at the most variability that its pilot allows.
    """

    kind: Kind
    name: str = ""
    ends: tuple[Any, ...] = ()


USER = Source("user")


@dataclass(frozen=True)
class Stated:
    """Values for a scenario and its plan. One that has no other source is the user's."""

    values: Mapping[str, Any] = field(default_factory=dict)
    sources: Mapping[str, Source] = field(default_factory=dict)

    @property
    def own(self) -> list[str]:
        return [name for name in self.values if name not in self.sources]

    def plus(self, other: "Stated") -> "Stated":
        """The other's values win."""
        kept = {name: source for name, source in self.sources.items() if name not in other.values}
        return Stated({**self.values, **other.values}, {**kept, **other.sources})


def from_pilot(pilot: str, before: Any, fitted: Sequence[Any], own: Sequence[str]) -> Stated:
    """What `Planning.from_pilot` changed in a scenario, except where the user stated a value."""
    taken = [name for name in vars(before) if name not in own and differ(name, before, *fitted)]
    try:
        value, *ends = (_rounded(build(type(s), _rounded(s))) for s in fitted)
    except InputError as error:
        raise InputError(f"With the values from the pilot: {error.message}") from error
    spans = {name: tuple(end[name] for end in ends) for name in taken if differ(name, *fitted)}
    sources = {name: Source("pilot", pilot, spans.get(name, ())) for name in taken}
    return Stated({name: value[name] for name in taken}, sources)


def differ(name: str, *scenarios: Any) -> bool:
    return len({getattr(scenario, name) for scenario in scenarios}) > 1


def _rounded(scenario: Any) -> dict[str, Any]:
    """A pilot's estimates are worth three figures, which can also be typed again."""
    return {k: float(f"{v:.3g}") if isinstance(v, float) else v for k, v in vars(scenario).items()}
