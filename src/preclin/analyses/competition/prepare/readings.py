"""Any of the accepted tables as one list of readings: the edited share in a mouse on a day."""

from dataclasses import dataclass, replace

import numpy as np

from preclin.analyses.competition.options import CONTROL, Options
from preclin.core.arrays import Array, encode, pad, positions
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError, refuse
from preclin.core.mentions import mention
from preclin.presentation.wording import listed
from preclin.tumours.arms import find_control

CONTROL_NAMES = {*CONTROL, "wild-type", "wildtype", "nt", "ntc", "non-targeting", "non targeting"}
ROUNDING = 0.02  # by which rounded shares of all populations may miss 1


@dataclass(frozen=True)
class ShareReadings:
    """Equally long arrays. `row` and `role` say where each share is in the file.

    `others` is (readings, populations): the same share for each further edited population.
    """

    row: Array
    role: Array
    experiment: Array
    animal: Array
    day: Array
    share: Array
    others: Array

    def take(self, which: Array) -> "ShareReadings":
        return ShareReadings(*(values[which] for values in vars(self).values()))

    def problems(self, dataset: Dataset, which: Array, fault: str) -> list[str]:
        """A message for each of these readings. `fault` may hold {day} and {share}."""
        return [
            f"{dataset.place(int(self.row[i]), self.role[i])}: mouse {self.mouse(i)} "
            + fault.format(day=f"{self.day[i]:g}", share=f"{self.share[i]:g}")
            for i in (np.flatnonzero(which) if which.dtype == bool else which)
        ]

    def mouse(self, reading: int | np.integer) -> str:
        return " of ".join(filter(None, [self.animal[reading], self.experiment[reading]]))


def read(dataset: Dataset, options: Options) -> tuple[ShareReadings, float]:
    """The readings, and the step to which their shares were rounded."""
    paired = "input_share" in dataset or "input_edited" in dataset
    prefixes = ("input_", "output_") if paired else ("",)
    kind = next(k for k in ("share", "edited", "count") if prefixes[0] + k in dataset)
    if options.percent is not None and kind != "share":
        raise InputError(f"{dataset.name} has counts, not shares. Drop {mention('percent')}.")
    if options.control is not None and ("population" not in dataset or kind == "edited"):
        raise InputError(
            f"{mention('control')} names the control cells in a population column, but "
            f"{dataset.name} gives the edited cells against their control already. Drop it."
        )
    row = np.tile(np.arange(len(dataset)), len(prefixes))
    readings = ShareReadings(
        row,
        np.repeat(np.array([prefix + kind for prefix in prefixes], dtype=object), len(dataset)),
        _experiments(dataset)[row],
        dataset["animal"][row],
        np.r_[np.zeros(len(dataset)), dataset["day"]] if paired else dataset["day"],
        np.concatenate([dataset[prefix + kind] for prefix in prefixes]),
        np.zeros((len(row), 0)),
    )
    resolution = 0.0
    if kind == "share":
        readings = _as_fractions(readings, dataset, options)
        resolution = rounding_step(readings.share)
    elif kind == "edited":
        control = np.concatenate([dataset[prefix + "control"] for prefix in prefixes])
        lone = np.isnan(readings.share) != np.isnan(control)
        wrong = lone | (np.fmin(readings.share, control) < 0)
        fault = "has only one of its two counts, or a negative one. Give both, with 0 for no cells."
        refuse(readings.problems(dataset, wrong, fault))
        readings = replace(readings, share=_share(readings.share, control))
    elif "population" not in dataset:
        raise InputError(
            f"{dataset.place(0, 'count')}: one count gives no share. Add a population column, or "
            "give two columns named edited and control."
        )
    _check_complete(readings, dataset, paired)
    if "population" in dataset:
        readings = _against_control(readings, kind, dataset, options)
    if options.errors == "log-normal":
        fault = f"has no edited cells, but {mention('errors', 'log-normal')} needs shares above 0."
        refuse(readings.problems(dataset, readings.share == 0, f"{fault} Use the normal errors."))
    return readings, resolution


def _experiments(dataset: Dataset) -> Array:
    """Sample and gene name an experiment, unless its own column tells them apart already."""
    # Genes that share a mouse are told apart by their population.
    roles = ["experiment", "sample"] + ([] if "population" in dataset else ["gene"])
    parts = [dataset[role] for role in roles if role in dataset and any(dataset[role])]
    if not parts:
        return dataset.text("experiment", "")
    codes, first = encode(*parts)
    if "experiment" in dataset and len(set(dataset["experiment"])) == len(first):
        parts = parts[:1]
    return np.array([" ".join(filter(None, (p[i] for p in parts))) for i in first], object)[codes]


