"""A methods paragraph that says what was done, ready for a paper."""

import numpy as np

from preclin.analyses.growth.estimate import GrowthEstimates
from preclin.analyses.growth.estimate.model import CurveEstimates
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.presentation.wording import number, paragraph

CURVES = {
    "spline": "a penalised thin-plate regression spline",
    "linear": "a straight line",
    "piecewise": "a piecewise-linear curve",
    "polynomial": "a polynomial",
    "gompertz": "a Gompertz curve",
}
ERRORS = {
    "moderated": "Standard errors were cluster-robust (CR2) by mouse, moderated toward the model's "
    "and with a Kenward-Roger correction, so that arms may differ in spread.",
    "kenward-roger": "Standard errors and degrees of freedom were those of Kenward and Roger.",
    "cr2": "Standard errors were cluster-robust (CR2) by mouse, with Welch's degrees of freedom.",
    "model": "Standard errors were the model's, with a normal reference distribution.",
}
FAMILIES = {
    "dunnett": "Each arm was compared with {control} (Dunnett)",
    "tukey": "All pairs of arms were compared (Tukey)",
    "sequential": "Each arm was compared with the one before it",
    "identity": "Each arm's rate was compared with zero",
}


def verdict_methods(study: GrowthStudy, estimates: GrowthEstimates, options: Options) -> str:
    if not estimates.ratios:
        return ""
    weighed = study.dataset.measure == "body weight"
    ratio = f"Arms were compared by the ratio of their geometric mean {study.dataset.measure} (T/C)"
    if not study.read_once:
        ratio += (
            ", adjusted for the first reading, halfway through and at the end of the days on "
            "which both had at least half of their mice; the two days were tested as one. Each "
            "curve was carried on along its own trend in log size if its mouse left earlier, and its "
            "last value was lightly smoothed"
        )
    return paragraph(
        f"{ratio}.",
        "Tests were t tests on the mice that let arms differ in spread, with Satterthwaite's df.",
        "Experiments were fixed blocks." if len(study.experiments) > 1 else "",
        "Cages were a random effect." if study.cage is not None else "",
        _multiplicity(study, options),
        f"{'Deaths' if weighed else 'Takes, tumour-free mice and deaths'} were compared by Fisher's "
        "exact test.",
    )


def _multiplicity(study: GrowthStudy, options: Options) -> str:
    family = FAMILIES[options.contrasts].format(control=study.arms[study.control])
    adjusted = f"simultaneous 95% intervals and the {options.adjust} adjustment of p-values"
    adjusted = "no adjustment for multiplicity" if options.adjust == "none" else adjusted
    return f"{family} in two-sided tests, with {adjusted}."


def model_methods(study: GrowthStudy, estimates: CurveEstimates, options: Options) -> str:
    scale, curves = estimates.curves.scale, estimates.curves
    model, (start, end) = curves.fit.model, curves.coverage.window[0]
    measure = study.dataset.measure
    value = f"({measure} + {scale.offset:g})" if scale.offset else measure
    transform = {"log": "The natural logarithm of", "sqrt": "The square root of"}
    transform |= {"cbrt": "The cube root of", "none": "The"}
    effects = "correlated random intercepts and slopes"
    effects += " and a random walk" if model.walk else ""
    unit = "tumour, nested in its mouse" if study.volume.shape[3] > 1 else "mouse"
    sentences = [
        f"{transform[scale.transform]} {value} was analysed with a mixed model fitted by restricted "
        f"maximum likelihood, with {CURVES[curves.curve]} in time for each arm and {effects} for "
        f"each {unit} (after Forrest et al., Cancer Research 2020)."
    ]
    if curves.curve == "spline" and model.shared_smoothing and len(study.arms) > 1:
        sentences.append("The arms shared one smoothing parameter, set to a third of its estimate.")
    if model.shared_baseline:
        sentences.append("The arms shared their baseline, as the mice were randomised.")
    if scale.floored and scale.limit[0]:
        limit = f"{number(scale.limit[0])} {study.dataset.units.get('volume', '')}".strip()
        sentences.append(f"Readings under the limit of measurement, {limit}, were set to it.")
    straight = curves.curve == "linear"
    summary = "its slope" if straight else "eGaIT (endpoint gain integrated in time)"
    fewer = any(arm.window != (start, end) for arm in estimates.arms[0])
    own_days = ", or over the part of them that it covered" if fewer else ""
    sentences += [
        _readings_used(study, estimates, options),
        f"Each arm's growth was summarised by {summary} over days {start:g} to {end:g}{own_days}.",
        ERRORS[curves.errors],
    ]
    if options.contrasts == "identity" or (options.published and len(study.arms) > 1):
        sentences.append(_multiplicity(study, options))
    return " ".join(sentences)


def _readings_used(study: GrowthStudy, estimates: CurveEstimates, options: Options) -> str:
    model = estimates.curves.fit.model
    cut = any(note.code == "readings_cut" for note in study.notes)
    text = "Mice that left the study early contributed all their readings."
    if cut or np.isfinite(estimates.curves.fit.y).sum() < np.isfinite(study.volume).sum():
        text = f"Only readings from days {model.first_day:g} to {model.last_day:g} were fitted"
        thinned = options.least_animals or options.least_share
        text += ", and an arm's only while enough of its mice remained." if thinned else "."
    if model.first_day_weight != 1:
        text += f" First-day readings had {model.first_day_weight:g} times the weight of others."
    return text
