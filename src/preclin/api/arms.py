"""The arms in their owner's terms: names, order, colours and dosing days, put into the dataset."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from preclin.api.catalog import Entry
from preclin.core.dataset import Dataset
from preclin.core.display import ArmsDisplay, Display
from preclin.core.errors import InputError, each_checked
from preclin.core.mentions import mention
from preclin.presentation.wording import listed
from preclin.report.colours import hex_colour
from preclin.tumours.arms import find_arm, plain_name
from preclin.tumours.cohort import ONLY_ARM

T = TypeVar("T")
MOST_DAYS = 2000  # in a range
_DAY = r"-?\d+(?:\.\d+)?"


class Arms:
    """A file's arms and what the user has set for each, by its name in the file.

    An arm that was excluded is still known, so that its settings need not be removed with it.
    """

    def __init__(self, known: Sequence[str], display: Display) -> None:
        given = defaultdict(tuple, vars(display))
        self.known, self.names = list(known), dict[str, str]()
        named = dict(each_checked(self._name, given["names"]))
        self.names = {arm: name for arm, name in named.items() if name != arm}
        self._refuse_namesakes()
        self.order = each_checked(lambda name: self._find(name, "order", name), given["order"])
        if twice := [arm for arm in self.known if self.order.count(arm) > 1]:
            raise InputError(f"{mention('order')} has {twice[0]!r} twice. Give each arm once.")
        self.colours = dict(each_checked(self._colour, given["colours"]))
        dosed = each_checked(self._dosed, given["dosing_days"])
        usual = sorted({day for arm, days in dosed if not arm for day in days})
        self.dosing = {
            **({"": usual} if usual else {}),
            **{arm: days for arm, days in dosed if arm},
        }

    @classmethod
    def of(cls, entry: Entry, dataset: Dataset, options: Any, display: Display) -> "Arms":
        if not isinstance(display, ArmsDisplay):
            return cls((), display)
        kinds = entry.analysis.kinds
        arms = [*(kinds(dataset, options) if kinds else ()), *dataset.text("group", ONLY_ARM)]
        return cls([*filter(None, dict.fromkeys([*arms, *dataset.arms_left_out]))], display)

    def shown(self, arm: str) -> str:
        return self.names.get(arm, arm)

    @property
    def chosen(self) -> dict[str, Any]:
        """The options in one form, however they were given. The arm "" stands for every arm."""
        dosing = {arm: _days_text(days) for arm, days in self.dosing.items()}
        found: dict[str, Any] = {
            name: {arm: values[arm] for arm in ("", *self.known) if arm in values}
            for name, values in (
                ("names", self.names),
                ("colours", self.colours),
                ("dosing_days", dosing),
            )
        }
        return {**found, "order": tuple(self.order)}

    def put_into(self, dataset: Dataset) -> Dataset:
        if self.names:
            said = "; ".join(
                f"{arm} is shown as {name}" for arm, name in self.chosen["names"].items()
            )
            dataset = replace(dataset, understood=(*dataset.understood, ("Names", said)))
            shown = np.array([*map(self.shown, dataset.text("group", ONLY_ARM))], dtype=object)
            dataset = replace(dataset, columns={**dataset.columns, "group": shown})
        dosing = {arm: self.dosing.get(arm, self.dosing.get("")) for arm in self.known}
        return replace(
            dataset,
            written={name: arm for arm, name in self.names.items()},
            order=tuple(map(self.shown, self.order)),
            colours={self.shown(arm): colour for arm, colour in self.colours.items()},
            dosing={self.shown(arm): tuple(days) for arm, days in dosing.items() if days},
        )

    def _find(self, name: str, option: str, entry: str) -> str:
        written = {self.shown(arm): arm for arm in self.known}
        arms = [*map(self.shown, self.known)]
        return self.known[find_arm(arms, name.strip(), option, written, entry)]

    def _name(self, entry: str) -> tuple[str, str]:
        # Either name may hold an equals sign, as "G1 (n=8)" does.
        splits = [(entry[: m.start()], entry[m.end() :].strip()) for m in re.finditer("=", entry)]
        known = [*map(plain_name, self.known)]
        arm, name = next((s for s in splits if plain_name(s[0]) in known), [*splits, ("", "")][0])
        if not name:
            raise InputError(
                f"{mention('names', entry)} needs an arm's name in the file and its new name, as in "
                f"'{self.known[0]}=Vehicle'."
            )
        return self._find(arm, "names", entry), " ".join(name.split())

    def _refuse_namesakes(self) -> None:
        for arm, name in self.names.items():
            for other in self.known:
                if other != arm and plain_name(name) in map(plain_name, (other, self.shown(other))):
                    raise InputError(
                        f"{mention('names', f'{arm}={name}')}: {name!r} would name both {arm!r} and "
                        f"{other!r}. Give each arm a name of its own. The arms are "
                        f"{listed(map(repr, self.known), 60)}."
                    )

    def _colour(self, entry: str) -> tuple[str, str]:
        return self._pair("colours", entry, hex_colour, "an arm and a colour", "navy", "#0072b2")

    def _dosed(self, entry: str) -> tuple[str, list[float]]:
        if (days := _days(entry.removeprefix("="))) is not None:
            return "", days
        return self._pair(
            "dosing_days", entry, _days, "days, with or without an arm", "0,3,7", "0-21"
        )

    def _pair(
        self, option: str, entry: str, read: Callable[[str], T | None], wanted: str, *examples: str
    ) -> tuple[str, T]:
        arm, equals, text = entry.rpartition("=")
        if not equals or (value := read(text.strip())) is None:
            shown = " or ".join(f"'{self.shown(self.known[-1])}={text}'" for text in examples)
            raise InputError(f"{mention(option, entry)} needs {wanted}, as in {shown}.")
        return self._find(arm, option, entry), value


def _days(text: str) -> list[float] | None:
    """Days and ranges, such as "0-4, 7-11"; none for "none"; or None if that is not what it is."""
    days: set[float] = set()
    for part in re.split(r"[,;\s]+", re.sub(r"(?<=\d)\s*(?:–|to|-\s|\s-\s)\s*", "-", text.lower())):
        if found := re.fullmatch(f"({_DAY})(?:-({_DAY}))?", part):
            first, last = float(found[1]), float(found[2] or found[1])
            if not 0 <= last - first <= MOST_DAYS:
                return None
            days.update(first + step for step in range(int(last - first) + 1))
        elif part not in ("", "none"):
            return None
    return sorted(days)


def _days_text(days: Sequence[float]) -> str:
    runs: list[list[float]] = []
    for day in days:
        if not runs or runs[-1][-1] + 1 != day:
            runs.append([])
        runs[-1].append(day)
    return (
        ", ".join(f"{r[0]:.10g}-{r[-1]:.10g}" if r[1:] else f"{r[0]:.10g}" for r in runs) or "none"
    )
