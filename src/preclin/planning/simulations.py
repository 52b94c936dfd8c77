"""The simulations that answer a question, in rounds that each depend on the last."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

from preclin.core.errors import InputError
from preclin.core.mentions import mention, mention_command
from preclin.inference.contrasts import ALPHA
from preclin.planning.checkpoint import Tallies
from preclin.planning.counts import Tally
from preclin.planning.curve import Curve, Request
from preclin.planning.question import Question
from preclin.planning.runner import Job, Runner
from preclin.planning.wording import percents

MOST_ROUNDS = 8
DESIGN_BUDGET = 2.0  # times the replicates, shared among the designs
TELLING = (0.15, 0.97)  # the powers at which designs can be told apart
PRECISION_SIZES = (0.25, 0.5, 2, 4)  # over the scenario's own


class Stream(IntEnum):
    """Each part of a plan has its own random numbers."""

    EFFECT = 0
    NO_EFFECT = 1
    CURVE = 2
    DESIGN = 3
    BOUND = 4
    GLANCE = 5


@dataclass(frozen=True)
class Design:
    name: str
    scenario: Any
    tally: Tally


@dataclass(frozen=True)
class Sizing:
    """A method's curve; its false positives at a size near the answer; its curve at a true 5%."""

    curve: Curve
    null: Tally
    null_size: int
    fair: Curve


@dataclass(frozen=True)
class Answer:
    """All that was simulated. Tallies by method are of the scenario at its own size.

    The first of `designs` is the scenario's own.
    """

    question: Question
    effect: Tallies
    at_bounds: Sequence[Tally]
    designs: Sequence[Design] = ()
    # By power:
    null: Tallies = field(default_factory=dict)
    curves: Mapping[str, Curve] = field(default_factory=dict)
    sizings: Mapping[str, Sizing] = field(default_factory=dict)
    bound_curves: Sequence[Curve] = ()
    # By precision:
    by_size: Mapping[int, Tally] = field(default_factory=dict)


def answer(question: Question, runner: Runner) -> Answer:
    fits = len(question.methods) + DESIGN_BUDGET + len(question.bounds)
    fits += 2 if question.by_precision else 1.5 * len(question.methods) + 2.5
    runner.expected = fits * question.replicates
    found = (_by_precision if question.by_precision else _by_power)(question, runner)
    runner.finish()
    return found


def _by_precision(question: Question, runner: Runner) -> Answer:
    found, method, allowed = _own_size(question, runner), question.method, question.sizes()
    nearest = {int(allowed[abs(allowed - s * question.size).argmin()]) for s in PRECISION_SIZES}
    sizes = sorted(nearest - {question.size})
    few = _share(question, 0.5)
    jobs = [question.job(question.sized(n), [method], few, Stream.CURVE, n) for n in sizes]
    by_size = {n: tallies[method] for n, tallies in zip(sizes, runner.run(jobs), strict=True)}
    by_size[question.size] = found.effect[method]
    designs = _designs(question, runner, question.size, found.effect[method])
    return replace(found, designs=designs, by_size=dict(sorted(by_size.items())))


def _by_power(question: Question, runner: Runner) -> Answer:
    first = _first_look(question, runner)
    found = _own_size(question, runner)
    tested = [m for m in question.methods if m == question.method or found.effect[m].tested.any()]
    main = [m for m in (question.method, question.rival) if m in tested]
    curves = [
        replace(
            first,
            method=method,
            budget=_share(question, 1 if method in main else 0.25),
            points=first.points if method == question.method else {},
        ).plus(question.size, found.effect[method])
        for method in tested
    ]
    curves += [
        replace(first, scenario=scenario, budget=_share(question, 0.5), points={question.size: at})
        for scenario, at in zip(question.bounds, found.at_bounds, strict=True)
    ]
    curves = _search(question, runner, curves)
    curves[: len(tested)] = _rounds(question, runner, curves[: len(tested)], Curve.outline, 1)
    curves = _rounds(question, runner, curves, Curve.confirm)
    by_method = dict(zip(tested, curves, strict=False))
    planned = by_method[question.method]
    _refuse_unreachable(question, planned)
    return replace(
        found,
        curves=by_method,
        bound_curves=curves[len(tested) :],
        sizings=_sizings(question, runner, [by_method[method] for method in main], found.null),
        designs=_designs(question, runner, *_telling_size(question, found, planned)),
    )


def _first_look(question: Question, runner: Runner) -> Curve:
    """A rough search, which shows early whether the plan is hopeless."""
    method = question.method
    curve = Curve(question.scenario, method, question.sizes(), question.target, question.replicates)
    few = replace(curve, budget=min(curve.budget, question.planning.replicates))
    job = question.job(question.scenario, [method], few.glance, Stream.GLANCE)
    glance = runner.run([job])[0][method]
    _refuse_failures(glance)
    [few] = _search(question, runner, [few.plus(question.size, glance)])
    if few.needed.lower > few.sizes[-1]:
        _refuse_unreachable(question, few)
    return replace(curve, points=few.points)


