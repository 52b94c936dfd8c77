"""What the fitted curves say in volumes and days: progression, fitted TGI and effect duration."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from preclin.analyses.growth.estimate.curves import Comparison, FittedCurves
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthBatch
from preclin.core.arrays import Array, pieces
from preclin.core.result import Estimate
from preclin.inference.contrasts import t_critical
from preclin.models.growth_curves import GrowthModel
from preclin.models.mixed.small_sample import model_variance
from preclin.presentation.curves import FittedLine

MULTIPLES = (2, 5)
POINTS = 41
GRID = 1000
STRETCHES = 25  # into which the grid divides
DRAWS = 1000
SLOWER = 1e-4  # per day: the least difference in rate that counts as an effect


def fitted_lines(curves: FittedCurves) -> list[FittedLine]:
    """Each arm's fitted volumes, with a pointwise 95% band."""
    lines = []
    model, coverage = curves.fit.model, curves.coverage
    # Once most mice are gone, the curve would be the story of the last one or two.
    starts, ends = coverage.covered[0].T
    if coverage.fixed:
        start, end = coverage.window[0]
        starts, ends = np.minimum(starts, start), np.maximum(ends, end)
    read = coverage.read[0].clip(model.first_day, model.last_day)
    for arm, (first, last) in enumerate(np.c_[starts, ends].clip(read[:, :1], read[:, 1:])):
        days = np.linspace(first, last, POINTS)
        weights = np.tile(np.eye(len(read))[arm], (POINTS, 1))
        height, se, df = curves.linear(weights, model.at(days)[None])[:, 0]
        margin = t_critical(df) * se
        with np.errstate(over="ignore"):
            volumes = curves.scale.back(height + margin * np.c_[[0, -1, 1]])
        lines.append(FittedLine(days, volumes[0], volumes[1:]))
    return lines


