"""A file's experiments, and each of their guides, sorted into batches that can be fitted together."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from preclin.analyses.competition.options import Options
from preclin.analyses.competition.prepare.batch import (
    LEAST_MICE,
    LEAST_MICE_LOGISTIC,
    CompetitionBatch,
    at_background,
    usual_background,
)
from preclin.analyses.competition.prepare.mice import Pairs, pair, title
from preclin.analyses.competition.prepare.mixes import input_readings
from preclin.core.arrays import Array, encode
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError, refuse
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.presentation.wording import count, listed

MOST_LOGISTIC = 200  # experiments for which the slower model is fitted unasked
NEEDS = (
    "The logistic model needs the marrow's capacity and the number of edited cells injected. Give "
    f"{mention('capacity')} and {mention('input_cells')}, or columns named capacity and input_cells."
)
FROM_INJECTION = (
    f"The logistic model starts at the injection, so it takes no {mention('start_day')}."
)


class Assay(NamedTuple):
    """An experiment, or one guide of it, and the places of its mice."""

    experiment: str
    guide: str
    mice: Array


@dataclass(frozen=True)
class CompetitionStudy:
    """One experiment or many. `skipped` gives the reason for each that could not be fitted."""

    dataset: Dataset
    mice: Pairs
    batches: list[tuple[list[Assay], CompetitionBatch]]
    skipped: dict[str, str]
    notes: list[Note]


def prepare(dataset: Dataset, options: Options) -> CompetitionStudy:
    mice = pair(dataset, options)
    edges = np.searchsorted(mice.experiment, np.arange(len(mice.names) + 1))
    members = {name: np.arange(*edges[i : i + 2]) for i, name in enumerate(mice.names)}
    background = _background(mice, options)
    skipped = {name: why for name, own in members.items() if (why := _unfit(mice, own, background))}
    if len(skipped) == len(members):
        refuse([f"{title(name)}: {why}" for name, why in skipped.items()])
    members = {name: own for name, own in members.items() if name not in skipped}
    if unknown := [name for name in options.show if name not in members]:
        known = listed(map(repr, members), most=30)
        raise InputError(f"There is no experiment named {unknown[0]!r} to show, only {known}.")
    injected, notes = _injected(mice, members, dataset, options)
    mix = _mixes(mice, members, options)

    alike: dict[tuple[int, bool, bool], list[Assay]] = defaultdict(list)
    for name, own in members.items():
        logistic = len(own) >= LEAST_MICE_LOGISTIC and not np.isnan(injected[own]).any()
        alike[len(own), logistic, False].append(Assay(name, "", own))
        guides = sorted(set(mice.guide[own]))
        for guide in filter(None, guides if len(guides) > 1 else ()):
            if len(part := own[mice.guide[own] == guide]) >= LEAST_MICE:
                alike[len(part), False, True].append(Assay(name, guide, part))
    batches = []
    for (_, logistic, _), assays in alike.items():
        rows = np.array([assay.mice for assay in assays])
        sizes = injected[rows] if logistic else None
        batches.append((assays, _batch(mice, rows, background, sizes, mix)))
    return CompetitionStudy(dataset, mice, batches, skipped, [*mice.notes, *notes])


def _background(mice: Pairs, options: Options) -> Array:
    """For each mouse. The paper's method knows of none."""
    if options.background is not None or options.rule != "calibrated":
        return np.full(len(mice.day), options.background or 0)
    injected = mice.shares[np.arange(len(mice.day)), np.isnan(mice.shares).argmin(axis=1)]
    size = np.bincount(mice.experiment)[mice.experiment]
    return usual_background(np.bincount(mice.experiment, injected)[mice.experiment] / size)


def _mixes(mice: Pairs, members: dict[str, Array], options: Options) -> Array | None:
    """Each mouse's input reading, if any may be shared. A baseline read in the mouse is its own."""
    if not options.exact_input:
        return None if mice.engrafted else input_readings(mice, list(members.values()))
    if mice.engrafted or all(len(set(mice.before[own])) == len(own) for own in members.values()):
        raise InputError(f"No mice share a reading of their input. Drop {mention('exact_input')}.")
    return None


