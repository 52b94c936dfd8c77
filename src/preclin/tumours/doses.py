"""Which arms are doses of one drug. A false series is worse than a missed one, so doubt finds none."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.presentation.wording import listed
from preclin.tumours.arms import Written, as_written, find_arm, is_named_control
from preclin.tumours.regimens import RANK, STATED, Agent, regimens, unnumbered, words

NONE = "none"
ROUNDING = 0.05  # by this share, a dose in a name may differ from that in the column
# What laboratories number. A bare number after one of these is no dose.
_COUNTED = re.compile(
    r".*\b(g|gr|grp|group|arm|cohort|t|tx|trt|treat(ment)?|therapy|regimen|schedule|condition|test"
    r"|compound|c[om]*pd|analog(ue)?|candidate|inhibitor|peptide|m?ab|antibody|formulation|variant"
    r"|clone|line|construct|mutant|(sh|si|sg|g|mi)(rna|r)?|guide|vector|(sh|si|sg) ?\w+rna|level"
    r"|d|day|w|wk|week|month|hour|cycle|age|start|from|size|passage|p|batch|lot|cage|box|exp\w*|study|run"
    r"|rep\w*|model|pdx|patient|donor|sample|mouse|tumou?r|no|nr|id|ph|diet|il|cd|pd)"
)
_CODE = re.compile(r"(treatment|trt|tx|t|d|dose|level)?[ _-]*(\d\d?|[a-z])", re.I)
_LEVEL = re.compile(r"(?<![^\W_])(dose[ _-]*level|dose|level|dl)[ _-]*\d\d?$", re.I)
_LOOSE_NUMBER = re.compile(r"(?<![\d.,])\d+([.,]\d+)?(?![^\s_)])")  # not the 5 of 5-FU
_DETAILS = {"drug", "compound", "agent", "treatment", "article", "schedule", "route", "frequency"}


@dataclass(frozen=True)
class Series:
    """Arms by rising dose. The first has none of the drug, but has its `partner` if there is one."""

    drug: str
    partner: str
    arms: tuple[int, ...]
    doses: tuple[float, ...]
    unit: str

    @property
    def name(self) -> str:
        drug = self.drug or "the drug"
        return f"{drug} on top of {self.partner}" if self.partner else drug

    @property
    def ranked(self) -> bool:
        """Whether only the order of the doses is known."""
        return self.unit == RANK

    def among(self, kept: Sequence[int]) -> "Series":
        doses = tuple(self.doses[self.arms.index(arm)] for arm in kept)
        return replace(self, arms=tuple(kept), doses=doses)


def find_series(
    dataset: Dataset, arms: Sequence[str], control: int, stated: Sequence[str] = ()
) -> list[Series]:
    """By what the user stated, the dose column and the file's names; or else by the names shown."""
    if [text.strip().casefold() for text in stated] == [NONE]:
        return []
    given = dict(_stated(text, arms, dataset.written) for text in stated)

    def read(names: Sequence[str]) -> list[Series]:
        dosed = _with_columns(dataset, arms, unnumbered(names, control), control)
        for place, dose in given.items():
            dosed[place] = _restated(dosed[place], dose)
        return _series(dosed, control)

    found = read(arms)
    if dataset.written and (in_file := read(as_written(arms, dataset.written))):
        # Where both give one series, the drug is called what the user calls it.
        shown = {(series.arms, series.doses): series for series in found}
        found = [shown.get((series.arms, series.doses), series) for series in in_file]
    used = {control, *(arm for series in found for arm in series.arms)}
    if unused := [arms[i] for i, dose in given.items() if dose != NONE and i not in used]:
        raise InputError(
            f"{mention('doses')} leaves {listed(map(repr, unused))} in no series. A series has two or "
            "more different doses of one drug in one unit, and an arm without the drug: the control, "
            "or a partner alone."
        )
    return found