def _as_fractions(readings: ShareReadings, dataset: Dataset, options: Options) -> ShareReadings:
    share, percent = readings.share, options.percent
    # Inputs tell best, as an output in percent can well be under 1. A header does not tell: a
    # spreadsheet stores the 52% that it shows as 0.52.
    injected = readings.day == np.fmin.reduce(readings.day)
    if percent is None:
        inputs = share[injected & (share > 0)]
        percent = len(inputs) > 0 and np.median(inputs) > 1.5
    whole = 100 if percent else 1
    # A log-normal error can take a reading over the whole.
    wrong = (share < 0) | (share > whole * (3 if options.errors == "log-normal" else 1))
    flag = mention("percent", True)
    need = "from 0 to 100" if percent else f"from 0 to 1, or percentages with {flag}"
    fault = f"has the share {{share}}, which is out of range. Shares in this file must be {need}."
    problems = readings.problems(dataset, wrong, fault)
    if percent and options.percent is None and "population" not in dataset:
        fault = "has the share {share}, which looks like a fraction among percentages."
        fault += f" Use one unit, or give {flag} if it is right."
        problems += readings.problems(dataset, _small(share, injected), fault)
    refuse(problems)
    return replace(readings, share=share / whole)


def _small(percent: Array, injected: Array) -> Array:
    """Inputs of 1 or less beside far larger ones, or the first output if none is larger."""
    if np.nanmedian(percent[injected]) < 10:
        return np.zeros(0, int)
    small = (percent > 0) & (percent <= 1)
    if (percent[~injected] > 1).any():
        return np.flatnonzero(small & injected)
    return np.r_[np.flatnonzero(small & injected), np.flatnonzero(small & ~injected)[:1]]


def rounding_step(share: Array) -> float:
    share = share[~np.isnan(share)]
    steps = (s for s in (1e-2, 1e-3) if (abs(share / s - np.round(share / s)) < 1e-6).all())
    return next(steps, 0.0)


def _share(edited: Array, control: Array) -> Array:
    return edited / np.where(edited + control > 0, edited + control, np.nan)


def _check_complete(readings: ShareReadings, dataset: Dataset, paired: bool) -> None:
    read = ~np.isnan(readings.share)
    blanks = {"animal": readings.animal == "", "day": np.isnan(readings.day)}
    naming = () if "experiment" in dataset or "population" in dataset else ("sample", "gene")
    for role in ("experiment", "population", *naming):
        if role in dataset and any(dataset[role]):
            blanks[role] = dataset[role][readings.row] == ""
    problems = [
        f"{dataset.place(int(row), role)}: the {role} is blank. Fill it in."
        for role, blank in blanks.items()
        for row in np.unique(readings.row[blank & read])
    ]
    problems += readings.problems(dataset, readings.share < 0, "has a negative count. Correct it.")
    if paired:
        problems += [
            f"{dataset.place(int(row), 'day')}: the day of sacrifice must be after day 0."
            for row in np.flatnonzero(dataset["day"] <= 0)
        ]
    refuse(problems)


def _against_control(
    readings: ShareReadings, kind: str, dataset: Dataset, options: Options
) -> ShareReadings:
    """Several populations in a mouse: each edited one becomes an experiment against the control."""
    readings = readings.take(np.flatnonzero(dataset["population"][readings.row] != ""))
    population = dataset["population"][readings.row]
    sample, _ = encode(readings.experiment, readings.animal, readings.day)
    codes, first = encode(sample, population)
    fault = "has one population twice on day {day}. Keep one reading."
    refuse(readings.problems(dataset, first[codes] != np.arange(len(codes)), fault))
    share, is_control = readings.share, np.zeros(len(sample), bool)
    if kind != "edited":
        is_control, control = _control(readings, sample, kind, dataset, options)
        share = _share(share, control[sample])
    edited = np.flatnonzero(~is_control)
    if not len(edited):
        raise InputError(
            "The population column holds only the control. Add the edited cells' rows."
        )
    readings, population, sample = readings.take(edited), population[edited], sample[edited]
    # A population keeps one column throughout its experiment, so inputs meet their outputs.
    members, first = encode(readings.experiment, population)
    slot = positions(encode(readings.experiment[first])[0])[members]
    others = pad(share[edited], sample, slot)[sample]
    others[np.arange(len(slot)), slot] = np.nan
    names = [f"{e} {p}".strip() for e, p in zip(readings.experiment, population, strict=True)]
    return replace(readings, experiment=np.array(names, object), share=share[edited], others=others)


def _control(
    readings: ShareReadings, sample: Array, kind: str, dataset: Dataset, options: Options
) -> tuple[Array, Array]:
    """Which readings are the control's, and its size in each sample: read, or else what is left."""
    population = dataset["population"][readings.row]
    names, total = list(dict.fromkeys(population)), np.bincount(sample, readings.share)
    named = [name for name in names if name.casefold() in CONTROL_NAMES]
    whole = kind == "count" or np.mean(total > 1 - ROUNDING / 2) > 0.9
    if options.control is None and len(named) == 1:
        is_control = population == named[0]
    elif options.control is not None or whole:
        is_control = population == names[find_control(names, options.control)]
    else:
        is_control = np.zeros(len(sample), bool)
    first = np.unique(sample, return_index=True)[1]
    has_row = np.bincount(sample, is_control) > 0
    wrong = ~has_row if is_control.any() else total > 1 + ROUNDING
    fault = "no row for the control" if is_control.any() else "shares that add up to over the whole"
    problems = readings.problems(dataset, first[wrong], f"has {fault} on day {{day}}.")
    advice = f"Give the share of all cells for each of {listed(names)}."
    refuse([f"{text} {advice}" for text in problems])
    if is_control.any():
        return is_control, np.bincount(sample, np.where(is_control, readings.share, 0))
    return is_control, np.maximum(1 - total, 0).round(12)
