"""Many markers against several responses, within strata, by Kendall's count of agreeing pairs.

For a marker with two values that is the Mann-Whitney test. Its law under shuffling depends only on
the sizes of the strata and of the marker's ties, so no outlier on either side can bend a p-value.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from preclin.core.arrays import Array, encode

LEAST_APART = 2  # units that differ from the commonest value of their stratum
BLOCK = 30_000  # values of markers that are worked on at once
TILTS = 128


@dataclass(frozen=True)
class Screen:
    """Arrays are (responses, markers). `p` is NaN where a marker varies too little to be tested.

    Attributes
    ----------
    agreement
        Pairs of units that marker and response put in the same order, less those in opposite order.
    slope, se, df
        Of least squares, with an intercept for each stratum.
    spread
        The marker's SD within strata.
    """

    p: Array
    agreement: Array
    units: Array
    slope: Array
    se: Array
    df: Array
    spread: Array


@dataclass(frozen=True)
class Responses:
    """Units that were followed for different times, so each pair is compared at its last shared one.

    Such comparisons need not put the units in one order, which only makes the test cautious.

    Attributes
    ----------
    values : (responses, units)
        The stratum's mean, plus the unit's mean difference from the units of its stratum.
    members, signs
        For each stratum: its units, and the signs of their differences as (responses, units, units).
    """

    values: Array
    members: list[Array]
    signs: list[Array]

    @classmethod
    def of(cls, courses: Array, strata: Array) -> "Responses":
        """From (responses, units, times), with NaN for an unknown value."""
        members = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
        values = np.full(courses.shape[:2], np.nan)
        signs = [np.zeros((len(courses), len(own), len(own)), np.int8) for own in members]
        for own, sign in zip(members, signs, strict=True):
            for response, course in enumerate(courses[:, own]):
                known = np.isfinite(course).any(axis=1)
                gaps, level = np.zeros(sign.shape[1:]), np.zeros(len(own))
                for now in course.T:
                    np.copyto(gaps, gap := now[:, None] - now, where=np.isfinite(gap))
                    np.copyto(level, now, where=np.isfinite(now))
                sign[response] = np.sign(gaps)
                values[response, own[known]] = (level.sum() + gaps[known].sum(axis=1)) / known.sum()
        return cls(values, members, signs)


def screen(markers: Array, responses: Responses) -> Screen:
    """Of (markers, units), with NaN for an unknown value."""
    step, found = max(BLOCK // markers.shape[1], 1), []
    for block in np.split(markers, range(step, len(markers), step)):
        parts = [(block[:, own], responses.values[:, own]) for own in responses.members]
        agreement = np.sum([*map(_agreement, (x for x, _ in parts), responses.signs)], axis=0)
        found.append([_p_values(parts, agreement), agreement, *_least_squares(parts)])
    return Screen(*np.concatenate(found, axis=-1))


def _agreement(x: Array, signs: Array) -> Array:
    total = np.zeros((len(signs), len(x)))
    for unit in range(1, x.shape[1]):
        own, earlier = x[:, [unit]], x[:, :unit]
        total += signs[:, unit, :unit] @ ((own > earlier).astype(np.float32) - (own < earlier)).T
    return total


def _p_values(parts: list[tuple[Array, Array]], agreement: Array) -> Array:
    markers, largest = agreement.shape[1], max(x.shape[1] for x, _ in parts)
    p, ties = np.full(agreement.shape, np.nan), [_ties(x, largest) for x, _ in parts]
    known = np.isfinite(np.hstack([y for _, y in parts]))
    pattern, first = encode(*known.T)  # responses that the same units have share their law
    for number, response in enumerate(first):
        sizes, apart = np.zeros((markers, largest + 1)), np.zeros(markers)
        for tie, (_, y) in zip(ties, parts, strict=True):
            tied = _counted(tie[:, np.isfinite(y[response])], largest + 1)[:, :-1]
            units = tied.sum(axis=1)
            sizes -= _counted(tied, largest + 1)
            sizes[np.arange(markers), units] += 1
            apart += units - tied.max(axis=1)
        tested = np.ix_(pattern == number, apart >= LEAST_APART)
        p[tested] = kendall_p(agreement[tested], sizes[apart >= LEAST_APART])
    return p


def _ties(x: Array, unknown: int) -> Array:
    """Each value's place among the distinct ones of its row."""
    order = np.argsort(x, axis=1)
    rising, places = np.take_along_axis(x, order, 1), np.empty(x.shape, np.intp)
    np.put_along_axis(places, order, (np.diff(rising, prepend=rising[:, :1]) > 0).cumsum(1), 1)
    return np.where(np.isnan(x), unknown, places)


