"""Numbers and lists as a report writes them."""

import math
from collections.abc import Callable, Iterable
from typing import Protocol

from preclin.core.result import Tone

TONES: dict[int, Tone] = {-1: "benefit", 0: "neutral", 1: "harm"}  # by an effect's sign on growth


class Bounded(Protocol):
    """An estimate with its interval. NaN is unknown, and an infinite bound is open."""

    @property
    def estimate(self) -> float: ...
    @property
    def lower(self) -> float: ...
    @property
    def upper(self) -> float: ...


def number(value: float, digits: int = 3, decimals: int | None = None) -> str:
    """To `decimals` places, or else to about `digits` figures with no exponent at everyday sizes."""
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if decimals is not None and abs(value) < 1e7:
        text = f"{value:z,.{decimals}f}"
    elif 10 ** (digits - 1) <= abs(value) < 1e7:
        text = f"{value:,.0f}"
    else:
        text = f"{value:z.{digits}g}"
    return "−" + text[1:] if text.startswith("-") else text


def percent(share: float, decimals: int = 0) -> str:
    """0.25 as "25%". A share is never rounded up to all, or down to none."""
    if decimals == 0 and (0 < share < 0.005 or 0.995 <= share < 1):
        share, decimals = min(max(share, 0.001), 0.999), 1
    return number(100 * share, decimals=decimals) + "%"


def interval(
    lower: float,
    upper: float,
    digits: int = 3,
    unit: str = "",
    write: Callable[[float], str] | None = None,
) -> str:
    """An interval that may be open at either end. `write` replaces `number` for its bounds."""
    low, high = ((write(end) if write else number(end, digits)) + unit for end in (lower, upper))
    if math.isfinite(lower):
        return f"{low} to {high}" if math.isfinite(upper) else f"{low} or more"
    return f"{high} or less" if math.isfinite(upper) else "unbounded"


def bounds(row: Bounded, write: Callable[[float], str] = number) -> str:
    """The interval of an estimate, or "" if it has no bound."""
    known = math.isfinite(row.lower) or math.isfinite(row.upper)
    return interval(row.lower, row.upper, write=write) if known else ""


def with_interval(row: Bounded, write: Callable[[float], str] = number) -> str:
    """'1.2 (0.8 to 1.9)', or as much of it as is known."""
    if not math.isfinite(row.estimate):
        return ""
    if math.isnan(row.lower) and math.isnan(row.upper):
        return write(row.estimate)
    return f"{write(row.estimate)} ({interval(row.lower, row.upper, write=write)})"


def p_value(p: float) -> str:
    if p < 0.0001:
        return "< 0.0001"
    # Two figures would show 0.0496 and 0.0504 alike.
    return f"{p:.4f}" if 0.0495 <= p <= 0.0505 else f"{p:#.2g}"


def p_equals(p: float) -> str:
    text = p_value(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def count(n: float, noun: str, plural: str = "", digits: int = 3) -> str:
    """A number with its noun. One that is not whole is written to about `digits` figures."""
    shown = number(n, digits) if n % 1 else f"{n:,.0f}".replace("-", "−")
    return f"{shown} {noun if shown == '1' else plural or noun + 's'}"


def listed(names: Iterable[object], most: int = 12) -> str:
    """'a, b and c', cut short after `most` names."""
    items = [str(name) for name in names]
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def paragraph(*sentences: str | None) -> str:
    """The sentences that are there, one after another."""
    return " ".join(filter(None, sentences))
