"""The functions' keywords, for editors and type checkers, from the fields of the options.

Each class here joins the dataclasses that a function takes its keywords from. None is ever made:
a type checker reads its constructor, and `takes` lends that signature to the function.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from os import PathLike
from typing import (
    TYPE_CHECKING,
    Any,
    Literal,
    ParamSpec,
    Protocol,
    TypeAlias,
    TypeVar,
    dataclass_transform,
    overload,
)

from preclin.analyses.adaptation import options as adaptation
from preclin.analyses.allocate import options as allocate
from preclin.analyses.competition import options as competition
from preclin.analyses.delay import options as delay
from preclin.analyses.growth import options as growth
from preclin.analyses.monitor import options as monitor
from preclin.analyses.trial import options as trial
from preclin.api.study import Study
from preclin.core.display import ArmsDisplay, Display, TumoursDisplay
from preclin.core.options import SimulationOptions
from preclin.core.vocabulary import ReadOptions
from preclin.planning.options import PlanOptions

if TYPE_CHECKING:
    from pandas import DataFrame

Source: TypeAlias = "str | PathLike[str] | Sequence[str | PathLike[str]] | DataFrame | Study"
R = TypeVar("R", covariant=True)
P = ParamSpec("P")
G = ParamSpec("G")
T = ParamSpec("T")
D = ParamSpec("D")
C = ParamSpec("C")
A = ParamSpec("A")


@dataclass_transform(frozen_default=True)
class _Joined:
    """A type checker takes its subclasses for dataclasses, which cost nothing to define."""


@dataclass(frozen=True)
class _OfSource(_Joined):
    source: Source


@dataclass(frozen=True)
class _OfKind(_OfSource):
    analysis: str | None = None


class Reads(ReadOptions, _OfKind): ...


class Simulates(SimulationOptions, _Joined): ...


class Plans(ReadOptions, PlanOptions, _Joined):
    pilot: "Source | None" = None  # type: ignore[assignment]


class AnalysesGrowth(ReadOptions, TumoursDisplay, growth.Options, _OfSource): ...


class SimulatesGrowth(Simulates, growth.Scenario): ...


class PlansGrowth(Plans, growth.Scenario): ...


class AnalysesTrial(ReadOptions, TumoursDisplay, trial.Options, _OfSource): ...


class SimulatesTrial(Simulates, trial.Scenario): ...


class PlansTrial(Plans, trial.Scenario): ...


class AnalysesDelay(ReadOptions, ArmsDisplay, delay.Options, _OfSource): ...


class SimulatesDelay(Simulates, delay.Scenario): ...


class PlansDelay(Plans, delay.Scenario): ...


class AnalysesCompetition(ReadOptions, Display, competition.Options, _OfSource): ...


class SimulatesCompetition(Simulates, competition.Scenario): ...


class PlansCompetition(Plans, competition.Scenario): ...


class AnalysesAdaptation(ReadOptions, Display, adaptation.Options, _OfSource): ...


class SimulatesAdaptation(Simulates, adaptation.Scenario): ...


class PlansAdaptation(Plans, adaptation.Scenario): ...


class Allocates(ReadOptions, Display, allocate.Options, _OfSource): ...


class Monitors(ReadOptions, Display, monitor.Options, _OfSource): ...


class ByAnalysis(Protocol[G, T, D, C, A, P, R]):
    """A function whose keywords depend on the analysis that it is given. `P` are those of all."""

    @overload
    def __call__(self, analysis: Literal["growth"], *a: G.args, **k: G.kwargs) -> R: ...
    @overload
    def __call__(self, analysis: Literal["trial"], *a: T.args, **k: T.kwargs) -> R: ...
    @overload
    def __call__(self, analysis: Literal["delay"], *a: D.args, **k: D.kwargs) -> R: ...
    @overload
    def __call__(self, analysis: Literal["competition"], *a: C.args, **k: C.kwargs) -> R: ...
    @overload
    def __call__(self, analysis: Literal["adaptation"], *a: A.args, **k: A.kwargs) -> R: ...
    @overload
    def __call__(self, analysis: str, *a: P.args, **k: P.kwargs) -> R: ...


def takes(keywords: Callable[P, Any]) -> Callable[[Callable[..., R]], Callable[P, R]]:
    return lambda function: _signed(function, [keywords])


def takes_by_analysis(
    growth: Callable[G, Any],
    trial: Callable[T, Any],
    delay: Callable[D, Any],
    competition: Callable[C, Any],
    adaptation: Callable[A, Any],
    shared: Callable[P, Any],
) -> Callable[[Callable[..., R]], ByAnalysis[G, T, D, C, A, P, R]]:
    return lambda function: _signed(
        function, [growth, trial, delay, competition, adaptation, shared]
    )


def _signed(function: Any, classes: Sequence[Any]) -> Any:
    """With the classes' fields in place of its `**` parameter, as a notebook asks for them."""
    signature = inspect.signature(function)
    *own, _ = signature.parameters.values()
    keywords: dict[str, inspect.Parameter] = {}
    bases = (base for cls in classes for base in reversed(cls.__mro__) if is_dataclass(base))
    for field in (f for base in bases for f in fields(base) if f.name not in signature.parameters):
        # Where analyses differ, None stands for each one's own default.
        agreed = keywords.get(field.name, field).default == field.default
        default = field.default if agreed else None
        keywords[field.name] = inspect.Parameter(
            field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=field.type
        )
    function.__signature__ = signature.replace(parameters=[*own, *keywords.values()])
    return function
