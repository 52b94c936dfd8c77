"""The contract between an analysis and the layers that run it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from preclin.core.arrays import Array
from preclin.core.chart import Chart
from preclin.core.dataset import Dataset
from preclin.core.result import Result


@dataclass(frozen=True)
class Analysis:
    """The steps of one analysis, as `ANALYSIS` in its package's `analysis` module.

    The package's `options` module holds `Options`, `Scenario` and `VOCABULARIES` (the kinds of
    table that it reads, in order of preference). It imports nothing slow, so help is quick.
    """

    prepare: Callable[[Dataset, Any], Any]  # (dataset, options) -> study, a batch of one
    estimate: Callable[[Any, Any], Any]  # (study, options) -> estimates
    explain: Callable[[Any, Any, Any], Result]  # (study, estimates, options)
    simulate: Callable[[Any, np.random.Generator, int], Any]  # (scenario, rng, replicates) -> study
    tabulate: Callable[[Any], Mapping[str, Array]]  # a simulated study as standard columns
    preview: Callable[[Dataset], Chart]  # the raw data, before any option is chosen
    control: Callable[[Any], str] | None = None  # (study) -> the name of its reference arm


@dataclass(frozen=True)
class Outcome:
    """One method on a batch of simulated experiments. Arrays are (replicates, comparisons).

    The first comparison is the one that the experiment is sized for. `p` is the p-value that the
    verdict rests on, after any adjustment; `lower` and `upper` are a 95% interval for that one
    comparison. A method that has no test or no estimate leaves those NaN, and sets `failed`
    (replicates,) only where it could not give what it usually gives. `covered_jointly`
    (replicates,) says whether a family's simultaneous intervals all held the truth. If the
    columns hold several families, each adjusted by itself, `family` is how many of the first make
    the main one; false positives are counted over those alone.
    """

    truth: Array
    estimate: Array
    lower: Array
    upper: Array
    p: Array
    failed: Array
    covered_jointly: Array | None = None
    family: int | None = None


@dataclass(frozen=True)
class Method:
    name: str
    description: str


@dataclass(frozen=True)
class Planning:
    """What the planner needs of an analysis, as `PLANNING` in its package's `plan` module.

    Attributes
    ----------
    assess
        `assess(scenario, rng, replicates, methods)` simulates, runs the analysis's own `estimate`
        for each named method, and returns their outcomes. A module-level function, so that it can
        be sent to other processes.
    methods
        The default first.
    customary
        The method against which savings are counted, if there is one.
    size, sizes, unit
        The scenario's field that a sample-size search varies, its range, and what it counts.
    total
        The animals or wells of a scenario in all.
    without_effect
        The same scenario under the null hypothesis. None if designs are judged by precision.
    designs
        Named alternatives to a scenario that use as many animals or wells.
    from_pilot
        `from_pilot(dataset, scenario, options)` gives the scenario with an earlier study's
        variability and removal rule; then the same at the lower and upper ends of an 80% interval
        for that variability.
    describe
        The design and the effect in a sentence or two, for an ethics application.
    total_unit
        What `total` counts.
    published
        The method of the source paper, for which the option `published` sizes the study.
    paper
        The source of the default scenario, as a citation.
    comparisons
        A label, with its unit, for each column of a scenario's outcomes.
    effect
        The scenario's fields that are other ways to give one effect. A flag for one of them
        replaces whichever a scenario file gives.
    unplannable
        By field, the choices that can be simulated but not planned for. A form leaves them out.
    """

    assess: Callable[[Any, np.random.Generator, int, Sequence[str]], Mapping[str, Outcome]]
    methods: tuple[Method, ...]
    customary: str | None
    size: str
    sizes: range
    unit: str
    total: Callable[[Any], int]
    without_effect: Callable[[Any], Any] | None
    designs: Callable[[Any], Mapping[str, Any]]
    from_pilot: Callable[[Dataset, Any, Any], tuple[Any, Any, Any]]
    describe: Callable[[Any], str]
    replicates: int = 1000  # the default number
    batch: int = 100  # replicates that `assess` should take at a time
    total_unit: str = "mice"
    published: str | None = None
    paper: str = "the source paper"
    comparisons: Callable[[Any], Sequence[str]] | None = None
    effect: tuple[str, ...] = ()
    unplannable: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
