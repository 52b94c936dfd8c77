"""The designs that a plan puts forward, each with all that must be entered to get it."""

from dataclasses import dataclass
from typing import Any

from preclin.core.mentions import mention
from preclin.planning.counts import Measure
from preclin.planning.explain import wording
from preclin.planning.request import PlanRequest
from preclin.planning.simulations import DesignTally, PlanEstimates
from preclin.presentation.wording import capital


@dataclass(frozen=True)
class Advice:
    """`figure` is a power, or a median width. `changes` are to the plan's own scenario."""

    name: str
    total: int
    figure: Measure
    changes: dict[str, tuple[Any, ...]]

    @classmethod
    def of(cls, request: PlanRequest, name: str, scenario: Any, figure: Measure) -> "Advice":
        changes = {
            field: value if isinstance(value, tuple) else (value,)
            for field, value in vars(scenario).items()
            if value != getattr(request.scenario, field)
        }
        return cls(capital(name), request.planning.total(scenario), figure, changes)

    @property
    def entries(self) -> list[str]:
        return [mention(field, *values) for field, values in self.changes.items()]


def of_design(plan: PlanEstimates, design: DesignTally) -> Advice:
    return Advice.of(plan.request, design.name, design.scenario, design.figure)


def leading(plan: PlanEstimates) -> list[Advice]:
    """The scenario as it is, at the size that it needs, and in a better design."""
    request = plan.request
    own = f"{wording.planned(request)}, as simulated"
    found = [Advice.of(request, own, request.scenario, plan.figure(request.method))]
    sought = {"": plan.curves[request.method]} if plan.curves else {}
    if plan.bound_curves:
        sought[", if mice vary more than in the pilot"] = plan.bound_curves[1]
    for case, curve in sought.items():
        size = curve.needed.size
        if (
            curve.needed.reached
            and (sized := request.sized(size, curve.scenario)) != request.scenario
        ):
            name = f"{size:,.0f} {request.planning.unit}{case}"
            found.append(Advice.of(request, name, sized, curve.power(size)))
    return [*found, *([of_design(plan, plan.better)] if plan.better else [])]
