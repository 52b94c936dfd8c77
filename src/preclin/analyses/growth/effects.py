"""The rows of estimates for one real study: arms, their differences, and further contrasts."""

import math
from dataclasses import dataclass, replace

import numpy as np

from preclin.analyses.growth.estimate import Comparison, Estimates, Summary
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.study import Study
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.result import Estimate
from preclin.inference.adjust import adjust, step_down
from preclin.inference.contrasts import ALPHA, Family
from preclin.tumours.arms import find_arm
from preclin.tumours.limit import MANY_AT_LIMIT

MOST_CONSTRAINED = 10  # comparisons that the Shaffer and Westfall adjustments take


@dataclass(frozen=True)
class Effect:
    """An estimate, with its days and its weights on the arms."""

    row: Estimate
    window: tuple[float, float]
    weights: Array

    @property
    def arm(self) -> int:
        return int(self.weights.argmax())

    @property
    def days(self) -> str:
        return "{:g} to {:g}".format(*self.window) if math.isfinite(self.row.estimate) else ""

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

    study: Study
    estimates: Estimates
    options: Options

    def share_at_limit(self, arm: int, window: tuple[float, float]) -> tuple[float, float]:
        """Of an arm's first readings in the window, and of its later ones."""
        day, volume = self.study.day[0, arm], self.study.volume[0, arm]
        inside = (day >= window[0]) & (day <= window[1])
        first = inside & (inside.cumsum(axis=-1) == 1)
        low = volume <= self.estimates.scale.limit[0]
        early, late = ((low & part).sum() / max(part.sum(), 1) for part in (first, inside & ~first))
        return early, late

    def hidden_by_limit(self, arm: int, window: tuple[float, float]) -> int:
        """−1 if the arm's true rate may be lower than the readings can show, 1 if higher, else 0."""
        early, late = self.share_at_limit(arm, window)
        if max(early, late) < MANY_AT_LIMIT or not self.estimates.scale.floored:
            return 0
        return -1 if late > early else 1

    def arms(self, comparison: Comparison) -> list[Effect]:
        if comparison.family_name == "identity":
            return self.contrasts(comparison)
        return self._rows(comparison, comparison.arms, comparison.arms.interval())

    def differences(self, comparison: Comparison) -> list[Effect]:
        return [] if comparison.family_name == "identity" else self.contrasts(comparison)

    def contrasts(self, comparison: Comparison) -> list[Effect]:
        summary = comparison.contrasts
        if summary is None:
            return []
        plain = self.options.adjust == "none"
        interval = summary.interval(None if plain else comparison.family.critical(summary.df))
        return self._rows(comparison, summary, interval, self._adjusted(comparison, summary))

    def custom(self, comparison: Comparison) -> list[Effect]:
        if not self.options.custom:
            return []
        asked = (tuple(_weights(text, self.study.arms)) for text in self.options.custom)
        weights = np.array(list(dict.fromkeys(asked)))
        summary = comparison.curves.summarise(comparison.quantity, weights)
        return self.contrasts(replace(comparison, contrasts=summary, family_name="custom"))

    def combination(self) -> list[Effect]:
        """Bliss independence, and the combination against the better of its single agents."""
        if not self.options.combination:
            return []
        places = [find_arm(self.study.arms, n, "combination") for n in self.options.combination]
        if len({*places, self.study.control}) < 4:
            raise InputError("--combination needs three different arms other than the control.")
        both, a, b, control = np.eye(len(self.study.arms))[[*places, self.study.control]]
        primary = self.estimates.primary
        weights = np.array([both - a - b + control, both - a, both - b])
        summary = primary.curves.summarise(primary.quantity, weights)
        bliss, *singles = self._rows(primary, summary, summary.interval())
        # To beat the better agent it must beat both. To be worse, either will do: two chances.
        wide = self._rows(primary, summary, summary.interval(alpha=ALPHA / 2))[1:]
        better = max(singles, key=lambda single: single.row.estimate)
        worse = [2 * single.row.p for single in singles if single.row.estimate > 0]
        hsa = replace(
            better.row,
            quantity="hsa",
            lower=max(single.row.lower for single in wide),
            upper=max(single.row.upper for single in singles),
            p=min(*worse, 1.0) if worse else max(single.row.p for single in singles),
        )
        names = [self.study.arms[place] for place in places]
        expected = f"{names[1]} and {names[2]} acting independently"
        independent = replace(bliss.row, quantity="bliss", group=names[0], versus=expected)
        return [replace(bliss, row=independent), replace(better, row=hsa)]

    def _adjusted(self, comparison: Comparison, summary: Summary) -> Array:
        method, p = self.options.adjust, summary.p[0]
        if method == "single-step":
            return comparison.p_adjusted[0]
        if method not in ("free", "shaffer", "westfall"):
            return adjust(p, method)
        weights = None if method == "free" else summary.weights
        if weights is not None and MOST_CONSTRAINED < len(p) != np.linalg.matrix_rank(weights):
            raise InputError(
                f"--adjust {method} takes at most {MOST_CONSTRAINED} linked comparisons, "
                f"and there are {len(p)}. Use --adjust free."
            )
        t, families = summary.estimate / summary.se, dict[tuple[int, ...], Family]()

        def within(test: int, members: list[int]) -> float:
            if method == "shaffer":
                return p[test] * len(members)
            if tuple(members) not in families:
                families[tuple(members)] = comparison.family_of(members)
            return families[tuple(members)].p_adjusted(t[:, [test]], summary.df[:, [test]]).item()

        return step_down(p, within, weights)

    def _rows(
        self,
        comparison: Comparison,
        summary: Summary,
        interval: tuple[Array, Array],
        p_adjusted: Array | None = None,
    ) -> list[Effect]:
        effects, p = [], summary.p[0]
        common = tuple(comparison.curves.coverage.window[0])
        for i, weights in enumerate(summary.weights):
            start, end = window = tuple(summary.window[0, i].tolist())
            lower, upper = interval[0][0, i], interval[1][0, i]
            arms = np.flatnonzero(weights).tolist()
            hidden = {np.sign(weights[arm]) * self.hidden_by_limit(arm, window) for arm in arms}
            if len(arms) == 1 and min(self.share_at_limit(arms[0], window)) == 1 and any(hidden):
                lower, upper = -math.inf, math.inf  # never measurable, so it may have done anything
            # A custom row must not take the name of an arm's own row, or of one of the family's.
            bare = comparison.family_name != "custom" or len(arms) > 2 or weights.sum() > 1
            row = Estimate(
                comparison.quantity,
                comparison.curves.curve,
                subset="" if window == common or start >= end else f"days {start:g} to {end:g}",
                group=_terms(weights, self.study.arms, bare),
                versus=_terms(-weights, self.study.arms, bare),
                estimate=summary.estimate[0, i],
                se=summary.se[0, i],
                df=summary.df[0, i],
                lower=-math.inf if hidden - {0} == {-1} and lower < 0 else lower,
                upper=math.inf if hidden - {0} == {1} and upper > 0 else upper,
                p=p[i],
                p_adjusted=math.nan if p_adjusted is None else p_adjusted[i],
                unit=self._unit(comparison.quantity),
            )
            effects.append(Effect(row, window, weights))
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


def _weights(text: str, arms: tuple[str, ...]) -> Array:
    weights = np.zeros(len(arms))
    advice = InputError(f"--custom {text!r}: write weights such as '{arms[-1]}=1; {arms[0]}=-1'.")
    for term in filter(str.strip, text.split(";")):
        name, _, number = term.rpartition("=")
        try:
            weight = float(number)
        except ValueError:
            raise advice from None
        weights[find_arm(arms, name.strip(), "custom")] += weight
    if not (np.isfinite(weights).all() and (weights > 0).any()):
        raise advice
    return weights
