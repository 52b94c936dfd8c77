"""The only list of analyses. Each is loaded when it is first needed."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from preclin.core.display import ArmsDisplay, Display, TumoursDisplay
from preclin.core.errors import InputError
from preclin.core.mentions import mention

if TYPE_CHECKING:
    from preclin.core.analysis import Analysis, Planning
    from preclin.core.vocabulary import Vocabulary


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    experiment: str  # what it is for, in the laboratory's words
    display: type[Display] = Display  # the options of its report
    # The page's words: over what was read, over the menu of entries, on the button, and for the result.
    question: str = "Is this your experiment?"
    choice: str = "Kind of experiment"
    action: str = "Analyse"
    outcome: str = "Report"
    needs: str = ""  # an example of the options without which it is of little use
    example: tuple[tuple[str, float], ...] = ()  # how the page's example differs from the scenario
    set_aside: tuple[str, ...] = ()  # modules whose work a second core may take

    def _get(self, module: str, name: str) -> Any:
        return getattr(import_module(f"preclin.analyses.{self.name}.{module}"), name)

    @property
    def options(self) -> Any:
        return self._get("options", "Options")

    @property
    def scenario(self) -> Any:
        return self._get("options", "Scenario")

    @property
    def vocabularies(self) -> "tuple[Vocabulary, ...]":
        return self._get("options", "VOCABULARIES")

    @property
    def analysis(self) -> "Analysis":
        return self._get("analysis", "ANALYSIS")

    @property
    def planning(self) -> "Planning":
        if self in TOOLS:
            raise InputError(f"{self.name} has no plan. Plan the analysis of the study instead.")
        return self._get("plan", "PLANNING")


CATALOG = (
    Entry(
        "growth",
        "Tumour growth study",
        "One study with several arms, whose tumours were measured over time.",
        TumoursDisplay,
        example=(("tgi", 70),),  # at 50, eight mice too often rank the doses wrongly
    ),
    Entry(
        "trial",
        "Mouse clinical trial",
        "Many PDX models with mice of each on every arm, or one study in which mice died.",
        TumoursDisplay,
        set_aside=("preclin.analyses.trial.estimate", "preclin.models.joint.kernel"),
    ),
    Entry(
        "delay",
        "Growth delay against dose",
        "Tumours that were irradiated or dosed, with the dose that each animal really received.",
        ArmsDisplay,
    ),
    Entry(
        "competition",
        "CRISPR competition assay",
        "Edited and control cells in the same mouse, read at injection and at sacrifice.",
    ),
    Entry(
        "adaptation",
        "Drug adaptation from cell counts",
        "Wells with a handful of cells, counted on and off a drug.",
        set_aside=("preclin.analyses.adaptation.estimate",),
    ),
)
# They run as the analyses do, but come before or during a study, and so have no plan of their own.
TOOLS: tuple[Entry, ...] = (
    Entry(
        "allocate",
        "Allocate mice to arms",
        "The measurements of the enrolment day, dealt at random into balanced arms.",
        question="Are these your mice?",
        choice="What to do with the file",
        action="Allocate",
        outcome="Allocation",
        needs=mention("arms", "Vehicle", "Drug"),
    ),
    Entry(
        "monitor",
        "Monitor a running study",
        "The file as it stands today: which mice are at a limit, near one, or were missed.",
        question="Is this your study so far?",
        choice="What to do with the file",
        action="Check the mice",
        outcome="Alerts",
        needs=f"{mention('size_limit', 1500)} {mention('weight_loss', 20)}",
    ),
)


def find(name: str) -> Entry:
    for entry in (*CATALOG, *TOOLS):
        if entry.name == name:
            return entry
    names = ", ".join(entry.name for entry in CATALOG)
    raise InputError(f"There is no analysis named {name!r}. The analyses: {names}.")
