"""What the server sends to a worker, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from preclin.api.catalog import Entry
from preclin.core.dataset import HeldFile
from preclin.core.options import Setting, settings
from preclin.core.result import Note
from preclin.core.vocabulary import ReadOptions
from preclin.planning.options import PlanOptions

MOST_UPLOAD = 50_000_000  # bytes in one form
PASTED = "pasted.tsv"
# Where and how work runs is for the server to say: it contacts no address and writes no file.
WITHHELD = frozenset({"scheduler", "workers", "resume"})


@dataclass(frozen=True)
class Submission:
    """A submitted form. An analysis without files is one of its simulated example.

    `entered` holds the text of each field that is not at its default, as it was typed, so that the
    form can be shown again. `attached` holds the files of options.
    """

    entry: Entry
    goal: Literal["check", "analyse", "plan"]
    files: tuple[HeldFile, ...] = ()
    entered: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    attached: Mapping[str, HeldFile] = field(default_factory=dict)

    @property
    def uploads(self) -> tuple[HeldFile, ...]:
        return (*self.files, *self.attached.values())

    @property
    def pasted(self) -> str:
        names = [file.name for file in self.files]
        return self.files[0].read_bytes().decode(errors="replace") if names == [PASTED] else ""

    @property
    def settings(self) -> tuple[Setting, ...]:
        """All that the page offers for this submission."""
        own = (self.entry.scenario, PlanOptions) if self.goal == "plan" else (self.entry.options,)
        every = {s.name: s for kind in (*own, ReadOptions) for s in settings(kind)}
        return tuple(setting for name, setting in every.items() if name not in WITHHELD)

    @property
    def for_reading(self) -> "Submission":
        """The part of an analysis's submission that decides how its files are read."""
        own = {setting.name for setting in settings(self.entry.options)}
        entered = {name: texts for name, texts in self.entered.items() if name not in own}
        attached = {name: file for name, file in self.attached.items() if name not in own}
        return Submission(self.entry, "check", self.files, entered, attached)


@dataclass
class Preview:
    """What was understood of the files. Of one that could not be read, only headers are known."""

    headers: tuple[str, ...] = ()
    roles: Mapping[str, str] = field(default_factory=dict)  # the header that each was given
    understood: tuple[tuple[str, str], ...] = ()
    notes: tuple[Note, ...] = ()
    menus: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by option
    control: str = ""  # the arm that the analysis takes by itself
    title: str = ""  # of the picture
    caption: str = ""
    svg: str = ""


@dataclass
class JobResult:
    preview: Preview | None = None
    report: Mapping[str, bytes] = field(default_factory=dict)  # the command's files, by name
    article: str = ""  # the report as the page shows it, with links to the form
    problem: str = ""
    example: HeldFile | None = None
    cancelled: bool = False
