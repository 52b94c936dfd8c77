"""The delay report's figures, as data."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from preclin.analyses.delay.estimate import DelayEstimates
from preclin.analyses.delay.explain.tables import study_groups
from preclin.analyses.delay.options import Options
from preclin.analyses.delay.prepare import DelayStudy
from preclin.analyses.delay.prepare.animals import DosedAnimals, read_animals
from preclin.analyses.delay.prepare.lines import SHARED
from preclin.core.arrays import Array
from preclin.core.chart import Axis, Chart, Colour, Mark, Panel
from preclin.core.dataset import Dataset
from preclin.models.survival import kaplan_meier
from preclin.presentation.kaplan_meier import step_marks
from preclin.tumours.preview import raw_curves

MOST_POINTS = 600  # of one kind
MOST_STEPS = 200
MOST_BINS = 10
WIDE = 20  # doses that span this factor get a log axis


def _colour(study: DelayStudy, which: Array, usual: int) -> Colour:
    """The user's, if these animals all have the same."""
    own = {study.colours.get(group, usual) for group in set(study.animals.group[which])}
    return own.pop() if len(own) == 1 else usual


def _points(animals: DosedAnimals, colour: Colour, label: str, zero: float = 0.0) -> list[Mark]:
    """`zero` is where a dose of 0 is drawn."""
    order = np.lexsort((animals.dose, animals.time))
    shown = animals[order[_thinned(len(order), MOST_POINTS)]]
    dose, time, event = np.maximum(shown.dose, zero), shown.time, shown.event
    cured, lost = ~event & (shown.cure == 1), ~event & (shown.cure != 1)
    return [
        Mark("points", dose[event], time[event], colour=colour, label=label, symbol="arm"),
        Mark("points", dose[lost], time[lost], colour=colour, symbol="open"),
        Mark("points", dose[cured], time[cured], colour=colour, symbol="cross"),
    ]


def _censored_key(animals: DosedAnimals) -> list[Mark]:
    cured = animals.cure[~animals.event] == 1
    keys: Any = (("open", "Not reached by then", ~cured), ("cross", "Cured", cured))
    return [Mark("points", symbol=symbol, label=text) for symbol, text, own in keys if own.any()]


def _thinned(count: int, most: int) -> Array:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _dose_axis(unit: str, log: bool = False) -> Axis:
    return Axis(f"Delivered dose, {unit}" if unit else "Delivered dose", log=log)


def dose_response(estimates: DelayEstimates, tolerance: float) -> Chart:
    study = estimates.study
    animals = replace(study.animals, cure=study.cure[0])
    marks, levels = [], study.levels[study.levels > 0]
    # The doses of a drug often span decades, and the low ones would then lie on top of each other.
    dosed = animals.dose[animals.dose > 0]
    zero = dosed.min() / 4 if dosed.max() >= WIDE * np.quantile(dosed, 0.2) else 0.0
    if levels.size and not np.isin(animals.dose, study.levels).all():
        lower, upper = levels * (1 - tolerance / 100), levels * (1 + tolerance / 100)
        label = f"Prescribed dose ± {tolerance:g}%"
        marks.append(Mark("span", lower=lower, upper=upper, label=label))
    for kind, name in study_groups(study):
        own = study.lines.kind == kind
        colour = _colour(study, own, kind)
        for group in dict.fromkeys(animals.group[own]):
            if study.colours.get(group, colour) != colour:
                marks += _points(
                    animals[own & (animals.group == group)], study.colours[group], group, zero
                )
                own = own & (animals.group != group)
        marks += _points(animals[own], colour, name, zero) if own.any() else []
        marks += _fitted(estimates, kind, colour, zero) if kind != SHARED else []
    caption = "Each point is an animal."
    if np.bincount(study.lines.kind + 1).max() > MOST_POINTS:
        caption = f"Up to {MOST_POINTS} animals of each treatment, evenly spaced by their times."
    if any(mark.kind == "band" for mark in marks):
        caption += " A solid line is the fitted mean, with its 95% band."
    if any(mark.style == "dashed" for mark in marks):
        caption += " A dashed line rests largely on tumours that did not reach the endpoint."
    if zero and not animals.dose.all():
        caption += " The leftmost points are the untreated animals."
    x, y = _dose_axis(study.unit, log=zero > 0), Axis(f"Days to {study.endpoint}")
    if study.cured.any():
        caption += (
            " Cured tumours stand at the end of their follow-up, and are left out of the lines."
        )
    panel = Panel(marks + _censored_key(animals))
    return Chart("dose_response", "Time against delivered dose", [panel], x, y, caption)


