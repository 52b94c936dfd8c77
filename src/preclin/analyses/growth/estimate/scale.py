"""The scale on which curves are fitted."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from preclin.analyses.growth.options import Options
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.tumours.limit import limits

Transform = Callable[[Array], Array]
TRANSFORMS: dict[str, tuple[Transform, Transform]] = {
    "log": (np.log, np.exp),
    "sqrt": (np.sqrt, lambda y: np.maximum(y, 0) ** 2),
    "cbrt": (np.cbrt, lambda y: y**3),
    "none": (np.asarray, np.asarray),
}


@dataclass(frozen=True)
class Scale:
    """`limit` (replicates,) is the limit of measurement, or 0 in a study that never reaches one.

    If `floored`, smaller readings count as the limit. Otherwise they are fitted as they stand.
    """

    transform: str
    offset: float
    limit: Array
    floored: bool

    @classmethod
    def of(cls, volume: Array, options: Options) -> "Scale":
        offset = options.offset
        if options.published and offset is None and options.limit is None:
            offset = float(options.transform == "log")
        if offset == 0 and options.transform == "log" and (volume == 0).any():
            raise InputError(f"Readings of 0 have no logarithm. Leave out {mention('offset', 0)}.")
        return cls(options.transform, offset or 0.0, limits(volume, options.limit), offset is None)

    @property
    def is_log(self) -> bool:
        return self.transform == "log"

    def forward(self, volume: Array) -> Array:
        if self.floored:
            volume = np.maximum(volume, self.limit.reshape(-1, *[1] * (volume.ndim - 1)))
        return TRANSFORMS[self.transform][0](volume + self.offset)

    def back(self, y: Array) -> Array:
        return TRANSFORMS[self.transform][1](y) - self.offset
