"""What an arm's name says that it was given: which drugs, how much of each, and when."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from preclin.tumours.arms import CONTROL_WORDS, plain_controls

RANK = "rank"  # the unit of low, middle and high
STATED = "¤"  # the unit of a number that is known to be a dose
_MASS = {"ng": 1e-6, "ug": 1e-3, "μg": 1e-3, "mcg": 1e-3, "mg": 1.0, "g": 1e3}
# How a unit is written, without its punctuation: the unit that it counts in, and how many of that.
UNITS = {
    **{mass + per: (f"mg{to}", size) for mass, size in _MASS.items()
       for per, to in (("", ""), ("kg", "/kg"), ("m2", "/m²"), ("ml", "/mL"))},
    "mpk": ("mg/kg", 1.0), "mkg": ("mg/kg", 1.0), "gy": ("Gy", 1.0), "cgy": ("Gy", 0.01),
    "mbq": ("MBq", 1.0), "kbq": ("MBq", 1e-3), STATED: ("", 1.0),
    "nm": ("µM", 1e-3), "um": ("µM", 1.0), "μm": ("µM", 1.0),
}  # fmt: skip
RANKS = {"low": 1, "lo": 1, "mid": 2, "middle": 2, "med": 2, "medium": 2, "intermediate": 2}
RANKS |= {"high": 3, "hi": 3}
_NUMBER = r"(?<![\d.,])(?P<number>\d+(?:[.,]\d+)?|\.\d+)"
_UNIT = (
    rf"(?:[nuμm]g|mcg|[gu](?=[ _/]?kg)|mpk|mkg|c?gy|[mk]bq|[uμm]ci|iu|ppm|[nuμ](?:mol|(?-i:M))|{STATED})"
    r"(?:[ _/.·]*(?:per )?(?:kg(?:\^?[⁻-]1)?|ml|m\^?2))?(?![^\W_])"
)
_WHEN = (
    r"(?:q\.?\d*\.?[dwh]\w*|q\.?o\.?d|[bt]\.?i\.?[dw]|p\.?o|i\.?[pvtm]|s\.?[cq]|oral\w*|daily|weekly"
    r"|once|twice)(?![^\W_])"
)
_END = r"[\s_,;:()\[\]-]*"
_DOSES = (
    re.compile(rf"{_NUMBER}[ _-]?(?P<unit>{_UNIT})", re.I),
    re.compile(rf"(?<![^\W_])(?P<rank>{'|'.join(RANKS)})(?=[ _-]*dose|{_END}(?:$|{_WHEN}))", re.I),
    # A hyphen or a letter before a bare number makes it part of a name, as in AB-123.
    re.compile(rf"(?:(?<![^\s_(\[=@])|(?<=dose)){_NUMBER}(?={_END}$|[ _]{_WHEN}|_\w+_\d)", re.I),
)
_AND = re.compile(r"[+&]|[\s_](?:plus|and|with|w/)[\s_]", re.I)
_ASIDE = re.compile(r"[(\[,]?\s*\bn ?= ?\d+[)\]]?", re.I)
_IDLE = re.compile(r"(?<![^\W_])(doses?|alone|only)(?![^\W_])", re.I)
_ORDINAL = re.compile(
    rf"(?:(?:g|gr|grp|group|arm|cohort)[ _.]*(?:\d+|[a-z](?![^\W_]))|[a-z](?=[.):])"
    rf"|\d\d?(?![.,p]?\d|[ _-]?{_UNIT}| ?[x×*] ?\d|$))[\s.):_–-]*",
    re.I,
)


def words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+", re.sub(r"\.(?!\d)", "", text.casefold())))


@dataclass(frozen=True)
class Agent:
    """One drug of a regimen. `dose` is None if none is given; a `bare` one had no unit."""

    drug: tuple[str, ...]
    schedule: tuple[str, ...] = ()
    dose: float | None = None
    unit: str = ""
    bare: bool = field(default=False, compare=False)
    name: str = field(default="", compare=False)  # as it was written, without the dose

    @property
    def inert(self) -> bool:
        return self.dose == 0 or bool(plain_controls([" ".join(self.drug)]))

    @property
    def marks(self) -> set[str]:
        """The words that set it apart from a plain control."""
        return {*self.drug, *self.schedule} - CONTROL_WORDS

    def may_be(self, other: "Agent") -> bool:
        """A combination's name often leaves out its partner's dose and schedule."""
        same_dose = self.dose is None or other.dose in (None, self.dose)
        same_days = self.schedule == other.schedule or not (self.schedule and other.schedule)
        return self.drug == other.drug and same_dose and same_days


def unnumbered(names: Sequence[str], control: int) -> list[str]:
    """Without the "G2:" or "3." that they begin with, if each treated arm has its own."""
    found = [_ORDINAL.match(name.strip()) for name in names]
    own = [match and words(match[0]) for place, match in enumerate(found) if place != control]
    if not all(own) or len(set(own)) < len(own):
        return list(names)
    return [name.strip()[m.end() if m else 0 :] for name, m in zip(names, found, strict=True)]


def regimens(names: Sequence[str]) -> list[list[Agent]]:
    # Beside 2,5 the comma of 1,250 is a decimal one too.
    commas = any(re.search(r"\d,(?!\d{3}(?!\d))\d|\b0,\d", name) for name in names)
    names = [re.sub(r"(?<=\d),(?=\d)", "." if commas else "", name) for name in names]
    names = [re.sub(rf"(?i)(?<=\d)p(?=\d+[ _]?{_UNIT})", ".", name) for name in names]  # 0p3mpk
    names = [re.sub(r"(?i)/d(ay)?\b", " daily", name) for name in names]
    plain = str.maketrans("µ²¹−", "μ21-")
    pieces = (_AND.split(_ASIDE.sub(" ", name.translate(plain))) for name in names)
    return [[agent for piece in own for agent in _agents(piece)] for own in pieces]


def _agents(piece: str) -> Iterator[Agent]:
    found = next(filter(None, ([*pattern.finditer(piece)] for pattern in _DOSES)), [])
    if not found:
        yield _agent(piece, "")
    start = 0
    for match in found:
        end = None if match is found[-1] else match.end()
        before, after, parts = (
            piece[start : match.start()],
            piece[match.end() : end],
            match.groupdict(),
        )
        start = match.end()
        if "rank" in parts:
            yield _agent(before, after, RANKS[parts["rank"].casefold()], RANK)
            continue
        written = parts.get("unit", STATED)
        unit, size = UNITS.get(re.sub(r"[ _/.·^⁻1-]|per", "", written.casefold()), (written, 1.0))
        dose = float(f"{float(parts['number']) * size:.9g}")
        yield _agent(before, after, dose, unit, "unit" not in parts)


def _agent(
    before: str, after: str, dose: float | None = None, unit: str = "", bare: bool = False
) -> Agent:
    """The drug stands before its dose, unless nothing does. All else is its schedule."""
    if dose is not None:  # "Low dose" adds nothing to an amount
        before, after = (_DOSES[1].sub("", part) for part in (before, after))
    before, after = (_IDLE.sub("", part) for part in (before, after))
    drug, rest = (before, after) if words(before) else (after, "")
    when = re.search(rf"(?<![^\W_]){_WHEN}", drug, re.I)
    if when and (when.start() or dose is not None):
        drug, rest = drug[: when.start()], f"{drug[when.start() :]} {rest}"
    name = " ".join(re.sub(r"[()\[\]]", " ", part).strip(" _,;:=@/-–") for part in (drug, rest))
    return Agent(words(drug), words(rest), dose, unit, bare, " ".join(name.split()))
