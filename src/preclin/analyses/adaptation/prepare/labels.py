"""What the labels of a plate mean: which cells were seeded, and when the drug was on."""

import re
from collections.abc import Sequence

from preclin.analyses.adaptation.options import Options
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.models.branching.schedule import Schedule
from preclin.presentation.wording import listed
from preclin.tumours.arms import find_arm, plain_controls

ON, OFF = Schedule.constant(1), Schedule.constant(0)
ON_WORDS = frozenset({"on", "on drug", "continuous", "yes", "y", "true", "drug", "treated", "+"})
OFF_WORDS = frozenset(
    {"off", "off drug", "no", "n", "false", "none", "no drug", "drug free", "-", "etoh", "medium"}
)
# Beside a control, a label is taken for the drug unless it hints at no drug, or at a schedule.
_NOT_PLAINLY_ON = re.compile(
    r"^[-\N{MINUS SIGN}]|\b(no|not|non|without|w o|minus|free|blank|empty"
    r"|medi(a|um)|water|h2o|m?ethanol|meoh|solvent"
    r"|off|\d+ ?(d|days?)? ?(on|off)|holiday|(wash|withdr|remov|releas|puls|intermitt|alternat)\w*)\b"
)
_HINTS_AT_RESISTANCE = re.compile(r"resist|persist|toleran|insensitiv|(\d|\b)[a-z]?r\d*$")
SENSITIVE_WORDS = frozenset({"sensitive", "sens", "parental", "naive", "naïve"})
RESISTANT_WORDS = frozenset({"resistant", "res", "adapted"})
SHORTEST_PHASE = 0.25  # days
_PHASE = r"(\d+(?:\.\d+)?) ?(?:d|days?)? ?(on|off)"


def _plain(label: str) -> str:
    return " ".join(re.sub(r"[,;/_]|(?<=\w)-(?=\w)", " ", label.casefold()).split())


def named_schedule(label: str) -> Schedule | None:
    text = _plain(label)
    if text in ON_WORDS | OFF_WORDS:
        return ON if text in ON_WORDS else OFF
    if text == "intermittent":
        text = "7 on 7 off"
    if not re.fullmatch(f"(?:{_PHASE} ?){{2,50}}", text) or re.search(r"\d,\d", label):
        return None
    phases = tuple((float(days), int(state == "on")) for days, state in re.findall(_PHASE, text))
    return Schedule(phases) if min(days for days, _ in phases) >= SHORTEST_PHASE else None


def parse_schedule(label: str) -> Schedule:
    if (schedule := named_schedule(label)) is None:
        raise InputError(
            f"{label!r} is not a schedule. Write 'continuous', 'off', or days that repeat, in quotes, "
            f"such as '7 on 7 off'. A phase lasts at least {SHORTEST_PHASE} days."
        )
    return schedule


def schedule_name(schedule: Schedule) -> str:
    if schedule in (ON, OFF):
        return "on drug" if schedule == ON else "off drug"
    return " ".join(f"{days:g} {'on' if drug else 'off'}" for days, drug in schedule.phases)


def schedules_of(labels: Sequence[str], options: Options) -> dict[str, Schedule]:
    """The schedule of each drug label that is to be analysed."""
    # How long "intermittent" wells were on drug is not ours to assume.
    named = {label: named_schedule(label) for label in labels if _plain(label) != "intermittent"}
    found = {label: schedule for label, schedule in named.items() if schedule is not None}
    unknown = [label for label in labels if label not in found]
    found |= {label: OFF for label in unknown if plain_controls([label])}
    for option, schedule in (("control", OFF), ("treated", ON)):
        name = getattr(options, option)
        if name is not None:
            found = {label: other for label, other in found.items() if other != schedule}
            found[labels[find_arm(labels, name, option)]] = schedule
    unknown = [label for label in labels if label not in found]
    if not unknown or (options.treated is not None and OFF in found.values()):
        return found
    plainly_on = OFF in found.values() or re.fullmatch(r"1(\.0*)?", unknown[0])
    doubtful = _NOT_PLAINLY_ON.search(_plain(unknown[0]))
    if len(unknown) == 1 and plainly_on and ON not in found.values() and not doubtful:
        return found | {unknown[0]: ON}
    raise InputError(
        f"It is not plain whether {listed(map(repr, unknown))} had the drug. Name the one dose to "
        f"analyse with {mention('treated')} and the drug-free wells with {mention('control')}; the "
        "others are left out. Or label wells 1, 0, or a schedule such as '7 on 7 off'. "
        f"The labels: {listed(map(repr, labels))}."
    )


def starts_of(labels: Sequence[str], resistant: str | None) -> dict[str, int]:
    """0 for the label of sensitive cells, and 1 for that of resistant ones."""
    found = {label: start for label in labels if (start := _named_start(label)) is not None}
    if resistant is not None:
        found[labels[find_arm(labels, resistant, "resistant")]] = 1
    unknown = [label for label in labels if label not in found]
    numbered = any(label[:1].isdigit() for label in found)  # lines 1 and 2 are not 1 and 0
    doubtful = numbered or any(
        _HINTS_AT_RESISTANCE.search(_plain(label)) and not _is_denial(label) for label in unknown
    )
    if len(unknown) == 1 and 0 not in found.values() and (resistant or not doubtful):
        found[unknown.pop()] = 0
    if unknown or len({(_plain(k), start) for k, start in found.items()}) > len({*found.values()}):
        raise InputError(
            f"The starting cells are labelled {listed(map(repr, labels))}. One analysis takes one "
            "sensitive line and its resistant form: label them 'sensitive' and 'resistant', or name "
            f"the second with {mention('resistant')}."
        )
    return found


def _is_denial(label: str) -> bool:
    return bool({"non", "not"} & set(_plain(label).split()))


def _named_start(label: str) -> int | None:
    text = _plain(label)
    words = set(text.split())
    if _is_denial(label):
        return None
    if words & RESISTANT_WORDS or text in ("r", "1", "1.0"):
        return 1
    return 0 if words & SENSITIVE_WORDS or text in ("s", "0", "0.0") else None
