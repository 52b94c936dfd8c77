"""Which kind of table the files hold, which of their tables to read, and which to pass over."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from preclin.core.dataset import Outline
from preclin.core.errors import InputError, refuse
from preclin.core.vocabulary import ReadOptions, Vocabulary
from preclin.presentation.wording import listed
from preclin.readers import names
from preclin.readers.blocks import is_time_label
from preclin.readers.cells import DATE, NUMBER, distinct
from preclin.readers.labels import WELL, name_key
from preclin.readers.layouts import LONG
from preclin.readers.roles import NONE
from preclin.readers.sheet import Sheet
from preclin.readers.tables import Request, Table, find_tables, holds, is_measured, measured_rows
from preclin.readers.titles import measure_of


@dataclass(frozen=True)
class Survey:
    """The tables of some sheets, read as one vocabulary.

    `readings` hold its value over time, `weights` only body weights, and `facts` what is said once
    of each subject: its arm, its dose or its fate.
    """

    request: Request
    sheets: Sequence[Sheet]
    tables: list[Table]
    readings: list[Table]
    weights: list[Table]
    facts: list[Table]

    @property
    def vocabulary(self) -> Vocabulary:
        return self.request.vocabulary

    @property
    def used(self) -> list[Table]:
        return [*self.readings, *self.weights, *self.facts]

    @property
    def main(self) -> Table | None:
        """The first table of readings, or else the one that comes nearest."""
        return next(iter(self.readings), max(self.tables, key=lambda t: len(t.roles), default=None))

    @property
    def missing(self) -> list[str]:
        found = set(self.main.roles if self.main else ())
        found |= {"day"} if "date" in found else set()
        if {"length", "width"} <= {role for table in self.readings for role in table.roles}:
            found.add("volume")
        found |= {role for table in self.facts for role in table.roles} - {"animal", "day"}
        return [r.name for r in self.vocabulary.roles if r.required and r.name not in found]


def survey(
    sheets: Sequence[Sheet], vocabularies: Sequence[Vocabulary], options: ReadOptions
) -> Survey:
    """The reading that fits best. Of two that fit alike, the earlier."""
    several = len({sheet.file for sheet in sheets}) > 1
    best: Survey | None = None
    for vocabulary in vocabularies:
        if best and not _could_fit_better(vocabulary, best, options):
            continue
        request = Request(
            vocabulary, _given(vocabulary, options), options.layout, several or bool(options.value)
        )
        found = _sorted(
            [t for sheet in sheets for t in find_tables(sheet, request)], sheets, request
        )
        if best is None or _is_better(found, best, options):
            best = found
    assert best is not None
    return best


def _is_better(found: Survey, best: Survey, options: ReadOptions) -> bool:
    """A grid of bare numbers fits any vocabulary, so it needs a name to speak for a later one."""
    ours, theirs = _fit(found, options), _fit(best, options)
    grids = all(s.main and s.main.layout != LONG for s in (found, best))
    return ours > theirs and not (grids and ours[1] <= theirs[1])


def _could_fit_better(vocabulary: Vocabulary, best: Survey, options: ReadOptions) -> bool:
    """A glance at the headers, which saves going through a large file once for each vocabulary."""
    fits, score = _fit(best, options)
    if not fits or best.main is None:
        return True
    if vocabulary.value == best.vocabulary.value:
        return False
    texts = {text for table in best.tables for text in table.block.text(table.block.head).ravel()}
    named = {names.role_of(text, vocabulary) for text in texts} - {""}
    return len(named) + len(options.column) + 2 * _are_wells(best.main, vocabulary, options) > score


def stands_in(vocabulary: Vocabulary, options: ReadOptions) -> bool:
    """Whether --value asks for the body weights, which have a role of their own."""
    return names.role_of(options.value or "", vocabulary) == "body_weight"


def _given(vocabulary: Vocabulary, options: ReadOptions) -> dict[str, str]:
    given = {}
    if options.value and options.value != vocabulary.value and not stands_in(vocabulary, options):
        given[vocabulary.value] = options.value
    for text in options.column:
        role, equals, header = (part.strip() for part in text.partition("="))
        if not (equals and header):
            raise InputError(f"--column needs ROLE=HEADER, as in 'animal=Ear tag', not {text!r}.")
        given[role.lower().replace("-", "_").replace(" ", "_")] = (
            NONE if header.lower() == NONE else header
        )
    return given


def _sorted(tables: list[Table], sheets: Sequence[Sheet], request: Request) -> Survey:
    vocabulary = request.vocabulary
    _use_titles_as_days(tables, vocabulary)
    timed = [
        t for t in tables if vocabulary.time is None or t.roles.keys() & {vocabulary.time, "date"}
    ]
    measured = [
        t for t in timed if is_measured(t, vocabulary) and measured_rows(t, vocabulary).any()
    ]
    named = [t for t in measured if vocabulary.subject in t.roles]
    plain = [t for t in named if not t.derived]
    headed = [t for t in named if t.roles[vocabulary.subject].header]
    readings = plain or headed or [t for t in measured if not t.derived]
    rest = [
        t for t in tables if t not in measured and not t.derived and vocabulary.subject in t.roles
    ]
    weights = [t for t in rest if t in timed and holds(t, "body_weight")]
    facts = [t for t in rest if t not in weights and _holds_facts(t, vocabulary)]
    return Survey(request, sheets, tables, readings, weights, facts)


def _holds_facts(table: Table, vocabulary: Vocabulary) -> bool:
    timed = table.roles.keys() & {vocabulary.time, "date"}
    return "fate" in table.roles or (table.layout == LONG and not timed and len(table.headers) > 1)


def _use_titles_as_days(tables: Iterable[Table], vocabulary: Vocabulary) -> None:
    """A block or a sheet for each visit."""
    for table in tables:
        if vocabulary.time and not table.roles.keys() & {vocabulary.time, "date"}:
            for title in (table.title, table.title.all(table.sheet.title, "")):
                if (title.kind == DATE).all():
                    table.roles["date"] = title
                elif all(map(is_time_label, set(title.text))):
                    table.roles[vocabulary.time] = title
                else:
                    continue
                break


def _fit(found: Survey, options: ReadOptions) -> tuple[bool, float]:
    vocabulary, main = found.vocabulary, found.main
    if main is None:
        return False, 0
    if found.weights and stands_in(vocabulary, options):
        return True, math.inf
    known = {role.name for role in names.all_roles(vocabulary)}
    matches = [names.match(c.header, vocabulary) for c in main.roles.values() if c.header]
    score = sum(0.5 if match[1] == names.LOOSE else 1 for match in matches if match)
    score += len(main.choice.named) - 10 * len(found.request.given.keys() - known)
    score += 2 * _are_wells(main, vocabulary, options)
    # A file that names next to nothing is told what the first vocabulary needs.
    return bool(found.readings) and not found.missing, max(score - len(found.missing), 0)


def _are_wells(table: Table, vocabulary: Vocabulary, options: ReadOptions) -> bool:
    """Whether a wide table is a plate's. Mice may also be called A1, so a title must say so too."""
    if table.layout == LONG or vocabulary.subject != "well":
        return False
    subjects = table.roles.get("well") or table.roles["animal"]
    titled = any(measure_of(t, vocabulary) == vocabulary.value for t in table.block.titles)
    return options.plate_map is not None or (
        titled and all(map(WELL.match, distinct(subjects.text)))
    )


