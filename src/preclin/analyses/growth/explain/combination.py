"""Combinations in the verdict, and their synergy over time."""

import math
from collections.abc import Sequence

from preclin.analyses.growth.estimate.combination import Combination
from preclin.analyses.growth.estimate.verdict import UNIT
from preclin.analyses.growth.explain.ratios import course_marks
from preclin.analyses.growth.explain.statements import difference, direction
from preclin.analyses.growth.explain.verdict import Line
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.core.result import Finding
from preclin.presentation.wording import TONES, paragraph

SYNERGY = {
    -1: "more than their effects add up to (synergy)",
    0: "synergy is not shown",
    1: "less than their effects add up to",
}


def combination_finding(found: Combination, lines: Sequence[Line]) -> Finding:
    bliss, single = found.bliss, found.single
    subject = f"{bliss.group} as a combination"
    if not math.isfinite(single.p_adjusted) and not math.isfinite(bliss.p_adjusted):
        detail = "Its arms have too few readings on the same days."
        return Finding(subject, "Cannot be judged.", detail, "doubt")
    each = "either drug" if found.drugs == 2 else "each drug"
    every = "both drugs" if found.drugs == 2 else "all its drugs"
    beats = {
        -1: f"Better than {each} alone",
        0: f"Not shown to be better than {every} alone",
        1: "Worse than one of its drugs alone",
    }[direction(single)]
    judged = math.isfinite(bliss.p_adjusted)
    synergy = SYNERGY[direction(bliss)] if judged else "synergy cannot be judged"
    if judged and found.cut_short and found.course is not None:
        synergy += f" on days {found.course.start:g} to {found.course.days[-1]:g}"
    lost = any(line.row.group == bliss.group and line.fates.losses()[0] for line in lines)
    caution = "It also lost more mice than the control." if lost else ""
    detail = paragraph(_against_single(found), _against_bliss(found), caution)
    tone = "doubt" if lost and direction(single) < 0 else TONES[direction(single)]
    return Finding(subject, f"{beats}; {synergy}.", detail, tone)


def _against_single(found: Combination) -> str:
    row = found.single
    if not math.isfinite(row.p_adjusted):
        return ""
    if row.unit != UNIT:
        return f"Growth against the better drug: {difference(row)}"
    return f"Size over the better drug's ({row.versus}) on {row.subset}: {difference(row)}"


def _against_bliss(found: Combination) -> str:
    row = found.bliss
    if not math.isfinite(row.p_adjusted):
        return (
            "Synergy needs days on which all of its arms were read, and every tumour could be "
            "measured."
        )
    if found.course is None:
        return f"Growth against Bliss independence: {difference(row)}"
    text = f"Size over what independent drugs would give (Bliss) on {row.subset}: {difference(row)}"
    if found.cut_short:
        text += " On other days some tumours were too small to measure."
    return text


def synergy_chart(combinations: Sequence[Combination]) -> Chart:
    panels = [
        Panel([Mark("rule", y=[100]), *course_marks(found.course, 0)], found.bliss.group)
        for found in combinations
        if found.course is not None and len(found.course.days) > 1
    ]
    caption = (
        "The combination's tumours over the size that its drugs would give if they acted independently "
        "(Bliss). Under 100% is synergy. The 95% band is for one day at a time."
    )
    y = Axis("Size, % of expected", log=True)
    return Chart("synergy", "Synergy over time", panels, Axis("Day"), y, caption)
