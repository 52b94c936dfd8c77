"""Each treatment's effect in plain words."""

import math

import numpy as np

from preclin.analyses.trial.estimate.paired import WHOLE, PairedEffects
from preclin.analyses.trial.estimate.selection import likelihood_ratio
from preclin.analyses.trial.explain.report import TrialReport
from preclin.analyses.trial.explain.tables import percents
from preclin.core.arrays import Array
from preclin.core.cohort import Fate
from preclin.core.result import Finding
from preclin.inference.contrasts import ALPHA
from preclin.presentation.wording import TONES, bounds, capital, count, listed, p_equals, paragraph
from preclin.tumours import outcomes

MOST_FINDINGS = 12
FAR = 4.5  # SDs from its subgroup's effect, at which a model is named
MOST = 0.75  # of an arm's mice
DEADLY = 0.01  # the p-value under which an arm's deaths are named
ALLOWED = "Cages are allowed for."
Place = tuple[int, int, int]


def verdict(report: TrialReport, markers: list[Finding]) -> list[Finding]:
    study = report.study
    treated = [pair for pair in study.pairs if pair[1] != study.control]
    if not any(row.versus for row in report.tests.values()):
        found = [_arm(report, *pair) for pair in (treated if report.paired else study.pairs)]
        del found[MOST_FINDINGS:]
    elif len(treated) <= MOST_FINDINGS:
        found = [_arm(report, *pair) for pair in treated]
    else:
        found = [_subgroup(report, subgroup) for subgroup in range(len(study.subgroups))]
    if report.interactions:
        found.append(_interaction(report))
    fits = report.estimates.structures
    if "by-arm" in fits and (p := likelihood_ratio(fits["nested"], fits["by-arm"])[2]) < ALPHA:
        averages = f"The effects above are averages: see each model's own response ({p_equals(p)})."
        detail = paragraph(averages, _responders(report))
        found.append(Finding("Models", "They differ in their response.", detail))
    return [*found, *markers, *_unusual(report)]


def _by_model(paired: PairedEffects) -> tuple[Array, Array]:
    """(models, arms): which have a test of their own, and which it shows beyond doubt to be slowed."""
    own = paired.by_model[0, :, WHOLE]
    tested = np.isfinite(own.p)
    return tested, (own.p * tested.sum() < ALPHA) & (own.estimate < 0)


def _all_slowed(report: TrialReport, subgroup: int, arm: int) -> int:
    """The number of a subgroup's models if the arm clearly slowed every one, and otherwise 0."""
    if report.paired is None or not report.study.has_models:
        return 0
    inside = report.study.layout.subgroup == subgroup
    tested, slowed = (int(flags[inside, arm].sum()) for flags in _by_model(report.paired))
    return tested if slowed == tested else 0


def _responders(report: TrialReport) -> str:
    """How many models respond beyond doubt, each taken alone: a mean can hide that it is a few."""
    if report.paired is None:
        return ""
    models, clear = (flags.sum(axis=0) for flags in _by_model(report.paired))
    arms = np.argsort(-clear, kind="stable")[: np.count_nonzero(clear)]
    shares = [f"{clear[arm]} of {models[arm]} by {report.study.arms[arm]}" for arm in arms]
    return f"Clearly slowed: {listed(shares, 4)}." if shares else ""


def _when(report: TrialReport, place: Place) -> str:
    """The days of a row of the verdict, for a sentence; "" if that is the only period."""
    if report.paired:
        return " over days {:g}–{:.4g}".format(*report.days(place))
    return "" if report.change_day is None else f" {report.periods[place[1]].lower()}"


def _rate(report: TrialReport, place: Place) -> str:
    row = report.tests[place]
    text = f"{percents(row.estimate)}% a day{_when(report, place)}"
    if not math.isfinite(row.se):
        return f"{text}, with no interval"
    return f"{text} (95% interval {bounds(row, percents)}; {p_equals(report.p(row))})"


