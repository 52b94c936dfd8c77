"""The simulations that answer a request, in rounds that each depend on the last."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

from preclin.core.errors import InputError
from preclin.core.mentions import mention, mention_command
from preclin.core.progress import advance
from preclin.inference.contrasts import ALPHA
from preclin.planning.checkpoint import Tallies
from preclin.planning.counts import Measure, Tally
from preclin.planning.curve import Allotment, PowerCurve
from preclin.planning.request import PlanRequest
from preclin.planning.runner import TASK, Runner, ScenarioJob
from preclin.presentation.wording import percent, with_interval

MOST_ROUNDS = 8
DESIGN_BUDGET = 2.0  # times the replicates, shared among the designs
INFORMATIVE = (0.15, 0.97)  # the powers at which designs can be told apart
CLOSE = 1.25  # a simple test that seems to need this many times the least may yet be the best
PRECISION_SIZES = (0.5, 2)  # over the scenario's own


class Stream(IntEnum):
    """Each part of a plan has its own random numbers."""

    EFFECT = 0
    NO_EFFECT = 1
    CURVE = 2
    DESIGN = 3
    BOUND = 4
    EXPLORATION = 5


@dataclass(frozen=True)
class DesignTally:
    name: str
    scenario: Any
    tally: Tally
    figure: Measure  # its power, or its median width


@dataclass(frozen=True)
class Sizing:
    """A method's curve; its false positives near the answer; its curve with those held to 5%."""

    curve: PowerCurve
    null: Tally
    null_size: int
    size_adjusted: PowerCurve


@dataclass(frozen=True)
class PlanEstimates:
    """All that was simulated. Tallies by method are of the scenario at its own size.

    The first of `designs` is the scenario's own, and `better` is one that clearly beats it.
    """

    request: PlanRequest
    effect: Tallies
    at_bounds: Sequence[Tally]
    designs: Sequence[DesignTally] = ()
    better: DesignTally | None = None
    # By power:
    null: Tallies = field(default_factory=dict)
    curves: Mapping[str, PowerCurve] = field(default_factory=dict)
    sizings: Mapping[str, Sizing] = field(default_factory=dict)
    bound_curves: Sequence[PowerCurve] = ()
    # By precision:
    by_size: Mapping[int, Tally] = field(default_factory=dict)

    def figure(self, method: str) -> Measure:
        """At the scenario's size. A power is read from its curve, like every other in the report."""
        if method in self.curves:
            return self.curves[method].power(self.request.size)
        return _figure(self.request, self.effect[method])


def _figure(request: PlanRequest, tally: Tally) -> Measure:
    return tally.median_width() if request.by_precision else tally.rejection()


def estimate(request: PlanRequest, runner: Runner) -> PlanEstimates:
    fits = len(request.methods) + DESIGN_BUDGET + len(request.bounds)
    # By power: the curves, the two that are simulated in full, and their false positives again.
    fits += 2 if request.by_precision else 1.5 * len(request.methods) + 2.5 + 2
    runner.expected = fits * request.replicates
    found = (_by_precision if request.by_precision else _by_power)(request, runner)
    advance(TASK, runner.done, runner.done)
    return found


def _by_precision(request: PlanRequest, runner: Runner) -> PlanEstimates:
    found, method, allowed = _own_size(request, runner), request.method, request.sizes()
    nearest = {int(allowed[abs(allowed - s * request.size).argmin()]) for s in PRECISION_SIZES}
    sizes = sorted(nearest - {request.size})
    few = _share(request, 0.5)
    jobs = [request.job(request.sized(n), [method], few, Stream.CURVE, n) for n in sizes]
    by_size = {n: tallies[method] for n, tallies in zip(sizes, runner.run(jobs), strict=True)}
    by_size[request.size] = found.effect[method]
    found = replace(found, by_size=dict(sorted(by_size.items())))
    return _with_designs(found, runner, request.size, found.figure(method))


def _by_power(request: PlanRequest, runner: Runner) -> PlanEstimates:
    first = _first_look(request, runner)
    found = _with_curves(_own_size(request, runner), runner, first)
    planned = found.curves[request.method]
    # Designs are compared at the scenario's size, unless all would do alike there.
    alike = not INFORMATIVE[0] < planned.power(request.size).value < INFORMATIVE[1]
    size = int(planned.needed.size) if alike and planned.needed.reached else request.size
    return _with_designs(found, runner, size, planned.power(size))


