"""The settings of an allocation, and of a simulated enrolment day."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.options import option
from preclin.core.vocabulary import TUMOURS, Role

_ROLES = [role for role in TUMOURS.roles if role.name not in ("group", "dose")]
_KEPT = Role("length", "number"), Role("width", "number"), Role("comment", "text")
VOCABULARIES = (replace(TUMOURS, roles=(*_ROLES, *_KEPT)),)
MOST_ARMS = 40


@dataclass(frozen=True)
class Options:
    arms: Sequence[str] = option(
        (), "The arms' names, which must be given: Vehicle, say, and each treatment."
    )
    per_arm: Sequence[int] | int = option(
        (), "One number for all arms, or one for each. By default all mice are used.", least=1
    )
    min_volume: float | None = option(None, "Leave out mice with smaller tumours.", least=0)
    max_volume: float | None = option(None, "Leave out mice with larger tumours.", above=0)
    surplus: Literal["extremes", "smallest", "largest", "random"] = option(
        "extremes",
        "Which spare mice to leave out. The extremes are those furthest from the median.",
    )
    balance: Sequence[str] = option((), "Columns to balance, besides volume and weight.")
    strata: Sequence[str] = option(
        (), "Columns whose kinds are shared out evenly, besides sex, model and experiment."
    )
    whole_cages: bool = option(
        False, "Give all the mice of a cage one arm. By default each cage is spread over the arms."
    )
    visit_days: Sequence[float] = option(
        (3, 7, 10, 14, 17, 21, 24, 28), "The days on the blank measurement sheet.", above=0
    )
    seed: int | None = option(
        None, "Repeats an earlier draw. By default a new one is drawn.", rare=True, least=0
    )

    def __post_init__(self) -> None:
        if self.seed is None:
            object.__setattr__(self, "seed", 10**8 + secrets.randbelow(9 * 10**8))
        if (self.min_volume or 0) > (self.max_volume or float("inf")):
            raise InputError(
                f"{mention('min_volume')} is above {mention('max_volume')}. Swap them."
            )

    @property
    def names(self) -> list[str]:
        return [" ".join(arm.split()) for arm in self.arms]

    def wanted(self) -> list[int]:
        """The mice that each arm is to have, or none if that is left open."""
        names = [name.casefold() for name in self.names]
        sizes = [self.per_arm] if isinstance(self.per_arm, int) else list(self.per_arm)
        if not 2 <= len(names) <= MOST_ARMS:
            raise InputError(
                f"{mention('arms')} needs the names of 2 to {MOST_ARMS} arms, each by itself, "
                "such as Vehicle and 'Drug A'."
            )
        if "" in names or len(set(names)) < len(names):
            raise InputError(f"{mention('arms')} needs a name of its own for each arm.")
        if len(sizes) not in (0, 1, len(names)):
            raise InputError(
                f"{mention('per_arm')} has {len(sizes)} numbers for {len(names)} arms. "
                "Give one for all, or one for each in the arms' order."
            )
        return sizes * len(names) if len(sizes) == 1 else sizes


@dataclass(frozen=True)
class Scenario:
    animals: int = option(40, "Mice that were implanted.", least=2, most=2000)
    per_cage: int = option(5, "Mice in a cage.", least=1)
    volume: float = option(150.0, "The typical volume.", above=0)
    volume_sd: float = option(0.35, "SD of log volume.", least=0, most=3)
    both_sexes: bool = option(False, "Every other cage holds males.")