def _counted(codes: Array, width: int) -> Array:
    """How often each row holds each code."""
    places = codes + width * np.arange(len(codes))[:, None]
    return np.bincount(places.ravel(), minlength=width * len(codes)).reshape(-1, width)


def kendall_p(agreement: Array, sizes: Array) -> Array:
    """Two-sided. `sizes[marker, n]` is the number of strata of n units, less that of ties of n.

    The pairs out of order in a shuffle of n units are a sum of uniform counts with 1 to n values,
    and a tie takes away such a sum of its own. So the cumulant function is known, and gives the
    tail by the saddlepoint formula for a lattice (Daniels 1987), whose error is relative.
    """
    n = np.arange(1, sizes.shape[1])[:, None]
    tilt = np.geomspace(0.2 / len(n) ** 1.5, 12, TILTS)
    half, fade = n * tilt / 2, -np.expm1(-n * tilt)
    uniform = np.array([half + np.log(fade / n), n / fade - n / 2, n**2 * (fade - 1) / fade**2])
    shuffles, sizes = np.cumsum(uniform - uniform[:, :1], axis=1), sizes[:, 1:]
    wanted, means = np.maximum(abs(agreement) - 1, 0) / 2, sizes @ shuffles[1]
    above = np.clip((means < wanted[..., None]).sum(axis=-1), 1, TILTS - 1)
    ends = []
    for place in (above - 1, above):
        value, mean, variance = (np.vecdot(sizes, part.T[place]) for part in shuffles)
        root = np.sqrt(2 * (tilt[place] * mean - value))
        score = root + np.log(2 * np.sinh(tilt[place] / 2) * np.sqrt(variance) / root) / root
        ends.append((mean, score))
    (low, first), (high, second) = ends
    tail = special.ndtr(-first - (second - first) * (wanted - low) / (high - low))
    one_order = np.exp(-sizes @ special.gammaln(n[:, 0] + 1))  # no tail is less
    return np.minimum(2 * np.maximum(tail, one_order), 1)


def _least_squares(parts: list[tuple[Array, Array]]) -> tuple[Array, ...]:
    sums = []
    for values in parts:
        in_x, in_y = (np.isfinite(v) * 1.0 for v in values)
        x, y = (np.nan_to_num(v - np.fmin.reduce(v, axis=1, keepdims=True)) for v in values)
        n, sum_x, sum_y = in_y @ in_x.T, in_y @ x.T, y @ in_x.T
        mean_x, mean_y = np.array([sum_x, sum_y]) / np.maximum(n, 1)
        squares = in_y @ (x * x).T - sum_x * mean_x, y * y @ in_x.T - sum_y * mean_y
        sums.append([n, np.maximum(n - 1, 0), *squares, y @ x.T - sum_x * mean_y])
    n, free, xx, yy, xy = np.sum(sums, axis=0)
    xx, df = np.where(xx > 0, xx, np.nan), np.where(free > 1, free - 1, np.nan)
    se = np.sqrt(np.maximum(yy - xy**2 / xx, 0) / df / xx)
    return n, xy / xx, se, df, np.sqrt(xx / (df + 1))