def check(found: Survey, options: ReadOptions) -> None:
    """Refuse a survey that lacks a column, or that could be read in two ways."""
    _check_given(found)
    vocabulary, main = found.vocabulary, found.main
    if main is None:
        raise InputError(
            f"{found.sheets[0].file} has no readings. It needs a header, and below it each "
            f"{vocabulary.subject}'s own readings: means alone will not do."
        )
    if found.missing or not found.readings:
        raise InputError(_lacking(found, main))
    problems = [f"{t.sheet.name}: {text}" for t in found.used for text in t.choice.ambiguities]
    refuse(list(dict.fromkeys(problems)))
    if not options.sheet and vocabulary.follows_tumours:
        _check_rivals(found.readings)


def _check_given(found: Survey) -> None:
    known = [role.name for role in names.all_roles(found.vocabulary)]
    headers = listed(map(repr, outline(found).headers), 30)
    for role, header in found.request.given.items():
        if role not in known:
            raise InputError(
                f"--column: there is no role {role!r}. The roles: {listed(known, 30)}."
            )
        met = any(role in table.choice.named for table in found.tables)
        if not (met or header == NONE or (role == found.vocabulary.value and found.readings)):
            raise InputError(
                f"{found.sheets[0].file} has no column named {header!r}. "
                f"Check --value and --column against its headers: {headers or 'it has none'}."
            )


