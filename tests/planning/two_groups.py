"""An analysis whose power is known exactly: Student's test of two normal groups."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from preclin.api.catalog import Entry
from preclin.core.analysis import Method, Outcome, Planning
from preclin.core.options import CommonOptions, option
from preclin.core.vocabulary import TUMOURS


@dataclass(frozen=True)
class Scenario:
    animals: int = option(8, "Mice in each group.", least=2)
    gap: float | None = option(None, "The difference of means. By default 1.")
    ratio: float | None = option(None, "Another way to give the effect: its exponential.", above=0)
    sd: float = option(1.0, "The SD of a reading.", above=0)
    readings: int = option(1, "Readings of each mouse, which are averaged.", least=1)
    failures: float = option(0.0, "The share of fits that fail.", least=0, most=1)
    days: tuple[float, ...] = option((7.0, 14.0), "Unused, but stored.")


def gap(scenario):
    if scenario.ratio is not None:
        return float(np.log(scenario.ratio))
    return 1.0 if scenario.gap is None else scenario.gap


def exact_power(scenario, share=1.0, alpha=0.05):
    """From the noncentral t. `share` is the part of the information that a test uses."""
    from scipy import stats

    df = 2 * scenario.animals - 2
    shift = gap(scenario) / scenario.sd * np.sqrt(share * scenario.readings * scenario.animals / 2)
    critical = stats.t.ppf(1 - alpha / 2, df)
    return stats.nct.sf(critical, df, shift) + stats.nct.sf(critical, df, -shift)


def exact_size(scenario, target=0.8, share=1.0):
    sizes = np.arange(3, 301)
    return sizes[np.argmax(exact_power(replace(scenario, animals=sizes), share) >= target)]


def assess(scenario, rng, replicates, methods):
    """`wasteful` has twice the variance. `lenient` has too, and divides its p-values by three."""
    df, found = 2 * scenario.animals - 2, {}
    for method in methods:
        variance = 2 * scenario.sd**2 / (scenario.readings * scenario.animals)
        variance *= 1 if method == "student" else 2
        estimate = rng.normal(gap(scenario), np.sqrt(variance), (replicates, 1))
        se = np.sqrt(variance * rng.chisquare(df, (replicates, 1)) / df)
        p = 2 * special.stdtr(df, -np.abs(estimate / se)) / (3 if method == "lenient" else 1)
        margin, truth = special.stdtrit(df, 0.975) * se, np.full_like(se, gap(scenario))
        failed = rng.random(replicates) < scenario.failures
        found[method] = Outcome(truth, estimate, estimate - margin, estimate + margin, p, failed)
    return found


PLANNING = Planning(
    assess=assess,
    methods=tuple(Method(name, f"A {name} test") for name in ("student", "wasteful", "lenient")),
    simple=("lenient",),
    size="animals",
    sizes=range(3, 301),
    unit="mice per group",
    total=lambda scenario: 2 * scenario.animals,
    without_effect=lambda scenario: replace(scenario, gap=0.0, ratio=None),
    designs=lambda scenario: {f"{n} readings": replace(scenario, readings=n) for n in (1, 3)},
    from_pilot=lambda data, scenario, *_: [replace(scenario, sd=sd) for sd in (2.0, 1.5, 2.5)],
    describe=lambda scenario: f"Two groups differ by {gap(scenario):g}.",
    replicates=2000,
    batch=500,
    published="wasteful",
    effect=("gap", "ratio"),
)


def entry(**changes):
    """A catalog entry for this analysis, with changes to its `Planning`."""
    parts = {
        "Scenario": Scenario,
        "Options": CommonOptions,
        "VOCABULARIES": (TUMOURS,),
        "PLANNING": replace(PLANNING, **changes),
    }

    class TwoGroups(Entry):
        def _get(self, module, name):
            return parts[name]

    return TwoGroups("groups", "Two groups", "")
