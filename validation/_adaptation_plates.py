"""Plates of cells as laboratories make them, from a simulator that shares no code with the analysis.

Every cell is followed in steps of time. A cell divides or dies when its own clock runs out, and the
clock can be regular, which no model of the analysis assumes.
"""

from dataclasses import dataclass, field

import numpy as np

from preclin.core.dataset import Dataset

STEP = 0.125  # days
DAYS = (1, 3, 5, 7)
RATES = np.array([[0.15, -0.3], [0.1, 0.1]])  # by line and drug
FOUNDERS = 7.885


@dataclass(frozen=True)
class Laboratory:
    """By default the paper's experiment."""

    speed: float = 0.4  # 0 for cells that never change
    subclone: float = 0.0  # its share of the sensitive line
    subclone_rate: float = 0.1  # on drug
    wells: int = 48
    founders: float = FOUNDERS
    series: bool = False
    lines: int = 2
    seeding_cv: float = 0.0
    miscount_cv: float = 0.0
    turnover: float = 0.0  # deaths per cell and day, made up by divisions
    regular: bool = False  # cell cycles with a CV of a third
    onset: float = 0.0  # days before the drug acts
    pause: float = field(default=0.0, repr=False)  # days after seeding in which no cell divides
    plates: str = ""  # one for each "day" or each "group" of wells, or four "replicate" plates
    plate_cv: float = 0.0
    plate_rate_sd: float = 0.0
    named: bool = True  # whether the file has a plate column

    def dataset(self, rng):
        ends = DAYS[-1:] if self.series else DAYS
        grid = np.meshgrid(range(self.lines), (0, 1), ends, range(self.wells), indexing="ij")
        line, drug, end, place = (axis.ravel() for axis in grid)
        layouts = {"day": end, "group": 16 * line + 8 * drug + end, "replicate": place % 4}
        plate = layouts.get(self.plates, 0 * end)
        seeded = self.founders * np.exp(rng.normal(0, self.plate_cv, 32))[plate]
        seeded *= _around_one(self.seeding_cv, len(end), rng)
        shift = rng.normal(0, self.plate_rate_sd, 32)[plate]
        counts = self._grow(rng.poisson(seeded), line, drug, end, shift, rng)
        well, when = np.nonzero(self.series | (end[:, None] == np.array(DAYS)))
        count = counts[well, when] * _around_one(self.miscount_cv, len(well), rng)
        columns = {"start": np.array(["sensitive", "resistant"])[line], "drug": drug}
        columns["well"] = np.arange(len(end))
        if self.plates and self.named:
            columns["plate"] = plate
        columns = {role: text[well].astype(str).astype(object) for role, text in columns.items()}
        columns |= {"day": np.array(DAYS, float)[when], "count": count.round()}
        return Dataset(columns, lambda row, role: f"row {row}, {role}")

    def _grow(self, founders, line, drug, end, shift, rng):
        """(wells, days) counts."""
        well = np.repeat(np.arange(len(end)), founders)
        own = (line[well] == 0) & (rng.random(len(well)) < self.subclone)
        sd = 0.05 / np.sqrt(2 * self.speed) if self.speed else 0.0
        x = rng.normal(np.maximum(line[well], own), sd)
        kept, counts = np.exp(-self.speed * STEP), []
        life, cycle = rng.exponential(size=len(well)), self._cycle(len(well), rng, first=True)
        for step in range(round(DAYS[-1] / STEP)):
            on = drug[well] * (step * STEP >= self.onset)
            later = rng.normal(on + (x - on) * kept, sd * np.sqrt(1 - kept**2))
            rate = RATES[0, on] + (RATES[1, on] - RATES[0, on]) * (x + later) / 2
            rate = np.where(own & (on == 1), self.subclone_rate, rate) + shift[well]
            # These hazards make the mean count grow by exactly exp(rate × step).
            birth, death = (STEP * (np.maximum(r, 0) + self.turnover) for r in (rate, -rate))
            birth = birth * (step * STEP >= self.pause)
            cycle -= birth if self.regular else -np.log(2 - np.exp(birth))
            life -= death
            copies = (life > 0) * (end[well] > step * STEP) * (1 + (cycle <= 0))
            well, own, x, life, cycle = (a.repeat(copies) for a in (well, own, later, life, cycle))
            new = np.flatnonzero(cycle <= 0)
            life[new] = rng.exponential(size=len(new))
            cycle[new] = self._cycle(len(new), rng) + (cycle[new] if self.regular else 0)
            if (step + 1) * STEP in DAYS:
                counts.append(np.bincount(well, minlength=len(end)))
        return np.transpose(counts)

    def _cycle(self, cells, rng, first=False):
        """The hazard that cells gather before they divide. Founders are part of the way there."""
        if not self.regular:
            return rng.exponential(size=cells)
        mean = 9 * (2 ** (1 / 9) - 1)  # nine stages that grow at the same rate as one
        if not first:
            return rng.gamma(9, mean / 9, cells)
        weights = 2 ** (np.arange(1, 10) / 9)
        return rng.gamma(rng.choice(np.arange(1, 10), cells, p=weights / weights.sum()), mean / 9)


@dataclass(frozen=True)
class Film:
    """Divisions and deaths, seen every half hour. Cells divide at one pace, and die ever less."""

    division: float
    death: float
    early_death: float = 0.0  # more at first, fading by 0.5 a day
    cells: int = 500

    def dataset(self, rng):
        rows, alive, frame = [(0, "start", self.cells)], self.cells, 1 / 48
        for day in np.arange(frame / 2, DAYS[-1], frame):
            rates = np.array([self.division, self.death + self.early_death * np.exp(-day / 2)])
            born, died, _ = rng.multinomial(alive, [*rates * frame, 1 - rates.sum() * frame])
            rows += [(day, "division", born), (day, "death", died)]
            alive += born - died
        day, event, cells = zip(*rows, (DAYS[-1], "end", alive), strict=True)
        columns = {"day": np.array(day), "event": np.array(event, object), "cells": np.array(cells)}
        return Dataset(columns, lambda row, role: f"row {row}, {role}")


@dataclass(frozen=True)
class Stain:
    """A marker that stays at one level, where 0 was expected."""

    level: float

    def dataset(self, rng):
        day = np.repeat(DAYS, 200).astype(float)
        columns = {"day": day, "marker": rng.normal(self.level, 0.25, len(day))}
        return Dataset(columns, lambda row, role: f"row {row}, {role}")


def _around_one(cv, size, rng):
    return rng.gamma(cv**-2, cv**2, size) if cv else np.ones(size)
