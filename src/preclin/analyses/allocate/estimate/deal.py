"""A random deal that is balanced, and yet gives every mouse exactly its share of each arm.

Many deals are made at once, among which each mouse has its share. Two deals may then trade: where
two mice stand in opposite arms in them, both deals swap the two. Trades improve the balance and
leave the shares as they were. One of the deals is drawn at the end.
"""

import math
from dataclasses import dataclass

import numpy as np

from preclin.core.arrays import Array

DEALS = 48  # about as many are made at once
EVEN = 1e6  # the cost of an uneven count, which no gain in balance repays
ENOUGH = 1e5  # acceptable deals. A small study is balanced less tightly, so as to keep its share
TRADES_PER_ARM, MOST_TRADES = 80, 800
WINDOW_PER_ARM, WIDEST = 12, 120  # the mice among which a trade is sought


@dataclass(frozen=True)
class Deck:
    """What is dealt: mice, or whole cages.

    Attributes
    ----------
    sizes : (arms,)
        How many each arm gets.
    stratum, cage : (units,)
        Codes of the sets that are shared out evenly.
    values : (units, features)
        What is balanced, each with a mean of 0 and an SD of 1.
    gains : (features,)
        How many times closer than by chance the arms' means should lie.
    """

    sizes: Array
    stratum: Array
    cage: Array
    values: Array
    gains: Array


def deals(deck: Deck, rng: np.random.Generator) -> Array:
    """(deals, units): the arm of each unit. Any one of them is a fair draw."""
    arm, count = _first_deals(deck, rng), len(deck.sizes)
    scaled = deck.values * np.sqrt(_weights(deck)[0])
    alike = scaled @ scaled.T + EVEN * sum(
        weight * (code[:, None] == code) for weight, code in ((100, deck.stratum), (1, deck.cage))
    )
    # A deal costs Σ alike[i, j] / size over the pairs in each arm: the χ² of its imbalance.
    pull = (arm[:, None] == np.arange(count)[:, None]) @ alike / deck.sizes[:, None]
    steps, width = min(TRADES_PER_ARM * count, MOST_TRADES), min(WINDOW_PER_ARM * count, WIDEST)
    for heat in np.maximum(np.geomspace(4, 0.5, steps), 1):
        # Cage mates come together, as most trades that keep the cages spread are between them.
        window = np.argsort(rng.random(len(alike))[deck.cage])[:width]
        rows, first, second = _trades(arm, window, pull, alike, deck.sizes, heat, rng)
        left, joined = arm[rows, first], arm[rows, second]
        change = alike[second] - alike[first]
        pull[rows, left] += change / deck.sizes[left, None]
        pull[rows, joined] -= change / deck.sizes[joined, None]
        arm[rows, first], arm[rows, second] = joined, left
    return arm


def _first_deals(deck: Deck, rng: np.random.Generator) -> Array:
    """Cage by cage, the arms take turns in proportion. Each shuffle is begun at every turn."""
    units, count = len(deck.cage), len(deck.sizes)
    turns = min(units // math.gcd(*deck.sizes.tolist()), DEALS)
    arms = np.repeat(np.arange(count), deck.sizes)
    when = np.concatenate([(np.arange(size) + 0.5) / size for size in deck.sizes])
    found = []
    for _ in range(2 * math.ceil(DEALS / turns / 2)):
        turn = arms[np.lexsort((rng.random(count)[arms], when))]
        stratum, cage, unit = rng.random((3, units))
        place = np.lexsort((unit, cage[deck.cage], stratum[deck.stratum])).argsort()
        found.append(turn[(place + rng.integers(units) + np.arange(turns)[:, None]) % units])
    return np.concatenate(found).astype(np.int16)


def _trades(
    arm: Array,
    window: Array,
    pull: Array,
    alike: Array,
    sizes: Array,
    heat: float,
    rng: np.random.Generator,
) -> tuple[Array, Array, Array]:
    """Pairs the deals off, and draws at most one trade for each pair: its deals and its two units."""
    pairs = rng.permutation(len(arm)).reshape(2, -1)
    one, other = arm[:, window][pairs]
    there, back = one * len(sizes) + other, other * len(sizes) + one
    opposite = np.where(one < other, there, -1)[:, :, None] == back[:, None]
    pair, first, second = np.unravel_index(np.flatnonzero(opposite), opposite.shape)
    rows, first, second = pairs[:, pair], window[first], window[second]
    a, b = arm[rows, first], arm[rows, second]
    apart = alike[first, first] + alike[second, second] - 2 * alike[first, second]
    moved = (
        pull[rows, a, second] - pull[rows, a, first] + pull[rows, b, first] - pull[rows, b, second]
    )
    cost = (2 * moved + apart * (1 / sizes[a] + 1 / sizes[b])).sum(axis=0)
    # With Gumbel noise, the cheapest is a draw in proportion to exp(−cost / heat).
    cost = cost / heat - rng.gumbel(size=len(pair)) + rng.gumbel(size=len(one))[pair]
    order = np.lexsort((cost, pair))
    best = order[(np.diff(pair[order], prepend=-1) > 0) & (cost[order] < 0)]
    return rows[:, best].ravel(), np.tile(first[best], 2), np.tile(second[best], 2)


def acceptable(deck: Deck) -> float:
    """The base-10 log of about how many deals the draw is made among."""
    return _weights(deck)[1] / math.log(10)


def _weights(deck: Deck) -> tuple[Array, float]:
    """Each feature's weight in the cost, and the entropy of the draw if the means are normal."""
    whole, weights = _even_deals(deck), (deck.gains**2 - 1) / 2
    while True:
        scaled = deck.values * np.sqrt(weights)
        tight = 2 * np.linalg.eigvalsh(scaled.T @ scaled / len(scaled)).clip(0)
        left = whole - (len(deck.sizes) - 1) / 2 * (np.log1p(tight) - tight / (1 + tight)).sum()
        if left >= min(math.log(ENOUGH), 0.6 * whole) - 1e-6:
            return weights, left
        weights = 0.8 * weights


def _even_deals(deck: Deck) -> float:
    """The log of about how many deals share out every cage, or else every stratum, evenly."""
    share, total, variance = deck.sizes / deck.sizes.sum(), 0.0, np.zeros(len(deck.sizes))
    sets = np.bincount(deck.stratum * len(deck.cage) + deck.cage)
    for members in sets[sets > 0].tolist():
        each, part = np.divmod(members * share + 1e-9, 1)
        spare, takers = round(part.sum()), int((part > 1e-6).sum())
        odds = part[part > 1e-6]
        # Which arms take the spare ones; then which members go where.
        total += math.log(math.comb(takers, spare)) * _evenness(odds)
        total += math.lgamma(members + 1) - sum(map(math.lgamma, each + 1)) - part @ np.log1p(each)
        variance += part * (1 - part)
    # Only some of those choices fill every arm exactly.
    return max(total - np.log(np.maximum(2 * np.pi * np.sort(variance)[1:], 1)).sum() / 2, 0)


def _evenness(odds: Array) -> float:
    """The entropy of these chances, over what it would be if they were equal."""
    if not odds.size:
        return 0
    own, pooled = (-(p * np.log(p) + (1 - p) * np.log1p(-p)).mean() for p in (odds, odds.mean()))
    return own / pooled