def _fitted(estimates: DelayEstimates, kind: int, colour: Colour, zero: float) -> list[Mark]:
    """Up to the highest dose at which a tumour reached the endpoint."""
    study, fit = estimates.study, estimates.fit
    highest, beyond = study.seen_up_to(kind)
    if not (fit and study.lines.sloped and highest and fit.bounded(fit.lines.slope(kind))[0]):
        return []
    lowest = max(study.animals.dose[study.lines.members(kind)].min(), zero)
    doses = np.geomspace(lowest, highest, 41) if zero else np.linspace(lowest, highest, 41)
    if curve := estimates.curves.get(kind):
        # Through a few doses the curve passes exactly, and what it does between them is a guess.
        levels = np.unique(curve.batch.dose[curve.batch.dose <= highest])
        doses = levels if len(levels) <= curve.design.shape[2] else doses
    found = curve.means(doses) if curve else fit.means(kind, doses)
    doses = np.maximum(doses, zero)
    mean, top = found.estimate[0], 1.05 * study.animals.time.max()
    mean = np.where((mean > 0) & (mean <= top), mean, np.nan)
    if beyond:
        return [Mark("line", doses, mean, colour=colour, style="dashed")]
    lower, upper = np.clip([found.lower[0], found.upper[0]], 0, top)
    band = Mark("band", doses, lower=lower, upper=upper, colour=colour)
    return [band, Mark("line", doses, mean, colour=colour)]


def dose_bins(study: DelayStudy, options: Options) -> list[tuple[str, Array]]:
    """The name and the animals of each bin: the Monte Carlo bins, or else thirds of the doses."""
    dose, edges = study.animals.dose, study.bin_edges(options.bins)
    if not 0 < len(edges) < MOST_BINS:
        edges = np.quantile(dose[dose > 0], [1 / 3, 2 / 3])
    place = np.where(dose > 0, 1 + np.searchsorted(edges, dose, side="right"), 0)
    bins = []
    for one in np.unique(place):
        low, high = dose[place == one].min(), dose[place == one].max()
        start = f"{low:.4g} to " if low < high else ""
        bins.append((start + study.dose_text(high), place == one))
    return bins


def survival(study: DelayStudy, bins: Sequence[tuple[str, Array]]) -> Chart:
    def steps(which: Array, colour: Colour, label: str) -> list[Mark]:
        if not which.any():
            return []
        curve = kaplan_meier(study.animals.time[which], study.animals.event[which])
        at = _thinned(len(curve.time), MOST_STEPS)
        return step_marks(curve.time[at], curve.survival[at], curve.censored[at], colour, label)

    if len(study.kinds) == 1:
        first = -int(study.animals.dose.min() == 0)
        marks = [
            m
            for i, (name, which) in enumerate(bins, first)
            for m in steps(which, _colour(study, which, i), name)
        ]
        panels = [Panel(marks)]
    else:
        named = [(study.lines.kind == kind, kind, name) for kind, name in study_groups(study)]
        panels = [
            Panel(
                [
                    m
                    for own, k, name in named
                    for m in steps(which & own, _colour(study, own, k), name)
                ],
                f"Dose {label}",
            )
            for label, which in bins
        ]
    y = Axis("Not yet at the endpoint, %", limits=(-3, 103))
    caption = "Kaplan-Meier curves by delivered dose."
    caption += " A plus marks the last day of a tumour that had not reached it." * study.censored
    return Chart("kaplan_meier", f"Time to {study.endpoint}", panels, Axis("Days"), y, caption)


def preview(dataset: Dataset) -> Chart:
    if "volume" in dataset:
        return raw_curves(dataset)
    animals, marks = read_animals(dataset, Options().fold)[0], []
    for colour, group in enumerate(list(dict.fromkeys(animals.group))[:20]):
        marks += _points(animals[animals.group == group], dataset.colours.get(group, colour), group)
    x = _dose_axis(dataset.units.get("dose", ""))
    panel = Panel(marks + _censored_key(animals))
    return Chart("readings", "The readings", [panel], x, Axis("Days to the endpoint"))
