"""The settings of a trial's analysis, and of a simulated trial."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.options import CommonOptions, changed, option
from preclin.core.vocabulary import TUMOURS

VOCABULARIES = (TUMOURS,)
Structure = Literal["one-level", "nested", "by-arm", "random-treatment"]


@dataclass(frozen=True)
class Options(CommonOptions):
    control: str | None = option(None, "The reference arm, if none is plainly named so.")
    change_point: str | float = option(
        "auto", "The day on which growth rates change; none; or auto, for the best whole week."
    )
    size_limit: float | None = option(
        None, "The volume at which mice were removed. It tells why they left.", above=0
    )
    limit: float | None = option(
        None, "The smallest measurable size. By default it is taken from the data.", above=0
    )
    markers: Path | str | Any = option(
        None, "A table of the models' mutations, expression or other features, to screen."
    )
    colour_by: str | None = option(
        None, "The marker that colours the waterfalls. By default each drug's leading one."
    )
    structure: Structure | None = option(
        None, "The random effects of a mixed model with the paper's straight lines.", rare=True
    )
    errors: Literal["satterthwaite", "robust"] | None = option(
        None,
        "Standard errors from the model, or from the scatter of the PDX models or mice. By "
        "default robust, unless a structure is named.",
        rare=True,
    )
    likelihood: Literal["reml", "ml"] | None = option(
        None,
        "How the mixed model is fitted. By default reml; for the paper's method, ml.",
        rare=True,
    )
    joint: bool = option(True, "Fit the joint models of growth and death.", rare=True)
    baseline: Literal["weibull", "piecewise"] = option(
        "weibull", "How the joint models' hazard of death changes with time.", rare=True
    )
    cuts: Sequence[float] = option(
        (), "The days on which a piecewise hazard steps. By default the deaths set them.", rare=True
    )
    hazard: Sequence[str] = option(
        (), "Columns that may change the hazard of death, such as group or sex.", rare=True
    )
    hide_above: float | None = option(
        None,
        "Also fit without the readings above this volume, as the paper did to make removals "
        "informative.",
        rare=True,
        above=0,
    )

    def __post_init__(self) -> None:
        if self.change_rule not in ("auto", "none") and not math.isfinite(self.change_day):
            wanted = f"{mention('change_point')} needs a day, none or auto"
            raise InputError(f"{wanted}, not {self.change_point!r}.")
        if self.colour_by and not self.markers:
            raise InputError(
                f"{mention('colour_by')} names a marker. Give {mention('markers')} too."
            )
        if self.cuts and self.baseline != "piecewise":
            piecewise = mention("baseline", "piecewise")
            raise InputError(f"{mention('cuts')} sets the steps of a hazard. Give {piecewise} too.")
        if self.joint_settings and not self.joint:
            raise InputError(
                f"{self.joint_settings} is for the joint models, which {mention('joint', False)} "
                "leaves out. Drop one of them."
            )

    @property
    def joint_settings(self) -> str:
        """A mention of an option that only a joint model uses, or ""."""
        return next((mention(name) for name in ("hazard", "baseline") if name in changed(self)), "")

    @property
    def change_rule(self) -> str:
        return str(self.change_point).lower()

    @property
    def change_day(self) -> float:
        """The day that `change_point` gives, or NaN."""
        try:
            return float(self.change_point)
        except ValueError:
            return math.nan


@dataclass(frozen=True)
class Scenario:
    """The design is that of Savel et al. (2023), and the other defaults are ours. Rates are per day."""

    models: int = option(25, "PDX models in all.", least=2, most=1000)
    mice: int | None = option(
        None, "Mice of each model in each arm: 3, or 300 in a single group.", least=1, most=5000
    )
    arms: int = option(3, "Arms, with the control.", least=2, most=60)
    subgroups: int = option(2, "Biomarker subgroups. Two split the models 2 to 3.", least=1, most=5)
    tgi: float | None = option(
        None,
        "Percent by which the strongest arm's tumours are smaller than the control's at the change "
        "point. The other arms are evenly spaced. By default about 80.",
        least=-1000,
        most=99.9,
    )
    doubling_ratio: float | None = option(
        None, "The strongest arm's doubling time over the control's, up to the change.", least=0.1
    )
    doubling_time: float | None = option(
        None, "Days for a control tumour to double. By default 17 or 12, by subgroup.", least=0.5
    )
    response_sd: float = option(
        0.015, "SD of the treatment effect between models, per day.", least=0, most=0.5
    )
    length: float = option(63.0, "Days from the first reading to the last.", least=7, most=365)
    change_point: float = option(
        28.0, "The day on which growth rates change. At or after the end, they never do.", least=7
    )
    size_limit: float = option(1500.0, "The volume at which a mouse is removed.", above=0)
    mice_per_cage: int | None = option(
        None, "The most mice in a cage, which holds one arm of one model.", least=2, most=5
    )
    cage_sd: float = option(
        0.0, "SD of the growth rate that cage mates share, per day.", least=0, most=0.5
    )
    response: Literal["dose", "cell", "uneven"] = option(
        "dose",
        "Whether a model's own response grows with the dose, is drawn anew in each arm, or is "
        "drawn anew and varies most in the strongest arm.",
        rare=True,
    )
    start_volume: float = option(200.0, "The typical first volume.", rare=True, above=0)
    model_sd: float = option(
        0.12 / 7, "SD of the models' growth rates.", rare=True, least=0, most=1
    )
    rate_sd: float = option(0.08 / 7, "SD of the mice's growth rates.", rare=True, least=0, most=1)
    noise_sd: float = option(0.15, "SD of a reading's log error.", rare=True, least=0.001, most=3)
    death_rate: float = option(
        math.exp(-4.9) / 7,
        "Deaths per mouse and day at a volume of 500.",
        rare=True,
        least=0,
        most=1,
    )
    association: float = option(
        1.0,
        "The rise in log hazard of death for each unit of log volume.",
        rare=True,
        least=-5,
        most=5,
    )
    design: Literal["trial", "single", "strong"] = option(
        "trial",
        "A trial; the single group of the paper's Table 1; or that group with deaths that depend "
        "strongly on the tumour. The last two take only their mice and the percent found dead.",
        rare=True,
    )
    found_dead: Literal[0, 10, 20, 30, 40, 50] = option(
        30,
        "Percent of a single group that dies. Removals for size make the losses up to half.",
        rare=True,
    )

    def __post_init__(self) -> None:
        if self.tgi is not None and self.doubling_ratio is not None:
            raise InputError(f"Give only one of {mention('tgi')} and {mention('doubling_ratio')}.")
        if self.start_volume >= self.size_limit:
            raise InputError(f"{mention('start_volume')} must lie under {mention('size_limit')}.")
        if self.cage_sd and not self.mice_per_cage:
            raise InputError(f"{mention('cage_sd')} needs {mention('mice_per_cage')} too.")
        if self.models <= self.subgroups:
            raise InputError(f"{mention('models')} must be more than {mention('subgroups')}.")
        unused = [name for name in changed(self) if name not in ("design", "mice", "found_dead")]
        if self.design != "trial" and unused:
            design = mention("design", self.design)
            raise InputError(f"{mention(unused[0])} does not apply to {design}. Leave it out.")
        if self.design == "strong" and self.found_dead not in (10, 30, 50):
            strong = mention("design", "strong")
            raise InputError(f"With {strong}, {mention('found_dead')} must be 10, 30 or 50.")
        if self.design == "trial" and self.models * self.arms * self.cell_size > 50_000:
            raise InputError("The trial has over 50,000 mice. Give it fewer models, arms or mice.")

    @property
    def cell_size(self) -> int:
        return self.mice or (3 if self.design == "trial" else 300)