def _arm(report: TrialReport, subgroup: int, arm: int) -> Finding:
    """Its effect, or its own growth if the trial has nothing to compare."""
    places = [place for place in report.tests if place[::2] == (subgroup, arm)]
    subject, deaths = report.study.label(subgroup, arm), _deaths(report, subgroup, arm)
    if not places:
        detail = paragraph("It has too few readings, or shares no model with the control.", deaths)
        return Finding(subject, "No estimate.", detail, "doubt")
    lead = report.tests[report.leading[subgroup, arm]]
    rates = ", and ".join(_rate(report, place) for place in places)
    detail = paragraph(deaths, f"{'Growth against control' if lead.versus else 'Growth'}: {rates}.")
    if not any(math.isfinite(report.tests[place].se) for place in places):
        replicates = "models" if report.study.has_models else "mice"
        return Finding(subject, f"Too few {replicates} to judge.", detail, "doubt")
    if not lead.versus:
        words = {-1: "shrank", 0: "no clear change", 1: "grew"}
        course = dict.fromkeys(words[report.direction(report.tests[place])] for place in places)
        return Finding(subject, f"{capital(', then '.join(course))}.", detail)
    headline = _headline(report, places)
    if deaths:
        return Finding(subject, f"More mice died; {headline}.", detail, "doubt")
    cages, doubtful = _cages(report, subgroup, arm)
    if report.direction(lead) < 0 and (lost := _lost_early(report, subgroup, arm)):
        headline, doubtful = f"{headline}, but {lost}", True
    if not report.direction(lead) and (models := _all_slowed(report, subgroup, arm)):
        headline = f"slowed growth in each of the {models} models, too few to speak for others"
        doubtful = True
    tone = "doubt" if doubtful else TONES[report.direction(lead)]
    return Finding(subject, f"{capital(headline)}.", paragraph(detail, cages), tone)


def _cages(report: TrialReport, subgroup: int, arm: int) -> tuple[str, bool]:
    """What the housing means for a comparison, and whether it leaves that in doubt."""
    study, lead = report.study, report.tests[report.leading[subgroup, arm]]
    if study.cage is None or report.paired is None:
        return "", False
    slots = np.where(study.layout.subgroup[:, None] == subgroup, study.layout.arm, -1)
    own, control = ({*study.cage[slots == a].ravel()} - {-1} for a in (arm, study.control))
    if len(own) == len(control) == 1 and own != control:
        return "Each arm had one cage, so treatment and cage cannot be told apart.", False
    if lead.df < 3 and ALPHA / 5 < lead.p_adjusted < ALPHA:
        return "Cages are allowed for, and so few of them leave this in doubt.", True
    return ALLOWED, False


def _headline(report: TrialReport, places: list[Place]) -> str:
    words = {-1: "slowed growth", 1: "grew faster"}
    directions, phrases = [report.direction(report.tests[place]) for place in places], {}
    alike = len(set(directions)) == 1 and (report.paired or len(places) == len(report.periods))
    for place, direction in zip(places, directions, strict=True):
        when = " overall" if report.paired and place[1] == WHOLE else _when(report, place)
        if direction:
            phrases["" if alike else when] = words[direction]
    if -1 in directions and (when_shrank := _shrank(report, *places[0][::2])) is not None:
        phrases[when_shrank] = "shrank the tumours"
    return ", and ".join(word + when for when, word in phrases.items()) or "no clear difference"


def _shrank(report: TrialReport, subgroup: int, arm: int) -> str | None:
    """When an arm's tumours clearly shrank: "" for throughout, and None for never."""
    rates = report.own["mixed"]
    own = (rates.get((subgroup, period, arm)) for period in range(len(report.periods)))
    shrank = {days: row.upper < 0 for days, row in zip(report.periods, own, strict=True) if row}
    if not any(shrank.values()):
        return None
    # Tumours that have vanished can shrink no further, which is not the end of the effect.
    gone = outcomes.tumour_free(report.study.mice)[report.study.among(subgroup, arm)].mean() >= MOST
    cured = gone and shrank.get(report.periods[0])
    return (
        "" if cured or all(shrank.values()) else f" {max(shrank, key=shrank.__getitem__).lower()}"
    )


def _deaths(report: TrialReport, subgroup: int, arm: int) -> str:
    study, p = report.study, report.estimates.excess_deaths[subgroup, arm]
    if not p < DEADLY:
        return ""
    own, control = (study.follow_up.fate[study.among(subgroup, a)] for a in (arm, study.control))
    died = study.among(subgroup, arm) & (study.follow_up.fate == Fate.DEAD)
    return (
        f"{(own == Fate.DEAD).sum()} of {len(own)} mice died or were removed for a reason other than "
        f"size, against {(control == Fate.DEAD).sum()} of {len(control)} controls ({p_equals(p)}): "
        f"{listed(study.dated(died), 3)}."
    )


