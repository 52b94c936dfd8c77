"""Every model of one real trial, and its rates as rows of estimates."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from preclin.analyses.trial.estimate import Estimates, Mixed, estimate
from preclin.analyses.trial.joint import EVENTS, Joint, joint
from preclin.analyses.trial.options import Options
from preclin.analyses.trial.rates import Rates, Summary
from preclin.analyses.trial.study import RealStudy
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.progress import advance
from preclin.core.result import Estimate
from preclin.inference.contrasts import t_critical, two_sided_p
from preclin.models.trial_curves import WEEK
from preclin.tumours.limit import MANY_AT_LIMIT

NAMES = {
    "mixed": "Mixed model",
    "joint": "Joint, cause-specific",
    "mixed_one_level": "Mixed, no PDX effects",
    "joint_classical": "Joint, classical",
    "mixed_hidden": "Mixed, large readings hidden",
    "joint_classical_hidden": "Classical, large readings hidden",
}
Place = tuple[int, int, int]  # subgroup, period, arm
Rows = dict[Place, Estimate]


@dataclass(frozen=True)
class Findings:
    study: RealStudy
    estimates: Estimates

    @property
    def options(self) -> Options:
        return self.estimates.options

    @property
    def mixed(self) -> Mixed:
        return self.estimates.mixed

    @property
    def change_day(self) -> float | None:
        change = self.mixed.curves.change
        return None if change is None else round(self.study.origin + WEEK * change, 9)

    @property
    def periods(self) -> list[str]:
        day = self.change_day
        return ["Throughout"] if day is None else [f"Until day {day:g}", f"After day {day:g}"]

    @property
    def spans(self) -> list[str]:
        """The periods, as short as a table needs them."""
        first, day = self.study.origin, self.change_day
        return ["all"] if day is None else [f"{first:g}–{day:g}", f">{day:g}"]

    def label(self, subgroup: int, arm: int) -> str:
        name = self.study.arms[arm]
        return (
            f"{self.study.subgroups[subgroup]}: {name}" if len(self.study.subgroups) > 1 else name
        )

    @cached_property
    def joints(self) -> dict[str, Joint]:
        found: dict[str, Joint] = {}
        for method in EVENTS if self.options.joint else ():
            advance("Fitting the joint models", len(found), len(EVENTS))
            found[method] = joint(self.estimates, method)
        return found

    @cached_property
    def rates(self) -> dict[str, Rates]:
        """By method, in the order of `NAMES`; only of the fits that converged."""
        found = {"mixed": self.mixed.rates}
        for method, fitted in self.joints.items():
            if fitted.rates and fitted.beside and fitted.converged[0]:
                found[method] = fitted.rates
                if fitted.beside.structure != self.mixed.structure:
                    found["mixed_one_level"] = fitted.beside.rates
        if self.options.hide_above is not None:
            found |= self._hidden(self.options.hide_above)
        return {method: found[method] for method in NAMES if method in found}

    def _hidden(self, threshold: float) -> dict[str, Rates]:
        """The paper's perturbation. Each tumour keeps its first reading, and each mouse its fate."""
        volume = self.study.volume.copy()
        later = volume[..., 1:]
        later[later > threshold] = np.nan
        if np.isnan(later).all():
            raise InputError(
                f"--hide-above {threshold:g} hides every reading but the first. Raise it."
            )
        options = replace(self.options, limit=float(self.estimates.limit[0]) or None)
        estimates = estimate(replace(self.study, volume=volume), options, like=self.mixed)
        found = {"mixed_hidden": estimates.mixed.rates} if estimates.mixed.usable[0] else {}
        fitted = joint(estimates, "joint_classical") if options.joint else None
        if fitted and fitted.rates and fitted.converged[0]:
            found["joint_classical_hidden"] = fitted.rates
        return found

    @cached_property
    def floored(self) -> Array:
        """(subgroups, periods, arms): whether so many readings are too small that a rate is a bound."""
        study, mice = self.study, self.study.mice
        day, volume = (values[0][study.index][..., 1:] for values in (study.day, study.volume))
        period = (day > WEEK * (self.mixed.curves.change or np.inf) + 1e-9) * 1
        seen = np.isfinite(volume)
        mouse = np.nonzero(seen)[0]
        place = study.layout.subgroup[mice.model[mouse]], period[seen], mice.arm[mouse]
        readings, low = np.zeros((2, *self.mixed.support.mice.shape[1:]))
        np.add.at(readings, place, 1)
        np.add.at(low, place, volume[seen] <= self.estimates.limit[0])
        return low >= np.maximum(MANY_AT_LIMIT * readings, 1)

    @cached_property
    def own(self) -> dict[str, Rows]:
        return {method: self._rows(method, r.own, False) for method, r in self.rates.items()}

    @cached_property
    def effects(self) -> dict[str, Rows]:
        return {method: self._rows(method, r.effects, True) for method, r in self.rates.items()}

    @property
    def main(self) -> dict[str, Rows]:
        """The effects, or the rates themselves where nothing can be compared."""
        return self.effects if self.effects["mixed"] else self.own

    def _rows(self, method: str, summary: Summary, versus: bool) -> Rows:
        study, rows = self.study, {}
        adjusted, critical = summary.adjusted if versus else (np.nan * summary.se, None)
        lower, upper = summary.interval(None if self.options.published else critical)
        floored, control = self.floored, self.floored[..., [study.control]] & versus
        lower = np.where(floored & ~control & (lower < 0), -math.inf, lower)
        upper = np.where(control & ~floored & (upper > 0), math.inf, upper)
        numbers = np.array(
            [summary.estimate, summary.se, summary.df, lower, upper, summary.p, adjusted]
        )
        for subgroup, period, arm in np.argwhere(np.isfinite(summary.estimate[0])).tolist():
            names = study.subgroups[subgroup], study.arms[arm], study.arms[study.control] * versus
            values = numbers[:, 0, subgroup, period, arm].tolist()
            row = Estimate(self.quantity("slope", period), method, *names, *values)
            rows[subgroup, period, arm] = replace(row, unit="log per day")
        return rows

    def quantity(self, name: str, period: int) -> str:
        return name if self.change_day is None else f"{name}_{period + 1}"

    @cached_property
    def hazard_rows(self) -> list[Estimate]:
        """The association, then the covariates, of each joint model that converged."""
        return [row for method in EVENTS if method in self.rates for row in self._hazard(method)]

    def _hazard(self, method: str) -> list[Estimate]:
        fit, covariates = self.joints[method].fit, self.study.covariate_names
        assert fit is not None
        values, errors = fit.hazard[0], np.sqrt(np.diag(fit.covariance[0])[fit.fixed_effects :])
        rows = []
        for name, place in zip(("", *covariates), (0, *range(-len(covariates), 0)), strict=True):
            value, se = float(values[place]), float(errors[place])
            margin, p = float(t_critical(math.inf)) * se, float(two_sided_p(value / se, math.inf))
            quantity = "hazard_covariate" if name else "association"
            numbers = value, se, math.nan, value - margin, value + margin, p
            rows.append(Estimate(quantity, method, "", name, "", *numbers, unit="log hazard ratio"))
        return rows