def _own_size(question: Question, runner: Runner) -> Answer:
    """The scenario with and without its effect, and at its pilot's bounds."""
    method, few = question.method, _share(question, 0.5)
    jobs = [question.job(question.scenario, question.methods, question.replicates, Stream.EFFECT)]
    jobs += [question.job(bound, [method], few, Stream.BOUND) for bound in question.bounds]
    if not question.by_precision:
        jobs.append(_null_job(question, question.size, question.methods))
    effect, *others = runner.run(jobs)
    _refuse_failures(effect[method])
    null = {} if question.by_precision else others.pop()
    return Answer(question, effect, [found[method] for found in others], null=null)


def _designs(question: Question, runner: Runner, size: int, planned: Tally) -> list[Design]:
    """The design as planned, at this size, and then those that use as many animals."""
    method, scenario = question.method, question.sized(size)
    named = question.planning.designs(scenario)
    own = next((f"{name} (as planned)" for name in named if named[name] == scenario), "As planned")
    others = {name: design for name, design in named.items() if design != scenario}
    few = _share(question, min(DESIGN_BUDGET / max(len(others), 1), 1))
    # They share their random numbers, which steadies their differences.
    found = runner.run([question.job(d, [method], few, Stream.DESIGN) for d in others.values()])
    compared = (Design(n, others[n], t[method]) for n, t in zip(others, found, strict=True))
    return [Design(own, scenario, planned), *compared]


def _telling_size(question: Question, found: Answer, curve: Curve) -> tuple[int, Tally]:
    """Where to compare designs: at the scenario's size, unless all would do alike there."""
    own, needed = found.effect[question.method], curve.needed.size
    if TELLING[0] < own.rejection().value < TELLING[1] or needed not in curve.points:
        return question.size, own
    return int(needed), curve.points[int(needed)]


def _sizings(
    question: Question, runner: Runner, curves: Sequence[Curve], at_own_size: Tallies
) -> dict[str, Sizing]:
    """False positives change with size, so they are counted again where the answer is far off."""
    far = {
        curve.method: int(curve.needed.size)
        for curve in curves
        if curve.needed.reached and not 2 / 3 <= curve.needed.size / question.size <= 3 / 2
    }
    jobs = [_null_job(question, size, [method]) for method, size in far.items()]
    again = dict(zip(far, runner.run(jobs), strict=True))
    nulls = [again.get(curve.method, at_own_size)[curve.method] for curve in curves]
    moved = [c.at_true_level(n) for c, n in zip(curves, nulls, strict=True) if not _holds_level(n)]
    moved = _rounds(question, runner, _search(question, runner, moved), Curve.confirm)
    fair = {curve.method: curve for curve in moved}
    return {
        c.method: Sizing(c, null, far.get(c.method, question.size), fair.get(c.method, c))
        for c, null in zip(curves, nulls, strict=True)
    }


def _holds_level(null: Tally) -> bool:
    """Whether the false positives are 5%, within Monte Carlo error."""
    rate = null.any_rejection()
    return not (rate.lower > ALPHA or rate.upper < ALPHA)


def _null_job(question: Question, size: float, methods: Sequence[str]) -> Job:
    assert question.planning.without_effect is not None
    scenario = question.planning.without_effect(question.sized(size))
    return question.job(scenario, methods, question.replicates, Stream.NO_EFFECT, int(size))


def _search(question: Question, runner: Runner, curves: Sequence[Curve]) -> list[Curve]:
    return _rounds(question, runner, curves, Curve.explore)


def _rounds(
    question: Question,
    runner: Runner,
    start: Sequence[Curve],
    ask: Callable[[Curve], list[Request]],
    most: int = MOST_ROUNDS,
) -> list[Curve]:
    """Simulate what the curves ask for, all at once, until they ask for nothing."""
    curves = list(start)
    for _ in range(most):
        asked = [(place, *request) for place, curve in enumerate(curves) for request in ask(curve)]
        if not asked:
            break
        jobs = [_curve_job(question, curves[place], size, more) for place, size, more in asked]
        for (place, size, _), found in zip(asked, runner.run(jobs), strict=True):
            curves[place] = curves[place].plus(size, found[curves[place].method])
    return curves


def _curve_job(question: Question, curve: Curve, size: int, replicates: int) -> Job:
    stream = (Stream.CURVE, question.methods.index(curve.method), size, curve.replicates)
    return question.job(question.sized(size, curve.scenario), [curve.method], replicates, *stream)


def _share(question: Question, share: float) -> int:
    """A share of the replicates, but not so few as to say nothing."""
    return max(round(share * question.replicates), min(question.replicates, 20))


def _refuse_failures(tally: Tally) -> None:
    if tally.failed == tally.replicates:
        raise InputError(
            f"None of {tally.replicates:,} simulated experiments could be analysed, so this "
            f"scenario cannot be planned for. Look at one of them with {mention_command('simulate')} "
            "and the same options."
        )


def _refuse_unreachable(question: Question, curve: Curve) -> None:
    """A power that was asked for is refused. Without one, the other figures are still of use."""
    if question.options.power is not None and not curve.needed.reached:
        largest = curve.sizes[-1]
        raise InputError(
            f"A power of {100 * question.target:g}% cannot be reached: {largest:,} "
            f"{question.planning.unit}, the most that is tried, give "
            f"{percents(curve.power(largest))}. Plan for a larger effect, less variable "
            f"animals or a lower power; or leave out {mention('power')} to see the scenario's figures."
        )
