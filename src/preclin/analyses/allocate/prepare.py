"""From the readings to one line for each mouse, and whether it can be enrolled."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from preclin.analyses.allocate.options import Options
from preclin.core.arrays import Array, encode, group_max
from preclin.core.cohort import Fate
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.presentation.wording import listed
from preclin.tumours.arms import plain_name

MOST_MICE = 2000
ONE_SESSION = 1.0  # days; a large study is measured over two
ALWAYS_STRATA = re.compile(r"(sex|gender|sexe|sexo|geschlecht)\b|model$|experiment$", re.I)
_NOT_FACTS = ("animal", "cage", "tumor", "day", "volume", "length", "width", "fate", "fate_day")


@dataclass(frozen=True)
class Enrolment:
    """The mice in order of cage and name, so that the order of the file's rows cannot matter.

    Attributes
    ----------
    rows, owner : (tumours,)
        The dataset's row of each tumour's reading at enrolment, and its mouse.
    volume
        The mean of the tumours that a mouse has.
    reason
        Why a mouse cannot be enrolled, or "".
    strata, balanced
        Columns by name. Those that are balanced are numbers, or else text.
    """

    dataset: Dataset
    day: float
    rows: Array
    owner: Array
    animal: Array
    cage: Array
    volume: Array
    weight: Array
    remark: Array
    reason: Array
    strata: Mapping[str, Array]
    balanced: Mapping[str, Array]

    @property
    def stratum(self) -> Array:
        return encode(np.zeros(len(self.animal)), *self.strata.values())[0]


def natural(*names: str) -> list[list[str]]:
    """Sorts mouse 9 before mouse 10."""
    return [[re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name] for name in names]


def prepare(dataset: Dataset, options: Options) -> Enrolment:
    days, sized = dataset["day"], np.isfinite(dataset["volume"])
    day = _enrolment_day(days[sized], dataset.start_day)
    mouse, first = encode(*map(dataset.text, ("experiment", "model", "animal")))
    if len(first) > MOST_MICE:
        raise InputError(
            f"The file has {len(first):,} mice, and an allocation takes {MOST_MICE:,}. "
            f"Allocate a part at a time, with {mention('only')}."
        )
    animal, model = dataset["animal"][first], dataset.text("model")[first]
    cage = _latest(dataset.text("cage"), mouse, days, day)
    keys = [*map(natural, cage, animal, model)]
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__))
    mouse = order.argsort()[mouse]
    recent = np.flatnonzero(sized & (days <= day) & (days >= day - ONE_SESSION))
    rows = recent[days[recent] == group_max(days[recent], mouse[recent])[mouse[recent]]]
    rows = rows[np.lexsort((dataset.text("tumor")[rows].astype(str), mouse[rows]))]
    size = dataset["volume"][rows]
    total, took = (np.bincount(mouse[rows], each, len(first)) for each in (size, size > 0))
    volume = np.where(np.isin(range(len(first)), mouse[rows]), total / np.maximum(took, 1), np.nan)
    facts = {name: column for name, column in dataset.columns.items() if name not in _NOT_FACTS}
    facts = {n: _latest(c, mouse, days, day) for n, c in {**dataset.others, **facts}.items()}
    remark = facts.pop("comment", np.full(len(first), "", object))
    strata = {name: facts[name] for name in facts if ALWAYS_STRATA.match(name)}
    strata |= _named(facts, options.strata, "strata", dataset)
    balanced = _named(facts, options.balance, "balance", dataset)
    return Enrolment(
        dataset,
        day,
        rows,
        mouse[rows],
        animal[order],
        cage[order],
        volume,
        facts.get("body_weight", np.full(len(first), np.nan)),
        remark,
        _reasons(volume, _fates(dataset, mouse, day), options),
        {name: kinds for name, column in strata.items() if len(set(kinds := _kinds(column))) > 1},
        {
            name: _kinds(column) if column.dtype == object else column
            for name, column in balanced.items()
            if name not in ("body_weight", *strata)
        },
    )


def _enrolment_day(days: Array, asked: float | None) -> float:
    if asked is not None and not np.isclose(days, asked).any():
        raise InputError(
            f"{mention('start_day', asked)}: no tumour was measured on that day. "
            f"The days are {listed(f'{day:g}' for day in np.unique(days))}."
        )
    return float(days.max() if asked is None else days[abs(days - asked).argmin()])


def _latest(column: Array, mouse: Array, days: Array, day: float) -> Array:
    """Each mouse's last entry up to the day."""
    is_text = column.dtype == object
    rows = np.flatnonzero((column != "" if is_text else np.isfinite(column)) & (days <= day))
    rows = rows[np.argsort(days[rows], kind="stable")]
    found = np.full(mouse.max() + 1, "" if is_text else np.nan, column.dtype)
    found[mouse[rows]] = column[rows]
    return found


def _fates(dataset: Dataset, mouse: Array, day: float) -> Array:
    """Those of the mice that were not measured again."""
    later = group_max(np.where(dataset["volume"] > 0, dataset["day"], -np.inf), mouse) > day
    fate = dataset.text("fate")[np.unique(mouse, return_index=True)[1]]
    return np.where(later | (fate == Fate.END), "", fate)


def _reasons(volume: Array, fate: Array, options: Options) -> Array:
    least, most = options.min_volume or 0, options.max_volume or np.inf
    reason = np.full(len(volume), "", object)
    reason[volume < least] = f"smaller than {least:g}"
    reason[volume > most] = f"larger than {most:g}"
    reason[volume == 0] = "no measurable tumour"
    reason[np.isnan(volume)] = "not measured"
    reason[fate != ""] = [text.replace("_", " ") for text in fate[fate != ""]]
    return reason


def _named(
    facts: Mapping[str, Array], names: Sequence[str], option: str, dataset: Dataset
) -> dict[str, Array]:
    """The columns that an option names. Those that are always allowed for may be named too."""
    roles = {role: role for role in ("volume", "cage", *facts) if role in dataset or role in facts}
    known = {header: role for role, header in dataset.outline.chosen.items() if role in roles}
    known |= {"weight": "body_weight"} if "body_weight" in facts else {}
    known = {plain_name(header): role for header, role in {**known, **roles}.items()}
    known = {re.sub(r" ?[(\[].*", "", header): role for header, role in known.items()} | known
    if unknown := [name for name in names if plain_name(name) not in known]:
        raise InputError(
            f"{mention(option, unknown[0])}: the file has no such column. "
            f"It has {listed(map(repr, roles), 30)}."
        )
    chosen = (known[plain_name(name)] for name in names)
    return {name: facts[name] for name in chosen if name in facts}


def _kinds(column: Array) -> Array:
    """As text, with one spelling for each kind."""
    if column.dtype != object:
        column = np.array([f"{x:g}" if np.isfinite(x) else "" for x in column], object)
    sexes = {"female": "f", "male": "m"}
    codes, first = encode(np.array([sexes.get(plain_name(t), plain_name(t)) for t in column]))
    return np.where(column == "", "not given", column[first][codes])