def _with_curves(found: PlanEstimates, runner: Runner, first: PowerCurve) -> PlanEstimates:
    """Most replicates go to the planned method, and to the simple tests that may be the best."""
    request, size = found.request, found.request.size
    curves = [replace(first, points={**first.points, size: found.effect[request.method]})]
    curves += [
        replace(first, method=method, budget=_share(request, 0.25), points={size: tally})
        for method in request.methods[1:]
        if (tally := found.effect[method]).tested.any()
    ]
    tested = len(curves)
    curves += [
        replace(first, scenario=scenario, budget=_share(request, 0.5), points={size: tally})
        for scenario, tally in zip(request.bounds, found.at_bounds, strict=True)
    ]
    curves = _rounds(request, runner, curves, PowerCurve.explore)
    simple = {place: c for place, c in enumerate(curves) if c.method in request.simple}
    valid = (c.needed.size for c in simple.values() if _holds_level(found.null[c.method]))
    enough = CLOSE * min(valid, default=math.inf) + 1
    main = [0, *(place for place, curve in simple.items() if curve.needed.size <= enough)]
    for place in main:
        curves[place] = replace(curves[place], budget=request.replicates)
    drawn = {curves[place].method for place in main}
    curves = _rounds(request, runner, curves, lambda c: c.outline() if c.method in drawn else [], 1)
    curves = _rounds(request, runner, curves, PowerCurve.confirm)
    _refuse_unreachable(request, curves[0])
    return replace(
        found,
        curves={curve.method: curve for curve in curves[:tested]},
        bound_curves=curves[tested:],
        sizings=_sizings(request, runner, [curves[place] for place in main], found.null),
    )


def _first_look(request: PlanRequest, runner: Runner) -> PowerCurve:
    """A rough search, which shows early whether the plan is hopeless."""
    scenario, method = request.scenario, request.method
    curve = PowerCurve(scenario, method, request.sizes(), request.target, request.replicates)
    few = replace(curve, budget=min(curve.budget, request.planning.replicates))
    job = request.brief_job(scenario, [method], few.exploratory, Stream.EXPLORATION)
    exploratory = runner.run([job])[0][method]
    _refuse_failures(exploratory)
    [few] = _rounds(request, runner, [few.plus(request.size, exploratory)], PowerCurve.explore)
    if few.needed.lower > few.sizes[-1]:
        _refuse_unreachable(request, few)
    return replace(curve, points=few.points)


def _own_size(request: PlanRequest, runner: Runner) -> PlanEstimates:
    """The scenario with and without its effect, and at its pilot's bounds."""
    method, few = request.method, _share(request, 0.5)
    jobs = [request.job(request.scenario, request.methods, request.replicates, Stream.EFFECT)]
    jobs += [request.brief_job(bound, [method], few, Stream.BOUND) for bound in request.bounds]
    if not request.by_precision:
        jobs.append(_null_job(request, request.size, request.methods))
    effect, *others = runner.run(jobs)
    _refuse_failures(effect[method])
    null = {} if request.by_precision else others.pop()
    return PlanEstimates(request, effect, [found[method] for found in others], null=null)


def _with_designs(found: PlanEstimates, runner: Runner, size: int, own: Measure) -> PlanEstimates:
    """The design as planned, at this size, and then those that use as many animals."""
    request, method = found.request, found.request.method
    scenario = request.sized(size)
    named = request.planning.designs(scenario)
    others = {name: design for name, design in named.items() if design != scenario}

    def simulated(names: Sequence[str], replicates: int, stream: Stream) -> list[DesignTally]:
        jobs = [request.brief_job(others[name], [method], replicates, stream) for name in names]
        tallies = zip(names, (tallies[method] for tallies in runner.run(jobs)), strict=True)
        return [DesignTally(n, others[n], t, _figure(request, t)) for n, t in tallies]

    def beats(one: float, other: float) -> bool:
        return one < other if request.by_precision else one > other

    # They share their random numbers, which steadies their differences.
    few = _share(request, min(DESIGN_BUDGET / max(len(others), 1), 0.5))
    designs, better = simulated(list(others), few, Stream.DESIGN), None
    bar = own.lower if request.by_precision else own.upper
    if ahead := [design for design in designs if beats(design.figure.value, bar)]:
        # The best of several owes some of that to luck, so it runs again as its own plan would.
        best = (min if request.by_precision else max)(ahead, key=lambda design: design.figure.value)
        [again] = simulated([best.name], request.replicates, Stream.EFFECT)
        designs = [again if design is best else design for design in designs]
        worst = again.figure.upper if request.by_precision else again.figure.lower
        better = again if beats(worst, bar) else None
    name = next((f"{name} (as planned)" for name in named if name not in others), "As planned")
    planned = DesignTally(name, scenario, found.effect[method], own)
    return replace(found, designs=[planned, *designs], better=better)


