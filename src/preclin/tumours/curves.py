"""What one tumour's own readings say: changes, rates and areas.

`day` and `value` are (…, readings): each curve's readings in order, then NaN. Results are (…).
Ratios need a first reading above 0; a curve without one gives NaN.
"""

import numpy as np

from preclin.core.arrays import Array, pad, positions

DIGITS = 9  # percentages are rounded, so that a change of unit moves no tumour over a threshold


def last_reading(value: Array) -> Array:
    last = np.maximum(np.isfinite(value).sum(axis=-1, keepdims=True) - 1, 0)
    return np.take_along_axis(value, last, -1)[..., 0]


def value_on(day: Array, value: Array, when: Array) -> Array:
    """Each curve on the days `when` (…, days), linear between readings and NaN outside them."""
    readings, curves = day.shape[-1], when.shape[:-1]
    day, value = (
        np.broadcast_to(a, (*curves, readings)).reshape(-1, readings) for a in (day, value)
    )
    after = (day.T[..., None] < when.reshape(len(day), -1)).sum(axis=0, dtype=np.int32)
    first = readings * np.arange(len(day))[:, None]
    places = [first + np.maximum(after - 1, 0), first + np.minimum(after, readings - 1)]
    start, end, low, high = (a.take(at).reshape(when.shape) for a in (day, value) for at in places)
    share = (when - start) / np.where(end > start, end - start, np.nan)
    return np.where(end == when, high, low + share * (high - low))


def mouse_curves(curves: Array, mouse: Array) -> Array:
    """Each mouse's mean tumour. `curves` is (layers, tumours, readings), and layer 0 is the days.

    `mouse` numbers each tumour's mouse from 0. The result is (layers, mice, readings).
    """
    if len(mouse) == mouse.max() + 1:
        return curves[:, np.argsort(mouse)]
    means = [_mean_tumour(curves[:, mouse == one]) for one in range(mouse.max() + 1)]
    owner = np.repeat(np.arange(len(means)), [len(mean) for mean in means])
    return np.moveaxis(pad(np.concatenate(means), owner, positions(owner)), -1, 0)


def _mean_tumour(curves: Array) -> Array:
    """(readings, layers) over the days that all the tumours span, so that losing one makes no jump.

    A tumour that was followed for under half as long as the longest is left out.
    """
    first, last = curves[0, :, 0], last_reading(curves[0])
    longest = (last - first).argmax()
    kept = last - first >= (last - first)[longest] / 2
    if first[kept].max() >= last[kept].min():
        kept = np.arange(len(kept)) == longest
    day = curves[0, kept]
    days = np.unique(day[(day >= first[kept].max()) & (day <= last[kept].min())])
    when = np.broadcast_to(days, (len(day), len(days)))
    return np.column_stack([days, *(value_on(day, v[kept], when).mean(axis=0) for v in curves[1:])])


def percent_change(value: Array) -> Array:
    """Of every reading, from the curve's first."""
    first = value[..., :1]
    return np.round(100 * (value / np.where(first > 0, first, np.nan) - 1), DIGITS)


def area(day: Array, value: Array) -> Array:
    """Under the curve, by trapezoids."""
    return np.nansum(np.diff(day) * (value[..., 1:] + value[..., :-1]) / 2, axis=-1)


def empirical_rates(day: Array, y: Array) -> tuple[Array, Array, Array]:
    """eGaIT, eDOT and the least-squares slope of `y`, over the curve's own days."""
    span = last_reading(day) - day[..., 0]
    span = np.where(span > 0, span, np.nan)
    gain = y - y[..., :1]
    readings = np.maximum(np.isfinite(day).sum(axis=-1, keepdims=True), 1)
    centred = day - np.nansum(day, axis=-1, keepdims=True) / readings
    squares = np.where(span > 0, np.nansum(centred**2, axis=-1), np.nan)
    slope = np.nansum(centred * gain, axis=-1) / squares
    return 2 * area(day, gain) / span**2, last_reading(gain) / span, slope
