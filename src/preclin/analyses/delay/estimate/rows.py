"""Every method on one study, as rows of the table that all analyses share."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from preclin.analyses.delay.estimate.comparison import OwnCurve
from preclin.analyses.delay.estimate.cures import control_doses
from preclin.analyses.delay.estimate.default import ConstantCV, DefaultFit
from preclin.analyses.delay.estimate.paper import WelchTest, monte_carlo, monte_carlo_summary
from preclin.analyses.delay.estimate.regression import Cox, LeastSquares, Regression
from preclin.analyses.delay.options import Options
from preclin.analyses.delay.prepare import DelayStudy
from preclin.core.result import Estimate
from preclin.inference.adjust import adjust
from preclin.inference.contrasts import ALPHA
from preclin.inference.estimates import Estimates
from preclin.models.cox import proportional_hazards
from preclin.models.survival import log_rank
from preclin.presentation.wording import count


def default_rows(study: DelayStudy, fit: DefaultFit) -> Iterator[Estimate]:
    for row in _regression(study, "constant_cv", fit.straight):
        # On a curve the ratio of straight slopes is biased, and must not be quoted unawares.
        biased = fit.curved[0] and row.unit == "ratio"
        yield replace(row, subset="as if the curves were straight") if biased else row
    yield Estimate("cv", "constant_cv", estimate=fit.straight.fit.cv[0], unit="ratio")
    yield fit.curvature.row("curvature", "constant_cv", unit="F on 1 df")
    for kind, name in enumerate(study.kinds if study.lines.sloped and not fit.curved[0] else ()):
        unit = f"days {study.per_dose}"
        yield fit.delay_per_dose(kind).row("dose_slope", "own_curve", group=name, unit=unit)


def comparison_rows(study: DelayStudy, fit: DefaultFit) -> tuple[list[Estimate], list[int]]:
    """The default's tests and factors; and for each comparison, which way it clearly points."""
    method, names, whole = "common_curve", study.kinds, fit.comparison()
    pairs = [fit.comparison(kind) for kind in range(1, len(names))] if len(names) > 2 else [whole]
    tests, factors, directions = [], [], []
    for name, pair in zip(names[1:] or names, pairs, strict=True):
        signs = pair.directions()[0].tolist()
        tests.append(_chi_squared(pair.test().row("joint_test", method, "", name, names[0])))
        if len(names) > 1 and study.lines.sloped:
            factor = pair.factor(ALPHA / len(pairs))
            factors.append(factor.row("dose_modifying_factor", method, "", name, names[0], "ratio"))
            signs.append(int(factors[-1].lower > 1) - int(factors[-1].upper < 1))
        directions.append(0 if min(signs) < 0 < max(signs) else int(np.sign(sum(signs))))
    overall = _chi_squared(whole.test().row("joint_test", method))
    return [overall, *_with_holm(tests[: len(names) - 1]), *factors], directions


def _chi_squared(row: Estimate) -> Estimate:
    return replace(row, df=math.inf, unit=f"chi-squared on {row.df:g} df")


def delay_rows(study: DelayStudy, curves: Mapping[int, OwnCurve]) -> Iterator[Estimate]:
    """At the highest dose that three regrowths reach: a lone one would be the whole estimate."""
    for kind, curve in curves.items():
        own = study.animals[(study.lines.kind == kind) & study.animals.event & (study.dose[0] > 0)]
        if own.dose.size:
            dose = np.sort(own.dose)[-3:].min()
            labels = study.dose_text(dose), study.kinds[kind]
            yield curve.delay(dose).row("growth_delay", "own_curve", *labels, unit="days")


def cure_rows(study: DelayStudy) -> Iterator[Estimate]:
    (doses, ratios), names = control_doses(study), study.kinds
    for kind, name in enumerate(names):
        yield doses[0, kind].row("tcd50", "logistic", group=name, unit=study.unit)
        if kind:
            yield ratios[0, kind].row("tcd50_ratio", "logistic", "", name, names[0], "ratio")


def paper_rows(study: DelayStudy, welch: list[WelchTest], options: Options) -> Iterator[Estimate]:
    linear, cox = LeastSquares.of(study), Cox.of(study, options.rule_for_ties)
    yield from _with_holm([_welch(study, test) for test in welch])
    yield from _monte_carlo(study, options)
    yield from _regression(study, "linear", linear)
    null = LeastSquares.of(replace(study, lines=study.lines.null(study.dose[0])))
    yield linear.r_squared.row("r_squared", "linear", unit="share")
    if len(study.kinds) > 1:
        gain = Estimates.of(linear.r_squared.estimate - null.r_squared.estimate, p=linear.test().p)
        yield gain.row("r_squared_gain", "linear", unit="share")
    yield from _regression(study, "cox", cox)
    yield from _alone(study, options)
    yield from _cox_checks(study, cox)


def _with_holm(rows: list[Estimate]) -> list[Estimate]:
    adjusted = adjust(np.array([row.p for row in rows]), "holm")
    return [replace(row, p_adjusted=p) for row, p in zip(rows, adjusted, strict=True)]


def _joint_test(method: str, fit: Regression, kind: int | None = None) -> Estimate:
    null, names = fit.lines.null(fit.batch.dose[0], kind), fit.batch.kinds
    unit = f"{'chi-squared' if method == 'cox' else 'F'} on {fit.lines.size - null.size} df"
    pair = (names[kind], names[0]) if kind else ("", "")
    return fit.against(null).row("joint_test", method, "", *pair, unit)