@dataclass(frozen=True)
class FittedSummaries:
    study: GrowthBatch
    main: Comparison
    options: Options
    _slopes: dict[tuple[float, float], "_Slopes"] = field(default_factory=dict)

    def rows(self) -> list[Estimate]:
        rows = []
        for arm in range(len(self.study.arms)):
            for multiple in MULTIPLES:
                day = self.progression(arm, multiple)
                rows.append(self._row(f"time_to_{multiple}x", arm, np.array([day]), "day"))
            if arm == self.study.control:
                continue
            of_size, of_gain = self.tgi(arm)
            rows.append(self._row("tgi_fitted", arm, of_size, "%", versus=True))
            rows.append(self._row("tgi_fitted_change", arm, of_gain, "%", versus=True))
            if self.main.curves.curve == "spline":
                days, unfinished = self.duration(arm)
                row = self._row("effect_duration", arm, days, "days", versus=True)
                rows.append(replace(row, upper=math.inf) if unfinished else row)
        return rows

    def _row(self, name: str, arm: int, values: Array, unit: str, versus: bool = False) -> Estimate:
        """From the fitted value, followed by any draws of it."""
        lower = upper = math.nan
        if len(values) > 1 and np.isfinite(values).all():
            lower, upper = np.percentile(values[1:], [2.5, 97.5])
        control = self.study.arms[self.study.control] if versus else ""
        names = name, self.main.curves.curve, "", self.study.arms[arm], control
        return Estimate(*names, values[0], lower=lower, upper=upper, unit=unit)

    @cached_property
    def _coefficients(self) -> Array:
        """(arms, 1 + draws, columns): the fit, then draws as widely spread as its intervals."""
        fit, arms = self.main.curves.fit, self.main.arms
        values, vectors = np.linalg.eigh(fit.covariance[0])
        root = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
        normal = np.random.default_rng(self.options.seed).standard_normal((DRAWS, len(values)))
        # Each arm takes the draws of its place in the file, whatever its place in the report.
        normal = normal.reshape(DRAWS, len(self.study.arms), -1)[
            :, np.argsort(self.study.file_order)
        ]
        draws = np.vstack([np.zeros(len(values)), normal.reshape(DRAWS, -1) @ root])
        draws = draws.reshape(DRAWS + 1, len(self.study.arms), -1).swapaxes(0, 1)
        own, rows = arms.values, self.main.curves.rows(self.main.quantity, arms)
        with np.errstate(all="ignore"):
            model_margin = t_critical(np.inf) * np.sqrt(model_variance(fit.covariance, rows))
            widening = np.nan_to_num((own.upper - own.estimate) / model_margin, nan=1)
        return fit.coefficients[0][:, None] + widening[0, :, None, None] * draws

    def _days(self, arm: int, from_day: float | None = None) -> Array:
        fit = self.main.curves.fit
        days = np.unique(fit.day[0, arm][np.isfinite(fit.y[0, arm])])
        return days if from_day is None else days[days >= from_day]

    def _heights(self, arm: int, days: Array, draws: int | slice = slice(None)) -> Array:
        return self._coefficients[arm, draws] @ self.main.curves.fit.model.at(days).T

    def progression(self, arm: int, multiple: float) -> float:
        """The first day on which the fitted volume is this multiple of its first."""
        days = self._days(arm, self.options.from_day)
        if len(days) < 2:
            return math.nan
        grid = np.linspace(days[0], days[-1], GRID)
        volume = self.main.curves.scale.back(np.interp(grid, days, self._heights(arm, days, 0)))
        reached = (volume >= multiple * volume[0]) & (volume[0] > 0)
        return round(grid[reached.argmax()], 1) if reached.any() else math.nan

    def tgi(self, arm: int) -> tuple[Array, Array]:
        """From the time-averaged fitted volumes, and from their gain over the start."""
        control, nothing = self.study.control, np.array([np.nan])
        own, reference = self._days(arm), self._days(control)
        weights = np.eye(len(self.study.arms))[[arm, control]].sum(axis=0, keepdims=True)
        window = self.main.curves.coverage.windows(weights)[0, 0]
        if not (len(own) and len(reference)):
            return nothing, nothing
        start, end = max(window[0], reference[0]), min(window[1], reference[-1])
        if not own[0] <= start < end <= own[-1]:
            return nothing, nothing
        (mean, first), (usual, usual_first) = (self._mean(a, start, end) for a in (arm, control))
        with np.errstate(all="ignore"):
            # A ratio to the control's gain means nothing unless the control grew.
            gain = np.where(usual > usual_first, usual - usual_first, np.nan)
            return 100 * (1 - mean / usual), 100 * (1 - (mean - first) / gain)

    def _mean(self, arm: int, start: float, end: float) -> tuple[Array, Array]:
        """The average of the volume joined up between the arm's days, and the volume at the start."""

        def volume(days: Array) -> Array:
            with np.errstate(over="ignore"):
                return np.fmin(self.main.curves.scale.back(self._heights(arm, days)), 1e300)

        days = self._days(arm)
        inside = np.clip(days, start, end)
        width, along = np.diff(inside), ((inside[1:] + inside[:-1]) / 2 - days[:-1]) / np.diff(days)
        shares = np.r_[width * (1 - along), 0] + np.r_[0, width * along]
        area = sum(volume(days[part]) @ shares[part] for part in pieces(len(days), DRAWS))
        return np.asarray(area) / (end - start), volume(days[days <= start][-1])

    def duration(self, arm: int) -> tuple[Array, bool]:
        """How long the arm grows more slowly than the control did when it first fell behind.

        Also whether that may have outlasted the readings, which leaves the interval open.
        """
        spans = [self._days(a, self.options.from_day) for a in (arm, self.study.control)]
        if min(map(len, spans)) < 2:
            return np.array([np.nan]), False
        first, last = max(days[0] for days in spans), min(days[-1] for days in spans)
        if first >= last:
            return np.array([np.nan]), False
        if (first, last) not in self._slopes:
            self._slopes[first, last] = _Slopes.of(self.main.curves.fit.model, first, last)
        slopes = self._slopes[first, last]
        own, reference = self._coefficients[[arm, self.study.control]]
        behind = slopes.first_reaching(
            reference - own, np.full(len(own), SLOWER), np.full(len(own), -1)
        )
        start = np.minimum(behind, GRID - 1)
        target = np.vecdot(reference, slopes.rows[start]) - SLOWER
        caught_up = slopes.first_reaching(own, target, start)
        days = slopes.days[np.minimum(caught_up, GRID - 1)] - slopes.days[start]
        return days, ((behind < GRID) & (caught_up == GRID)).mean() > 0.025


@dataclass(frozen=True)
class _Slopes:
    """The `rows` that give a curve's slope on a grid of `days`.

    `bounds` holds the rows at both ends of each stretch, and how far those between stray from a line.
    """

    days: Array
    rows: Array
    bounds: Array

    @classmethod
    def of(cls, model: GrowthModel, first: float, last: float) -> "_Slopes":
        days = np.linspace(first, last, GRID)
        rows = np.gradient(model.at(days), days, axis=0, edge_order=2)
        parts = np.stack(np.split(rows, STRETCHES), axis=1)
        stray = abs(parts - np.linspace(parts[0], parts[-1], len(parts))).max(axis=0)
        return cls(days, rows, np.array([parts[0], parts[-1], stray]))

    def first_reaching(self, coefficients: Array, target: Array, after: Array) -> Array:
        """Each draw's first place beyond `after` with a slope of `target` or more; `GRID` if none.

        Only the stretches that can hold one are looked into.
        """
        begins, ends = self.bounds[:2] @ coefficients.T
        most = np.maximum(begins, ends) + self.bounds[2] @ abs(coefficients).T
        places, first = np.arange(GRID).reshape(STRETCHES, -1), np.full(len(target), GRID)
        possible = (most >= target) & (places[:, -1:] > after)
        for stretch in np.flatnonzero(possible.any(axis=1)):
            if (draws := np.flatnonzero(possible[stretch] & (first == GRID))).size:
                own = places[stretch]
                hit = self.rows[own] @ coefficients[draws].T >= target[draws]
                hit &= own[:, None] > after[draws]
                first[draws] = np.where(hit.any(axis=0), own[hit.argmax(axis=0)], GRID)
        return first
