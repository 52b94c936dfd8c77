"""Why mice left, and which model that makes the one to believe."""

import numpy as np

from preclin.analyses.trial.estimate.joint import LEAST_EVENTS
from preclin.analyses.trial.explain.report import TrialReport
from preclin.analyses.trial.prepare import TrialStudy
from preclin.core.arrays import Array
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.core.cohort import Fate
from preclin.core.mentions import mention
from preclin.core.result import Finding, Table
from preclin.models.survival import cumulative_incidence
from preclin.presentation.curves import FATE_NAMES
from preclin.presentation.sections import of_columns
from preclin.presentation.wording import capital, count, paragraph

MATTERS = 0.5  # SEs by which allowing for deaths must move an estimate to change the advice
UNTRIGGERED = "untriggered"
# How a mouse left: as a heading, and in a sentence.
KINDS: dict[str, tuple[str, str]] = {
    Fate.END: ("Followed to the end", ""),
    Fate.SIZE: ("Removed for a recorded size", "for a recorded size"),
    UNTRIGGERED: ("Removed for size, reading missing", "for a size that is not in the file"),
    Fate.DEAD: ("Died or other reason", "through death or for another reason"),
    Fate.NONE: ("Left early, no reason", "with no reason recorded"),
}
CAUSES = {
    Fate.SIZE: "Removed for size",
    Fate.DEAD: "Died or other reason",
    Fate.NONE: "No reason given",
}


def kinds(study: TrialStudy) -> Array:
    """Each mouse's key in `KINDS`."""
    return np.where(study.follow_up.untriggered, UNTRIGGERED, study.follow_up.fate)


def advice(report: TrialReport) -> Finding:
    subject, kind = "Which analysis to believe", kinds(report.study)
    lost = {key: int((kind == key).sum()) for key in KINDS if key != Fate.END}
    if not (total := sum(lost.values())):
        detail = "No mouse left early, so no joint model is needed."
        return Finding(subject, "The mixed model.", detail)
    why = ": " + ", ".join(f"{n:,} {KINDS[key][1]}" for key, n in lost.items() if n)
    if total in lost.values():
        why = " " + KINDS[max(lost, key=lost.__getitem__)][1]
    losses = f"{count(total, 'mouse', 'mice')} left early{why}."
    classical = "joint_classical" in report.own
    if lost[UNTRIGGERED] > total / 2:
        detail = (
            f"{losses} The mixed and cause-specific models then underestimate growth. Add the "
            "readings that led to the removals, and the mixed model will hold."
        )
        headline = "The classical joint model, for now" if classical else "None, as the file stands"
        return Finding(subject, f"{headline}.", detail, "doubt")
    if lost[Fate.NONE] > total / 2:
        detail = f"{losses} Give {mention('fates')} or {mention('size_limit')} to check this."
        return Finding(subject, "The mixed model, if mice left for their size.", detail, "doubt")
    headline, check, doubtful = _check(report, lost[Fate.DEAD], total)
    if lost[Fate.SIZE]:
        losses += " Removal for a recorded size does not bias the mixed model."
    detail = paragraph(losses, check)
    if lost[Fate.SIZE] and classical:
        detail += " The classical joint model takes those removals for deaths: do not rely on it."
    return Finding(subject, headline, detail, "doubt" if doubtful else "neutral")


def _check(report: TrialReport, died: int, lost: int) -> tuple[str, str, bool]:
    """What the cause-specific model says of the other deaths."""
    mixed, those = "The mixed model.", "the other" if died < lost else "these"
    if died < LEAST_EVENTS:
        check = f"{capital(those)} losses are too few for a joint model." if died else ""
        return mixed, check, False
    if "joint" not in report.own:
        why = "did not converge" if report.options.joint else "was not fitted"
        return mixed, f"The joint model that would check {those} deaths {why}.", True
    # The published joint models have no PDX effects, so they stand beside such a mixed model.
    rates = report.estimates.rates
    joint = rates["joint"]
    plain = rates.get("mixed_one_level" if report.options.published else "mixed", rates["mixed"])
    pairs = (joint.own, plain.own), (joint.effects, plain.effects)
    moved = max(np.nan_to_num(abs(a.estimate - b.estimate) / b.se).max() for a, b in pairs)
    size = count(max(moved, 0.01), "standard error", digits=2)
    if moved < MATTERS:
        return mixed, f"Allowing for {those} deaths moves no estimate by more than {size}.", False
    check = f"But allowing for {those} deaths moves an estimate by {size}."
    return "The cause-specific joint model.", check, True


def overview(report: TrialReport) -> list[Chart | Table]:
    """The losses over time and by arm, if there were any."""
    study, kind, rows = report.study, kinds(report.study), []
    if (kind == Fate.END).all():
        return []
    found = [key for key in KINDS if key in kind]
    for pair in study.pairs:
        own = kind[study.among(*pair)].tolist()
        rows.append([study.label(*pair), len(own), *map(own.count, found)])
    caption = (
        "Only a removal for a recorded size is explained by the volumes in the file. Without a fate, "
        "a mouse left early if its readings stop a visit before its model's do."
    )
    columns = ["Arm", "Mice", *(KINDS[key][0] for key in found)]
    table = Table("removals", "How the mice left the study", columns, rows, caption)
    return [_incidence(report), table]


def _incidence(report: TrialReport) -> Chart:
    """A panel for each subgroup and cause."""
    study, follow_up, colours = report.study, report.study.follow_up, report.colours
    causes = [cause for cause in CAUSES if cause in follow_up.fate]
    code = np.select([follow_up.fate == cause for cause in causes], range(1, len(causes) + 1))
    marks: dict[tuple[int, int], list[Mark]] = {}
    for subgroup, arm in ((g, arm) for g, arms in report.shown.items() for arm in arms):
        own = study.among(subgroup, arm)
        time, shares = cumulative_incidence(follow_up.end[own], code[own], len(causes))
        for cause, share in enumerate(shares.T):
            steps = study.origin + np.r_[0, time], 100 * np.r_[0, share]
            mark = Mark("step", *steps, colour=colours[arm], label=study.arms[arm])
            marks.setdefault((cause, subgroup), []).append(mark)
    panels = [Panel(marks[c, g], study.titled(g, CAUSES[causes[c]])) for c, g in sorted(marks)]
    y = Axis("Mice lost, %", limits=(-2, 102))
    caption = "Cumulative incidence: each cause is counted in competition with the others."
    return Chart("incidence", "Losses over time, by cause", panels, Axis("Day"), y, caption)


def sheet(study: TrialStudy) -> Table:
    follow_up, kind = study.follow_up, kinds(study)
    explained = {Fate.END: None, Fate.NONE: None, Fate.SIZE: True}
    columns: dict[str, list] = {
        "Model": [study.models[model] for model in follow_up.model],
        "Arm": [study.arms[arm] for arm in study.mice.arm],
        "Animal": follow_up.name.tolist(),
        "Fate": [FATE_NAMES.get(word, word) if word else "" for word in study.mice.reason],
        "Last reading's day": (follow_up.last + study.origin).tolist(),
        "Last volume": follow_up.size.tolist(),
        "Day of leaving": (follow_up.end + study.origin).tolist(),
        "Classed as": [KINDS[key][0] for key in kind],
        "Explained by volumes": [explained.get(key, False) for key in kind],
    }
    return of_columns("mice", "Each mouse", columns)