def _regression(study: DelayStudy, method: str, fit: Regression) -> Iterator[Estimate]:
    lines, names, others = fit.lines, study.kinds, range(1, len(study.kinds))
    if np.isnan(fit.coefficients).any():
        return
    yield _joint_test(method, fit)
    yield from _with_holm([_joint_test(method, fit, kind) for kind in others])
    scale = "log hazard" if method == "cox" else "days"
    terms = [("intercept" if lines.sloped else "mean_time", lines.intercept, scale)]
    if lines.sloped:
        terms.append(("dose_slope", lines.slope, f"{scale} {study.per_dose}"))
    for quantity, pick, unit in terms:
        if method != "cox" or quantity == "dose_slope":
            for kind, name in enumerate(names):
                yield fit.contrast(pick(kind)).row(quantity, method, "", name, "", unit)
        differences = [
            fit.contrast(weights, True).row(quantity, method, "", names[kind], names[0], unit)
            for kind in others
            if (weights := pick(kind) - pick(0)).any()
        ]
        yield from _with_holm(differences)
    if lines.sloped and not lines.bent and method != "cox":
        labels = "dose_modifying_factor", method, ""
        factors = [fit.factor(k).row(*labels, names[k], names[0], "ratio") for k in others]
        yield from _with_holm(factors)


def quadratic_rows(study: DelayStudy, fit: ConstantCV) -> Iterator[Estimate]:
    method, names = "linear_quadratic", study.kinds
    yield from _regression(study, method, fit)
    for kind in fit.lines.bent:
        square, unit = fit.contrast(fit.lines.square(kind)), f"days {study.per_dose}, squared"
        yield square.row("dose_square", method, "", names[kind], "", unit)
    for kind, name in enumerate(names):
        if dose := study.seen_up_to(kind)[0]:
            rise = fit.contrast(np.diff(fit.lines.means(kind, np.array([0, dose])), axis=0)[0])
            yield rise.row("growth_delay", method, study.dose_text(dose), name, "", "days")
        if kind:
            delay, ratio = fit.dose_ratio(kind)
            subset = f"a delay of {count(delay, 'day')}"
            yield ratio.row("isoeffect_ratio", method, subset, name, names[0], "ratio")


def _welch(study: DelayStudy, test: WelchTest) -> Estimate:
    dose, group = study.dose_text(test.level), study.kinds[test.kind]
    versus = study.kinds[0] if test.kind else study.dose_text(study.levels[0])
    return test.difference.row("mean_time", "welch", dose, group, versus, "days")


def _bin_name(low: float, high: float) -> str:
    if math.isinf(high):
        return f"≥ {low:.4g}" if low else "> 0"
    return f"{low:.4g} to {high:.4g}" if low else f"< {high:.4g}" if high else "0"


def _monte_carlo(study: DelayStudy, options: Options) -> Iterator[Estimate]:
    names, terms = study.kinds, (("intercept", "days"), ("dose_slope", f"days {study.per_dose}"))
    for (low, high), draws in monte_carlo(study, options).items():
        doses = f"doses {_bin_name(*low)} and {_bin_name(*high)} {study.unit}".strip()
        for term, (quantity, unit) in enumerate(terms):
            for kind, name in enumerate(names):
                own = monte_carlo_summary(draws[kind, term])
                row = own.row(quantity, "monte_carlo", doses, name, "", unit)
                tested = len(names) == 1 and quantity == "dose_slope"
                yield row if tested else replace(row, p=math.nan)
                if kind:
                    difference = monte_carlo_summary(draws[kind, term] - draws[0, term])
                    yield difference.row(quantity, "monte_carlo", doses, name, names[0], unit)


def _alone(study: DelayStudy, options: Options) -> Iterator[Estimate]:
    """The paper also fits each kind by itself."""
    for kind, name in enumerate(study.kinds if len(study.kinds) > 1 else ()):
        own = study.alone(kind)
        if not own.lines.sloped:
            continue
        linear, cox = LeastSquares.of(own), Cox.of(own, options.rule_for_ties)
        slope, per = own.lines.slope(0), study.per_dose
        for quantity, method, found, unit in (
            ("intercept_alone", "linear", linear.contrast(own.lines.intercept(0)), "days"),
            ("dose_slope_alone", "linear", linear.contrast(slope), f"days {per}"),
            ("r_squared_alone", "linear", linear.r_squared, "share"),
            ("dose_slope_alone", "cox", cox.contrast(slope), f"log hazard {per}"),
        ):
            yield found.row(quantity, method, group=name, unit=unit)


def _cox_checks(study: DelayStudy, cox: Cox) -> Iterator[Estimate]:
    animals, kind = study.animals, study.lines.kind
    if study.lines.size > 1 and np.isfinite(cox.fit.log_likelihood[0]):
        yield Estimate("log_likelihood", "cox", estimate=cox.fit.log_likelihood[0])
        design = study.lines.design(study.dose)[..., 1:]
        chi2, p = proportional_hazards(cox.sets, design, cox.fit)
        unit = f"chi-squared on {design.shape[2]} df"
        yield Estimate("proportional_hazards", "cox", estimate=chi2, p=p, unit=unit)
    test = log_rank(animals.time[kind >= 0], animals.event[kind >= 0], kind[kind >= 0])
    if test.df:
        unit = f"chi-squared on {test.df} df"
        yield Estimate("log_rank", "kaplan_meier", estimate=test.chi2, p=test.p, unit=unit)
