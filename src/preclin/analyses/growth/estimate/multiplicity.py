"""P-values of a family of comparisons, by the adjustment that the user chose."""

from collections.abc import Callable

import numpy as np

from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.inference.adjust import step_down
from preclin.inference.contrasts import Family
from preclin.inference.estimates import Estimates

MOST_CONSTRAINED = 10  # comparisons that the Shaffer and Westfall adjustments take


def stepwise_p(
    values: Estimates, method: str, family_of: Callable[[list[int]], Family], weights: Array
) -> Array:
    """Of one study's comparisons (1, comparisons), whose `weights` on the arms link them."""
    if method not in ("free", "shaffer", "westfall"):
        return values.adjusted(method).p_adjusted
    p = values.p[0]
    if method != "free" and MOST_CONSTRAINED < len(p) != np.linalg.matrix_rank(weights):
        raise InputError(
            f"{mention('adjust', method)} takes at most {MOST_CONSTRAINED} linked comparisons, "
            f"and there are {len(p)}. Use {mention('adjust', 'free')}."
        )
    families: dict[tuple[int, ...], Family] = {}

    def within(test: int, members: list[int]) -> float:
        if method == "shaffer":
            return p[test] * len(members)
        if tuple(members) not in families:
            families[tuple(members)] = family_of(members)
        return values[:, [test]].tested_together(families[tuple(members)]).p_adjusted.item()

    return step_down(p, within, None if method == "free" else weights)[None]
