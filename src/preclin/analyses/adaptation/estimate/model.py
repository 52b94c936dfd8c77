"""A study's likelihood as a function of a vector of parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from preclin.analyses.adaptation.estimate import parameters as named
from preclin.analyses.adaptation.estimate.dispersion import LEVEL, Dispersion, centred, dispersion
from preclin.analyses.adaptation.estimate.parameters import CELLS, NOISE, RATES, SPEED, STARTS
from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare import readings
from preclin.analyses.adaptation.prepare.study import AdaptationStudy
from preclin.core.arrays import Array, encode
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.result import Estimate
from preclin.inference.estimates import Estimates
from preclin.models.branching.cells import Continuous
from preclin.models.branching.distribution import Flow, Founders
from preclin.models.branching.gaussian import Normal
from preclin.models.branching.likelihoods import Counts, EventTimes, Markers, Means, Residuals
from preclin.models.branching.plates import Plates

Values = dict[str, Array]
Data = Counts | Means | Plates | EventTimes | Markers
MISCOUNTS = (named.MISCOUNT_SHARE.name, named.MISCOUNT_BASE.name)
MOST_MISCOUNTED = 500
_AT_ONCE = 100_000  # parameter sets times stretches and terms; more leave the cache


@dataclass(frozen=True)
class CellModel:
    """`fixed` holds what is known. The log-likelihood is divided by `inflation`."""

    study: AdaptationStudy
    data: Data
    parameters: tuple[named.CellParameter, ...]
    fixed: Mapping[str, float]
    view_fraction: float = 0.0
    inflation: float = 1.0
    rounded: bool = False  # see `miscounting.recorded`
    plate: Array | None = None  # of each reading, if plates may differ

    @classmethod
    def of(cls, study: AdaptationStudy, options: Options, means_only: bool = False) -> "CellModel":
        fixed = named.held_values(options)
        unreached = named.left_out(study, options)
        wanted = [parameter for parameter in CELLS if parameter.name not in unreached]
        fixed |= {p.name: value for p, value in ((SPEED, 1.0), (NOISE, 0.0)) if p.name in unreached}
        data: Data
        if study.kind == "event":
            data = readings.events(study, options)
            if means_only:
                data = data.net_only()
            elif not options.published:
                wanted.append(named.TURNOVER)
        elif study.kind == "marker":
            data = readings.markers(study, options)
            wanted.append(named.MARKER_SD)
            if options.marker_noise == "skewed":
                wanted.append(named.MARKER_SKEWNESS)
        else:
            data = readings.counts(study, linked=study.is_series and not means_only)
            fixed = _known_starts(study, data, options) | fixed
            wanted += named.starting_counts(study)
            if means_only:
                data = Means.of(data)
                fixed = {k: v for k, v in fixed.items() if k not in MISCOUNTS}
            elif options.miscounting:
                _check_miscounting(study)
                wanted += [named.MISCOUNT_SHARE, named.MISCOUNT_BASE]
        free = tuple(parameter for parameter in wanted if parameter.name not in fixed)
        if not free:
            raise InputError(f"{mention('hold')} leaves nothing to estimate. Hold fewer.")
        plates = study.kind == "count" and study.plate.any() and not options.published
        plate = study.plate if plates else None
        return cls(study, data, free, fixed, options.view_fraction or 0.0, plate=plate)

    @cached_property
    def names(self) -> list[str]:
        return [parameter.name for parameter in self.parameters]

    @property
    def box(self) -> tuple[Array, Array]:
        lower, upper = np.reshape([(p.lower, p.upper) for p in self.parameters], (-1, 2)).T
        return lower.astype(float), upper.astype(float)

    @cached_property
    def logs(self) -> Array:
        return np.array([parameter.log for parameter in self.parameters], bool)

    @cached_property
    def miscounts(self) -> bool:
        return named.MISCOUNT_SHARE.name in (*self.names, *self.fixed)

    @property
    def trusts_scatter(self) -> bool:
        """Whether the fit rests on the whole distribution of the readings."""
        net = isinstance(self.data, EventTimes) and self.data.net_variance is not None
        return not (net or isinstance(self.data, Means | Plates)) and self.inflation == 1

    @property
    def wells(self) -> Counts | Means | EventTimes | Markers:
        """The model of the readings on one plate."""
        return self.data.within if isinstance(self.data, Plates) else self.data

    def with_plates(self, x: Array, plate: Array, sd: Array | None = None) -> "CellModel":
        """After a first fit at `x`. By default the plates' SDs are estimated about that fit."""
        assert isinstance(self.data, Counts | Means)
        # The means' own variance was measured across plates, so it can be far too large within one.
        within, inflation = self.dispersion(x), self.inflation
        if isinstance(self.data, Means) and within.p > 1 - LEVEL:
            inflation = max(within.ratio, 1e-3)
        data = Plates.of(self.data, plate, self.residuals(x), inflation)
        if sd is None:
            values = self.values(x + 1e-5 * np.eye(len(x) + 1, len(x), -1))
            flow = Normal.of(continuous(values), data.course).flow()
            first, *moved = data.deviance_residuals(flow, self.start(values))
            sd = data.estimated_sd(first, (moved - first).T / 1e-5 * np.ptp(self.box, axis=0))
        # Means do not show the errors of counting, so those stay as the first fit has them.
        known = self.holding({k: v for k, v in self.values_at(x).items() if k in MISCOUNTS})
        return replace(known, data=data.with_sd(sd), inflation=1.0, plate=plate)

    def holding(self, values: Mapping[str, float]) -> "CellModel":
        free = tuple(parameter for parameter in self.parameters if parameter.name not in values)
        return replace(self, parameters=free, fixed={**self.fixed, **values})

    def point(self, values: Mapping[str, float]) -> Array:
        """The vector nearest to these values; a missing one is at the middle of its prior."""
        x = np.mean(self.box, axis=0)
        for index, parameter in enumerate(self.parameters):
            if parameter.name in values:
                x[index] = parameter.scaled(values[parameter.name])
        return x.clip(*self.box)

    def natural(self, x: Array) -> Array:
        """(..., parameters) in their own units. An open bound stays infinite."""
        return np.exp(x, out=np.array(x), where=np.isfinite(x) & self.logs)

    def rows(self, method: str, ends: Array, se: Array | float = np.nan) -> dict[str, Estimate]:
        """From (3, parameters) estimates, lower and upper limits."""
        estimate, lower, upper = self.natural(ends)
        found = Estimates.of(estimate, se=se, lower=lower, upper=upper)
        each = enumerate(self.parameters)
        return {p.name: found[index].row(p.name, method, unit=p.unit) for index, p in each}

    def values(self, x: Array) -> Values:
        """Every parameter by name, for (sets, parameters) vectors."""
        values = {name: np.full(len(x), value) for name, value in self.fixed.items()}
        values |= zip(self.names, np.ascontiguousarray(self.natural(x).T), strict=True)
        # A rate out of reach equals the other line's, so that it selects no cells.
        for rate, other in zip(RATES, RATES[2:] + RATES[:2], strict=True):
            if rate.name not in values:
                values[rate.name] = values.get(other.name, np.zeros(len(x)))
        return values

    def values_at(self, x: Array) -> dict[str, float]:
        return {name: float(value[0]) for name, value in self.values(x[None]).items()}

    def start(self, values: Values) -> Founders:
        means = [values[STARTS[condition.start].name] for condition in self.study.conditions]
        return Founders(np.array(means).T, self.view_fraction)

    def log_likelihood(self, x: Array) -> Array:
        """(sets,); minus infinity where the population overflows."""
        size = 24 * self.data.course.drug.size + len(getattr(self.data, "term_case", ()))
        at_once = max(_AT_ONCE // size, 1) if not self.miscounts else 42
        if len(x) > at_once:
            parts = range(0, len(x), at_once)
            return np.concatenate([self.log_likelihood(x[i : i + at_once]) for i in parts])
        with np.errstate(all="ignore"):
            values, data = self.values(x), self.data
            normal = Normal.of(continuous(values), data.course)
            if isinstance(data, EventTimes):
                return self.finished(data.log_likelihood(data.rates(normal, turnover(values))))
            if isinstance(data, Markers):
                noise = values[named.MARKER_SD.name], values.get(named.MARKER_SKEWNESS.name)
                return self.finished(data.log_likelihood(normal, *noise))
            return self.of_counts(normal.flow(), values)

    def of_counts(self, stretches: Flow, values: Values) -> Array:
        """The log-likelihood of the counts under any model's flow."""
        data, start = self.data, self.start(values)
        assert isinstance(data, Counts | Means | Plates)
        with np.errstate(all="ignore"):
            if isinstance(data, Counts) and self.miscounts:
                found = data.miscounted(stretches, start, *_errors(values), self.rounded)
                return self.finished(found)
            return self.finished(data.log_likelihood(stretches, start))

    def finished(self, log_likelihood: Array) -> Array:
        return np.where(np.isfinite(log_likelihood), log_likelihood / self.inflation, -np.inf)

    def residuals(self, x: Array) -> Residuals:
        values, data = self.values(x[None]), self.wells
        normal = Normal.of(continuous(values), data.course)
        if isinstance(data, EventTimes):
            return data.residuals(data.rates(normal, turnover(values)))
        if isinstance(data, Markers):
            return data.residuals(normal, values[named.MARKER_SD.name].item())
        errors = [size.item() for size in _errors(values)] if self.miscounts else []
        return data.residuals(normal.flow(), self.start(values), *errors)

    def dispersion(self, x: Array, groups: Array | None = None) -> Dispersion:
        """If plates may differ, that of the wells within them."""
        residuals, study = self.residuals(x), self.study
        if self.plate is None:
            return dispersion(residuals, len(x), groups)
        like = encode(self.plate, study.condition, study.day)[0]
        return dispersion(centred(residuals, like), 0, groups)


def continuous(values: Mapping[str, Any]) -> Continuous:
    return Continuous(**{parameter.name: values[parameter.name] for parameter in CELLS})


def turnover(values: Values) -> Array:
    return values.get(named.TURNOVER.name, np.zeros(1))


def _errors(values: Values) -> tuple[Array, Array]:
    # A numerical derivative at the prior's edge steps just outside it.
    return values[named.MISCOUNT_SHARE.name], np.maximum(values[named.MISCOUNT_BASE.name], 0)


def _known_starts(study: AdaptationStudy, counts: Counts, options: Options) -> dict[str, float]:
    lines = np.unique(study.start)
    if options.seeded_cells is not None and options.view_fraction is not None:
        return {STARTS[line].name: options.seeded_cells * options.view_fraction for line in lines}
    if (counts.case_known >= 0).all():  # only the figures need these
        return {STARTS[line].name: named.first_count(study, line)[0] for line in lines}
    return {}


def _check_miscounting(study: AdaptationStudy) -> None:
    if study.is_series:
        raise InputError(
            f"The published miscounting is of wells read once. Drop {mention('published')}."
        )
    if study.value.max() > MOST_MISCOUNTED:
        raise InputError(
            f"{mention('miscounting')} takes counts of up to {MOST_MISCOUNTED}. Drop it: scatter "
            "beyond the model's is measured and allowed for without it."
        )
