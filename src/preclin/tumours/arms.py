"""Finding an arm by the name that the user gave, and the control by its own name."""

import re
from collections.abc import Sequence

from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.presentation.wording import listed

CONTROL_WORDS = frozenset(
    {"control", "controls", "ctrl", "ctl", "vehicle", "veh", "untreated", "placebo", "sham"}
    | {"pbs", "saline", "dmso", "isotype", "mock"}
)
# Words that may stand beside a control word without making the arm a treatment.
PLAIN_WORDS = frozenset(
    {"group", "grp", "g", "arm", "only", "alone", "negative", "neg", "igg"}
    | {"po", "ip", "iv", "sc", "qd", "bid", "qw", "biw", "mg", "ml", "kg", "ul", "μl", "mpk"}
    | {"q", "d", "w", "x", "n", "tiw", "daily", "weekly", "days", "weeks"}
)


def find_arm(arms: Sequence[str], name: str, option: str) -> int:
    """The place of the named arm, whatever its letter case and spacing."""
    if name in arms:
        return arms.index(name)
    for place, arm in enumerate(arms):
        if arm.casefold().split() == name.casefold().split():
            return place
    raise InputError(
        f"{mention(option)}: there is no arm named {name!r}. The arms are {_quoted(arms)}."
    )


def plain_controls(arms: Sequence[str]) -> list[str]:
    """The arms that are named as controls, or failing that those whose every dose is 0."""
    return [arm for arm in arms if is_named_control(arm)] or [arm for arm in arms if _undosed(arm)]


def find_control(arms: Sequence[str], name: str | None) -> int:
    if name is not None:
        return find_arm(arms, name, "control")
    candidates = plain_controls(arms) if len(arms) > 1 else arms
    if len(candidates) == 1:
        return arms.index(candidates[0])
    doubt = f"{_quoted(candidates)} could each be" if candidates else "No arm is plainly named as"
    raise InputError(
        f"{doubt} the control. Name it with {mention('control')}. The arms are {_quoted(arms)}."
    )


def is_named_control(arm: str) -> bool:
    # Brackets describe the vehicle, as in "Vehicle (0.5% MC)", unless they add a drug.
    name = arm.casefold().replace(".", "")
    for text in (name, re.sub(r"\([^+]*?\)", " ", name)):
        words = set(re.findall(r"[^\W\d_]+", text))
        if words & CONTROL_WORDS and words <= CONTROL_WORDS | PLAIN_WORDS:
            return True
    return name in ("no treatment", "not treated", "non-treated", "no drug", "kontrolle", "对照")


def _undosed(arm: str) -> bool:
    # Digits that follow a letter belong to a drug's name, as in "gdc0084_00".
    doses = re.findall(r"(?<![^\W_])(?<![.,])\d+(?:[.,]\d+)?", arm)
    return bool(doses) and "+" not in arm and not any(d.strip("0.,") for d in doses)


def _quoted(arms: Sequence[str]) -> str:
    return listed(map(repr, arms), most=60)