def _unfit(mice: Pairs, own: Array, background: Array) -> str:
    if len(own) < LEAST_MICE:
        return (
            f"{count(len(own), 'mouse has', 'mice have')} both an input and an output reading, and "
            f"a fit needs {LEAST_MICE}."
        )
    before = mice.before[own]
    if not before.any() or (before == 1).all():
        return f"every input share is {before[0]:g}, so there was nothing to compete with."
    if at_background(before.mean(), background[own[0]]):
        return "its baseline is at the assay's background, so no change could be measured."
    if not (mice.resolution or np.ptp([before, mice.after[own], mice.day[own]], axis=1).any()):
        # Without a model's noise such readings would give p = 0, whatever the effect.
        return "all its mice have the same readings. Give each one's own."
    return ""


def _batch(
    mice: Pairs, rows: Array, background: Array, injected: Array | None, mix: Array | None
) -> CompetitionBatch:
    guide = np.array([encode(own)[0] for own in mice.guide[rows]]) if any(mice.guide) else 0 * rows
    others = mice.others[rows]
    others = np.where(np.isnan(others).any(axis=2, keepdims=True), np.nan, others)
    # Each mouse's own companions come first, so the batch needs only as many as share a mouse.
    others = np.take_along_axis(others, np.isnan(others).argsort(axis=3, kind="stable"), axis=3)
    others = others[..., ~np.isnan(others).all(axis=(0, 1, 2))]
    later, before = mice.days[rows] > 0, mice.before[rows]
    days, shares = (
        np.where(later, values[rows], blank)[..., later.any(axis=(0, 1))]
        for values, blank in ((mice.days, 0), (mice.shares, before[..., None]))
    )
    readings = before, days, shares, background[rows[:, 0]]
    further, shared = others if others.size else None, None
    if mix is not None and (np.diff(np.sort(mix[rows])) == 0).any():
        shared = np.array([np.unique(own, return_inverse=True)[1] for own in mix[rows]])
    return CompetitionBatch(
        *readings, guide, injected, further, mice.resolution, shared, mice.engrafted
    )


def _injected(
    mice: Pairs, members: dict[str, Array], dataset: Dataset, options: Options
) -> tuple[Array, list[Note]]:
    """Each mouse's edited cells as a share of the capacity; NaN where no logistic fit is made."""
    known = ~np.isnan(mice.input_cells + mice.capacity)
    nothing = np.full(len(known), np.nan)
    if options.model == "exponential":
        return nothing, []
    asked = options.model or options.capacity or options.input_cells
    if mice.engrafted or not known.any():
        why = FROM_INJECTION if mice.engrafted else NEEDS
        if asked:
            raise InputError(why)
        return nothing, [Note("info", "logistic_needs", why)]
    if not asked and len(members) > MOST_LOGISTIC:
        text = f"In a screen this large, {mention('model', 'both')} adds the logistic fits."
        return nothing, [Note("info", "logistic_on_request", text)]
    injected = mice.input_cells / np.where(mice.capacity > 0, mice.capacity, np.nan)
    others = mice.others[:, 0].clip(0, 0.999)
    crowd = 1 + np.nansum(others / (1 - others), axis=1) * (1 - mice.before)
    filled = injected * crowd / mice.before.clip(1e-3)
    role = "input_cells" if "input_cells" in dataset else "animal"
    refuse(
        [
            f"{dataset.place(int(mice.row[i]), role)}: {mice.input_cells[i]:g} edited cells and "
            f"their controls do not fit a capacity of {mice.capacity[i]:g}. Give both as numbers of "
            f"cells, or use {mention('model', 'exponential')}."
            for i in np.flatnonzero(known & ~((injected > 0) & (injected < 0.5)))
        ]
    )
    injected = np.where((filled < 0.9) | (crowd == 1), injected, np.nan)
    small = [name for name, own in members.items() if len(own) < LEAST_MICE_LOGISTIC]
    blank = [name for name, own in members.items() if np.isnan(injected[own]).any()]
    reasons = {
        f"{LEAST_MICE_LOGISTIC} mice": small,
        "input cells that fit into a known capacity": blank,
    }
    texts = [
        f"No logistic fit, as it needs {what}: {listed(map(title, names))}."
        for what, names in reasons.items()
        if names
    ]
    if asked and len({*small, *blank}) == len(members):
        refuse([f"{text} Use {mention('model', 'exponential')} alone." for text in texts])
    return injected, [Note("info", "logistic_left_out", text) for text in texts]
