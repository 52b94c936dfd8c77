"""A block on its way to a long table of cells by role."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.vocabulary import ReadOptions, Vocabulary
from preclin.presentation.wording import listed
from preclin.readers.formats.sheet import Cells, Sheet
from preclin.readers.formats.words import bare_key, key, name_key
from preclin.readers.layout.blocks import Block, find_blocks
from preclin.readers.layout.names import role_of
from preclin.readers.layout.sections import is_summary
from preclin.readers.layout.shapes import LONG, Shape, find_shape
from preclin.readers.layout.titles import (
    measure_of,
    name_in,
    names_both,
    titles_of,
    with_corners_as_titles,
)
from preclin.tumours.fates import ANSWERS, standard_words

HOLDINGS = ("volumes", "weights", "fates", "nothing", "readings")  # the last, of any vocabulary
_CAPTIONS = {"volumes": "Volume", "weights": "Body weight", "fates": "Mortality"}
# What stands over a table or in its labels, and may be named like a column.
VIRTUAL = ("title", "heading", "sheet", "file", "prefix")
MEANS = "means, errors or ratios"
NONE = "none"  # as a role's header: no column has that role


@dataclass(frozen=True)
class ReadRequest:
    """What is wanted of the sheets."""

    vocabulary: Vocabulary
    options: ReadOptions
    by_file_name: bool  # whether a file's name may say what its numbers measure

    @property
    def by_weight(self) -> bool:
        """Whether the body weights are to be analysed. They have a role of their own."""
        return role_of(self.options.value or "", self.vocabulary) == "body_weight"

    @cached_property
    def given(self) -> dict[str, str]:
        """The user's header for a role."""
        given, value = {}, self.options.value
        if value and value != self.vocabulary.value and not self.by_weight:
            given[self.vocabulary.value] = value
        for text in self.options.column:
            role, header = split_pair("column", text, "animal=Ear tag")
            given[re.sub("[- ]", "_", role.lower())] = NONE if header.lower() == NONE else header
        return given

    @cached_property
    def meanings(self) -> dict[str, str]:
        """The fate that the user gives to each code, by its `name_key`."""
        pairs = (split_pair("fate_meaning", t, "B=found dead") for t in self.options.fate_meaning)
        meanings = {name_key(code): meaning for code, meaning in pairs}
        if odd := [repr(text) for text in meanings.values() if not standard_words(text)]:
            raise InputError(
                f"{mention('fate_meaning')}: for {odd[0]}, write one of {listed(ANSWERS)}."
            )
        return meanings

    @property
    def wanted(self) -> str | None:
        return self.given.get(self.vocabulary.value)

    def holds(self, sheet: Sheet) -> str:
        """What the user says that the sheet holds, or ""."""
        return said_to_hold(sheet, self.options)

    def measure(self, text: str) -> str:
        return measure_of(text, self.vocabulary, self.wanted) if text else ""

    def pools(self, header: str) -> bool:
        return key(header) in map(key, self.options.pool)


def split_pair(option: str, text: str, example: str, last: bool = False) -> tuple[str, str]:
    name, equals, value = (
        part.strip() for part in (text.rpartition("=") if last else text.partition("="))
    )
    if not (name and equals and value):
        raise InputError(
            f"{mention(option, text)} needs an equals sign, as in {mention(option, example)}."
        )
    return name, value


def said_to_hold(sheet: Sheet, options: ReadOptions) -> str:
    """The last word of the option `holds` on a sheet, which goes by its title, file or both."""
    said = ""
    for text in options.holds:
        name, what = split_pair("holds", text, "Sheet2=weights", last=True)
        if what.lower() not in HOLDINGS:
            raise InputError(
                f"{mention('holds')}: a sheet holds one of {listed(HOLDINGS)}, not {what!r}."
            )
        if name.casefold() in (
            part.strip().casefold() for part in (sheet.title, sheet.file, sheet.name)
        ):
            said = what.lower()
    return said


