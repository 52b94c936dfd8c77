"""The limit of measurement: the size under which a laboratory writes 0 or a floor value."""

from dataclasses import dataclass

import numpy as np

from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention

# A repeated minimum is a floor only at this share of the usual size, or less. On first readings
# alone it must be smaller still, as volumes that are relative to baseline all start alike.
FLOOR = 0.5
PLACEHOLDER = 0.1
LEAST_LIMIT = 0.01  # of the usual size: one freak small reading must not give all zeros its weight
MANY_AT_LIMIT = 0.2  # the share of an arm's readings from which its rate is only a bound


@dataclass(frozen=True)
class Limit:
    """One study's limit of measurement, or 0 if it never reaches one. The user may have `given` it."""

    size: float = 0.0
    given: bool = False

    @classmethod
    def of(cls, volume: Array, given: float | None = None) -> "Limit":
        return cls(given, True) if given else cls(float(measurement_limit(volume[None])[0]))

    def hides(self, volume: Array) -> Array:
        """Which readings were too small to measure."""
        # A limit that is taken from the data is itself a real reading; a given one is not.
        return volume <= self.size if self.given else (volume < self.size) | (volume == 0)


def limits(volume: Array, given: float | None) -> Array:
    """The limit of each of a batch of studies, which must have a reading above it."""
    limit = measurement_limit(volume) if given is None else np.full(len(volume), given)
    if not (limit < volume.T).any():
        raise InputError(
            "No reading is above the limit of measurement, so there is no growth to fit. "
            f"Check the volumes, and the unit of {mention('limit')}."
        )
    return limit


def measurement_limit(volume: Array) -> Array:
    """The smallest size that was really measured, in studies that have readings under it; else 0.

    `volume` is (replicates, …, readings) with NaN for none. Zeros are not measurements, and nor is
    a small minimum that repeats. So the limit scales with the unit, and does not depend on whether
    the laboratory wrote 0 or its floor.
    """
    curves = volume.reshape(len(volume), -1, volume.shape[-1])
    least = _least_above(curves, np.zeros(len(curves)))
    following = _least_above(curves, least)
    at_least = curves == least[:, None, None]
    share = np.where(at_least[..., 1:].any(axis=(1, 2)), FLOOR, PLACEHOLDER)
    floored = (at_least.sum(axis=(1, 2)) > 1) & (least <= share * _usual_size(curves, following))
    limit = np.where(floored, following, least)
    limit = np.fmax(limit, LEAST_LIMIT * _usual_size(curves, limit))
    return np.where(floored | (curves == 0).any(axis=(1, 2)), limit, 0.0)


def _least_above(curves: Array, bound: Array) -> Array:
    return np.where(curves > bound[:, None, None], curves, np.inf).min(axis=(1, 2))


def _usual_size(curves: Array, smallest: Array) -> Array:
    """The median of each tumour's first reading of `smallest` or more; NaN if there is none."""
    measured = curves >= smallest[:, None, None]
    first = np.take_along_axis(curves, measured.argmax(axis=2)[..., None], 2)[..., 0]
    first = np.sort(np.where(measured.any(axis=2), first, np.nan))
    return first[np.arange(len(first)), np.isfinite(first).sum(axis=1) // 2]
