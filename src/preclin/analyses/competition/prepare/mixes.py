"""Which mice share one reading of their input, because their mix of cells was read only once."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from preclin.analyses.competition.prepare.mice import Pairs
from preclin.analyses.competition.prepare.readings import rounding_step
from preclin.core.arrays import Array

CHANCE = 1e-3  # ties that rounding would give less often than this are copies of one reading
LEAST_REPEATS = 3  # one or two ties can be chance however fine the rounding


def input_readings(mice: Pairs, experiments: Sequence[Array]) -> Array:
    """A number for each mouse's input reading, under the number of mice in its experiment.

    Equal inputs are one reading if there are far more ties than rounding explains. So they are if
    all mice of each guide, or of each day, tie, unless the rest of the file shows that to be chance.
    """
    step = _step(mice)
    shared, by_group, ties, pairs = [], [], 0, 0
    number = np.zeros(len(mice.day), int)
    for own in experiments:
        number[own], inputs, guides = np.arange(len(own)), mice.before[own], mice.guide[own]
        counts = Counter(inputs.tolist())
        repeats = len(own) - len(counts)
        if repeats and _beyond_chance(inputs, step):
            shared.append(own)
        elif _follow(inputs, guides) or (repeats > 1 and _follow(inputs, mice.day[own])):
            by_group.append((own, repeats))
        else:
            ties += sum(math.comb(count, 2) for count in counts.values())
            pairs += math.comb(len(own), 2)
    usual, tie = 2 * (len(shared) + len(by_group)) >= len(experiments), (ties + 0.5) / (pairs + 1)
    for own in shared + [own for own, repeats in by_group if usual or tie**repeats < CHANCE]:
        number[own] = np.unique(mice.before[own], return_inverse=True)[1]
    return number


def _follow(inputs: Array, groups: Array) -> bool:
    return len(set(zip(groups, inputs, strict=True))) == len(set(groups)) < len(groups)


def _step(mice: Pairs) -> float:
    """Between possible inputs: their last decimal, or the least gap if shares come from counts."""
    shares = np.unique(np.r_[mice.before, mice.after].round(12))
    decimal = rounding_step(mice.before)
    gap = np.diff(shares).min(initial=1)
    on_grid = (abs(shares / gap - np.round(shares / gap)) < 1e-6).all()
    return max(gap, decimal) if on_grid else decimal or gap


def _beyond_chance(inputs: Array, step: float) -> bool:
    """By the ways to sort the mice into so few values, times the chance of that many ties."""
    inputs = inputs[(inputs > 0) & (inputs < 1)]
    mice, values = len(inputs), len(np.unique(inputs))
    if values in (1, mice):
        return False
    repeats, tie = mice - values, step / (2 * math.sqrt(math.pi) * inputs.std())
    ways = min(
        mice * math.log(values) - math.lgamma(values + 1),
        repeats * math.log(math.comb(mice, 2)) - math.lgamma(repeats + 1),
    )
    return repeats >= LEAST_REPEATS and ways + repeats * math.log(tie) < math.log(CHANCE)
