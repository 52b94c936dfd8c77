"""The words of a cell, whatever their spelling, and the units among them."""

import re
import unicodedata
from functools import lru_cache

TIME_WORDS = {
    **dict.fromkeys(("d", "day", "days", "tag", "jour", "j", "dia", "día", "dpi", "sd"), "days"),
    **dict.fromkeys(("w", "wk", "wks", "week", "weeks", "woche", "semaine", "semana"), "weeks"),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), "hours"),
    **dict.fromkeys(("min", "mins", "minutes"), "minutes"),
    **dict.fromkeys(("month", "months"), "months"),
}
UNITS = {
    **{"mm3": "mm³", "cm3": "cm³", "cc": "cm³", "ml": "mL", "ul": "µL", "μl": "µL", "mm2": "mm²"},
    **{"mm": "mm", "cm": "cm", "g": "g", "grams": "g", "kg": "kg", "mg": "mg", "gy": "Gy"},
    **{"cgy": "cGy", "mbq": "MBq", "kbq": "kBq", "mpk": "mg/kg", "percent": "%"},
}
_RATE = re.compile(r"\b[mµμun]?(g|Gy|Bq|p|photons) ?/ ?(kg|m[2²]|m[lL]|day|s|sec)\b[^\s)\]]*")
BRACKETS = re.compile(r"\(.*?\)|\[.*?\]")


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


@lru_cache(maxsize=4096)
def words(text: str) -> tuple[str, ...]:
    """The words of a header, whatever their case, accents and punctuation."""
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text[:200].replace("^", ""))
    text = unicodedata.normalize("NFKD", text.replace("%", " percent ")).casefold()
    text = re.sub("[\u0300-\u036f]", "", text).replace("tumour", "tumor")
    return tuple(re.findall(r"[mc]m[23]|[^\W\d_]+|\d+", re.sub(r"\b([mc]m) ([23])", r"\1\2", text)))


def key(text: str) -> str:
    return "".join(words(text))


def bare_key(header: str) -> str:
    """The key of a header without its unit in brackets."""
    return key(BRACKETS.sub(" ", header))


def name_key(text: str) -> str:
    """What two spellings of one name share. A spreadsheet may have dropped the 0 of 012."""
    name = text.casefold().replace(" ", "").rstrip(".")
    return (name.lstrip("0") or "0") if name.isdecimal() else name


def unit(header: str) -> str:
    if found := _RATE.search(header):
        return found[0].replace(" ", "").replace("m2", "m²")
    return next((UNITS[word] for word in reversed(words(header)) if word in UNITS), "")


def time_unit(header: str) -> str:
    units = [TIME_WORDS[word] for word in words(header) if word in TIME_WORDS]
    if units and BRACKETS.search(header):
        return units[-1]
    return units[0] if units else "hours" if key(header) == "elapsed" else ""


def is_unit(text: str) -> bool:
    """Whether a cell holds nothing but a unit, as in a row of them under the headers."""
    return all(w in UNITS or w in TIME_WORDS or w in ("unit", "units") for w in words(text))


def is_dose(header: str) -> bool:
    """Whether a header names an amount of drug or radiation, and no time."""
    doses = word_set("dose doses dosage concentration conc gy mpk nm um μm log")
    amounts = doses.intersection(words(header)) or unit(header) in ("mg/kg", "µg/mL", "ng/mL")
    return bool(amounts) and word_set("time day days week weeks hours").isdisjoint(words(header))
