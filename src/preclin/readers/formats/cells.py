"""What the text of one cell can be: a number, a date, a time, a blank or a word."""

import math
import re
from collections.abc import Iterable
from datetime import date, datetime
from typing import Any

from preclin.readers.formats.words import TIME_WORDS, words

BLANK, MISSING, NUMBER, DATE, WORD = range(5)
NOT_AVAILABLE = frozenset({"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "<NA>"})
UNMEASURED = re.compile(
    r"n\.?/?[adm]\.?|nan|null|none|<na>|[-–—.?/x*]+|#.+[!?]|#n/a|#nv|missing|missed|skipped"
    r"|no data|not (measured|done|available|recorded|taken|weighed|determined)",
    re.I,
)
DAYS_IN = {"minutes": 1 / 1440, "hours": 1 / 24, "days": 1.0, "weeks": 7.0, "months": 365.25 / 12}
# A spreadsheet's own count of days, which shows when a cell loses its date format.
_SERIAL_DATES = 36_526, 54_789  # the years 2000 to 2049
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+|\d{1,3}([ '’]\d{3})+([.,]\d+)?)([eE][-+]?\d+)? ?%?")
_EITHER_MARK = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[-+]?\d{1,3}(([.,])\d{3})(\2\d{3})*((?!\2)[.,]\d+)?")
_CLOCK = r"(?:[ T,]+(\d\d?):(\d\d)(?::[\d.]+)? ?([ap]m)?(?:Z|[-+]\d\d:?\d\d)?)?"
_DATE = re.compile(r"(\d{4}|\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)" + _CLOCK, re.I)
_MONTH = rf"({'|'.join(MONTHS)})[a-z]*\.?"
_NAMED_DATE = re.compile(
    rf"(?:[a-z]+day,? )?(?:(\d\d?)(?:st|nd|rd|th|\.)?[- /]?{_MONTH}|{_MONTH}[- ](\d\d?))"
    r"(?:[-, /]+(\d{4}|\d\d))?" + _CLOCK,
    re.I,
)
_UNITS = "|".join(sorted(TIME_WORDS, key=len, reverse=True))
_AMOUNT = r"([-+]?\d+(?:[.,]\d+)?)"
_TIME_FIRST = re.compile(rf"(?<![^\W\d_])({_UNITS}|x|t|time)[ ._:#]*{_AMOUNT}(?![\d/])", re.I)
_TIME_LAST = re.compile(rf"{_AMOUNT}(?:st|nd|rd|th)? ?({_UNITS})(?![^\W_])", re.I)
_TIME_OF = re.compile(
    r"(tv|vol|volume|bw|weight|length|width|height)[ _.]*(\d+)|第? ?(\d+) ?天", re.I
)
_SHORT_DATE = re.compile(r"(\d\d?)(?:/(\d\d?)|\.(\d\d?)\.)")
_BASELINES = frozenset({"baseline", "bl", "start"})


def kind_of(text: str) -> int:
    if not text:
        return BLANK
    if text.removeprefix("-").replace(".", "", 1).isdecimal():
        return NUMBER
    if _DATE.fullmatch(text) or _NAMED_DATE.fullmatch(text) or _SHORT_DATE.fullmatch(text):
        return DATE
    if _NUMBER.fullmatch(text.replace("−", "-")):
        return NUMBER
    return MISSING if UNMEASURED.fullmatch(text) else WORD


def has_either_mark(text: str) -> bool:
    """Whether it is like 1,234, which may be a little over one or over a thousand."""
    return text[-4:-3] in (".", ",") and bool(_EITHER_MARK.fullmatch(text))


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks that these numbers show beyond doubt."""
    marks = set()
    for text in texts:
        mark = "." if text.rfind(".") > text.rfind(",") else ","
        if mark in marks and text.count(mark) == 1:
            continue
        if mark in text and not has_either_mark(text) and kind_of(text) == NUMBER:
            marks.add(mark if text.count(mark) == 1 else ".,".replace(mark, ""))
    return marks


def to_number(text: str, mark: str = ".") -> float:
    """The number, or NaN. `mark` is the decimal mark of those that could have either."""
    if mark == "." and text.removeprefix("-").replace(".", "", 1).isdecimal():
        number = float(text)
        return number if math.isfinite(number) else math.nan
    text = text.replace("−", "-")
    if not _NUMBER.fullmatch(text):
        return math.nan
    digits = re.sub("[ '’%]", "", text)
    if grouped := _GROUPED.fullmatch(digits):
        several = grouped[3] or grouped[4]
        if several or (grouped[2] != mark and has_either_mark(digits)):
            digits = digits.replace(grouped[2], "")
    try:
        number = float(digits.replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


def to_date(text: str, order: str, with_clock: bool = False) -> float:
    """The date as a count of days, or NaN. `order`, dmy or mdy, settles 03/04/2025."""
    if found := _SHORT_DATE.fullmatch(text):
        text = f"{found[1]}/{found[2] or found[3]}/01"
    if found := _DATE.fullmatch(text):
        first, _, second, third, *clock = found.groups()
        day, month, year = (first, second, third) if order == "dmy" else (second, first, third)
        if len(first) == 4:
            year, month, day = first, second, third
    elif found := _NAMED_DATE.fullmatch(text):
        before, name, other_name, after, year, *clock = found.groups()
        day, month = before or after, MONTHS.index((name or other_name).lower()) + 1
    else:
        if not is_serial(serial := to_number(text)):
            return math.nan
        return date(1899, 12, 30).toordinal() + (serial if with_clock else math.floor(serial))
    try:
        days = date(int(year or 1) + (2000 if len(year or "") < 4 else 0), int(month), int(day))
    except ValueError:
        return math.nan
    hours, minutes, half = clock
    if not (with_clock and hours):
        return days.toordinal()
    hour = int(hours) % 12 + 12 * (half.lower() == "pm") if half else int(hours)
    return days.toordinal() + (hour + int(minutes) / 60) / 24


def is_serial(number: float) -> bool:
    return _SERIAL_DATES[0] <= number < _SERIAL_DATES[1]


def lacks_year(text: str) -> bool:
    found = _NAMED_DATE.fullmatch(text)
    return bool((found and not found[5]) or _SHORT_DATE.fullmatch(text))


def labelled_time(text: str) -> tuple[float, str, str] | None:
    """The amount, unit and remaining words of a label such as 'D7', '48 h' or 'Day 7 width'."""
    text = text.replace("−", "-")
    if text.casefold() in _BASELINES:
        return 0.0, "", ""
    if found := _TIME_OF.fullmatch(text):
        return float(found[2] or found[3]), "", found[1] or ""
    if found := _TIME_FIRST.search(text):
        unit, amount = found.groups()
        if found[0].startswith("X."):  # R writes the header -1 as X.1
            amount = "-" + amount
        elif unit.lower() in ("x", "t") and found.start() and text[found.start() - 1].isdigit():
            return None
    elif found := _TIME_LAST.match(text):
        amount, unit = found.groups()
    else:
        return None
    rest = f"{text[: found.start()]} {text[found.end() :]}".strip(" _.-:,")
    return float(amount.replace(",", ".")), TIME_WORDS.get(unit.lower(), ""), rest


def is_time_label(text: str) -> bool:
    found = labelled_time(text)
    return found is not None and len(words(found[2])) <= 4


def as_text(value: Any) -> str:
    """A workbook's or a DataFrame's value as it would be typed."""
    if type(value) is str:
        return value
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    if hasattr(value, "total_seconds"):
        return f"{value.total_seconds() / 86400:.15g} days"
    return "" if value is None else str(value)