def _sizings(
    request: PlanRequest, runner: Runner, curves: Sequence[PowerCurve], at_own_size: Tallies
) -> dict[str, Sizing]:
    """False positives change with size, so they are counted again where the answer is far off.

    A moved threshold moves the answer, so those two steps are repeated until they agree.
    """
    found = {}
    for curve in curves:
        null, size = at_own_size[curve.method], request.size
        if _far(curve, size, 1.5):
            null, size = _null_at_answer(request, runner, curve)
        sizing = Sizing(curve, null, size, curve)
        for _ in range(0 if _holds_level(null) else MOST_ROUNDS):
            [curve] = _rounds(request, runner, [curve.at_true_level(null)], PowerCurve.explore)
            if not _far(curve, size, 1.15):
                break
            null, size = _null_at_answer(request, runner, curve)
        [curve] = _rounds(request, runner, [curve], PowerCurve.confirm)
        found[curve.method] = replace(sizing, size_adjusted=curve)
    return found


def _far(curve: PowerCurve, size: int, times: float) -> bool:
    return curve.needed.reached and not 1 / times <= curve.needed.size / size <= times


def _null_at_answer(request: PlanRequest, runner: Runner, curve: PowerCurve) -> tuple[Tally, int]:
    size = int(curve.needed.size)
    return runner.run([_null_job(request, size, [curve.method])])[0][curve.method], size


def _holds_level(null: Tally) -> bool:
    """Whether the false positives are at most 5%, within Monte Carlo error."""
    return not null.any_rejection().lower > ALPHA


def _null_job(request: PlanRequest, size: float, methods: Sequence[str]) -> ScenarioJob:
    assert request.planning.without_effect is not None
    scenario = request.planning.without_effect(request.sized(size))
    return request.brief_job(scenario, methods, request.replicates, Stream.NO_EFFECT, int(size))


def _rounds(
    request: PlanRequest,
    runner: Runner,
    start: Sequence[PowerCurve],
    ask: Callable[[PowerCurve], list[Allotment]],
    most: int = MOST_ROUNDS,
) -> list[PowerCurve]:
    """Simulate what the curves ask for, all at once, until they ask for nothing."""
    curves = list(start)
    for _ in range(most):
        asked = [(place, *more) for place, curve in enumerate(curves) for more in ask(curve)]
        if not asked:
            break
        jobs = [_curve_job(request, curves[place], size, more) for place, size, more in asked]
        for (place, size, _), found in zip(asked, runner.run(jobs), strict=True):
            curves[place] = curves[place].plus(size, found[curves[place].method])
    return curves


def _curve_job(request: PlanRequest, curve: PowerCurve, size: int, replicates: int) -> ScenarioJob:
    """Methods share their random numbers, which steadies the comparison of their sizes."""
    stream = Stream.CURVE, size, curve.points[size].replicates if size in curve.points else 0
    scenario = request.sized(size, curve.scenario)
    return request.brief_job(scenario, [curve.method], replicates, *stream)


def _share(request: PlanRequest, share: float) -> int:
    """A share of the replicates, but not so few as to say nothing."""
    return max(round(share * request.replicates), min(request.replicates, 20))


def _refuse_failures(tally: Tally) -> None:
    if tally.failed == tally.replicates:
        raise InputError(
            f"None of {tally.replicates:,} simulated experiments could be analysed, so this "
            f"scenario cannot be planned for. Look at one of them with {mention_command('simulate')} "
            "and the same options."
        )


def _refuse_unreachable(request: PlanRequest, curve: PowerCurve) -> None:
    """A power that was asked for is refused. Without one, the other figures are still of use."""
    if request.options.power is not None and not curve.needed.reached:
        largest = curve.sizes[-1]
        raise InputError(
            f"A power of {100 * request.target:g}% cannot be reached: {largest:,} "
            f"{request.planning.unit}, the most that is tried, give "
            f"{with_interval(curve.power(largest), percent)}. Plan for a larger effect, less variable "
            f"animals or a lower power; or leave out {mention('power')} to see the scenario's figures."
        )
