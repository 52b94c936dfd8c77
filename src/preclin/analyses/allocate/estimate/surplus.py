"""Which of the mice that could be enrolled are. It is settled before any has an arm."""

import math
from collections import Counter

import numpy as np

from preclin.analyses.allocate.prepare import Enrolment
from preclin.core.arrays import Array, encode, positions
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.presentation.wording import count, listed


def rank_within(sets: Array, order: Array) -> Array:
    """Each item's place in its set, when all are taken in this order."""
    return positions(sets[order])[order.argsort()]


def chosen_mice(mice: Enrolment, wanted: list[int], rule: str, rng: np.random.Generator) -> Array:
    fit = _eligible(mice, wanted)
    return fit[_best(_oddness(mice, fit, rule, rng), mice.stratum[fit], wanted)] if wanted else fit


def chosen_cages(
    mice: Enrolment, wanted: list[int], rule: str, rng: np.random.Generator
) -> tuple[Array, list[int]]:
    """The mice, and each arm's number of cages. If numbers are set, every cage gives as many mice."""
    fit = _eligible(mice, wanted)
    if (unknown := mice.animal[fit][mice.cage[fit] == ""]).size:
        raise InputError(
            f"{mention('whole_cages', True)} needs each mouse's cage, and there is none for "
            f"{listed(unknown, 4)}. Fill in a column named Cage."
        )
    if not wanted:
        return fit, []
    cage, first = encode(mice.cage[fit])
    held, odd = np.bincount(cage), _oddness(mice, fit, rule, rng)
    fitting = [n for n in range(1, held.max() + 1) if not math.gcd(*wanted) % n]
    each = max((n for n in fitting if n * (held >= n).sum() >= sum(wanted)), default=0)
    if not each:
        holding = [
            f"{count(k, 'cage')} with {n}" for n, k in sorted(Counter(held.tolist()).items())
        ]
        raise InputError(
            f"The arms cannot be filled with as many mice from each cage, given {listed(holding)} "
            f"to enrol. Let {mention('per_arm')} be a multiple of what enough cages hold, or leave it "
            "out to use every cage."
        )
    best = rank_within(cage, odd.argsort()) < each
    full, cages = np.flatnonzero(held >= each), [size // each for size in wanted]
    taken = full[_best(np.bincount(cage, odd * best)[full], mice.stratum[fit][first][full], cages)]
    return fit[best & np.isin(cage, taken)], cages


def _eligible(mice: Enrolment, wanted: list[int]) -> Array:
    fit = np.flatnonzero(mice.reason == "")
    if len(fit) < max(sum(wanted), 2):
        reasons = Counter(filter(None, mice.reason))
        why = (
            f" Left out: {listed(f'{n} {text}' for text, n in reasons.items())}." if reasons else ""
        )
        steps = [f"lower {mention('per_arm')}"] if wanted else []
        if any(" than " in text for text in reasons):
            steps.append(f"widen {mention('min_volume')} and {mention('max_volume')}")
        if np.ptp(mice.dataset["day"]):
            steps.append(f"choose another day than {mice.day:g} with {mention('start_day')}")
        raise InputError(
            f"The arms need {count(sum(wanted), 'mouse', 'mice') if wanted else 'more mice'}, and "
            f"{len(fit)} can be enrolled.{why} Add mice{''.join(f', or {step}' for step in steps)}."
        )
    return fit


def _oddness(mice: Enrolment, fit: Array, rule: str, rng: np.random.Generator) -> Array:
    """The highest are left out first. Chance breaks ties."""
    size, stratum, chance = np.log(mice.volume[fit]), mice.stratum[fit], rng.random(len(fit))
    for own in (stratum == code for code in np.unique(stratum)):
        size[own] -= np.median(size[own])
    scores = {"extremes": abs(size), "smallest": -size, "largest": size, "random": chance}
    return scores[rule] + 1e-9 * chance


def _best(oddness: Array, stratum: Array, wanted: list[int]) -> Array:
    """The least odd of each stratum, in proportion, and in sets that the arms can share evenly."""
    rank, members = rank_within(stratum, oddness.argsort()), np.bincount(stratum)[stratum]
    sets = math.gcd(*wanted)
    size = sum(wanted) // sets if sets >= len(set(stratum.tolist())) else 1
    # A large stratum's turn comes more often, and a set that its stratum cannot fill comes last.
    own_set = rank // size
    turn = (own_set + 0.5) / members + ((own_set + 1) * size > members)
    return np.sort(np.lexsort((rank, stratum, turn))[: sum(wanted)])
