"""What a title, a subhead or a sheet's name says of the numbers under it."""

import re
from dataclasses import replace

from preclin.core.vocabulary import Vocabulary
from preclin.readers.formats.words import UNITS, bare_key, key, word_set, words
from preclin.readers.layout import names
from preclin.readers.layout.names import MEASURES, role_of
from preclin.readers.layout.shapes import ROWS, Shape

DERIVED = "derived"  # means or ratios
SKIP = "skip"  # readings of something that is not wanted
# As a header WT is a weight and D1 a diameter. Elsewhere they are more often an arm and a mouse.
_SAYING_NOTHING = names.ANY_VALUE | {"wt", "d1", "d2", "d3"}
# Beside other words, only these name a measurement: "Long course" is an arm.
_PLAIN = word_set(
    "volume volumes vol tv weight weights bw bodyweight length width diameter mortality "
    "count counts"
)
_IDLE = frozenset(UNITS) | word_set(
    "tumor tumors body data raw task individual animal animals mouse mice of in by per to from vs "
    "and over time day baseline initial table summary standard loss gain csv tsv txt values s"
)
_TUMOURS = re.compile(r"tumors|tumor (growth|measurements?|data)( curves?| data)?")
_OF_TUMOURS = word_set("tumor tumors volume volumes tv size")
_LONGEST = 12  # words; more is a remark


def measure_of(text: str, vocabulary: Vocabulary, wanted: str | None = None) -> str:
    """The role that the text names, DERIVED, SKIP, or "" if it names nothing.

    `wanted` is the user's name for the value, which then replaces the usual one.
    """
    found = words(text)
    if wanted and key(wanted) in (key(text), bare_key(text), *found):
        return vocabulary.value
    if key(text) in _SAYING_NOTHING or len(found) > _LONGEST or "based" in found:
        return ""
    role = role_of(text, vocabulary)
    if vocabulary.follows_tumours and (_TUMOURS.fullmatch(" ".join(found)) or names_both(text)):
        role = vocabulary.value
    elif role == "diameter":
        return role
    elif role not in (vocabulary.value, *MEASURES):
        role = _mentioned(found, vocabulary)
    rest = set(found) - _IDLE - names.DERIVED - names.SUMMARIES - {"group", "groups", "growth", "0"}
    summary = not names.SUMMARIES.isdisjoint(found) and {"mean", "average"}.intersection(found)
    if names.is_derived(text) and (role or summary or not rest):
        return DERIVED
    return SKIP if wanted and role == vocabulary.value else role


def _mentioned(found: tuple[str, ...], vocabulary: Vocabulary) -> str:
    telling = [word for word in found if word not in _IDLE and not word.isdigit()]
    if len(telling) > 1:
        telling = [word for word in telling if word in _PLAIN]
    roles = {role_of(word, vocabulary) for word in telling if word not in _SAYING_NOTHING}
    if "tumor weight" in " ".join(found):
        roles.discard("body_weight")
    return next((role for role in (vocabulary.value, *MEASURES, "fate") if role in roles), "")


def names_both(text: str) -> bool:
    """Whether it is like 'Tumour growth and body weight', and so tells neither from the other."""
    found = set(words(text))
    weights = found & {"bw", "bodyweight", "body", "and"}
    return bool(
        weights and found & {"weight", "weights", "bw", "bodyweight"} and found & _OF_TUMOURS
    )


def is_plain(title: str, vocabulary: Vocabulary) -> bool:
    """Whether a title names one measurement, and nothing else."""
    return bool(title) and not name_in(title, vocabulary) and not names_both(title)


def name_in(title: str, vocabulary: Vocabulary) -> str:
    """What is left of a title without its measurement: the arm of 'Tumour volume - Vehicle'."""
    measure = measure_of(title, vocabulary)
    if not measure:
        return title
    if _TUMOURS.fullmatch(" ".join(words(title))) or names_both(title):
        return ""
    rest = [
        part
        for part in title.split()
        if not words(part)
        or not set(words(part)) <= _PLAIN | _IDLE - {"mg", "kg", "ml", "gy"} | {"size"}
    ]
    named = measure != DERIVED and len(rest) < len(title.split())
    return re.sub(r"^[-–—:,; ]+|[-–—:,; ]+$", "", " ".join(rest)) if named else ""


def titles_of(shape: Shape) -> list[str]:
    """The block's titles, with any that sits in the corner of its header."""
    block, used = shape.block, {"", *(column.header for column in shape.labels)}
    keys = (block.vocabulary.subject, block.vocabulary.time, "date")
    corner = [
        t for t in block.text(block.head[:, 0]) if t not in used and block.role(t) not in keys
    ]
    return [*block.titles, *corner]


def with_corners_as_titles(shapes: list[Shape], vocabulary: Vocabulary) -> list[Shape]:
    """Where each block has another word over its animals, those words are titles, not headers."""
    single = [shape for shape in shapes if shape.layout == ROWS and len(shape.labels) == 1]
    corners = {shape.labels[0].header for shape in single}
    roles = {role_of(corner, vocabulary) for corner in corners}
    if len(corners) < 2 or "" not in roles or vocabulary.subject in roles:
        return shapes
    return [
        replace(shape, labels=[replace(shape.labels[0], header="")]) if shape in single else shape
        for shape in shapes
    ]
