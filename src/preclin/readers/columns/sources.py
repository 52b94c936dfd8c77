"""What the titles of blocks, the names of sheets and files, and subjects' own names say of them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.vocabulary import Vocabulary
from preclin.presentation.wording import listed
from preclin.readers.columns.draft import Draft
from preclin.readers.columns.factors import REPORTED, suited_role
from preclin.readers.columns.labels import are_wells, stems_of
from preclin.readers.columns.table import VIRTUAL, RawTable
from preclin.readers.formats.cells import DATE, WORD, is_time_label
from preclin.readers.formats.sheet import Cells, count_distinct, distinct, each
from preclin.readers.formats.words import name_key
from preclin.readers.layout.names import DESIGN, SIZES, is_measure
from preclin.readers.layout.titles import name_in
from preclin.tumours.arms import is_named_control

Labels = dict[RawTable, Cells]
_TITLED = re.compile(r"(group|arm|treatment|model|pdx) ?[:=] *", re.I)
NAMELESS = re.compile(
    r"(sheet|tabelle|feuil(le)?|hoja|foglio|工作表|data|table|part|file|page|book|block|results?|raw"
    r"|cont(inued|d)?|[^\w])*[\d_ ()]*",
    re.I,
)
_PERIOD = re.compile(r"\b(days?|weeks?|wk|months?)(\b|\d)", re.I)
_PREFIXED = re.compile(r"(?![LRNB]+[ _-])(.*[^\W\d_]{2}|exp.*\d)[ _-]+m?\d+", re.I)  # not ear marks
LINE = re.compile(r"[A-Z][A-Za-z]{0,4}([- ]?[A-Z]+)*[- ]?\d\w*|\d[A-Z]\d")  # such as HCT116 or 4T1


def names_as_roles(draft: Draft) -> None:
    """From the nearest title to the file's name, each that differs between tables takes a role."""
    tables, arm = draft.readings, draft.vocabulary.arm
    _arms_for_the_rest(draft)
    alone = len(tables) == 1 and len(set(tables[0].title.text.tolist())) == 1
    for level in () if alone else ("title", "heading", "sheet", "file", "block"):
        labels = {table: _label(table, level) for table in tables}
        values = list(dict.fromkeys(v for label in labels.values() for v in label.text.tolist()))
        if len(values) < 2 or "" in values or _are_the_days(labels):
            continue
        armless = all(table.is_open(arm) for table in tables)
        given = any(level in header.split("+") for header in draft.request.given.values())
        settled = given or draft.request.pools(level)
        role = REPORTED if settled else _role(draft, level, labels, armless)
        if role == arm and any(map(NAMELESS.fullmatch, values)) and _arms_in_names(draft):
            continue
        if role and role != REPORTED and all(table.is_open(role) for table in tables):
            _assign(draft, role, level, labels)
            if role == "model":
                other = mention("column", f"experiment={level}")
                text = f"Each {level} is read as a model. If they are experiments, give {other}."
                draft.inform("names_as_models", text)
        elif role and level in VIRTUAL:
            for table, label in labels.items():
                table.others.append(replace(label, header=level))
    if not _arms_in_names(draft):
        _prefixes(draft)


def _label(table: RawTable, level: str) -> Cells:
    sheet = table.sheet
    if level == "title":
        return table.title.holding(each(lambda t: _TITLED.sub("", t, count=1), table.title.text))
    if level == "heading":
        text = "".join(table.titles[-2:-1])
    elif level == "block":
        text = f"Block {table.shape.block.head[0, 0]}" if table.wide else ""
    else:
        name = sheet.title if level == "sheet" else sheet.file.rpartition(".")[0]
        text = name_in(name, table.vocabulary) or name
    return table.title.all(_TITLED.sub("", text, count=1), "")


def _are_the_days(labels: Labels) -> bool:
    times = [c for t in labels if not t.wide for r, c in t.roles.items() if r in ("day", "date")]
    timed = (is_time_label(c.text[0]) or c.kind[0] == DATE for c in labels.values())
    return any(not column.header for column in times) and all(timed)


