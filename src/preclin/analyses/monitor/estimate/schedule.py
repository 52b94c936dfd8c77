"""When each curve is next due, and which visits it missed."""

import numpy as np

from preclin.analyses.monitor.estimate.forecast import latest
from preclin.analyses.monitor.prepare import WEEK, Curves
from preclin.core.arrays import Array, encode, group_median

MOST = 0.75  # of the other curves, whose being read makes a visit
LATE = 0.6  # of its usual gap, from which a curve is expected at the others' visit
GRACE = 2  # days, where each mouse counts its own


def next_gap(curves: Curves, arm: Array, study: Array) -> Array:
    """Days to the next reading: as a week ago, or as of late. NaN while there is one visit."""
    day = latest(curves.day, curves.row >= 0, WEEK + 1)
    ago, gaps = day[:, -1:] - day[:, :-1], np.diff(day)
    gap = group_median(gaps[:, -3:].ravel(), np.arange(len(day)).repeat(3))
    gap = np.minimum(gap, 2 * gaps[:, -1])  # a long wait for the graft to take is no schedule
    # In its first week, a study that began on Monday and was read on Thursday is next read on Monday.
    rest = WEEK - (day[:, -1] - curves.day[:, 0])
    gap = np.where((rest > 1) & (abs(rest - gap) <= 1), rest, gap)
    gap = np.where((ago == WEEK).any(axis=1), np.where(ago == WEEK, gaps, 0).sum(axis=1), gap)
    # A mouse that missed a visit a week ago is due with the others all the same.
    together = encode(arm, day[:, -1])[0]
    usual = group_median(gap, together)[together]
    gap = np.where(abs(gap - usual) <= 1, gap, usual)
    return np.where(np.isnan(gap), group_median(gap, study)[study], gap)


def skipped(curves: Curves, peers: Array) -> tuple[Array, Array]:
    """Curves and days: most peers that shared a curve's reading before were read, but not it."""
    found = [(np.zeros(0, int), np.zeros(0))]
    for group in np.flatnonzero(np.bincount(peers) > 1):
        own = np.flatnonzero(peers == group)
        seen = np.nonzero(curves.row[own] >= 0)
        days, visit = np.unique(curves.day[own][seen], return_inverse=True)
        read, visits = np.zeros((len(own), len(days))), np.arange(len(days))
        read[seen[0], visit] = 1
        before = np.maximum.accumulate(
            np.where(read, visits, -1), axis=1
        )  # its latest visit by then
        both = read.T @ read  # how many curves were read at each two visits
        usual = both[before, visits] > MOST * (both[before, before] - 1)
        curve, visit = np.nonzero(usual & (before >= 0) & (read == 0))
        found.append((own[curve], days[visit]))
    curve, day = map(np.concatenate, zip(*found, strict=True))
    return curve, day


def overtaken(curves: Curves, study: Array, gap: Array) -> Array:
    """Whether the others have been read since a curve last was, as when a visit comes early."""
    curve, day = skipped(curves, study)
    late = day - curves.last_day[curve] > LATE * gap[curve]
    return np.isin(np.arange(len(study)), curve[late])


def gaps(curves: Curves, arm: Array) -> tuple[Array, Array]:
    """Visits that were missed before a later reading. One that was made up the next day was not."""
    curve, day = skipped(curves, arm)
    made_up = (abs(curves.day[curve] - day[:, None]) <= 1).any(axis=1)
    kept = (day < curves.last_day[curve]) & ~made_up
    return curve[kept], day[kept]


def grace(curves: Curves, study: Array) -> Array:
    """Mice that were enrolled on different weekdays have different days, and no common today."""
    apart = 1e6 * study  # puts each study's days in a stretch of their own
    visits = np.unique((curves.day + apart[:, None])[curves.row >= 0])
    first, last = np.searchsorted(visits, apart + np.array([curves.day[:, 0], curves.last_day]))
    attended = (curves.last[1] + 1) / (last - first + 1)
    return GRACE * (group_median(attended, study) < MOST)[study]