def _lacking(found: Survey, main: Table) -> str:
    row = main.block.head[-1, 0] // main.sheet.text.shape[1] + 1
    place, value = f"{main.sheet.name}, row {row}", found.vocabulary.value
    if main.derived:
        return (
            f"{place}: this table seems to hold means or ratios, with no column that names the "
            f"{found.vocabulary.subject}s. The analysis needs each one's own readings."
        )
    if not found.missing:
        return f"{place}: there are no {value} readings below this header. Add them."
    role = found.missing[0]
    text = (
        f"{place}: found no column for {listed(found.missing)} among "
        f"{listed(map(repr, main.headers), 15) or 'the headers'}. "
        f"Name it {role!r}, or point to it with --column '{role}=HEADER'."
    )
    if value in found.missing and found.weights:
        text += " To analyse the body weights, give --value body_weight; or add the volumes' file."
    return text


def _check_rivals(tables: Sequence[Table]) -> None:
    """Sheets are joined if each has its own arm, or they follow the same animals. Else, ask."""
    by_sheet: dict[Sheet, list[Table]] = {}
    for table in tables:
        by_sheet.setdefault(table.sheet, []).append(table)
    contents = (
        {sheet: _contents(own) for sheet, own in by_sheet.items()} if len(by_sheet) > 1 else {}
    )
    for first, second in combinations(contents, 2):
        ours, theirs = contents[first], contents[second]
        arms = [{key[1] for key in readings} for readings in (ours, theirs)]
        models = [{key[0] for key in readings} for readings in (ours, theirs)]
        apart = len(arms[0]) == len(arms[1]) == 1 and (arms[0] != arms[1] or arms[0] == {""})
        same = {key[:3] for key in ours} & {key[:3] for key in theirs}
        agree = all(ours[key] == theirs[key] for key in ours.keys() & theirs.keys())
        if first.file == second.file and not (
            apart or (same and agree) or not models[0] & models[1]
        ):
            titles = listed(repr(sheet.title) for sheet in contents)
            raise InputError(
                f"{first.file}: the sheets {titles} could each hold the study. Choose with --sheet, "
                f"as in --sheet {first.title!r}; name several to join them."
            )


def _contents(tables: Iterable[Table]) -> dict[tuple[str, ...], str]:
    contents: dict[tuple[str, ...], str] = {}
    for table in tables:
        roles, blank = table.roles, table.title.all("", "")
        measure = next(role for role in ("volume", "length", "width") if role in roles)
        time = roles.get("day") or roles["date"]
        parts = (roles.get("model", blank), roles.get("group", table.title), roles["animal"], time)
        rows = np.flatnonzero(roles[measure].kind == NUMBER)
        keys = zip(*(map(name_key, part.text[rows]) for part in parts), strict=True)
        contents.update(
            zip(((*key, measure) for key in keys), roles[measure].text[rows], strict=True)
        )
    return contents


def outline(found: Survey, sheets: Iterable[str] = ()) -> Outline:
    main, vocabulary = found.main, found.vocabulary
    if main is None:
        return Outline(sheets=tuple(sheets))
    roles = [role.name for role in names.all_roles(vocabulary) if role.name != "comment"]
    if main.layout != LONG:
        of_layout = ("day", vocabulary.value, "body_weight")
        roles = [role for role in roles if role in vocabulary and role not in of_layout]
    chosen = {
        r: main.roles[r].header or main.roles[r].letter if r in main.roles else NONE for r in roles
    }
    chosen = {role: header for role, header in chosen.items() if header}
    headers = [header for table in (main, *found.used) for header in table.headers]
    headers += [header for header in chosen.values() if header != NONE]
    return Outline(tuple(dict.fromkeys(headers)), chosen, tuple(sheets), main.layout)
