"""Why mice left, and which model that makes the one to believe."""

from dataclasses import dataclass

import numpy as np

from preclin.analyses.trial.findings import NAMES, Findings
from preclin.analyses.trial.joint import LEAST_EVENTS
from preclin.analyses.trial.study import RealStudy
from preclin.core.arrays import Array
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.core.result import Finding, Table
from preclin.models.survival import cumulative_incidence
from preclin.models.trial_simulator import DIED, REMOVED, STAYED, UNKNOWN
from preclin.presentation.curves import arm_colour
from preclin.presentation.wording import count, number

MATTERS = 0.5  # SEs by which allowing for deaths must move an estimate to change the advice
KINDS = {
    "stayed": "Followed to the end",
    "explained": "Removed for a recorded size",
    "untriggered": "Removed for size, reading missing",
    "died": "Died or other reason",
    "unknown": "Left early, no reason",
}


def kinds(study: RealStudy) -> Array:
    """Each mouse's key in `KINDS`."""
    words = {STAYED: "stayed", REMOVED: "explained", DIED: "died", UNKNOWN: "unknown"}
    kind = np.array([words[ending] for ending in study.mice.ending], dtype=object)
    return np.where(study.mice.untriggered, "untriggered", kind)


@dataclass(frozen=True)
class Losses:
    explained: int
    untriggered: int
    died: int
    unknown: int

    @classmethod
    def of(cls, study: RealStudy) -> "Losses":
        kind = kinds(study)
        return cls(*(int((kind == key).sum()) for key in list(KINDS)[1:]))

    @property
    def total(self) -> int:
        return self.explained + self.untriggered + self.died + self.unknown

    def __str__(self) -> str:
        parts = {
            "for a recorded size": self.explained,
            "for a size that is not in the file": self.untriggered,
            "through death or for another reason": self.died,
            "with no reason recorded": self.unknown,
        }
        found = [(f"{n:,} " * (n < self.total)) + why for why, n in parts.items() if n]
        mice = count(self.total, "mouse", "mice")
        return f"{mice} left early{':' * (len(found) > 1)} {', '.join(found)}."


def shift(findings: Findings, method: str) -> float:
    """The most that a joint model moves a rate or an effect from its mixed model's, in SEs."""
    beside = findings.joints[method].beside
    assert beside is not None
    same = findings.mixed if beside.structure == findings.mixed.structure else beside
    joint, mixed = findings.rates[method], same.rates
    pairs = (joint.own, mixed.own), (joint.effects, mixed.effects)
    return max(float(np.nan_to_num(abs(a.estimate - b.estimate) / b.se).max()) for a, b in pairs)


def advice(findings: Findings) -> Finding:
    losses, subject = Losses.of(findings.study), "Which model to believe"
    if not losses.total:
        return Finding(
            subject, "The mixed model.", "No mouse left early, so no joint model is needed."
        )
    if losses.untriggered > losses.total / 2:
        fitted = "joint_classical" in findings.rates
        detail = (
            f"{losses} The mixed and cause-specific models then underestimate growth. Add the "
            "readings that led to the removals, and the mixed model will hold."
        )
        headline = "The classical joint model, for now." if fitted else "None, as the file stands."
        return Finding(subject, headline, detail, "doubt")
    if losses.unknown > losses.total / 2:
        detail = f"{losses} Give --fates or --size-limit to check this."
        return Finding(subject, "The mixed model, if mice left for their size.", detail, "doubt")
    headline, check, doubtful = _check(findings, losses)
    reason = " Removal for a recorded size does not bias the mixed model." * bool(losses.explained)
    if losses.explained and "joint_classical" in findings.rates:
        check += " The classical joint model takes those removals for deaths: do not rely on it."
    return Finding(
        subject, headline, f"{losses}{reason}{check}", "doubt" if doubtful else "neutral"
    )


def _check(findings: Findings, losses: Losses) -> tuple[str, str, bool]:
    """What the cause-specific model says of the other deaths."""
    mixed, those = "The mixed model.", "the other" if losses.died < losses.total else "these"
    if losses.died < LEAST_EVENTS:
        few = f" {those.capitalize()} losses are too few for a joint model."
        return mixed, few * bool(losses.died), False
    if "joint" not in findings.rates:
        why = "did not converge" if findings.options.joint else "was not fitted"
        return mixed, f" The joint model that would check {those} deaths {why}.", True
    moved = shift(findings, "joint")
    size = f"{number(max(moved, 0.01), 2)} standard errors"
    if moved < MATTERS:
        return (
            mixed,
            f" Allowing for {those} deaths moves no estimate by more than {size}.",
            False,
        )
    check = f" But allowing for {those} deaths moves an estimate by {size}."
    return "The cause-specific joint model.", check, True


