"""The customary endpoints, from the raw readings, as parts of the report."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from preclin.analyses.growth.explain.endpoints.events import survival, time_to_event
from preclin.analyses.growth.explain.endpoints.inhibition import inhibition
from preclin.analyses.growth.explain.endpoints.part import Endpoints
from preclin.analyses.growth.explain.endpoints.rates import own_rates
from preclin.analyses.growth.explain.endpoints.responses import responses
from preclin.analyses.growth.explain.endpoints.sheets import mouse_sheet, prism_sheet
from preclin.analyses.growth.explain.endpoints.welfare import body_weight, removals
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthStudy, in_order
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.presentation.wording import count, listed
from preclin.tumours.cohort import gather
from preclin.tumours.limit import Limit
from preclin.tumours.mice import Mice


def customary(study: GrowthStudy, everyone: Mice, options: Options) -> Endpoints:
    """`everyone` is free of the cuts that choose what is fitted, which must not hide a removal."""
    dataset, mice = study.dataset, study.mice
    role = "volume" if dataset.measure == "body weight" else "body_weight"
    weights = Endpoints()
    analysed = dataset["day"] >= (-np.inf if dataset.start_day is None else dataset.start_day)
    if role in dataset and (weighed := analysed & (dataset[role] > 0)).any():
        cohort = in_order(gather(dataset, role, weighed), everyone.arms)
        weights = body_weight(dataset, Mice.of(dataset, cohort, Limit(), everyone.control))
    readings = prism_sheet(mice, "prism_readings", f"Each mouse's {dataset.measure}", mice.written)
    rest = weights + removals(everyone) + Endpoints(sheets=[readings])
    return rest if role == "volume" else _of_tumours(study, everyone, options) + rest


def _of_tumours(study: GrowthStudy, everyone: Mice, options: Options) -> Endpoints:
    dataset, mice, unit = study.dataset, study.mice, study.dataset.units.get("volume", "")
    start, latest = options.window or (-np.inf, np.inf)
    parts = inhibition(_from_day(mice, start), options.endpoint_day, latest)
    later = mice if options.from_day is None else _from_day(mice, options.from_day)
    # The classes' thresholds were set for volumes, and mean nothing for light or a diameter.
    if dataset.measure == "tumour volume":
        parts += responses(later)
    survived = survival(everyone)
    parts += survived + time_to_event(later, options, unit, folded=bool(survived.sections))
    parts += own_rates(mice, float(options.published), unit)
    relative = prism_sheet(mice, "prism_relative", "Each reading over the first", mice.relative)
    notes = list(_notes(mice, len(study.cohort.arm) > len(mice.arm)))
    return parts + Endpoints(notes=notes, sheets=[mouse_sheet(mice, parts.by_mouse), relative])


def _from_day(mice: Mice, first: float) -> Mice:
    """The curves from a later day on. A mouse that had left by then keeps only its last reading."""
    if not (mice.last_day > first).any():
        raise InputError(
            f"{mention('from_day')} needs a day before the last, {mice.last_day.max():g}."
        )
    skipped = (mice.day < np.minimum(first, mice.last_day[:, None])).sum(axis=1, keepdims=True)
    place = skipped + np.arange(mice.day.shape[1])

    def shift(curves: Array) -> Array:
        return np.take_along_axis(np.c_[curves, np.full_like(curves, np.nan)], place, 1)

    day, written, value, floored = map(shift, (mice.day, mice.written, mice.value, mice.floored))
    return replace(mice, day=day, written=written, value=value, floored=floored)


def _notes(mice: Mice, several_tumours: bool) -> Iterator[Note]:
    if several_tumours:
        text = "For T/C, responses and time to event, a mouse's tumours count as one: their mean."
        yield Note("info", "mean_of_tumours", text)
    if (unseen := mice.value[:, 0] == 0).any():
        text = (
            f"The first reading was too small to measure in {count(int(unseen.sum()), 'mouse', 'mice')}"
            f": {listed(mice.names(unseen), 6)}. They have no relative size, response class, own rate "
            "or time to a multiple. If treatment began later, give that day with "
            f"{mention('start_day')}."
        )
        yield Note("warning" if unseen.mean() > 0.1 else "info", "no_baseline", text)
    if (late := mice.day[:, 0] >= mice.day[:, 0].min() + mice.visit * 0.75).any():
        text = (
            f"{count(int(late.sum()), 'mouse was', 'mice were')} first read after day "
            f"{mice.day[:, 0].min():g}: {listed(mice.names(late), 6)}. Each mouse's own first reading "
            "is its baseline."
        )
        yield Note("info", "late_baseline", text)
