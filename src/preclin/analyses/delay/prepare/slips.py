"""Times and doses that look like a slip of the decimal point."""

import numpy as np

from preclin.analyses.delay.prepare.animals import DosedAnimals
from preclin.core.arrays import Array
from preclin.presentation.wording import count

NEIGHBOURS = 7  # an animal and those of its kind with the nearest doses, whose median it is held to
LONG, SHORT = 4, 6  # a time this many times their median, or this many times less, is far
LEAST_SDS = 4  # and it must be as far as this, in the study's own scatter of log time
FAR_DOSE = 5  # times or one over the prescribed dose, or times the next highest


def find_slips(animals: DosedAnimals, kind: Array) -> dict[int, str]:
    """What is odd about each suspect, by its place. The reader checks the volumes of curves."""
    times = _times(animals, kind) if animals.mice is None else {}
    return times | _doses(animals)


def _times(animals: DosedAnimals, kind: Array) -> dict[int, str]:
    usual = animals.time.copy()
    for one in np.unique(kind):
        own = np.flatnonzero((kind == one) & animals.event)
        dose, time = animals.dose[own], animals.time[own]
        for level in np.unique(dose) if len(own) > 2 else ():
            gap = abs(dose - level)
            replicated = (gap == 0).sum() > 2
            near = gap <= (0 if replicated else np.sort(gap)[:NEIGHBOURS][-1])
            usual[own[gap == 0]] = np.median(time[near])
    ratio = animals.time / usual
    sd = 1.48 * np.median(abs(np.log(ratio[animals.event]))) if animals.event.any() else 0
    far = ((ratio >= LONG) | (ratio <= 1 / SHORT)) & (abs(np.log(ratio)) >= LEAST_SDS * sd)
    return {
        place: f"a time of {count(animals.time[place], 'day', digits=6)}, "
        f"where animals with like doses took about {usual[place]:.3g}"
        for place in np.flatnonzero(far).tolist()
    }


def _doses(animals: DosedAnimals) -> dict[int, str]:
    dose, prescribed = animals.dose, animals.prescribed
    far = (np.maximum(dose, prescribed) > FAR_DOSE * np.minimum(dose, prescribed)) & (dose > 0)
    found = {
        place: f"a dose of {dose[place]:g}, where {prescribed[place]:g} was prescribed"
        for place in np.flatnonzero(far).tolist()
    }
    top, others = int(dose.argmax()), np.sort(dose[dose > 0])[:-1]
    if np.isnan(prescribed[top]) and len(others) > 2 and dose[top] > FAR_DOSE * others[-1]:
        found[top] = f"a dose of {dose[top]:g}, where no other had over {others[-1]:g}"
    return found