def _lost_early(report: TrialReport, subgroup: int, arm: int) -> str:
    """A clause if most of an arm left, with small tumours, before the controls of their models."""
    own = report.study.among(subgroup, arm)
    lost = report.lost_early[own].sum()
    clause = f"{lost} of {own.sum()} mice left early with no reason recorded"
    return clause if 2 * lost > own.sum() else ""


def _subgroup(report: TrialReport, subgroup: int) -> Finding:
    """One line for all the arms of a subgroup."""
    study, rows = report.study, report.tests
    subject = study.subgroups[subgroup] or "All models"
    places = [p for p in report.leading.values() if p[0] == subgroup and math.isfinite(rows[p].se)]
    if not places:
        detail = "Fewer than two models share one with the control."
        return Finding(subject, "No arm can be judged.", detail, "doubt")
    places.sort(key=lambda place: rows[place].estimate)
    slowed, faster = ([p for p in places if report.direction(rows[p]) == way] for way in (-1, 1))
    shrank = {rows[place].group: _shrank(report, subgroup, place[2]) for place in slowed}
    deadly = np.flatnonzero(report.estimates.excess_deaths[subgroup] < DEADLY)
    lost = [place for place in slowed if _lost_early(report, *place[::2])]
    parts = {
        "Strongest": [
            f"{rows[p].group} ({percents(rows[p].estimate)}% a day{_when(report, p)})"
            for p in slowed[:3]
        ],
        "Shrank the tumours": [name + when for name, when in shrank.items() if when is not None],
        "Grew faster than the control": [rows[p].group + _when(report, p) for p in faster],
        "More mice died": [study.arms[arm] for arm in deadly],
        "In doubt, as most mice left early with no reason recorded": [rows[p].group for p in lost],
    }
    cages = {p: _cages(report, *p[::2]) for p in (*slowed, *faster)}
    for place, (remark, _) in cages.items():
        if remark and remark != ALLOWED:
            parts.setdefault(remark.rstrip("."), []).append(rows[place].group)
    share = f"{len(slowed) or 'None'} of {count(len(places), 'treatment')}"
    detail = " ".join(f"{label}: {listed(names, 5)}." for label, names in parts.items() if names)
    if any(remark == ALLOWED for remark, _ in cages.values()):
        detail = paragraph(detail, ALLOWED)
    sound = [p for p in slowed if not (p in lost or cages[p][1] or p[2] in deadly)]
    tone = "doubt" if slowed and not sound else TONES[-1 if slowed else 1 if faster else 0]
    return Finding(subject, f"{share} clearly slowed growth.", detail, tone)


def _interaction(report: TrialReport) -> Finding:
    """Only an arm with a clear effect somewhere can differ, so this is no further chance to err."""
    active = {row.group for row in report.tests.values() if report.direction(row)}
    named, clear = [], []
    for (_, period), row in sorted(report.interactions.items(), key=lambda test: test[1].p):
        when = "" if report.change_day is None else f" {report.periods[period].lower()}"
        if row.group in active:
            named.append(f"{row.group}{when} ({p_equals(row.p_adjusted)})")
            if row.p_adjusted < ALPHA:
                clear.append(named[-1])
    if clear:
        return Finding("Subgroups", "They respond differently.", f"To {listed(clear, 4)}.")
    detail = f"The nearest: {named[0]}." if named else "No arm has a clear effect in any."
    return Finding("Subgroups", "Not shown to respond differently.", detail)


def _unusual(report: TrialReport) -> list[Finding]:
    """The models that would carry a comparison if they were let."""
    if report.paired is None:
        return []
    models, lost = np.array(report.study.models), report.mixed.left_out[0]
    kinds = {"Control tumours vanished by themselves (left out of the growth rates)": lost * 1}
    for sign, how in ((-1, "more"), (1, "less")):
        far = (sign * report.paired.distance[0] > FAR).any(axis=1)
        kinds[f"Responded far {how} than the rest"] = far.sum(axis=1) * ~lost
    detail = " ".join(
        f"{kind}: {listed(models[np.argsort(-arms, kind='stable')][: np.count_nonzero(arms)], 5)}."
        for kind, arms in kinds.items()
        if arms.any()
    )
    unusual = count(int(np.any([*kinds.values()], axis=0).sum()), "model")
    headline = f"{unusual} stood apart, and could not carry the verdict."
    return [Finding("Unusual models", headline, detail)] if detail else []
