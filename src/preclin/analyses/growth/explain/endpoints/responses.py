"""Response classes of each mouse, their counts by arm, and the waterfall plot."""

from collections.abc import Iterator, Sequence

import numpy as np

from preclin.analyses.growth.explain.endpoints.part import OBSERVED, Endpoints
from preclin.analyses.growth.explain.outline import MICE, OTHER
from preclin.core.arrays import Array
from preclin.core.chart import Axis, Chart, Panel
from preclin.core.result import Estimate, Note, Section, Table
from preclin.inference.estimates import Estimates
from preclin.inference.ratios import log_odds_ratio
from preclin.presentation.sections import of_columns
from preclin.presentation.waterfall import TALLEST_BAR, waterfall
from preclin.presentation.wording import capital, count, listed
from preclin.tumours.mice import Mice
from preclin.tumours.responses import MRECIST, PPTP, SETTLING_DAYS, UNCLASSED, Responses


def responses(mice: Mice) -> Endpoints:
    found = Responses.of(mice)
    best, average, mrecist, pptp = found.best, found.average, found.mrecist, found.pptp
    classed, unjudged = pptp != UNCLASSED, found.too_brief
    notes = list(_notes(mice, unjudged))
    if not classed.any():
        return Endpoints(notes=notes)
    complete = pptp == PPTP.index("MCR")
    regressed = np.isin(pptp, [PPTP.index("CR"), PPTP.index("PR")])
    estimates, regressions = _regressions(mice, classed, complete, regressed)
    counted, shown = _counts(mice, "mRECIST", mrecist, MRECIST)
    also_counted, other = _counts(mice, "PPTP", pptp, PPTP)
    estimates += [*counted, *also_counted]
    sections = [Section(OTHER, [regressions, other])]
    if (mrecist != UNCLASSED).any():
        sections.append(Section(MICE, [_waterfall(mice, np.where(unjudged, np.nan, best)), shown]))
    else:
        sections.append(Section(OTHER, [shown]))
    regression = np.select([complete, regressed, classed], ["complete", "partial", "none"], "")
    by_mouse = {
        "Best response, %": best,
        "Best average response, %": average,
        "mRECIST": np.array([*MRECIST, ""])[mrecist],
        "PPTP": np.array([*PPTP, ""])[pptp],
        "Regression": regression,
    }
    methods = "Responses were classed by mRECIST (Gao et al. 2015) and PPTP (Houghton et al. 2007)."
    return Endpoints(sections, estimates, notes, (), methods, by_mouse)


def _by_arm(mice: Mice, which: Array) -> Array:
    return np.bincount(mice.arm[which], minlength=len(mice.arms))


def _count_rows(mice: Mice, quantity: str, counts: Array, of: Array) -> list[Estimate]:
    return [
        Estimate(quantity, OBSERVED, group=name, estimate=float(counts[arm]), unit="mice")
        for arm, name in enumerate(mice.arms)
        if of[arm]
    ]


CAPTIONS = {
    "mrecist": (
        "Each tumour at its best after ten days, by its change and the running mean of its changes. "
        "Complete response (CR): under −95% and −40%. Partial (PR): under −50% and −20%. Stable "
        "disease (SD): under 35% and 30%. Otherwise progressive (PD)."
    ),
    "pptp": (
        "MCR: too small to measure at the last reading. CR: so at some time. PR: halved at some time. "
        "Otherwise PD if the last reading is over 25% above the first, and SD if not."
    ),
}


def _counts(
    mice: Mice, name: str, classes: Array, labels: Sequence[str]
) -> tuple[list[Estimate], Table]:
    key, judged = name.lower(), _by_arm(mice, classes != UNCLASSED)
    estimates, columns = [], {"Arm": mice.arms, "Mice classed": judged.tolist()}
    for place, label in enumerate(labels):
        counts = _by_arm(mice, classes == place)
        estimates += _count_rows(mice, f"{key}_{label.lower()}", counts, judged)
        columns[label] = counts.tolist()
    return estimates, of_columns(key, f"Responses by {name}", columns, CAPTIONS[key])


def _regressions(
    mice: Mice, classed: Array, complete: Array, regressed: Array
) -> tuple[list[Estimate], Table]:
    animals = _by_arm(mice, classed)
    columns = {"Arm": mice.arms, "Mice classed": animals.tolist()}
    estimates, odds = [], {}
    for kind, which in (("complete", complete), ("partial", regressed)):
        responders = _by_arm(mice, which)
        ratios = _odds_ratios(mice, f"{kind}_response_log_odds", responders, animals)
        estimates += [*_count_rows(mice, f"{kind}_response", responders, animals), *ratios.values()]
        columns[capital(kind)] = responders.tolist()
        if ratios:
            odds[f"Log odds ratio, {kind}"] = [*map(ratios.get, range(len(mice.arms)))]
    caption = (
        "Complete: too small to measure at the mouse's last reading. Partial: not complete, but at "
        "most half of its first volume at some time."
    )
    if odds:
        caption += " Log odds ratios are against the control, with a half added to each count."
    title = "Complete and partial responses"
    return estimates, of_columns("responses", title, columns | odds, caption)


def _odds_ratios(mice: Mice, quantity: str, responders: Array, of: Array) -> dict[int, Estimate]:
    """Two arms without a responder have no odds ratio: it would reflect only their sizes."""
    found = Estimates.wald(*log_odds_ratio(responders, of, mice.control))
    control, unit = mice.arms[mice.control], "log odds ratio"
    found = Estimates.of(found.estimate, se=found.se, lower=found.lower, upper=found.upper)
    return {
        arm: found[arm].row(quantity, OBSERVED, "", mice.arms[arm], control, unit)
        for arm in mice.treated
        if of[arm] and of[mice.control] and responders[[arm, mice.control]].any()
    }


def _waterfall(mice: Mice, best: Array) -> Chart:
    looks = {arm: (name, mice.colours[arm]) for arm, name in enumerate(mice.arms)}
    marks = waterfall(best, mice.arm, looks, guides=[-50, 35], apart=True)
    caption = (
        "One bar a mouse: its least change from the first reading, after its tenth day. The dashed "
        "lines are mRECIST's bounds for stable disease and a partial response."
    )
    if np.nanmax(best) > TALLEST_BAR:
        caption += f" Bars are cut at {TALLEST_BAR:g}%."
    x, y = Axis("Mice, by arm", ticks=False), Axis("Best response, %")
    return Chart("waterfall", "Best response of each mouse", [Panel(marks)], x, y, caption)


def _notes(mice: Mice, unjudged: Array) -> Iterator[Note]:
    if unjudged.any():
        text = (
            f"{count(int(unjudged.sum()), 'mouse', 'mice')} had not progressed when last read, within "
            f"{SETTLING_DAYS} days of the first reading. That is too soon for an mRECIST class: "
            f"{listed(mice.names(unjudged), 6)}."
        )
        yield Note("info", "too_brief_to_class", text)
