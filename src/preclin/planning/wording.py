"""A plan's figures as its report writes them."""

import math

from preclin.planning.counts import Measure
from preclin.planning.curve import Curve
from preclin.planning.question import Question
from preclin.presentation.wording import number


def percent(share: float, decimals: int = 0) -> str:
    """Never rounded up to certainty, or down to none."""
    text = f"{share:.{decimals}%}"
    if decimals == 0 and text in ("0%", "100%") and 0 < share < 1:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return text


def percents(measure: Measure, decimals: int = 0) -> str:
    """'68% (65 to 71%)', or nothing if there is no such figure."""
    if measure.n == 0:
        return ""
    value, lower, upper = (
        percent(x, decimals) for x in (measure.value, measure.lower, measure.upper)
    )
    return f"{value} ({lower[:-1]} to {upper})"


def brief(measure: Measure, decimals: int = 0) -> str:
    """For a table's cell: '68% (65–71)'."""
    return percents(measure, decimals).replace(" to ", "–").replace("%)", ")")


def numbers(measure: Measure) -> str:
    """'0.0351 ± 0.0004', to the places that its Monte Carlo error allows."""
    if measure.n == 0:
        return ""
    if math.isinf(measure.value):
        return "open"
    margin = (measure.upper - measure.lower) / 2
    if not 1e-9 < margin < 1e7:
        return number(measure.value, 2)
    places = max(-math.floor(math.log10(margin / 2)), 0)
    value = round(measure.value, places) + 0.0  # not −0
    return f"{value:,.{places}f} ± {margin:,.{places}f}".replace("-", "−")


def size_needed(curve: Curve) -> str:
    needed = curve.needed
    return f"{needed.size:,.0f}" if needed.reached else f"more than {curve.sizes[-1]:,}"


def size_range(curve: Curve) -> str:
    """The size with its Monte Carlo interval, where that holds more than one size."""
    needed = curve.needed
    if not needed.reached or needed.lower == needed.upper:
        return size_needed(curve)
    upper = f"–{needed.upper:,.0f}" if math.isfinite(needed.upper) else " or more"
    return f"{needed.size:,.0f} ({needed.lower:,.0f}{upper})"


def experiment(question: Question, size: float) -> str:
    """'8 mice per arm (32 mice in all)'."""
    planning, total = question.planning, question.total(size)
    in_all = "" if total == size else f" ({total:,} {planning.total_unit} in all)"
    return f"{size:,.0f} {planning.unit}{in_all}"


def target(question: Question) -> str:
    return f"{100 * question.target:g}%"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def description(question: Question, method: str) -> str:
    return next(m.description for m in question.planning.methods if m.name == method)


def labels(question: Question, comparisons: int) -> list[str]:
    """A name for each column of the outcomes."""
    name = question.planning.comparisons
    named = list(name(question.scenario)) if name else []
    return [named[i] if i < len(named) else f"Comparison {i + 1}" for i in range(comparisons)]
