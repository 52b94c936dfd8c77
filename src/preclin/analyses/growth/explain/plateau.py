"""The rate of slowing of Gompertz curves, and their plateaus, as a part of the report."""

import math

from preclin.analyses.growth.estimate.plateau import Slowing
from preclin.analyses.growth.explain.endpoints.part import Endpoints
from preclin.analyses.growth.explain.outline import EFFECTS
from preclin.core.mentions import mention
from preclin.core.result import Note, Section
from preclin.presentation.sections import of_rows
from preclin.presentation.wording import count, listed


def gompertz_part(slowing: Slowing | None) -> Endpoints:
    if slowing is None:
        return Endpoints()
    rate, notes = slowing.rate, []
    if rate.lower > 0:
        caption = (
            f"Each arm's rate of growth or shrinkage halves every "
            f"{count(math.log(2) / rate.estimate, 'day', digits=2)}. The plateau is the size at "
            "which its curve would level off, which may lie far beyond the readings."
        )
    else:
        pace = "speeds up" if rate.upper < 0 else "does not clearly slow"
        caption = (
            f"Growth or shrinkage {pace} as the study goes on, so there is no plateau to give."
        )
    if slowing.missed:
        text = (
            f"A Gompertz curve with the study's rate of slowing does not follow "
            f"{listed(slowing.missed)}, so the rates from the curves may mislead. The verdict does "
            f"not rest on them unless it is the published one. Use {mention('curve', 'spline')}."
        )
        notes.append(Note("warning", "gompertz_misfit", text))
    rows = [["Rate of slowing", "All arms", rate, rate.unit]]
    rows += [["Plateau", row.group, row, row.unit] for row in slowing.plateaus]
    columns = ["Quantity", "Arm", "Estimate", "Unit"]
    table = of_rows("gompertz", "How growth slows (Gompertz)", columns, rows, caption)
    methods = (
        "The arms shared one rate of slowing, which was profiled by maximum likelihood; errors "
        "allowed for its estimation."
    )
    return Endpoints([Section(EFFECTS, [table])], [rate, *slowing.plateaus], notes, methods=methods)
