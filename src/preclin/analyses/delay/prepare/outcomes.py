"""Which animals of a table of times reached the endpoint, and which were cured."""

import re

import numpy as np

from preclin.core.arrays import Array
from preclin.core.cohort import Fate
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError, refuse
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.tumours.fates import fate_of, standard_words

YES, NO = {"1", "1.0", "yes", "y", "true"}, {"0", "0.0", "no", "n", "false"}
MARKED = {"event": "reached", "censored": "did not reach"}
REGROWTH = re.compile(
    r"\b(re-?gr[eo]w\w*|recur\w*|relaps\w*|progress(ed|ion)|reach(ed)?|event|local failure)\b"
    r"|^(endpoint|grew)$"
)
DENIAL = re.compile(r"\b(no|not|non|never|without|before|free)\b|n['’]t\b")
LOCAL_CONTROL = re.compile(r"(locally )?controlled|local control")


def read_outcomes(dataset: Dataset) -> tuple[Array, Array, list[Note]]:
    """Whether each animal reached the endpoint, and its `cure` as `DelayBatch` holds it."""
    roles = [role for role in ("event", "censored") if role in dataset]
    worded = {} if roles else _in_words(dataset)
    if not roles and not worded:
        return np.ones(len(dataset), bool), np.zeros(len(dataset)), [_without_events(dataset)]
    columns = worded or {role: _words(dataset[role]) for role in roles}
    said = {name: _meanings(words, name == "censored") for name, words in columns.items()}
    problems = [
        f"Animal {dataset['animal'][row]} has {dataset[role][row]!r} in the {role} column "
        f"({dataset.place(row, role)}). Write 1 if it {MARKED[role]} the endpoint, and otherwise 0."
        for role in roles
        for row, meaning in enumerate(said[role])
        if meaning is None
    ]
    refuse(problems)
    event, *others = (np.array(meanings, bool) for meanings in said.values())
    contradictions = [
        f"Animal {dataset['animal'][row]} is marked both as an event and as censored "
        f"({dataset.place(row, 'censored')}). Correct it, or keep one of the two columns."
        for other in others
        for row in np.flatnonzero(event & ~other).tolist()
    ]
    refuse(contradictions)
    words = [*columns.values(), _words(dataset.text("fate"))]
    cured = np.any([list(map(_is_cure, column)) for column in words], axis=0)
    texts = (f"The column {name!r} was taken to say who reached the endpoint." for name in worded)
    return event, np.where(cured, 1, np.nan), [Note("info", "event_column", text) for text in texts]


def _other_columns(dataset: Dataset) -> dict[str, list[str]]:
    header = dataset.outline.chosen.get("fate", "fate")
    fates = {header: dataset["fate"]} if "fate" in dataset else {}
    return {name: _words(cells) for name, cells in {**fates, **dataset.others}.items()}


def _in_words(dataset: Dataset) -> dict[str, list[str]]:
    """A column, whatever its header, that says of every tumour whether it regrew."""
    for header, words in _other_columns(dataset).items():
        if any(map(REGROWTH.search, set(words))) and None not in _meanings(words):
            return {header: words}
    return {}


def _words(cells: Array) -> list[str]:
    return [str(cell).strip().casefold() for cell in cells]


def _is_cure(word: str) -> bool:
    return fate_of(word) == Fate.CURED or bool(LOCAL_CONTROL.fullmatch(word))


def _meanings(words: list[str], ticks_censor: bool = False) -> list[bool | None]:
    """Whether each cell says that the endpoint was reached; None if it is unclear."""
    # Beside "regrew", a death is a loss. Beside "alive" it might be the event itself.
    in_words = any(map(REGROWTH.search, words))
    lost = set(Fate) - {Fate.SACRIFICED} if in_words else {Fate.END, Fate.CURED, Fate.NONE}

    def meaning(word: str) -> bool | None:
        if word in YES | NO or (not word and ticks_censor):
            return (word in YES) != ticks_censor
        if REGROWTH.search(word):
            return not DENIAL.search(word)
        if standard_words(word) and fate_of(word) in lost | {Fate.SIZE}:
            return fate_of(word) == Fate.SIZE
        return False if _is_cure(word) else None

    return [meaning(word) for word in words]


def _without_events(dataset: Dataset) -> Note:
    """With no event column every time is an event, so look for signs that some are not."""
    for header, cells in _other_columns(dataset).items():
        words = set(cells)
        ticks = words & (YES | NO) and len(words) > 1 and words <= YES | NO | {""}
        if ticks or any(REGROWTH.search(w) and DENIAL.search(w) for w in words):
            raise InputError(
                f"The column {header!r} may say which animals reached the endpoint. If it does, use "
                f"{mention('column', f'event={header}')} (or 'censored={header}'). If they all "
                "reached it, add a column named event that holds 1."
            )
        known = (word for word in sorted(words) if standard_words(word) or _is_cure(word))
        if lost := [word for word in known if fate_of(word) not in (Fate.SIZE, Fate.SACRIFICED)]:
            raise InputError(
                f"The column {header!r} holds {lost[0]!r}, so some animals may not have reached the "
                "endpoint. Add a column named event, with 0 for those and 1 for the others."
            )
    text = "The file has no event column, so every animal is taken to have reached the endpoint."
    longest = dataset["time"].max()
    if (tied := int((dataset["time"] == longest).sum())) < 3:
        return Note("info", "no_event_column", text)
    text += (
        f" But {tied} share the last day, {longest:g}. If the study ended then, add a column "
        "named event with 0 for them and 1 for the others."
    )
    return Note("warning", "no_event_column", text)