def table(findings: Findings) -> Table:
    study, kind = findings.study, kinds(findings.study)
    shown = [key for key in KINDS if (kind == key).any()]
    subgroup, rows = study.layout.subgroup[study.mice.model], []
    for place, arm in np.argwhere(study.layout.run).tolist():
        own = kind[(subgroup == place) & (study.mice.arm == arm)]
        rows.append([findings.label(place, arm), len(own), *(int((own == k).sum()) for k in shown)])
    caption = (
        "Only a removal for a recorded size is explained by the volumes in the file. Without a fate, "
        "a mouse left early if its readings stop a visit before its model's do."
    )
    columns = ["Arm", "Mice", *(KINDS[key] for key in shown)]
    return Table("removals", "How the mice left the study", columns, rows, caption)


def sheet(study: RealStudy) -> Table:
    mice, kind = study.mice, kinds(study)
    explained = {"stayed": None, "unknown": None, "explained": True}
    columns: dict[str, list] = {
        "Model": [study.models[model] for model in mice.model],
        "Arm": [study.arms[arm] for arm in mice.arm],
        "Animal": mice.name.tolist(),
        "Fate": mice.fate.tolist(),
        "Last reading's day": (mice.last + study.origin).tolist(),
        "Last volume": mice.size.tolist(),
        "Day of leaving": (mice.end + study.origin).tolist(),
        "Classed as": [KINDS[key] for key in kind],
        "Explained by volumes": [explained.get(key, False) for key in kind],
    }
    return Table("mice", "Each mouse", list(columns), list(zip(*columns.values(), strict=True)))


def incidence(findings: Findings, shown: list[tuple[int, int]]) -> Chart:
    """For the (subgroup, arm) pairs in `shown`: a panel for each subgroup and cause."""
    study, mice = findings.study, findings.study.mice
    names = {REMOVED: "Removed for size", DIED: "Died or other reason", UNKNOWN: "No reason given"}
    causes = [cause for cause in names if (mice.ending == cause).any()]
    colours = arm_colours(study, shown)
    panels: dict[tuple[int, int], list[Mark]] = {}
    for subgroup, arm in shown:
        own = (study.layout.subgroup[mice.model] == subgroup) & (mice.arm == arm)
        time, shares = cumulative_incidence(mice.end[own], mice.ending[own], len(names))
        for cause in causes:
            steps = study.origin + np.r_[0, time], 100 * np.r_[0, shares[:, cause - 1]]
            mark = Mark("step", *steps, colour=colours[arm], label=study.arms[arm])
            panels.setdefault((cause, subgroup), []).append(mark)
    prefix = [f"{name}: " * (len(study.subgroups) > 1) for name in study.subgroups]
    drawn = [Panel(panels[key], prefix[key[1]] + names[key[0]]) for key in sorted(panels)]
    y = Axis("Mice lost, %", limits=(-2, 102))
    caption = "Cumulative incidence: each cause is counted in competition with the others."
    return Chart("incidence", "Losses over time, by cause", drawn, Axis("Day"), y, caption)


def arm_colours(study: RealStudy, shown: list[tuple[int, int]]) -> dict[int, int]:
    """The palette in order over the arms that are drawn."""
    arms = sorted({study.control, *(arm for _, arm in shown)})
    return {arm: arm_colour(place, arms.index(study.control)) for place, arm in enumerate(arms)}


def hazards(findings: Findings) -> Table:
    """Each joint model's association and covariates, as hazard ratios."""
    rows = []
    for row in findings.hazard_rows:
        logs = np.array([row.estimate, row.lower, row.upper]) * (1 if row.group else np.log(2))
        # A covariate with no deaths on one side has no finite ratio.
        ratios = [float(np.exp(log)) if abs(log) < 15 else None for log in logs]
        events, term = findings.joints[row.method].events[0], row.group or "A tumour twice as large"
        rows.append([NAMES[row.method], int(events), term, *ratios, row.p])
    columns = ["Model", "Events", "Risk factor", "Hazard ratio", "From", "To", "p"]
    caption = "With 95% intervals. Above 1 for size, mice with larger tumours were lost sooner."
    return Table("hazards", "What drove the deaths", columns, rows, caption, {"p": "p"})
