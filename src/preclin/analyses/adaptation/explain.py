"""From a fit to the result that every output shows."""

from collections.abc import Sequence

import numpy as np

from preclin.analyses.adaptation import charts, tables
from preclin.analyses.adaptation.account import Account
from preclin.analyses.adaptation.doubts import doubts
from preclin.analyses.adaptation.estimate import Fit
from preclin.analyses.adaptation.methods import methods
from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.study import Study
from preclin.analyses.adaptation.verdict import verdict
from preclin.core.chart import Chart
from preclin.core.result import Result, Section, Table
from preclin.models.branching.likelihoods import Events
from preclin.presentation.wording import count


def explain(studies: Sequence[Study], fits: Sequence[Fit], options: Options) -> Result:
    (study,), (fit,) = studies, fits
    account, rng = Account.of(fit, options), np.random.default_rng(options.seed)
    over_time = charts.over_time(fit, rng)
    first = over_time.pop(0) if study.kind == "event" else charts.fitted(fit, options, rng)
    last_day, every_day, predicted = tables.predicted(account)
    schedules: list[Chart | Table] = [charts.schedules(account.predictions, rng), last_day]
    shapes: list[Chart | Table] = []
    if account.shapes is not None:
        shapes = [charts.shapes(account.shapes), tables.shapes(account.shapes)]
    details: list[Chart | Table] = [tables.likelihood(account), charts.profiles(fit)]
    sections = [
        Section("Readings and fit", [first]),
        Section("Parameters", [tables.parameters(account), *charts.posteriors(fit)]),
        Section("How the cells change", over_time),
        Section("Schedules", schedules if account.predictions else []),
        Section("Other models", [*tables.choices(account), *shapes], folded=True),
        Section("Details of the fit", [*details, *tables.posterior(account)], folded=True),
    ]
    notes = [*doubts(account), *study.notes]
    return Result(
        analysis="adaptation",
        title="Adaptation to a drug",
        summary=_summary(fit),
        verdict=verdict(account, notes),
        estimates=[*account.estimates(), *predicted],
        sections=[section for section in sections if section.items],
        methods=methods(account),
        notes=notes,
        sheets=[every_day] if account.predictions else [],
    )


def _summary(fit: Fit) -> str:
    study, data = fit.model.study, fit.model.data
    conditions, first, last = (
        count(len(study.conditions), "condition"),
        study.day.min(),
        study.day.max(),
    )
    days = f"on day {last:g}" if first == last else f"from day {first:g} to {last:.4g}"
    if isinstance(data, Events):
        divisions, deaths = (int(total) for total in data.observed.sum(axis=1))
        events = f"{count(divisions, 'division')} and {count(deaths, 'death')}"
        return f"{events} in {conditions}, timed {days}."
    if study.kind == "marker":
        return f"A marker in {count(len(study.day), 'cell')} of {conditions}, read {days}."
    often = f"{len(study.day):,} times in all" if study.is_series else "once each"
    return f"{count(study.wells, 'well')} in {conditions}, counted {often}, {days}."