def _stated(text: str, arms: Sequence[str], written: Written) -> tuple[int, str]:
    name, _, dose = (part.strip() for part in text.rpartition("="))
    if dose.casefold() == NONE:
        dose = NONE
    elif _is_number(dose.rpartition(" ")[2]):
        dose += STATED
    agents = regimens([dose])[0]
    if not name or dose[:1] == "-" or (dose != NONE and all(a.dose is None for a in agents)):
        raise InputError(
            f"{mention('doses')} needs an arm and its dose, as in 'Low=3 mg/kg' or "
            f"'G2=AB-123 10 mg/kg', or else {NONE!r}; not {text!r}."
        )
    return find_arm(arms, name, "doses", written), dose


def _restated(name: str, dose: str) -> str:
    """A dose alone takes the place of the one in the name."""
    [own, *partners], [new, *_] = regimens([name, dose])
    keeps = own.dose is not None and not (partners or new.drug)
    return f"{own.name} {dose}" if keeps else dose


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"\d*[.,]?\d+", text))


def _with_columns(
    dataset: Dataset, arms: Sequence[str], names: list[str], control: int
) -> list[str]:
    """Each name with the dose, drug and schedule that columns give to all of its arm's mice."""
    rows = [dataset.text("group") == arm for arm in arms]
    doses, unit = _shared(dataset.text("dose"), rows), dataset.units.get("dose", STATED)
    details = [_shared(c, rows) for head, c in dataset.others.items() if _DETAILS & {*words(head)}]
    treated = [i for i in range(len(arms)) if i != control and doses[i].strip("0")]
    # Three codes with a dose each are one drug, but two may well be two drugs.
    coded = len(treated) > 2 and all(_CODE.fullmatch(names[i]) for i in treated)
    found = []
    for place, (name, dose) in enumerate(zip(names, doses, strict=True)):
        if dose[:1].isdigit():
            name = _with_dose("" if coded and place in treated else name, dose, unit)
        told = (column[place] for column in details if place != control)
        found.append(" ".join([name, *(text for text in told if text not in name)]))
    return found


def _shared(column: np.ndarray, rows: Sequence[np.ndarray]) -> list[str]:
    """For each arm, the one text that its filled cells hold; or else nothing."""
    texts = ({re.sub(r"\.0+$", "", t) for t in set(column[own].tolist())} - {""} for own in rows)
    return [own.pop() if len(own) == 1 else "" for own in texts]


def _with_dose(name: str, dose: str, unit: str) -> str:
    """An amount in the name stands. A rank there gives way, as does this dose without its unit."""
    [agents] = regimens([name])
    if any(agent.unit not in ("", RANK) for agent in agents):
        return name
    if [agent.unit for agent in agents] == [RANK]:
        name = agents[0].name
    if not _is_number(dose):
        return f"{name} {dose}"
    for number in reversed([*_LOOSE_NUMBER.finditer(name)]):
        in_name, in_column = (float(text.replace(",", ".")) for text in (number[0], dose))
        if math.isclose(in_name, in_column, rel_tol=ROUNDING):
            return f"{name[: number.start()]} {name[number.end() :]} {dose} {unit}"
    return f"{_LEVEL.sub('', name)} {dose} {unit}"


def _series(names: Sequence[str], control: int) -> list[Series]:
    given = regimens(names)
    doubted = _not_doses(given, names, control)
    given = [[_as_name(a) if a in doubted and a.dose else a for a in agents] for agents in given]
    ladders = defaultdict(list)  # the doses and arms of each drug, schedule and set of partners
    for place, agents in enumerate(given):
        for agent in agents:
            if agent.dose is not None and not _is_carrier(agent):
                partners = frozenset(a for a in agents if a is not agent and not a.inert)
                ladders[replace(agent, dose=None), partners].append((agent.dose, place))
    found = []
    for (agent, partners), steps in ladders.items():
        zero = [place for dose, place in steps if dose == 0]
        dosed = sorted(step for step in steps if step[0] > 0)
        reference = zero or _references(agent, partners, given, control)
        reference = [control] if control in reference else reference
        if len(reference) != 1:
            continue
        doses, places = zip((0.0, reference[0]), *dosed, strict=True)
        # A dose that comes twice, or an arm, shows that something else sets the arms apart.
        if 2 < len(set(doses)) == len(set(places)) == len(doses):
            partner = listed(sorted(map(_in_words, partners)))
            found.append(Series(agent.name, partner, places, doses, agent.unit))
    return sorted(found, key=lambda series: (bool(series.partner), min(series.arms)))


