"""Which mice shared a cage."""

import numpy as np

from preclin.core.arrays import Array, encode, positions

CAGE_HOLDS = 5


def find_cages(labels: Array, experiment: Array, arm: Array) -> Array | None:
    """Each mouse's cage, or None if no two mice are known to share one.

    A label that more mice share than a cage holds is a number within each arm. A mouse whose cage is
    blank, or that is alone beside fuller cages, goes with the fullest of its arm: it would otherwise
    be all that shows how cages differ.
    """
    known, cell = labels != "", encode(experiment, arm)[0]
    within_arm = encode(cell, labels)[0]
    cage = encode(experiment, labels, np.where(known, -1, arm))[0]
    if np.bincount(cage[known], minlength=1).max() > CAGE_HOLDS and within_arm.max() + 1 < len(arm):
        cage = within_arm
    mates = np.bincount(cage)[cage] * known
    if mates.max() < 2:
        return None
    order = np.lexsort((-mates, cell))
    fullest = order[positions(cell[order]) == 0][cell]
    return np.where((mates < 2) & (mates[fullest] > 2), cage[fullest], cage)


def deal_cages(mice: int, most: int) -> Array:
    """The cage of each mouse, in as few cages as hold them, filled evenly."""
    return np.arange(mice) * -(-mice // most) // mice


def cage_names(cage: Array) -> Array:
    return np.array([f"C{number + 1:02}" for number in cage], dtype=object)
