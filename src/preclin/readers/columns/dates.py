"""From calendar dates to days."""

import numpy as np

from preclin.core.arrays import Array, pad
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.presentation.wording import count, listed
from preclin.readers.columns.draft import Draft
from preclin.readers.columns.records import Records
from preclin.readers.formats.sheet import each
from preclin.readers.formats.words import name_key
from preclin.readers.layout.names import DESIGN, SIZES

FEW = 0.15  # of a study's animals, who may well have missed its first visit


def dates_as_days(draft: Draft) -> None:
    """Days for the tables that have only dates: as another table counts them, or from the first."""
    parts, time = list(draft.parts.values()), draft.vocabulary.time or ""
    dated = [part for part in parts if "date" in part and time not in part]
    if not dated:
        return
    origins = np.unique(np.concatenate([part.get("date") - part.get(time) for part in parts]))
    origins = origins[np.isfinite(origins)]
    if len(origins) > 1 or (not len(origins) and any(time in part for part in parts)):
        raise InputError(
            f"{dated[0].place(0, 'date')}: this table has dates where another has days, and no one "
            f"date is day 0. Add a column of days to it, or leave it out with {mention('sheet')}."
        )
    draft.dated = parts[0] is dated[0] and not len(origins)
    models = [each(name_key, part.get("model", "") + part.get("experiment", "")) for part in dated]
    firsts: dict[str, float] = {}  # each PDX model and experiment has its own day 0
    for part, model in zip(dated, models, strict=True):
        sized = any(role in part for role in ("volume", *SIZES))
        read = part.given("date") & (part.given("volume", *SIZES) if sized else part is dated[0])
        for name, date in set(zip(model[read], part["date"][read], strict=True)):
            firsts[name] = min(date, firsts.get(name, np.inf))
    origin = origins[0] if len(origins) else min(firsts.values(), default=0)
    for part, model in zip(dated, models, strict=True):
        starts = origin if len(origins) else each(lambda m: firsts.get(m, origin), model, float)
        part.values[time], part.cells[time] = np.round(part["date"] - starts, 8), part.cells["date"]


def each_animal_from_its_own_start(draft: Draft) -> None:
    """Mice that were enrolled or injected on a later date count their days from it."""
    records, tumours = draft.records, draft.vocabulary.follows_tumours
    if not draft.dated or draft.vocabulary.subject != "animal" or draft.vocabulary.enrols:
        return
    mouse, first = records.codes(*DESIGN, "animal")
    roles = ("volume", *SIZES, "body_weight") if tumours else draft.measures
    size = next((records[role] for role in roles if records.given(role).any()), records.get(""))
    read = np.isfinite(size) & records.given("day")
    study, start = records.codes("experiment", "model")[0], np.zeros(len(first))
    for own in (read & (study == code) for code in np.unique(study[read])):
        mice, number = np.unique(mouse[own], return_inverse=True)
        days, visit = np.unique(records["day"][own], return_inverse=True)
        sizes = pad(size[own], number, visit)
        start[mice] = days[
            _enrolment(sizes) if tumours else _injection(sizes, records, first[mice])
        ]
    if not start.any():
        return
    # A fate's own day is a count of days, unless it was copied from its row's date.
    for role in ("fate_day", "day") if "fate_day" in records else ("day",):
        dated = records.given("date") & (records[role] == records["day"])
        records.values[role] = np.where(dated, records[role] - start[mouse], records[role])
    draft.own_starts, late = True, first[start > 0]
    draft.inform(
        "own_starts",
        f"{count(len(late), 'animal')} began on a later date ({listed(map(records.who, late), 4)}), "
        "and each one's days count from its own first date. A column of days overrides this.",
    )


def _enrolment(size: Array) -> Array:
    """Each mouse's first visit as a member of the study, from its (mice, visits) sizes."""
    read = np.isfinite(size)
    first, last = read.argmax(axis=1), read.shape[1] - 1 - read[:, ::-1].argmax(axis=1)
    start, level = first.copy(), np.log(abs(size) + 1e-3 * np.nanmax(abs(size)) + 1e-12)
    few = (first > 0).sum() <= max(FEW * len(first), min(2, len(first) / 3))
    for visit in np.unique(first[first > 0]):
        late, earlier = first == visit, (start < visit) & read[:, visit] & (first < visit)
        if not earlier.any() or np.median(last[late]) > last[first < visit].max():
            continue  # they have a calendar of their own
        # A mouse that only missed visits has grown like the others in the meantime.
        own, now = level[late, visit].mean(), level[earlier, visit].mean()
        grown = abs(own - now) < abs(own - level[earlier, first[earlier]].mean())
        if (few and visit == 1) or (grown and (few or late.sum() > 1)):
            start[late] = start[earlier].max()
    return start


def _injection(share: Array, records: Records, rows: Array) -> Array:
    """A mouse with a single reading has no input of its own, and so no date of injection."""
    read = np.isfinite(share)
    first, single = read.argmax(axis=1), read.sum(axis=1) == 1
    if len(starts := np.unique(first[~single])) > 1 and single.any():
        raise InputError(
            f"{records.place(rows[single][0], 'date')}: the mice began on different dates, and this "
            "one has a single reading. Add a column of days since each mouse's injection."
        )
    return np.where(single, min([*starts, *first]), first)


def times_that_may_be_hours(draft: Draft) -> None:
    """A plate is seldom kept for 24 days, and often read at 24 hours."""
    if draft.vocabulary.subject != "well" or draft.dated or not draft.times_lack_unit:
        return
    if (last := np.fmax.reduce(draft.records["day"], initial=0)) >= 24:
        raise InputError(
            f"The times run to {last:g} and have no unit. Give {mention('time_unit', 'hours')} or "
            f"{mention('time_unit', 'days')}."
        )
