"""The comparison in plain words."""

import math
from dataclasses import dataclass
from typing import Literal

from preclin.analyses.delay.rows import Rows
from preclin.core.result import Estimate, Finding
from preclin.inference.contrasts import ALPHA
from preclin.presentation.wording import interval, number, p_equals

Tone = Literal["benefit", "harm", "neutral", "doubt"]
TESTS = {
    "constant_cv": "the constant-CV lines",
    "linear_quadratic": "the linear-quadratic curves",
    "linear": "the linear regression",
    "cox": "the Cox regression",
}


def quoted(row: Estimate, unit: str = "") -> str:
    """An estimate with its interval, or only the bound if the estimate ran off to infinity."""
    unit, bounds = f" {unit}" * bool(unit), interval(row.lower, row.upper)
    if math.isfinite(row.estimate):
        return f"{number(row.estimate)}{unit} (95% interval {bounds})"
    if math.isfinite(row.lower) or math.isfinite(row.upper):
        return f"{bounds}{unit} (a 95% bound: too few tumours reached the endpoint to say more)"
    return ""


def side(row: Estimate, of: float = 0.0) -> int:
    """Whether the whole interval is above this value, under it, or neither."""
    return int(row.lower > of) - int(row.upper < of)


@dataclass(frozen=True)
class Verdict:
    """`method` gives the one test, and `sized_by` the sizes of the effects."""

    rows: Rows
    method: str
    sized_by: str

    @property
    def p(self) -> float:
        return self.rows.find("joint_test", self.method).p

    @property
    def _test(self) -> str:
        return f"{p_equals(self.p)}, from {TESTS[self.method]}"

    def findings(self) -> list[Finding]:
        kinds = self.rows.study.kinds
        if len(kinds) == 1:
            return [self._dose_effect()]
        found = [self._compared(kind) for kind in range(1, len(kinds))]
        if len(kinds) > 2:
            headline = "They differ." if self.p < ALPHA else "No clear difference."
            detail = f"One test that all have the same effect: {self._test}."
            found.insert(0, Finding(f"All {len(kinds)} kinds", headline, detail))
        for kind, name in enumerate(kinds):
            subject = f"{name}, the reference" if kind == 0 else name
            if own := self._own(kind):
                found.append(Finding(subject, self._own_headline(kind), own))
        return found

    def _delay(self, kind: int) -> Estimate:
        """The row that says whether a kind's dose delays growth."""
        if self.sized_by == "linear_quadratic":
            return self.rows.find("growth_delay", self.sized_by, kind)
        return self.rows.find("dose_slope", self.sized_by, kind)

    def _direction(self, kind: int) -> int:
        return side(self._delay(kind)) * (-1 if self.sized_by == "cox" else 1)

    def _own_headline(self, kind: int) -> str:
        if not self.rows.study.lines.sloped:
            return "One dose only."
        headlines = "No clear effect of dose.", "Delayed growth.", "Grew sooner at higher doses."
        return headlines[self._direction(kind)]

    def _own(self, kind: int) -> str:
        study, row = self.rows.study, self._delay(kind)
        if not study.lines.sloped:
            time = quoted(self.rows.find("mean_time", self.sized_by, kind), "days")
            return f"The mean time to {study.endpoint} was {time}." * bool(time)
        if not quoted(row):
            return ""
        if self.sized_by == "cox":
            return f"Log hazard {study.per_dose}: {quoted(row)}."
        if self.sized_by == "linear_quadratic":
            return f"The response bends; at a dose of {row.subset} the delay was {quoted(row, 'days')}."
        highest, beyond = study.seen_up_to(kind)
        if beyond and highest:
            return (
                f"No tumour reached the endpoint above a dose of {study.dose_text(highest)}, so the "
                "size of the delay was not measured. If it follows a straight line, it is "
                f"{interval(row.lower, row.upper, 2)} days {study.per_dose} (95% interval)."
            )
        return f"Delay {study.per_dose}: {quoted(row, 'days')}."

    def _dose_effect(self) -> Finding:
        name = self.rows.study.kinds[0]
        if not self.rows.study.lines.sloped:
            return Finding(
                name,
                "One dose only, so the effect of dose cannot be judged.",
                self._own(0),
                "doubt",
            )
        direction = self._direction(0) if self.p < ALPHA else 0
        headline = self._own_headline(0) if direction else "No clear effect of dose."
        if self.p < ALPHA and not direction:
            headline = "The time depends on the dose, but not in one direction."
        detail = f"{self._own(0)} Against no effect of dose: {self._test}.".strip()
        return Finding(name, headline, detail, _tone(direction))

    def _compared(self, kind: int) -> Finding:
        study = self.rows.study
        subject = f"{study.kinds[kind]} against {study.kinds[0]}"
        p = max(self.rows.find("joint_test", self.method, kind, True).p_adjusted, self.p)
        direction, size = self._size(kind)
        test = (
            self._test if len(study.kinds) == 2 else f"{p_equals(p)}, adjusted for the other kinds"
        )
        null = "no difference" + " at any dose" * study.lines.sloped
        detail = f"{size} Against {null}: {test}.".strip()
        if not p < ALPHA:
            if direction:
                detail += " That test decides, though this interval alone suggests a difference."
            return Finding(subject, "No clear difference.", detail)
        headlines = (
            "The dose responses differ, but neither clearly gives more delay.",
            "More delay for the same dose.",
            "Less delay for the same dose.",
        )
        if not study.lines.sloped:
            headlines = ("The times differ.", "Took longer to grow.", "Grew sooner.")
        return Finding(subject, headlines[direction], detail, _tone(direction))

    def _size(self, kind: int) -> tuple[int, str]:
        """Whether a kind is more effective than the reference, and by how much."""

        def find(quantity: str) -> Estimate:
            return self.rows.find(quantity, self.sized_by, kind, versus=True)

        study = self.rows.study
        difference = find("dose_slope" if study.lines.sloped else "mean_time")
        if self.sized_by == "cox":
            shown = f"Difference in {difference.unit}: {quoted(difference)}."
            return -side(difference), shown * bool(quoted(difference))
        if not study.lines.sloped:
            shown = f"Difference in mean time: {quoted(difference, 'days')}."
            return side(difference), shown * bool(quoted(difference))
        if self.sized_by == "linear_quadratic":
            ratio = find("isoeffect_ratio")
            shown = f"Dose-modifying factor for {ratio.subset}: {quoted(ratio)}."
            return side(ratio, 1), shown * bool(quoted(ratio))
        factor = quoted(find("dose_modifying_factor"))
        if side(self._delay(0)) < 1:
            return side(difference), (
                f"There is no useful dose-modifying factor, as {study.kinds[0]} itself did not "
                "clearly delay growth."
            )
        return side(difference), f"Dose-modifying factor: {factor}." * bool(factor)


def _tone(direction: int) -> Tone:
    return "benefit" if direction > 0 else "harm" if direction < 0 else "neutral"
