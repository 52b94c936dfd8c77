"""The draw: which mice are spare, each other mouse's arm, and the codes that hide the arms."""

import math
import zlib
from collections import Counter
from dataclasses import dataclass
from itertools import product

import numpy as np

from preclin.analyses.allocate.estimate.deal import Deck, acceptable, deals
from preclin.analyses.allocate.estimate.surplus import chosen_cages, chosen_mice, rank_within
from preclin.analyses.allocate.options import Options
from preclin.analyses.allocate.prepare import Enrolment
from preclin.core.arrays import Array, encode
from preclin.core.errors import InputError
from preclin.core.mentions import mention

# How many times closer than by chance the arms should lie.
VOLUME, SPREAD, OTHER, COUNT = 15.0, 7.0, 4.0, 50.0
# They spell no word, date or number, and have no order.
CODES = ["".join(code) for code in product("BCDFGHJKLMNPRTVX", "BCDFGHJKLMNPRTVX", "23456789")]


@dataclass(frozen=True)
class Allocation:
    """Each mouse's place among the arms (−1 if it is left out), and its code.

    `acceptable` is the base-10 log of about how many allocations this one was drawn among.
    """

    arm: Array
    code: Array
    acceptable: float


def estimate(mice: Enrolment, options: Options) -> Allocation:
    # The sizes join the seed, so that a study run with another's settings still has its own draw.
    sizes = " ".join(f"{size:.5g}" for size in mice.volume[mice.reason == ""])
    rng = np.random.default_rng([options.seed or 0, zlib.crc32(sizes.encode())])
    arms, deck = candidates(mice, options, rng)
    arm = arms[rng.integers(len(arms))]
    return Allocation(arm, _codes(mice, arm, options, rng), acceptable(deck))


def candidates(mice: Enrolment, options: Options, rng: np.random.Generator) -> tuple[Array, Deck]:
    """(deals, mice): allocations, any one of which is a fair draw."""
    wanted, count = options.wanted(), len(options.arms)
    if options.whole_cages:
        kept, wanted = chosen_cages(mice, wanted, options.surplus, rng)
    else:
        kept = chosen_mice(mice, wanted, options.surplus, rng)
    cage = encode(mice.cage[kept])[0]
    unit, first = encode(cage if options.whole_cages else kept)  # what is dealt
    if len(first) < count:
        raise InputError(
            f"{count} arms need at least {count} {'cages' if options.whole_cages else 'mice'}, and "
            f"{len(first)} can be enrolled. Give fewer {mention('arms')}, or enrol more."
        )
    # Chance also decides which arms get those that do not divide evenly.
    sizes = np.array(wanted or len(first) // count + (rng.permutation(count) < len(first) % count))
    values, gains = _features(mice, kept, unit)
    apart = np.zeros_like(first) if options.whole_cages else cage
    deck = Deck(sizes, encode(mice.stratum[kept][first])[0], apart, values, gains)
    dealt = deals(deck, rng)
    arms = np.full((len(dealt), len(mice.animal)), -1)
    arms[:, kept] = dealt[:, unit]
    return arms, deck


def _features(mice: Enrolment, kept: Array, unit: Array) -> tuple[Array, Array]:
    """A deck's `values` and `gains`. The last feature is the number of mice, for whole cages."""
    volume = _standard(mice.volume[kept])
    found = [volume, volume**2]
    # Even shares of each pairing of two strata are not yet even shares of either.
    crossed = mice.strata.values() if len(mice.strata) > 1 else ()
    for column in (c[kept] for c in (mice.weight, *mice.balanced.values(), *crossed)):
        if column.dtype == object:
            found += [1.0 * (column == kind) for kind, n in Counter(column).items() if n > 1]
        else:
            found.append(column)
    sums = [*(np.bincount(unit, _standard(column)) for column in found), np.bincount(unit)]
    gains = [VOLUME, SPREAD, *[OTHER] * (len(found) - 2), COUNT]
    return np.column_stack([*map(_standard, sums)]), np.array(gains)


def _standard(values: Array) -> Array:
    """With a mean of 0 and an SD of 1. A missing value counts as the mean."""
    known = values[np.isfinite(values)]
    if not known.size or np.ptp(known) < 1e-9 * max(abs(known).max(), 1e-3):
        return np.zeros(len(values))
    centred = np.nan_to_num(values - known.mean())
    return centred / centred.std()


def _codes(mice: Enrolment, arm: Array, options: Options, rng: np.random.Generator) -> Array:
    """An arm that is meant to be larger has more codes, or counting them would name it.

    Its codes lie over the cages as arms do, in no order that shows which belong together.
    """
    wanted, (of_cage, of_mouse) = options.wanted(), rng.random((2, len(arm)))
    order = np.lexsort((of_mouse, of_cage[encode(mice.cage)[0]]))
    place, part = rank_within(arm, order), np.zeros_like(arm)
    if size := math.gcd(*wanted):
        part = place // size if options.whole_cages else place % (np.array(wanted)[arm] // size)
    code = rng.permutation(np.array(CODES, object))[encode(arm, part)[0]]
    return np.where(arm < 0, "", code)
