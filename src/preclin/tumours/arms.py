"""Finding an arm by the name that the user gave, and the control by its own name."""

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.presentation.wording import listed

Written = Mapping[str, str]  # as `Dataset.written`
UNNAMED: Written = MappingProxyType({})
CONTROL_WORDS = frozenset(
    {"control", "controls", "ctrl", "ctl", "vehicle", "veh", "untreated", "placebo", "sham"}
    | {"pbs", "saline", "dmso", "isotype", "mock"}
)
CONTROL_NAMES = frozenset(
    {"no treatment", "not treated", "non-treated", "no drug", "kontrolle", "对照", "对照组"}
)
# Words that may stand beside a control word without making the arm a treatment.
PLAIN_WORDS = frozenset(
    {"group", "grp", "g", "arm", "only", "alone", "negative", "neg", "igg"}
    | {"po", "ip", "iv", "sc", "qd", "bid", "qw", "biw", "mg", "ml", "kg", "ul", "μl", "mpk"}
    | {"q", "d", "w", "x", "n", "tiw", "daily", "weekly", "days", "weeks"}
)
_INERT = re.compile(
    r"(rat |mouse |human |hamster )?[hmr]?igg ?\d?[a-c]?"
    r"|(sh|si|sg)[ _-]?(ctrl|control|nt|nc|scr\w*)|scrambled?|empty vector",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"^(g|gr|group)? ?\d+ ?[.):_-]? ?", re.IGNORECASE)
_WORD = re.compile(r"\d+(?:[.,]\d+)?|[^\W\d_]+")


def plain_name(name: str) -> str:
    return " ".join(name.casefold().split())


def as_written(arms: Sequence[str], written: Written) -> list[str]:
    return [written.get(arm, arm) for arm in arms]


def find_arm(
    arms: Sequence[str], name: str, option: str, written: Written = UNNAMED, entry: str = ""
) -> int:
    """The place of the arm with this name in the report or the file, whatever its case and spacing.

    `entry` is the one of the option's values that holds the name, if it has several.
    """
    names = [*arms, *as_written(arms, written)]
    for known, wanted in ((names, name), ([*map(plain_name, names)], plain_name(name))):
        if wanted in known:
            return known.index(wanted) % len(arms)
    said = mention(option, entry) if entry else mention(option)
    raise InputError(
        f"{said}: there is no arm named {name!r}. The arms are {_quoted(arms, written)}."
    )


def plain_controls(arms: Sequence[str]) -> list[str]:
    """The arms that are named as controls; or failing that as inert, or with every dose 0."""
    rules = is_named_control, lambda arm: _INERT.fullmatch(arm.strip()), _undosed
    return next(filter(None, ([arm for arm in arms if rule(arm)] for rule in rules)), [])


def find_control(arms: Sequence[str], name: str | None, written: Written = UNNAMED) -> int:
    """The file's names decide. The report's are asked only about what those leave open."""
    if name is not None:
        return find_arm(arms, name, "control", written)
    in_file = plain_controls(as_written(arms, written))
    candidates = [arm for arm in arms if written.get(arm, arm) in in_file]
    candidates = (plain_controls(candidates or arms) or candidates) if len(arms) > 1 else [*arms]
    if len(candidates) == 1:
        return arms.index(candidates[0])
    doubt = f"{_quoted(candidates)} could each be" if candidates else "No arm is plainly named as"
    raise InputError(
        f"{doubt} the control. Name it with {mention('control')}. "
        f"The arms are {_quoted(arms, written)}."
    )


def is_named_control(arm: str) -> bool:
    # Brackets describe the vehicle, as in "Vehicle (0.5% MC)", unless they add a drug.
    name = arm.casefold().replace(".", "")
    for text in (name, re.sub(r"\([^+]*?\)", " ", name)):
        words = set(re.findall(r"[^\W\d_]+", text))
        if words & CONTROL_WORDS and words <= CONTROL_WORDS | PLAIN_WORDS:
            return True
    return name in CONTROL_NAMES


def _undosed(arm: str) -> bool:
    # Digits that follow a letter belong to a drug's name, as in "gdc0084_00".
    doses = re.findall(r"(?<![^\W_])(?<![.,])\d+(?:[.,]\d+)?", arm)
    return bool(doses) and "+" not in arm and not any(d.strip("0.,") for d in doses)


def _quoted(arms: Sequence[str], written: Written = UNNAMED) -> str:
    own = {arm: f" ({name!r} in the file)" for arm, name in written.items() if name != arm}
    return listed((repr(arm) + own.get(arm, "") for arm in arms), most=60)


def named_combinations(
    arms: Sequence[str], control: int, written: Written = UNNAMED
) -> list[list[int]]:
    """Each arm that is named as a combination of two or three others, followed by those."""
    return _combinations(as_written(arms, written), control) or _combinations(arms, control)


def _combinations(arms: Sequence[str], control: int) -> list[list[int]]:
    treated = [place for place in range(len(arms)) if place != control]
    if all(_NUMBERED.match(arms[place]) for place in treated):
        arms = [_NUMBERED.sub("", arm) for arm in arms]
    parts = {
        place: re.split(r"\s*[+&]\s*|\s(?:plus|and)\s", arms[place].casefold()) for place in treated
    }
    singles = [place for place in treated if len(parts[place]) == 1]
    found = []
    for place in treated:
        if re.fullmatch(r"combo|comb(ination|ined)?|both", arms[place].casefold().strip()):
            drugs = [single for single in singles if single != place]
        else:
            drugs = [a for part in parts[place] for a in _arm_of_drug(arms, singles, part)]
            drugs = drugs if len(drugs) == len(parts[place]) else []
        if len(drugs) == len(set(drugs)) and (
            len(drugs) == 2 or len(parts[place]) == len(drugs) == 3
        ):
            found.append([place, *drugs])
    return found


def _arm_of_drug(arms: Sequence[str], singles: list[int], drug: str) -> list[int]:
    """The one arm of that name, or else the one whose name only adds a dose to it."""
    words = {place: _WORD.findall(arms[place].casefold()) for place in singles}
    wanted = _WORD.findall(drug)
    same = [place for place in singles if words[place] == wanted]
    longer = [place for place in singles if wanted and words[place][: len(wanted)] == wanted]
    return same[:1] or (longer if len(longer) == 1 else [])
