"""What the server sends to a worker, and what comes back."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from preclin.api.catalog import Entry
from preclin.core.files import HeldFile
from preclin.core.options import Setting, settings
from preclin.core.result import Note
from preclin.core.vocabulary import ReadOptions
from preclin.planning.options import PlanOptions

MOST_UPLOAD = 50_000_000  # bytes in one form
PASTED = "pasted.tsv"
SETTINGS = "settings"  # the option whose file is turned into entries
# Where and how work runs is for the server to say: it contacts no address and writes no file.
WITHHELD = frozenset({"scheduler", "workers", "resume"})


@dataclass(frozen=True)
class Submission:
    """A submitted form. An analysis without files is one of its simulated example.

    With `only_read`, its files are read and shown, and nothing is analysed or planned.
    `entered` holds the text of each field that is not at its default, as it was typed, so that the
    form can be shown again. `attached` holds the files of options.
    """

    entry: Entry
    files: tuple[HeldFile, ...] = ()
    entered: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    attached: Mapping[str, HeldFile] = field(default_factory=dict)
    planning: bool = False
    only_read: bool = False

    @property
    def uploads(self) -> tuple[HeldFile, ...]:
        return (*self.files, *self.attached.values())

    @property
    def pasted(self) -> str:
        names = [file.name for file in self.files]
        return self.files[0].read_bytes().decode(errors="replace") if names == [PASTED] else ""

    @property
    def study(self) -> str:
        """What its tabs and downloads are called."""
        if not self.uploads:
            return ""
        first = self.uploads[0]
        mark = f"-{hashlib.sha256(first.content).hexdigest()[:4]}" if first.name == PASTED else ""
        return (first.name.rpartition(".")[0] or first.name) + mark

    def download(self, name: str) -> str:
        parts = self.study, self.entry.name, "plan" * self.planning, name
        return "-".join(filter(None, parts))

    @property
    def settings(self) -> tuple[Setting, ...]:
        """All that the page offers for this submission."""
        if not self.planning:
            return (
                *settings(self.entry.options),
                *settings(self.entry.display),
                *settings(ReadOptions),
            )
        planning, withheld = self.entry.planning, {*WITHHELD, *self.entry.planning.unused}
        if planning.without_effect is None:
            withheld.add("power")
        if not any(method.slow for method in planning.methods):
            withheld.add("all_methods")
        if planning.published is None:
            withheld.add("published")
        every = (*settings(self.entry.scenario), *settings(PlanOptions), *settings(ReadOptions))
        return tuple(
            s.without(planning.unplannable.get(s.name, ())) for s in every if s.name not in withheld
        )

    def says_the_same(self, other: "Submission") -> bool:
        def said(one: Submission) -> tuple[object, ...]:
            contents = [(file.name, file.read_bytes()) for file in one.uploads]
            return replace(one, files=(), attached={}), list(one.attached), contents

        return said(self) == said(other)

    @property
    def for_reading(self) -> "Submission":
        """The part of an analysis's submission that decides how its files are read."""
        own = {s.name for cls in (self.entry.options, self.entry.display) for s in settings(cls)}
        own -= {SETTINGS, "names"}  # a rule for leaving out rows may call an arm by its new name
        entered = {name: texts for name, texts in self.entered.items() if name not in own}
        attached = {name: file for name, file in self.attached.items() if name not in own}
        return replace(self, entered=entered, attached=attached, only_read=True)


@dataclass(frozen=True)
class CellLink:
    anchor: str
    name: str  # such as D4


@dataclass(frozen=True)
class SheetView:
    """The part of a `SheetGrid` that is shown. "…" stands for rows or columns that are not."""

    place: str  # on the page
    name: str
    holds: str
    choices: tuple[str, ...]
    reason: str
    shape: tuple[int, int]
    letters: list[str]
    rows: list[tuple[str, list[tuple[str, str, str]]]]  # a number; each cell's text, use and anchor
    cited: bool  # whether a message names one of its cells

    @property
    def is_cut(self) -> bool:
        return "…" in self.letters or any(number == "…" for number, _ in self.rows)


@dataclass
class Preview:
    """What was understood of the files. Of one that could not be read, only headers are known."""

    headers: tuple[str, ...] = ()
    roles: Mapping[str, str] = field(default_factory=dict)  # the header that each was given
    understood: tuple[tuple[str, str], ...] = ()
    notes: tuple[Note, ...] = ()
    menus: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by option
    arms: tuple[str, ...] = ()  # that can be named
    control: str = ""  # the arm that the analysis takes by itself
    defaults: Mapping[str, Any] = field(default_factory=dict)  # what a scenario file gives
    sheets: tuple[SheetView, ...] = ()
    cells: Mapping[str, CellLink] = field(default_factory=dict)  # by the message that names each
    title: str = ""  # of the picture
    caption: str = ""
    svg: str = ""


@dataclass
class JobResult:
    preview: Preview | None = None
    report: Mapping[str, bytes] = field(default_factory=dict)  # the command's files, by name
    tables: Mapping[str, str] = field(default_factory=dict)  # the titles of those that are tables
    drawn: Mapping[str, int] = field(default_factory=dict)  # a seed that the user did not choose
    article: str = ""  # the report as the page shows it, with links to the form
    problem: str = ""
    example: HeldFile | None = None
    filled: Submission | None = None  # with a settings file's values as its entries
    has_sizes: bool = False  # whether any figure can change its scale
    cancelled: bool = False

    @property
    def problems(self) -> list[str]:
        """The problem; or a heading, and then each of several."""
        return [line.removeprefix("- ") for line in self.problem.splitlines()]
