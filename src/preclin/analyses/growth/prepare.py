"""From the table to the arrays that the model takes."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from preclin.analyses.growth.options import Options
from preclin.core.arrays import Array, encode, group_max, group_min, pad, positions
from preclin.core.cohort import Cohort
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.core.mentions import mention, mention_command
from preclin.core.options import changed
from preclin.core.result import Note
from preclin.inference.contrasts import pairs
from preclin.presentation.wording import count, listed
from preclin.tumours.arms import UNNAMED, Written, find_control
from preclin.tumours.baseline import from_own_start, from_treatment
from preclin.tumours.cages import find_cages
from preclin.tumours.cohort import gather, require_one_model
from preclin.tumours.limit import Limit
from preclin.tumours.mice import Mice

MOST_ARMS = 100
ONE_HARVEST = 0.1  # days that are this close, as a share of the later, are one harvest
WITHOUT_CURVES = {
    "control",
    "seed",
    "limit",
    "contrasts",
    "adjust",
    "combination",
    "third_drug",
    "doses",
}
MOST_CELLS = 3e7  # arms × the most mice in one × (the most readings of one)², which sets memory


@dataclass(frozen=True)
class GrowthBatch:
    """`day` and `volume` are (replicates, arms, mice, tumours, readings), with NaN for none.

    `experiment` and `cage` number those of each mouse (arms, mice), if the study has them.
    """

    arms: tuple[str, ...]
    control: int
    day: Array
    volume: Array
    experiment: Array | None = field(default=None, kw_only=True)
    cage: Array | None = field(default=None, kw_only=True)

    @property
    def written(self) -> Written:
        return UNNAMED

    @property
    def read_once(self) -> bool:
        return self.day.shape[-1] == 1

    @property
    def blocks(self) -> Array:
        return np.zeros(self.day.shape[1:3], int) if self.experiment is None else self.experiment

    @property
    def cages(self) -> Array:
        return self.blocks if self.cage is None else self.cage

    @property
    def file_order(self) -> list[int]:
        return list(range(len(self.arms)))

    def compared(self, family: str) -> list[tuple[int, int]]:
        """The file's order says which arm comes before which, however the report shows them."""
        if family == "dunnett":
            return pairs(family, len(self.arms), self.control)
        order = self.file_order
        return [(order[a], order[b]) for a, b in pairs(family, len(order), self.control)]


@dataclass(frozen=True)
class GrowthStudy(GrowthBatch):
    """A batch of one, with its file. `everyone` is `cohort` before any arm or reading was cut."""

    dataset: Dataset
    cohort: Cohort
    everyone: Cohort
    experiments: tuple[str, ...]
    limit: Limit
    notes: tuple[Note, ...]

    @property
    def written(self) -> Written:
        return self.dataset.written

    @cached_property
    def mice(self) -> Mice:
        return Mice.of(self.dataset, self.cohort, self.limit, self.control)

    @property
    def file_order(self) -> list[int]:
        first = dict(
            zip(self.everyone.arms, group_min(self.everyone.row, self.everyone.arm), strict=True)
        )
        return sorted(range(len(self.arms)), key=lambda arm: first[self.arms[arm]])

    @cached_property
    def every_mouse(self) -> Mice:
        """Over all its days, so that no cut can hide a death or a relapse."""
        control = self.everyone.arms.index(self.arms[self.control])
        return Mice.of(self.dataset, self.everyone, self.limit, control)

    @property
    def present(self) -> Array:
        """(arms, mice): which places of the batch hold a mouse."""
        return np.isfinite(self.day[0, :, :, 0, 0])


def prepare(dataset: Dataset, options: Options) -> GrowthStudy:
    require_one_model(dataset)
    early: list[Note] = []
    asks_earlier = any(days[0] < 0 for days in (options.window, options.days) if days)
    if not (options.published or asks_earlier):
        dataset, early = from_treatment(dataset)
        dataset, shifted = from_own_start(dataset)
        early += shifted
    usable = usable_rows(dataset)
    start = -np.inf if dataset.start_day is None else dataset.start_day
    whole = gather(dataset, keep=usable & (dataset["day"] >= start))
    control = whole.arms[find_control(whole.arms, options.control, dataset.written)]
    if whole.day.shape[1] == 1 and len(whole.arms) > 1:
        _refuse_curve_options(options)
        cohort, notes = whole, tuple[Note, ...]()
    else:
        cohort, notes = _cut(dataset, usable, whole, control, options)
    arms = cohort.arms
    mice = np.unique(cohort.mouse, return_index=True)[1]
    index = cohort.arm, positions(cohort.arm[mice])[cohort.mouse], positions(cohort.mouse)
    if cohort.animals.max() < 2:
        raise InputError(
            "Every arm has one animal, so nothing shows how much animals differ. "
            "At least one arm needs two; check the animal and group columns with "
            f"{mention_command('inspect')}."
        )
    readings = (index[2].max() + 1) * cohort.day.shape[1]
    if len(arms) > MOST_ARMS or len(arms) * cohort.animals.max() * readings**2 > MOST_CELLS:
        raise InputError(
            f"The study is too large for one analysis: {count(len(arms), 'arm')} of up to "
            f"{count(cohort.animals.max(), 'animal')} with up to {count(readings, 'reading')} each. "
            f"Analyse fewer arms at a time, or fewer days with {mention('days')}."
        )
    day, volume = (pad(values, *index)[None] for values in (cohort.day, cohort.value))
    experiments, experiment = _experiments(dataset, cohort, mice)
    cage = find_cages(dataset.text("cage")[cohort.row[mice]], experiment, cohort.arm[mice])
    places = index[0][mice], index[1][mice]
    return GrowthStudy(
        arms,
        arms.index(control),
        day,
        volume,
        dataset,
        cohort,
        whole,
        experiments,
        Limit.of(volume, options.limit),
        (*early, *notes),
        experiment=pad(experiment, *places, fill=0) if len(experiments) > 1 else None,
        cage=None if cage is None else pad(cage, *places, fill=0),
    )