@dataclass(eq=False)
class RawTable:
    """Equally long columns of cells, on which `rules.TABLE_RULES` work in turn.

    Attributes
    ----------
    titles
        The names above the block, the nearest last.
    caption
        The text that says what the numbers are, and perhaps their unit.
    title
        What stands over each row, which may be its arm, its model or its day.
    named
        The roles whose columns the user chose.
    keys
        Columns that say what each row's value measures.
    derived
        Whether it seems to hold means or ratios, and not readings.
    once
        Whether it has no times, and each tumour was measured once.
    aside
        Why the table is no part of the study, if it plainly is not.
    skipped
        The rows and columns of it that are passed over, each with its reason.
    questions, warnings
        What must be settled, and what must be said, if the table is used.
    """

    request: ReadRequest
    shape: Shape
    titles: list[str]
    caption: str
    title: Cells = field(init=False)
    roles: dict[str, Cells] = field(default_factory=dict)
    others: list[Cells] = field(default_factory=list)
    named: set[str] = field(default_factory=set)
    keys: list[Cells] = field(default_factory=list)
    derived: bool = False
    once: bool = False
    aside: str = ""
    skipped: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.request.vocabulary

    @property
    def sheet(self) -> Sheet:
        return self.shape.block.sheet

    @property
    def wide(self) -> bool:
        return self.shape.layout != LONG

    @property
    def timed(self) -> bool:
        return self.vocabulary.time in self.roles or "date" in self.roles

    @property
    def headers(self) -> list[str]:
        return [c.header or c.letter for c in self.shape.labels if c.header or c.letter]

    def is_open(self, role: str) -> bool:
        """Whether a rule may still fill the role: no column has it, and the user allows one."""
        return bool(role) and role not in self.roles and self.request.given.get(role) != NONE

    def assign(self, role: str, column: Cells) -> None:
        self.roles[role] = column
        self.others = [other for other in self.others if other is not column]

    def place(self, column: Cells | None = None) -> str:
        """For a message: the header of a column, or else its first cell or the table's."""
        head = self.shape.block.head
        if column is None or not len(column.cell):
            return self.sheet.place(head[-1, 0])
        above = head[-1, 0] + (column.cell[0] - head[-1, 0]) % self.sheet.text.shape[1]
        return self.sheet.place(above if column.letter else column.cell[0])

    def name_of(self, column: Cells) -> str:
        """Its header, or else its letter, or the number of the row that it runs along."""
        row = column.cell[0] // self.sheet.text.shape[1] + 1 if len(column.cell) else 0
        return column.header or column.letter or f"row {row}"

    def ask(self, column: Cells | None, text: str) -> None:
        self.questions.append(f"{self.place(column)}: {text}")

    def may_hold(self, *what: str) -> str:
        """For a question: the values of the option `holds` that answer it."""
        names = (
            w if self.vocabulary.follows_tumours or w != "volumes" else "readings" for w in what
        )
        return " or ".join(mention("holds", f"{self.sheet.label}={name}") for name in names)

    def holds(self, *roles: str) -> bool:
        return any(self.roles[role].filled.any() for role in roles if role in self.roles)


def raw_tables(sheet: Sheet, request: ReadRequest) -> Iterator[RawTable]:
    """Each block with its titles. One such as 'Body weight' holds until the next of its kind."""
    vocabulary = request.vocabulary
    given = [header for header in request.given.values() if header != NONE]
    shapes = [_shape(block, request) for block in find_blocks(sheet, vocabulary, given)]
    shapes = with_corners_as_titles(shapes, vocabulary)
    captions = [_caption(titles_of(shape), request) for shape in shapes]
    caption = _sheet_caption(sheet, request)
    if _outranks(caption, captions, request):
        captions = ["" if text == captions[0] else text for text in captions]
    for shape, own in zip(shapes, captions, strict=True):
        earlier, caption = caption, own or caption
        if shape.labels or shape.grid is not None:
            named = [name for title in titles_of(shape) if (name := name_in(title, vocabulary))]
            yield RawTable(request, shape, named or [""], caption)
        caption = earlier if is_summary(caption) else caption


def _sheet_caption(sheet: Sheet, request: ReadRequest) -> str:
    """What the sheet's name, or the user, says that it holds."""
    named = _caption([sheet.title or (sheet.file if request.by_file_name else "")], request)
    said = _CAPTIONS.get(request.holds(sheet), "")
    return said if said and request.measure(said) != request.measure(named) else named


def _outranks(name: str, captions: list[str], request: ReadRequest) -> bool:
    """A study's title often heads every sheet, so the sheet's name says more than a word in it."""
    own, (first, *later) = request.measure(name), map(request.measure, captions or [""])
    rivals = own and own != first and first in (request.vocabulary.value, "body_weight")
    return bool(rivals) and own not in later and not names_both(name)


def _shape(block: Block, request: ReadRequest) -> Shape:
    headers = set(map(bare_key, block.text(block.head).ravel()))
    named = {role for role, header in request.given.items() if bare_key(header) in headers}
    return find_shape(block, request.options.layout, named)


def _caption(titles: list[str], request: ReadRequest) -> str:
    return next(filter(request.measure, reversed(titles)), "")