def _as_name(agent: Agent) -> Agent:
    return Agent((*agent.drug, f"{agent.dose:g}"), agent.schedule, name=_in_words(agent))


def _in_words(agent: Agent) -> str:
    known = agent.dose is not None and agent.unit != RANK
    return f"{agent.name} {agent.dose:g} {agent.unit}".strip() if known else agent.name


def _is_carrier(agent: Agent) -> bool:
    """A vehicle has no doses; nor has a combination whose name does not say of what."""
    mixed = {"combo", "comb", "combination", "combined"} & {*agent.drug}
    return bool(mixed) or is_named_control(" ".join(agent.drug))


def _references(
    agent: Agent, partners: frozenset[Agent], given: Sequence[list[Agent]], control: int
) -> list[int]:
    """The arms that had all that a series had, but for its drug."""
    active = [[a for a in agents if not a.inert] for agents in given]
    if partners:
        same = [i for i, own in enumerate(active) if set(own) == partners]
        return same or [
            i
            for i, own in enumerate(active)
            if len(own) == len(partners) and all(any(map(p.may_be, own)) for p in partners)
        ]
    # "Drug 10 mg/kg KO" has "Vehicle KO" for its control. "Drug 10 mg/kg RT" may have a partner.
    single = {i: own[0] for i, own in enumerate(given) if len(own) == 1}
    within = [i for i, own in single.items() if own.marks and own.marks < agent.marks]
    matched = [i for i in within if any(map(is_named_control, single[i].drug))]
    others = [i for i in within if single[i].drug != agent.drug and i not in matched]
    if others or matched:
        return [] if others else matched
    if not active[control] or [a.dose for a in given[control]] == [None]:
        return [control]
    return [i for i, own in enumerate(active) if not own]


def _not_doses(given: Sequence[list[Agent]], names: Sequence[str], control: int) -> set[Agent]:
    """The bare numbers that may as well be counting, and a low and a high of something else."""
    kinds = defaultdict(list)
    for name, agents in zip(names, given, strict=True):
        for agent in agents:
            said = {"dose", "drug"} & {*words(name)}
            if agent.bare or (agent.unit == RANK and agent.drug and not said):
                kinds[agent.drug, agent.unit].append(agent)
    doubted = set()
    has_vehicle = is_named_control(names[control]) and not re.search(
        "(?i)control|ctr?l", names[control]
    )
    for (drug, unit), agents in kinds.items():
        numbers = np.unique([agent.dose for agent in agents])
        if unit == RANK:
            likely = has_vehicle or len(numbers) > 2
        else:
            likely = not _COUNTED.fullmatch(" ".join(drug)) and _like_doses(numbers, len(given))
            if not (drug or numbers[0] == 0 or "dose" in " ".join(names).casefold()):
                likely &= len(set(np.diff(numbers))) > 1  # 10, 20 and 30 may be codes
        if not likely:
            doubted.update(agents)
    return doubted


def _like_doses(numbers: np.ndarray, arms: int) -> bool:
    """Doses are round, or start from 0, or rise by one factor. Labels are small, close or odd."""
    dosed = numbers[numbers > 0]
    steps = dosed[1:] / dosed[:-1]
    whole = (dosed % 1 == 0).all()
    if not len(steps) or steps.min() < 1.2 or (whole and (np.diff(dosed) == 1).all()):
        return False
    if numbers[0] == 0 or not whole:
        return True
    regular = len(steps) > 1 and np.ptp(steps) < 1e-9
    rounded = ((dosed < 10) | (dosed % 5 == 0)).all() and dosed[-1] <= 10 ** min(len(dosed), 3)
    return bool(dosed[-1] > max(arms, 9) and steps.prod() >= 2 and (regular or rounded))
