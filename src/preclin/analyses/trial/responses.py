"""Each model's own response, and each mouse's mRECIST class."""

from dataclasses import dataclass, replace

import numpy as np

from preclin.analyses.trial.findings import Findings
from preclin.core.arrays import Array
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.core.result import Estimate, Table
from preclin.inference.contrasts import t_critical
from preclin.models.mixed.engine import RIDGE
from preclin.models.trial_curves import MOUSE, WEEK
from preclin.tumours.curves import mouse_curves
from preclin.tumours.responses import (
    MRECIST,
    SETTLING_DAYS,
    UNCLASSED,
    best_responses,
    mrecist_class,
)

MOST_NAMED = 30  # models that a figure names
TALLEST_BAR = 200.0


@dataclass(frozen=True)
class ModelResponses:
    """Each treated arm's first rate less its own model's control's, in percent per day."""

    model: Array
    arm: Array
    estimate: Array
    margin: Array

    @classmethod
    def of(cls, findings: Findings) -> "ModelResponses":
        """Each model is fitted alone, with the whole trial's variation between mice."""
        study, fit, periods = findings.study, findings.mixed.fit, findings.mixed.curves.periods
        levels = fit.model.levels
        alone = (levels[MOUSE], *(replace(level, effects=None) for level in levels[MOUSE + 1 :]))
        cross = (
            replace(fit.model, levels=alone).ascend(fit.optimum.x).shares[0, :, periods:, periods:]
        )
        unscaled = np.linalg.inv(cross[:, :-1, :-1] + RIDGE * np.eye(cross.shape[1] - 1))
        rates = np.vecdot(unscaled, cross[:, None, :-1, -1])

        arms = study.layout.arm
        is_control = arms == study.control
        model, slot = np.nonzero((arms >= 0) & ~is_control & is_control.any(axis=1, keepdims=True))
        own, other = 1 + periods * slot, 1 + periods * is_control.argmax(axis=1)[model]
        variance = sum(
            w * unscaled[model, a, b]
            for w, a, b in [(1, own, own), (1, other, other), (-2, own, other)]
        )
        known = variance < 1e-4 / RIDGE
        df = max(len(study.mice.arm) - (arms >= 0).sum(), len(study.models))
        margin = t_critical(df) * np.sqrt(fit.solution.scale * variance)
        difference = rates[model, own] - rates[model, other]
        columns = model, arms[model, slot], 100 * difference / WEEK, 100 * margin / WEEK
        return cls(*(column[known] for column in columns))

    def chart(self, findings: Findings, arms: list[int]) -> Chart:
        study, panels = findings.study, []
        named = (
            np.bincount(self.arm)[self.arm][np.isin(self.arm, arms)].max(initial=0) <= MOST_NAMED
        )
        for arm in arms:
            own = np.flatnonzero(self.arm == arm)
            own = own[np.argsort(self.estimate[own])]
            place = np.arange(len(own)) if named else np.arange(len(own), 0, -1)
            marks = [Mark("rule", x=[0])]
            for subgroup, name in enumerate(study.subgroups):
                if (inside := study.layout.subgroup[self.model[own]] == subgroup).any():
                    x, margin = self.estimate[own[inside]], self.margin[own[inside]]
                    mark = Mark(
                        "intervals", x, place[inside], x - margin, x + margin, colour=subgroup
                    )
                    label = name * (len(study.subgroups) > 1)
                    marks.append(replace(mark, label=label, style="solid" if named else "faint"))
            y = Axis(categories=tuple(study.models[model] for model in self.model[own]))
            panels += [
                Panel(marks, study.arms[arm], y=y if named else Axis("Models, ranked"))
            ] * bool(own.size)
        caption = (
            f"{findings.periods[0]}, against the same model's control, with 95% intervals. Each model "
            "stands alone, so the extremes are partly luck."
        )
        if study.volume.shape[3] == 1:
            caption += " With single mice, the intervals also hold the differences between models."
        x = Axis("Growth against control, % per day")
        return Chart("model_responses", "Each model's own response", panels, x, caption=caption)

    def sheet(self, findings: Findings) -> Table:
        study, order = findings.study, np.lexsort((self.estimate, self.arm))
        rows = [
            [
                study.arms[arm],
                study.models[model],
                study.subgroups[study.layout.subgroup[model]],
                x,
                x - m,
                x + m,
            ]
            for arm, model, x, m in zip(
                *(a[order].tolist() for a in (self.arm, self.model, self.estimate, self.margin)),
                strict=True,
            )
        ]
        columns = ["Arm", "Model", "Subgroup", "Less control, % per day", "From", "To"]
        return Table(
            "model_responses", "Each model's own response", columns, rows, findings.periods[0]
        )


