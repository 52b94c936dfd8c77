"""Warnings about the data and the fits."""

from collections.abc import Iterator, Sequence

import numpy as np

from preclin.analyses.competition.estimate.experiments import Experiment
from preclin.analyses.competition.estimate.falls import VANISHED
from preclin.analyses.competition.explain.verdict import MOST_FINDINGS
from preclin.analyses.competition.options import Options
from preclin.analyses.competition.prepare import CompetitionStudy
from preclin.analyses.competition.prepare.batch import at_background
from preclin.analyses.competition.prepare.mice import Pairs, title
from preclin.core.arrays import Array, encode
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.presentation.wording import count, listed, number


def diagnostics(
    study: CompetitionStudy, experiments: Sequence[Experiment], options: Options
) -> Iterator[Note]:
    yield from _method(study, options)
    if names := [_extremes(e) for e in experiments if e.guides_disagree]:
        text = (
            f"The guides disagree in {listed(names, 6)}. One may cut poorly or off target, and the "
            "pooled effect is their average."
        )
        if len(experiments) > MOST_FINDINGS and not options.published:
            text += " These tests are not adjusted, so a screen flags some by chance."
        yield Note("warning", "guides_disagree", text)
    if names := [e.name for e in experiments if e.shares_inputs]:
        yield _shared_inputs(names, options)
    yield from _background(study, options)
    if study.skipped:
        reasons = [f"{title(name)}, as {why[:-1]}" for name, why in study.skipped.items()]
        yield Note("warning", "not_fitted", f"Not fitted: {'; '.join(reasons[:12])}.")
    if names := [e.name for e in experiments if not _converged(e)]:
        text = f"A growth model did not settle for {listed(names)}. Treat its estimates as rough."
        yield Note("warning", "not_converged", text)
    yield from _odd_inputs(study)


def _days(days: Array) -> str:
    named = [f"{day:g}" for day in np.unique(days)]
    return f"{'days' if named[1:] else 'day'} {listed(named, 4)}"


def _named(mice: Pairs, own: Array) -> str:
    """Some mice of one experiment, with the days of their last readings."""
    experiment = mice.names[mice.experiment[own[0]]]
    when = _days(mice.day[own] + mice.baseline[own])
    return f"{listed(sorted(mice.animal[own]), 4)} ({experiment and experiment + ', '}{when})"


def _extremes(experiment: Experiment) -> str:
    guides = sorted(experiment.guides, key=lambda guide: guide.verdict.estimate)
    ends = [f"{g.verdict.group}: {number(g.verdict.estimate, 2)}" for g in guides[-1:] + guides[:1]]
    return f"{experiment.name} ({'; '.join(ends)} per day)" if guides[1:] else experiment.name


def _places(places: list[str]) -> str:
    more = f"; and in {count(len(places) - 4, 'more experiment')}" if places[4:] else ""
    return "; ".join(places[:4]) + more


def _method(study: CompetitionStudy, options: Options) -> Iterator[Note]:
    default = options.rule == "calibrated"
    if not default:
        text = (
            f"The {options.rule.title()} threshold finds effects that "
            f"are not there more often than 5% of the time."
        )
        if not options.bootstrap:
            text += f" {mention('bootstrap', 500)} measures how often, for this design."
        yield Note("warning", "threshold", text)
    if not (default or study.mice.engrafted):
        text = "Edited cells that engraft less well look like slower growth to this method."
        yield Note("info", "homing", f"{text} The default tells them apart where it can.")
    earlier = study.mice.days[:, :-1]
    if (between := (earlier + study.mice.baseline[:, None])[earlier > 0]).size:
        text = (
            "The growth models and paired t-tests take each mouse's baseline and last reading, and "
            f"leave out {count(len(between), 'reading')} in between ({_days(between)})."
        )
        if default:
            yield Note("info", "readings_between", f"The verdict uses every reading. {text}")
        else:
            yield Note("warning", "readings_between", text)


def _background(study: CompetitionStudy, options: Options) -> Iterator[Note]:
    places = []
    for assays, batch in study.batches:
        faint = at_background(batch.after, batch.background[:, None])
        for i in np.flatnonzero(faint.mean(axis=1) >= VANISHED):
            places += [] if assays[i].guide else [_named(study.mice, assays[i].mice[faint[i]])]
    if places:
        text = (
            f"In {_places(places)}, one kind of cell fell to what the assay may read where "
            "there is none, so the effect may be larger than its estimate. An earlier reading would "
            "measure it."
        )
        if options.rule == "calibrated" and options.background is None:
            text += f" If you know the assay's background, give {mention('background')}."
        yield Note("warning", "vanished", text)


def _shared_inputs(names: list[str], options: Options) -> Note:
    text = (
        f"Mice of {listed(names)} have the very same input share, so it was taken as one reading "
        "of their mix, whose error does not average out. "
    )
    if options.rule == "calibrated":
        text += (
            "The verdict allows for an error as large as the mice's own scatter, which costs power: "
            f"read the mix once for each mouse, or give {mention('exact_input', True)} if it is "
            "known far better. "
        )
    text += "The growth models and paired t-tests make no allowance, and find too many effects."
    return Note("warning", "shared_input", text)


def _converged(experiment: Experiment) -> bool:
    return all(fit.batch.converged[fit.place] for fit in experiment.fits.values())


def _odd_inputs(study: CompetitionStudy) -> Iterator[Note]:
    mice, dataset = study.mice, study.dataset
    if (empty := (mice.before == 0) | (mice.before == 1)).any():
        text = (
            f"The input of {listed(mice.animal[empty])} holds only one kind of cell. Such a mouse "
            "says little about growth and dilutes the others; check the reading."
        )
        yield Note("warning", "one_kind_injected", text)
    shares = [role for role in dataset.columns if role.endswith("share")]
    if any(dataset.units.get(role) == "%" and not (dataset[role] > 1).any() for role in shares):
        text = "The shares are headed % but none is over 1, so 0.5 was read as half."
        text += f" Give {mention('percent', True)} if it is 0.5%."
        yield Note("info", "fractions", text)
    if "population" in dataset:
        return
    mouse, _ = encode(dataset.text("sample")[mice.row], mice.animal, mice.day)
    totals = np.bincount(mouse, mice.before)[np.bincount(mouse) > 1]
    if len(totals) and np.median(totals) < 0.85:
        text = (
            "Several experiments name the same mice. If their shares are of all the cells in those "
            "mice, one edit's loss looks like another's gain: name the edits in a column called "
            "population, so that each is compared with the control alone."
        )
        yield Note("warning", "shared_mice", text)
