"""The rows of estimates for one real study: arms, their differences, and further contrasts."""

import math
from dataclasses import dataclass, replace

import numpy as np

from preclin.analyses.growth.estimate.curves import Comparison, FittedCurves, Summary
from preclin.analyses.growth.estimate.multiplicity import stepwise_p
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthBatch
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.result import Estimate
from preclin.tumours.arms import find_arm
from preclin.tumours.limit import MANY_AT_LIMIT


@dataclass(frozen=True)
class Effect:
    """An estimate, with its days and its weights on the arms."""

    row: Estimate
    window: tuple[float, float]
    weights: Array

    @property
    def arm(self) -> int:
        return int(self.weights.argmax())

    def against(self, control: str) -> "Effect":
        """A difference of the control from another arm, turned round; any other as it is."""
        row = self.row
        if row.group != control:
            return self
        row = replace(row, group=row.versus, versus=control, estimate=-row.estimate)
        return Effect(replace(row, lower=-row.upper, upper=-row.lower), self.window, -self.weights)


@dataclass(frozen=True)
class Effects:
    """Turns comparisons into rows."""

    study: GrowthBatch
    curves: FittedCurves
    options: Options

    def share_at_limit(self, arm: int, window: tuple[float, float]) -> tuple[float, float]:
        """Of an arm's first readings in the window, and of its later ones."""
        day, volume = self.study.day[0, arm], self.study.volume[0, arm]
        inside = (day >= window[0]) & (day <= window[1])
        first = inside & (inside.cumsum(axis=-1) == 1)
        low = volume <= self.curves.scale.limit[0]
        early, late = ((low & part).sum() / max(part.sum(), 1) for part in (first, inside & ~first))
        return early, late

    def hidden_by_limit(self, arm: int, window: tuple[float, float]) -> int:
        """−1 if the arm's true rate may be lower than the readings can show, 1 if higher, else 0."""
        early, late = self.share_at_limit(arm, window)
        if max(early, late) < MANY_AT_LIMIT or not self.curves.scale.floored:
            return 0
        return -1 if late > early else 1

    def contrasts(self, comparison: Comparison) -> list[Effect]:
        summary = comparison.contrasts
        if summary is None:
            return []
        method, values = self.options.adjust, summary.values
        if method != "none":
            values = values.simultaneous(comparison.family)
        if method != "single-step":
            p = stepwise_p(values, method, comparison.family_of, summary.weights)
            values = replace(values, p_adjusted=p)
        return self.rows(comparison, replace(summary, values=values))

    def custom(self, comparison: Comparison) -> list[Effect]:
        if not self.options.custom:
            return []
        asked = (tuple(_weights(text, self.study)) for text in self.options.custom)
        weights = np.array(list(dict.fromkeys(asked)))
        summary = comparison.curves.summarise(comparison.quantity, weights)
        return self.contrasts(replace(comparison, contrasts=summary, family_name="custom"))

    def rows(self, comparison: Comparison, summary: Summary) -> list[Effect]:
        effects = []
        common = tuple(comparison.curves.coverage.window[0])
        for i, weights in enumerate(summary.weights):
            start, end = window = tuple(summary.window[0, i].tolist())
            lower, upper = summary.values.lower[0, i], summary.values.upper[0, i]
            arms = np.flatnonzero(weights).tolist()
            hidden = {np.sign(weights[arm]) * self.hidden_by_limit(arm, window) for arm in arms}
            if len(arms) == 1 and min(self.share_at_limit(arms[0], window)) == 1 and any(hidden):
                lower, upper = -math.inf, math.inf  # never measurable, so it may have done anything
            # A custom row must not take the name of an arm's own row, or of one of the family's.
            bare = comparison.family_name != "custom" or len(arms) > 2 or weights.sum() > 1
            row = summary.values[0, i].row(
                comparison.quantity,
                comparison.curves.curve,
                subset="" if window == common or start >= end else f"days {start:g} to {end:g}",
                group=_terms(weights, self.study.arms, bare),
                versus=_terms(-weights, self.study.arms, bare),
                unit=self._unit(comparison.quantity),
            )
            lower = -math.inf if hidden - {0} == {-1} and lower < 0 else lower
            upper = math.inf if hidden - {0} == {1} and upper > 0 else upper
            effects.append(Effect(replace(row, lower=lower, upper=upper), window, weights))
        return effects

    def _unit(self, quantity: str) -> str:
        scale = {"log": "log", "none": "value"}.get(self.options.transform, self.options.transform)
        if quantity.startswith("area"):
            return scale if "mean" in quantity else f"{scale} × days"
        return f"{scale} per day"


def _terms(weights: Array, arms: tuple[str, ...], bare: bool) -> str:
    """The arms with a positive weight. A weight of 1 is not written if `bare`."""
    terms = zip(weights, arms, strict=True)
    return " + ".join(arm if w == 1 and bare else f"{w:g} × {arm}" for w, arm in terms if w > 0)


def _weights(text: str, study: GrowthBatch) -> Array:
    arms = study.arms
    weights = np.zeros(len(arms))
    advice = InputError(
        f"{mention('custom')} {text!r}: write weights such as '{arms[-1]}=1; {arms[0]}=-1'."
    )
    for term in filter(str.strip, text.split(";")):
        name, _, number = term.rpartition("=")
        try:
            weight = float(number)
        except ValueError:
            raise advice from None
        weights[find_arm(arms, name.strip(), "custom", study.written)] += weight
    if not (np.isfinite(weights).all() and (weights > 0).any()):
        raise advice
    return weights