@dataclass(frozen=True)
class Classes:
    """Each mouse's best average response in percent, and its place in `MRECIST`."""

    average: Array
    grade: Array

    @classmethod
    def of(cls, findings: Findings) -> "Classes":
        cohort, mice = findings.study.cohort, findings.study.mice
        curves = mouse_curves(np.stack([cohort.day, cohort.value]), cohort.mouse)
        best, average = best_responses(*curves)
        grade = mrecist_class(best, average)
        too_soon = (mice.last <= SETTLING_DAYS) & (grade != MRECIST.index("PD"))
        return cls(np.where(too_soon, np.nan, average), np.where(too_soon, UNCLASSED, grade))

    def waterfall(self, findings: Findings, arms: list[int]) -> Chart:
        study, panels = findings.study, []
        subgroup = study.layout.subgroup[study.mice.model]
        for arm in arms:
            own = np.flatnonzero((study.mice.arm == arm) & (self.grade != UNCLASSED))
            own = own[np.argsort(-self.average[own])]
            marks = [Mark("rule", y=[-20, 30], style="dashed")]
            for place, name in enumerate(study.subgroups):
                if (ranks := np.flatnonzero(subgroup[own] == place)).size:
                    heights = np.fmin(self.average[own[ranks]], TALLEST_BAR)
                    label = name * (len(study.subgroups) > 1)
                    marks.append(Mark("bars", ranks + 1, heights, colour=place, label=label))
            panels += [Panel(marks, study.arms[arm], x=Axis("Mice, ranked"))] * bool(own.size)
        caption = (
            "The least running mean of a mouse's changes from its first reading, after its tenth day; "
            f"cut at {TALLEST_BAR:g}%. The lines are mRECIST's bounds for stable disease and response."
        )
        y = Axis("Best average response, %")
        return Chart("waterfall", "Best response of each mouse", panels, y=y, caption=caption)

    def rates(self, findings: Findings) -> tuple[list[Estimate], Table]:
        study, estimates, rows = findings.study, [], []
        subgroup = study.layout.subgroup[study.mice.model]
        for place, arm in np.argwhere(study.layout.run).tolist():
            own = (subgroup == place) & (study.mice.arm == arm) & (self.grade != UNCLASSED)
            if total := int(own.sum()):
                counts = np.bincount(self.grade[own], minlength=len(MRECIST)).tolist()
                response, held = 100 * sum(counts[:2]) / total, 100 * sum(counts[:3]) / total
                rows.append([findings.label(place, arm), total, *counts, response, held])
                names = study.subgroups[place], study.arms[arm], ""
                estimates.append(Estimate("response_rate", "observed", *names, response, unit="%"))
        shares = ["CR or PR, %", "CR, PR or SD, %"]
        caption = (
            "Complete response, partial response, stable and progressive disease by mRECIST (Gao et "
            "al. 2015). A mouse that left within ten days without progressing has no class."
        )
        columns, formats = ["Arm", "Mice classed", *MRECIST, *shares], dict.fromkeys(shares, ".0f")
        return estimates, Table("responses", "Response rates", columns, rows, caption, formats)