def _role(draft: Draft, level: str, labels: Labels, armless: bool) -> str:
    """The labels' role; REPORTED if a later rule is to ask about them; "" if they part nothing."""
    vocabulary, readings = draft.vocabulary, _readings(labels)
    values = list(readings)
    if not any(_overlap(readings, lambda key: key[-1])):
        return ""  # each has another measurement
    if level == "sheet" and not (draft.options.sheet or armless):
        _check_versions(draft, readings)
    suited = suited_role("", values, vocabulary)
    same_subjects = any(_overlap(readings, lambda key: key[:2]))
    goes_on = same_subjects and all(a == b for a, b in _both(readings))
    if armless:
        if goes_on and all(NAMELESS.fullmatch(v) or _PERIOD.search(v) for v in values):
            return ""
        arm = REPORTED if vocabulary.enrols else vocabulary.arm
        if suited == "tumor" and not same_subjects:
            return arm
        cohorts = suited == "experiment" and values[0].lower().startswith(("cohort", "batch"))
        return suited if suited not in ("", REPORTED) and not cohorts else arm
    if suited in ("start", "tumor"):
        return suited
    if level == "block" or not any(_overlap(readings, lambda key: key[0])):
        return ""
    if goes_on and (suited not in ("experiment", "model", "plate") or any(_both(readings))):
        return ""
    return suited or _spare_role(level, values, vocabulary)


def _spare_role(level: str, values: list[str], vocabulary: Vocabulary) -> str:
    """For names that the same arms stand under."""
    if any(NAMELESS.fullmatch(value) for value in values):
        return REPORTED
    if not vocabulary.follows_tumours:
        return next((role for role in ("start", "experiment") if role in vocabulary), REPORTED)
    if vocabulary.enrols and not all(map(LINE.fullmatch, values)):
        return REPORTED  # they may as well be earlier arms
    lines = len(values) > 2 or all(map(LINE.fullmatch, values))
    models = level == "title" or (level != "file" and lines)
    return "model" if models else REPORTED


Readings = dict[str, dict[tuple[Any, ...], str]]


def _readings(labels: Labels) -> Readings:
    """For each label, the text of each reading by its group, subject, time and measurement."""
    found: Readings = {}
    for table, label in labels.items():
        roles, vocabulary = table.roles, table.vocabulary
        measure = next(role for role in (vocabulary.value, *SIZES, "body_weight") if role in roles)
        rows = np.flatnonzero(roles[measure].filled)
        groups, subject, time = (
            [each(name_key, roles[role].text[rows]) for role in own if role in roles] or [rows * 0]
            for own in (DESIGN, [vocabulary.subject], [vocabulary.time or "", "date"])
        )
        keys = zip(zip(*groups, strict=True), subject[0], time[0], strict=True)
        for name, own, text in zip(label.text[rows], keys, roles[measure].text[rows], strict=True):
            found.setdefault(name, {})[(*own, measure)] = text
    return found


def _overlap(readings: Readings, part: Callable[[tuple[Any, ...]], Any]) -> Iterator[bool]:
    """For each group, subject or the like, whether it stands under several labels."""
    counts = Counter(value for own in readings.values() for value in set(map(part, own)))
    return (number > 1 for number in counts.values())


def _both(readings: Readings) -> Iterator[tuple[str, str]]:
    """The two texts of each reading that stands under two labels."""
    seen: dict[tuple[Any, ...], str] = {}
    for own in readings.values():
        yield from ((seen[reading], own[reading]) for reading in own.keys() & seen.keys())
        seen |= own


def _check_versions(draft: Draft, readings: Readings) -> None:
    """Sheets that mostly agree are versions of one study, and not two."""
    agree = [ours == theirs for ours, theirs in _both(readings)]
    if len(agree) / 2 < sum(agree) < len(agree):
        titles = list(dict.fromkeys(table.sheet.title for table in draft.readings))
        raise InputError(
            f"{draft.readings[-1].place()}: the sheets {listed(map(repr, titles))} could each hold "
            f"the study. Choose one: {', '.join(mention('sheet', title) for title in titles[:6])}."
        )


