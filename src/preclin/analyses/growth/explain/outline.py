"""The sections of the growth report, in their order. Several parts may add to one."""

from collections.abc import Sequence

from preclin.core.result import Section
from preclin.presentation.wording import paragraph

LEAD = ""  # beside the verdict: the first screen and the first printed page
DOSES = "How much drug"
MICE = "Single mice"
SURVIVAL = "Time to the endpoint"
EFFECTS = "The size of the effect"
REGROWTH = "Did it come back, and how fast?"
DOSING = "During and after dosing"  # the same part, where no arm shrank or stalled
OTHER = "Other measures of inhibition and response"
WELFARE = "Weight loss and removals"
FITTED = "Growth rates from the fitted curves"
CHECKS = "Checks of the model"

OPEN = (LEAD, DOSES, MICE, SURVIVAL, EFFECTS, REGROWTH, DOSING)
FOLDED = (WELFARE, OTHER, FITTED, CHECKS)


def arranged(parts: Sequence[Section]) -> list[Section]:
    sections = []
    for title in (*OPEN, *FOLDED):
        own = [part for part in parts if part.title == title]
        if items := [item for part in own for item in part.items]:
            text = paragraph(*(part.text for part in own))
            sections.append(Section(title, items, text, title in FOLDED))
    return sections
