"""What the text of one cell can be: a number, a date, a time, a blank or a word."""

import math
import re
from collections.abc import Iterable
from datetime import date, datetime
from typing import Any

from preclin.readers.formats.words import TIME_WORDS, words

BLANK, MISSING, NUMBER, DATE, WORD = range(5)
LabelledTime = tuple[float, str, str]  # an amount, its unit or "", and the remaining words
NOT_AVAILABLE = frozenset({"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "<NA>"})
UNMEASURED = re.compile(
    r"n\.?/?[adm]\.?|nan|null|none|<na>|[-–—.?/x*]+|#.+[!?]|#n/a|#nv|missing|missed|skipped"
    r"|no data|not (measured|done|available|recorded|taken|weighed|determined)",
    re.I,
)
UNCALCULATED = "#UNCALCULATED!"  # stands for a formula that was saved without its value
CALIPERS = re.compile(r"([\d.,]+) ?[xX×*] ?([\d.,]+)(?: ?[xX×*] ?([\d.,]+))?(?: ?mm)?")
DAYS_IN = {"minutes": 1 / 1440, "hours": 1 / 24, "days": 1.0, "weeks": 7.0, "months": 365.25 / 12}
# A spreadsheet's own count of days, which shows when a cell loses its date format.
_SERIAL_DATES = 36_526, 54_789  # the years 2000 to 2049
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_NUMBER = re.compile(
    r"[-+]?(\d[\d.,]*|[.,]\d+|\d{1,3}([ '’]\d{3})+([.,]\d+)?)([eE][-+]?\d+)? ?%?\*?"
)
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
_TIME_FIRST = re.compile(
    rf"(?<![^\W\d_])({_UNITS}|x|t|time)[ ._:#=]*{_AMOUNT}(?![\d/]|(?-i:[OoIl])\d*\b)", re.I
)
_TIME_LAST = re.compile(rf"{_AMOUNT}(?:st|nd|rd|th)? ?({_UNITS})(?![^\W_])", re.I)
_TIME_OF = re.compile(
    r"(tv|vol|volume|bw|weight|length|width|height)[ _.]*(\d+)|第? ?(\d+) ?天", re.I
)
_WEEK_AND_DAY = re.compile(r"\bw(?:eek|k)?[ _]?(\d+)[ ,_.-]*d(?:ay)?[ _]?([0-7])\b", re.I)
_BRACKETED = re.compile(rf"\[ ?{_AMOUNT}\.? ?\]")
_DATE_WITHIN = re.compile(
    r"(?<!\d)(20\d\d)([-_.]?)([01]\d)\2([0-3]\d)(?!\d)|(?<!\d)\d\d?([-./])\d\d?\5(20)?\d\d(?!\d)"
    rf"|(?<!\d)\d\d?-?{_MONTH}-?(20)?\d\d(?!\d)",
    re.I,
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
    digits = re.sub("[ '’%*]", "", text)
    if grouped := _GROUPED.fullmatch(digits):
        several = grouped[3] or grouped[4]
        if several or (grouped[2] != mark and has_either_mark(digits)):
            digits = digits.replace(grouped[2], "")
    try:
        number = float(digits.replace(",", ".")) / (100 if "%" in text else 1)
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


def _baseline(text: str) -> LabelledTime | None:
    return (0.0, "", "") if text.casefold() in _BASELINES else None


def _in_brackets(text: str) -> LabelledTime | None:
    """'[4.]', as NumPy prints an array."""
    return (to_number(found[1]), "", "") if (found := _BRACKETED.fullmatch(text)) else None


def _week_and_day(text: str) -> LabelledTime | None:
    """'W2D1' is a week after 'W1D1', which is day 0."""
    found = _WEEK_AND_DAY.search(text.replace("_", " "))
    return found and (7.0 * int(found[1]) + int(found[2]) - 8, "days", _around(found))


def _measure_and_day(text: str) -> LabelledTime | None:
    found = _TIME_OF.fullmatch(text)
    return found and (float(found[2] or found[3]), "", found[1] or "")


def _unit_and_amount(text: str) -> LabelledTime | None:
    """'Day 7'. R writes the header -1 as X.1, and the x of '8x5' is no time."""
    found = _TIME_FIRST.search(text)
    if not found or (found[1] in "xXtT" and text[: found.start()][-1:].isdigit()):
        return None
    amount = float(found[2].replace(",", ".")) * (-1 if found[0].startswith("X.") else 1)
    return amount, TIME_WORDS.get(found[1].lower(), ""), _around(found)


def _amount_and_unit(text: str) -> LabelledTime | None:
    found = _TIME_LAST.match(text)
    return found and (
        float(found[1].replace(",", ".")),
        TIME_WORDS.get(found[2].lower(), ""),
        _around(found),
    )


TIME_RULES = (
    _baseline,
    _in_brackets,
    _week_and_day,
    _measure_and_day,
    _unit_and_amount,
    _amount_and_unit,
)


def labelled_time(text: str) -> LabelledTime | None:
    """A label such as 'D7', '48 h' or 'Day 7 width', by the first of `TIME_RULES` that fits."""
    return next(filter(None, (rule(text.replace("−", "-")) for rule in TIME_RULES)), None)


def amount_of(text: str) -> float:
    """The number in a time, whatever its unit; or NaN."""
    return to_number(text) if kind_of(text) == NUMBER else (labelled_time(text) or (math.nan,))[0]


def labelled_date(text: str) -> tuple[str, str] | None:
    """The date and the remaining words of a label such as 'CT_volume_2031-05-05'."""
    if not (found := _DATE_WITHIN.search(text)):
        return None
    when = f"{found[1]}-{found[3]}-{found[4]}" if found[1] else found[0]
    valid = any(math.isfinite(to_date(when, order)) for order in ("dmy", "mdy"))
    return (when, _around(found)) if valid else None


def _around(found: re.Match[str]) -> str:
    return f"{found.string[: found.start()]} {found.string[found.end() :]}".strip(" _.-:,")


def is_time_label(text: str) -> bool:
    """Whether it holds a day or a date, and few words besides."""
    found = labelled_date(text) or labelled_time(text)
    return found is not None and len(words(found[-1])) <= 4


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