def usable_rows(dataset: Dataset) -> Array:
    """A tumour can vanish, but a mouse that weighs 0 was not weighed."""
    return (dataset["volume"] != 0) | (dataset.measure != "body weight")


def _refuse_curve_options(options: Options) -> None:
    given = [name for name in changed(options) if name not in WITHOUT_CURVES]
    if given or options.contrasts == "identity":
        raise InputError(
            f"Each mouse was measured once, so there are no curves for "
            f"{listed(map(mention, given or ['contrasts']))} to act on. Leave that out."
        )


def _experiments(dataset: Dataset, cohort: Cohort, mice: Array) -> tuple[tuple[str, ...], Array]:
    """The blocks' names, and each mouse's. Mice that were measured once compare only within a day."""
    names = dataset.text("experiment")[cohort.row[mice]]
    if cohort.day.shape[1] == 1:
        days = np.unique(cohort.day)
        harvests = days[np.r_[True, np.diff(days) > ONE_HARVEST * abs(days[1:])]]
        day = harvests[np.searchsorted(harvests, cohort.day[mice, 0], "right") - 1]
        names = np.array([f"{name} day {d:g}".strip() for name, d in zip(names, day, strict=True)])
    codes, first = encode(names)
    return tuple(str(name) or "Not named" for name in names[first]), codes


def _cut(
    dataset: Dataset, usable: Array, whole: Cohort, control: str, options: Options
) -> tuple[Cohort, tuple[Note, ...]]:
    """Apply the user's cuts, and leave out arms that are then without a curve."""
    day, group = dataset["day"], dataset.text("group", whole.arms[0])
    first, last = options.days or (-np.inf, np.inf)
    first = max(first, np.nanmin(whole.day))
    if options.control_days:
        control_days = whole.day[whole.arm == whole.arms.index(control)]
        first, last = max(first, np.nanmin(control_days)), min(last, np.nanmax(control_days))
    ends = group_max(whole.day[whole.last], whole.mouse)
    last = min(last, _last_day_with(ends, options.least_study_share * len(ends)))

    keep, short = np.zeros(len(day), bool), []
    for place, arm in enumerate(whole.arms):
        own = ends[np.unique(whole.mouse[whole.arm == place])]
        needed = max(options.least_animals, options.least_share * len(own))
        end, days = min(last, _last_day_with(own, needed)), whole.day[whole.arm == place]
        if ((days >= first) & (days <= end)).sum(axis=1).max() < 2:
            short.append(arm)
        else:
            keep |= (group == arm) & (day >= first) & (day <= end)
    if control in short:
        raise InputError(
            f"No animal of {control!r} has readings on two of the analysed days, so it has no "
            "growth curve. Check the day column, and any options that set the days."
        )
    cohort = gather(dataset, keep=keep & usable)
    notes = []
    if unweighed := int((~usable).sum()):
        notes.append(Note("info", "zero_weight", f"Weights of 0, taken as missing: {unweighed}."))
    if short:
        text = f"Left out of the curves, as no animal has readings on two days: {listed(short)}."
        notes.append(Note("warning", "arm_left_out", text))
    if dropped := np.isfinite(whole.value).sum() - np.isfinite(cohort.value).sum():
        notes.append(Note("info", "readings_cut", f"Readings left out of the fit: {dropped}."))
    return in_order(cohort, tuple(arm for arm in whole.arms if arm in cohort.arms)), tuple(notes)


def _last_day_with(ends: Array, animals: float) -> float:
    """The last day on which this many of the animals are still measured."""
    needed = max(int(np.ceil(animals - 1e-9)), 1)
    return np.sort(ends)[-needed] if needed <= len(ends) else -np.inf


def in_order(cohort: Cohort, arms: tuple[str, ...]) -> Cohort:
    """With its arms numbered as in `arms`. A cut must not change the order that contrasts follow."""
    places = np.array([arms.index(arm) for arm in cohort.arms])
    return replace(cohort, arms=arms, arm=places[cohort.arm])
