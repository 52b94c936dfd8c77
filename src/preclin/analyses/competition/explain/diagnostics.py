"""Warnings about the data and the fits."""

from collections.abc import Iterator, Sequence

import numpy as np

from preclin.analyses.competition.estimate.experiments import Experiment
from preclin.analyses.competition.estimate.log_odds import VANISHED
from preclin.analyses.competition.explain.verdict import MOST_FINDINGS
from preclin.analyses.competition.options import Options
from preclin.analyses.competition.prepare import CompetitionStudy
from preclin.analyses.competition.prepare.mice import title
from preclin.core.arrays import encode
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.presentation.wording import listed

FALSE_ALARMS = {"chi-square": "19 to 27%", "cantelli": "7 to 13%"}


def diagnostics(
    study: CompetitionStudy, experiments: Sequence[Experiment], options: Options
) -> Iterator[Note]:
    if options.rule != "calibrated":
        text = (
            f"With a start for each mouse, the {options.rule.title()} threshold finds an effect in "
            f"{FALSE_ALARMS[options.rule]} of experiments of 4 to 16 mice that have none, and more "
            "with the logistic model. The default holds 5%."
        )
        yield Note("warning", "threshold", text)
    if names := [e.name for e in experiments if e.guides_disagree]:
        text = (
            f"The guides disagree in {listed(names)}. One may cut poorly or off target, and the "
            "pooled effect is their average."
        )
        if len(experiments) > MOST_FINDINGS and not options.published:
            text += " About one experiment in twenty is flagged by chance."
        yield Note("warning", "guides_disagree", text)
    if names := [e.name for e in experiments if e.shares_inputs]:
        yield _shared_inputs(names, options)
    gone = (study.mice.after == 0) | (study.mice.after == 1)
    if names := [e.name for e in experiments if gone[e.mice].sum() >= VANISHED * len(e.mice)]:
        text = (
            f"One kind of cell vanished from some mice of {listed(names)}, so the effect may be "
            "larger than its estimate. An earlier day of sacrifice would measure it."
        )
        yield Note("warning", "vanished", text)
    if study.skipped:
        reasons = [f"{title(name)}, as {why[:-1]}" for name, why in study.skipped.items()]
        yield Note("warning", "not_fitted", f"Not fitted: {'; '.join(reasons[:12])}.")
    if names := [e.name for e in experiments if not _converged(e)]:
        text = f"A growth model did not settle for {listed(names)}. Treat its estimates as rough."
        yield Note("warning", "not_converged", text)
    yield from _odd_inputs(study)
    text = "Edited cells that reach the marrow less well look like cells that grow more slowly."
    yield Note("info", "homing", f"{text} A fall that deepens with time points to growth.")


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
    return all(fit.batch.fit.converged[fit.place] for fit in experiment.fits.values())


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
