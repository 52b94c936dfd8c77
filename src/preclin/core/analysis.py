"""The contract between an analysis and the layers that run it."""

from collections.abc import Callable, Collection, Mapping, Sequence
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
    # (dataset, options) -> what it gathers the groups into, which users name and colour as arms
    kinds: Callable[[Dataset, Any], Sequence[str]] | None = None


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


Assess = Callable[[Any, np.random.Generator, int, Sequence[str]], Mapping[str, Outcome]]


@dataclass(frozen=True)
class Method:
    """`label` stands for it in a report. A `slow` one is run only if it is planned or asked for."""

    name: str
    description: str
    label: str = ""
    slow: bool = False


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
    simple
        The methods that a laboratory could run without preclin, with the same allowance for
        multiplicity. Savings are counted against the best of them.
    size, sizes, unit
        The scenario's field that a sample-size search varies, its range, and what it counts.
    total
        The animals or wells of a scenario in all.
    without_effect
        The same scenario under the null hypothesis. None if designs are judged by precision.
    designs
        Named alternatives to a scenario that use as many animals or wells.
    from_pilot
        `from_pilot(dataset, scenario, options, stated)` gives the scenario with an earlier study's
        variability and growth; then the same at the lower and upper ends of an 80% interval
        for that variability. `stated` names the fields that the user has set.
    describe, assumptions
        The design and the effect, without the endpoint or the test; and what else an ethics
        committee must know of the simulation. Each is a sentence or a few.
    test
        As `assess`, but sooner, where only the p-values are wanted.
    total_unit
        What `total` counts.
    published
        The method of the source paper, for which the option `published` sizes the study.
    chosen
        The method for which a scenario asks to be sized, if not the default.
    paper, from_paper
        A citation, and the fields whose defaults that paper gives. The other defaults are ours.
    labels, topics
        Plain words for the fields whose names are not; and for sets of fields, such as "variability".
    implied
        By field, the value that is simulated where the scenario's is None.
    unused, idle
        The fields that play no part in any plan, which a form leaves out; and in one scenario.
    endpoint
        The field that holds the volume at which a mouse is removed.
    comparisons
        A label, with its unit, for each column of a scenario's outcomes.
    effect
        The scenario's fields that are other ways to give one effect. A flag for one of them
        replaces whichever a scenario file gives.
    unplannable
        By field, the choices that can be simulated but not planned for. A form leaves them out.
    """

    assess: Assess
    methods: tuple[Method, ...]
    simple: tuple[str, ...]
    size: str
    sizes: range
    unit: str
    total: Callable[[Any], int]
    without_effect: Callable[[Any], Any] | None
    designs: Callable[[Any], Mapping[str, Any]]
    from_pilot: Callable[[Dataset, Any, Any, Collection[str]], tuple[Any, Any, Any]]
    describe: Callable[[Any], str]
    replicates: int = 1000  # the default number
    batch: int = 100  # replicates that `assess` should take at a time
    total_unit: str = "mice"
    published: str | None = None
    chosen: Callable[[Any], str | None] = lambda _: None
    test: Assess | None = None
    paper: str = ""
    from_paper: Collection[str] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    implied: Callable[[Any], Mapping[str, Any]] = lambda scenario: {}
    topics: Mapping[str, Collection[str]] = field(default_factory=dict)
    assumptions: Callable[[Any], str] = lambda scenario: ""
    unused: tuple[str, ...] = ()
    idle: Callable[[Any], Collection[str]] = lambda scenario: ()
    endpoint: str | None = None
    comparisons: Callable[[Any], Sequence[str]] | None = None
    effect: tuple[str, ...] = ()
    unplannable: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