def _assign(draft: Draft, role: str, level: str, labels: Labels) -> None:
    """Tables of weights and facts take the role too, where their labels tell them apart."""
    if level == "block":
        labels = {
            t: t.title.all(t.titles[-1] or f"Block {n + 1}", "") for n, t in enumerate(labels)
        }
    known = {name_key(text) for label in labels.values() for text in set(label.text)}
    for table in (*draft.weights, *draft.facts):
        label = _label(table, level)
        if set(map(name_key, set(label.text))) <= known:
            labels = labels | {table: label}
    for table, label in labels.items():
        table.roles.setdefault(role, label)


def _stems(table: RawTable) -> Cells | None:
    subjects = table.roles.get(table.vocabulary.subject)
    return stems_of(subjects) if subjects and not are_wells(table) else None


def _arms_in_names(draft: Draft) -> bool:
    """Where nothing else gives the arms, names such as 'Zorb 1' do. True if they did."""
    tables, arm = draft.readings, draft.vocabulary.arm
    if not all(table.is_open(arm) for table in (*tables, *draft.facts)) or _has_factor(tables[0]):
        return False
    stems = {table: stem for table in tables if (stem := _stems(table))}
    values = list(dict.fromkeys(text for stem in stems.values() for text in distinct(stem.text)))
    if len(stems) < len(tables) or suited_role("", values, draft.vocabulary):
        return False
    worded = all(len(re.findall(r"[^\W\d_]", value)) > 2 for value in values)
    # Before mice are dealt into arms they have one reading each, and a letter is their cage.
    subjects = tables[0].roles[draft.vocabulary.subject].text
    followed = draft.vocabulary.follows_tumours and len(distinct(subjects)) < len(subjects)
    lettered = followed and all(value.isalnum() for value in values)
    if not ((worded or lettered) if len(values) > 1 else is_named_control(values[0])):
        return False
    for table, stem in stems.items():
        table.roles[arm] = replace(stem, header="")
    text = f"The arms are read from the {draft.vocabulary.subject}s' names: {listed(values)}."
    draft.inform(
        "arms_in_names", f"{text} If there are none, give {mention('column', f'{arm}=none')}."
    )
    return True


def _has_factor(table: RawTable) -> bool:
    """Whether another column may yet give the arms."""
    spare = [c for c in table.others if c.header and WORD in c.kind and not is_measure(c.header)]
    few = [c for c in spare if 1 < len(distinct(c.text)) <= len(c.text) / 4]
    return any(not suited_role(c.header, distinct(c.text), table.vocabulary) for c in few)


def _arms_for_the_rest(draft: Draft) -> None:
    """Beside tables that name their arms, one that does not has its own name for them."""
    arm, subject = draft.vocabulary.arm, draft.vocabulary.subject
    armed = [t for t in draft.readings if arm in t.roles and subject in t.roles]
    for table in draft.readings if armed else ():
        if not table.is_open(arm) or subject not in table.roles:
            continue
        known = {name_key(text) for t in armed for text in distinct(t.roles[subject].text)}
        if not known.issuperset(map(name_key, distinct(table.roles[subject].text))):
            labels = (_label(table, "title"), _label(table, "sheet"), _stems(table))
            named = (c for c in labels if c and not any(map(NAMELESS.fullmatch, set(c.text))))
            if label := next(named, None):
                table.roles[arm] = label


def _prefixes(draft: Draft) -> None:
    """The WT and KO of names such as 'WT_1' may part the arms, which a later rule looks into."""
    for table in draft.readings:
        subjects = table.roles.get(table.vocabulary.subject)
        if subjects and _PREFIXED.fullmatch(subjects.text[0]) and (stems := _stems(table)):
            names = distinct(subjects.text)
            arms = table.roles.get(table.vocabulary.arm, table.title).text
            parts = count_distinct(arms, stems.text) > count_distinct(arms)
            if parts and all(map(_PREFIXED.fullmatch, names)):
                table.others.append(replace(stems, header="prefix", letter=""))
