"""From the estimates to the result that every output shows."""

import numpy as np

from preclin.analyses.adaptation.estimate import AdaptationEstimates
from preclin.analyses.adaptation.estimate.model import CellModel
from preclin.analyses.adaptation.estimate.parameters import ALL, STARTS, TURNOVER, held_values
from preclin.analyses.adaptation.estimate.subclone import LEAD
from preclin.analyses.adaptation.explain import charts, tables
from preclin.analyses.adaptation.explain.diagnostics import diagnostics
from preclin.analyses.adaptation.explain.verdict import ALARMS, verdict
from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare.study import AdaptationStudy
from preclin.core.chart import Chart
from preclin.core.result import Result, Section, Table
from preclin.models.branching.likelihoods import EventTimes, Means
from preclin.models.branching.plates import Plates
from preclin.presentation.wording import count, listed


def explain(study: AdaptationStudy, found: AdaptationEstimates, options: Options) -> Result:
    fit, rng = found.fit, np.random.default_rng(options.seed)
    over_time = charts.over_time(fit, rng)
    first = over_time.pop(0) if study.kind == "event" else charts.fitted(fit, options, rng)
    last_day, every_day, predicted = tables.predicted(found, options)
    lead: list[Chart | Table] = [tables.parameters(found), first]
    notes, schedules = [*diagnostics(found), *study.notes], list[Chart | Table]()
    doubted = any(note.code in ALARMS for note in notes) or (
        fit.subclone and fit.subclone.favours_subclone
    )
    if found.predictions:  # those of a model in doubt are kept off the first page
        (schedules if doubted else lead).append(charts.schedules(found.predictions, rng))
        schedules.append(last_day)
    others: list[Chart | Table] = [*tables.choices(found)]
    sheets = [*tables.posterior(fit), *([every_day] if found.predictions else [])]
    if found.shapes is not None:
        others.append(charts.shapes(found.shapes))
        sheets.append(tables.shapes(found.shapes))
    details: list[Chart | Table] = [tables.likelihood(fit), charts.profiles(fit)]
    sections = [
        Section("", lead),
        Section("Predictions", schedules, folded=bool(doubted)),
        Section("How the cells change", over_time, folded=True),
        Section("Other explanations", others, folded=True),
        Section(
            "How well the data fix each number", [*details, *charts.posteriors(fit)], folded=True
        ),
    ]
    rows = [*fit.rows("posterior").values(), *fit.rows("maximum_likelihood").values()]
    rows += [row for row in found.shown.values() if row.method == "exact_law"]
    return Result(
        analysis="adaptation",
        title="Adaptation to a drug",
        summary=_summary(fit.model),
        verdict=verdict(found, notes),
        estimates=rows + predicted,
        sections=[section for section in sections if section.items],
        methods=_methods(found, options),
        notes=notes,
        sheets=sheets,
    )


def _summary(model: CellModel) -> str:
    study, conditions = model.study, count(len(model.study.conditions), "condition")
    first, last = study.day.min(), study.day.max()
    days = f"on day {last:g}" if first == last else f"from day {first:g} to {last:.4g}"
    if isinstance(model.data, EventTimes):
        divisions, deaths = (int(total) for total in model.data.observed.sum(axis=1))
        events = f"{count(divisions, 'division')} and {count(deaths, 'death')}"
        return f"{events} in {conditions}, timed {days}."
    if study.kind == "marker":
        return f"A marker in {count(len(study.day), 'cell')} of {conditions}, read {days}."
    often = f"{len(study.day):,} times in all" if study.is_series else "once each"
    return f"{count(study.wells, 'well')} in {conditions}, counted {often}, {days}."


def _methods(found: AdaptationEstimates, options: Options) -> str:
    """What was done, ready for a paper."""
    model, posterior = found.fit.model, found.fit.posterior
    sentences = [
        "Each cell's phenotype was modelled as an Ornstein-Uhlenbeck process drawn to a resistant "
        "state on drug and a sensitive one off it, with net growth linear in the phenotype (Browning "
        "et al., PLoS Computational Biology 2025).",
        _likelihood(model),
    ]
    if any(start.name in model.names for start in STARTS):
        sentences.append("The starting count was Poisson, with a mean estimated for each line.")
    elif options.seeded_cells is not None and model.study.kind == "count":
        sentences.append(
            f"Each of {count(options.seeded_cells, 'seeded cell')} was in view with probability "
            f"{options.view_fraction:.3g}."
        )
    given = held_values(options)
    if held := [f"{p.label.lower()} at {given[p.name]:g}" for p in ALL if p.name in given]:
        sentences.append(f"Held fixed: {listed(held)}.")
    if model.inflation > 1:
        sentences.append(
            f"The log-likelihood was divided by a dispersion of {model.inflation:.2f}."
        )
    sentences.append(
        "The likelihood was maximised from a global search, and a parameter was called identified if "
        "its 95% profile interval ended inside the prior on both sides."
    )
    if posterior is not None:
        sampler = "adaptive Metropolis" if options.published else "a fitted mixture's proposals"
        sentences.append(
            "Priors were flat (on the log scale for speeds, noise and starting counts), and the "
            f"posterior was sampled by {sampler} in {len(posterior.chains)} chains of "
            f"{posterior.steps:,} steps (largest R-hat {posterior.r_hat.max():.3f}; at least "
            f"{posterior.effective.min():,.0f} effective draws)."
        )
    if found.fit.subclone is not None:
        sentences.append(
            "Adaptation was claimed only if it fitted better than cells that never change, with a "
            f"resistant subclone from the start or a pause after seeding, by {LEAD:g} in log-likelihood."
        )
    if found.exact is not None and found.exact.noise is not None:
        sentences.append("The noise was profiled under the exact branching process.")
    if found.shapes is not None:
        sentences.append("Shapes of adaptation were compared by likelihood-ratio tests.")
    return " ".join(sentences)


def _likelihood(model: CellModel) -> str:
    if model.study.kind == "event":
        if not model.trusts_scatter:
            return (
                "Divisions less deaths in 199 equal bins of time were fitted by a quasi-likelihood."
            )
        both = ", with a steady turnover added to both" * (TURNOVER.name in model.names)
        return f"Divisions and deaths were taken as Poisson counts in 199 equal bins of time{both}."
    if model.study.kind == "marker":
        shape = "shifted gamma" if "marker_skewness" in (*model.names, *model.fixed) else "normal"
        return f"Each cell's marker was its phenotype plus independent {shape} noise."
    if isinstance(model.data, Plates):
        return (
            "The mean counts of each plate were fitted by a quasi-likelihood, with random effects of "
            "the plate on seeding and on growth, whose variances were their posterior means."
        )
    if isinstance(model.data, Means):
        return (
            "As the counts scattered more than this model allows, its mean counts were fitted by a "
            "negative binomial quasi-likelihood, with the dispersion estimated between wells."
        )
    text = "Counts followed a birth-death process with the cells' mean rates of division and death"
    if model.study.is_series:
        return text + ", each given the well's previous count."
    return text + (", with a binomial error of counting." if model.miscounts else ".")
