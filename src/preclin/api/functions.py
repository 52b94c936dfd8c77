"""The public functions. Each flag of the command is a keyword of the same name."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from preclin.api import keywords as kw
from preclin.api.catalog import find
from preclin.api.keywords import Source, takes, takes_by_analysis
from preclin.api.result import Result
from preclin.api.run import analyse, read_any, simulate_columns
from preclin.api.study import Study
from preclin.core.mentions import in_python
from preclin.report.stored import read_result

if TYPE_CHECKING:
    import pandas as pd


@takes(kw.Reads)
def read(source: Source, analysis: str | None = None, **options: Any) -> Study:
    """Read a file, a list of files or a DataFrame, and keep what was understood.

    Without `analysis`, the columns say which kind of experiment it is. The `Study` is a
    snapshot: a later edit of a file or a DataFrame does not reach it.
    """
    return read_any(source, analysis, options)


@takes(kw.AnalysesGrowth)
def growth(source: Source, **options: Any) -> Result:
    """Analyse one study with several arms: T/C, growth curves and the customary endpoints.

    `source` is a path, a DataFrame or a `Study`. For example
    `growth("study.xlsx", control="Vehicle", window=(0, 21))`.
    """
    return _analyse("growth", source, options)


@takes(kw.AnalysesTrial)
def trial(source: Source, **options: Any) -> Result:
    """Analyse many PDX models: the effect across them, which ones respond, and markers."""
    return _analyse("trial", source, options)


@takes(kw.AnalysesDelay)
def delay(source: Source, **options: Any) -> Result:
    """Analyse growth delay against the dose that was delivered."""
    return _analyse("delay", source, options)


@takes(kw.AnalysesCompetition)
def competition(source: Source, **options: Any) -> Result:
    """Analyse one in vivo competition assay, or a whole screen."""
    return _analyse("competition", source, options)


@takes(kw.AnalysesAdaptation)
def adaptation(source: Source, **options: Any) -> Result:
    """Estimate growth rates and the speed of adaptation to a drug from cell counts."""
    return _analyse("adaptation", source, options)


@takes(kw.Allocates)
def allocate(source: Source, **options: Any) -> Result:
    """Deal mice into balanced arms at random, from the measurements of the enrolment day.

    For example `allocate("mice.xlsx", arms=["Vehicle", "Drug"], per_arm=8)`. Each call is a new draw,
    unless `seed` repeats the one in an earlier result's `provenance`.
    """
    return _analyse("allocate", source, options)


@takes(kw.Monitors)
def monitor(source: Source, **options: Any) -> Result:
    """List the mice of a running study that need a look. It compares no arms.

    For example `monitor("study.xlsx", size_limit=1500, weight_loss=20).tables["animals"]`.
    """
    return _analyse("monitor", source, options)


def _analyse(analysis: str, source: Any, options: dict[str, Any]) -> Result:
    return Result(analyse(find(analysis), source, options).worded(in_python))


@takes_by_analysis(
    kw.SimulatesGrowth,
    kw.SimulatesTrial,
    kw.SimulatesDelay,
    kw.SimulatesCompetition,
    kw.SimulatesAdaptation,
    kw.Simulates,
)
def simulate(analysis: str, **scenario: Any) -> "pd.DataFrame":
    """One simulated experiment as a table that its analysis reads; `seed` picks another."""
    import pandas as pd

    return pd.DataFrame(dict(simulate_columns(find(analysis), scenario)))


@takes_by_analysis(
    kw.PlansGrowth, kw.PlansTrial, kw.PlansDelay, kw.PlansCompetition, kw.PlansAdaptation, kw.Plans
)
def plan(analysis: str, **options: Any) -> Result:
    """Power, false positives and the number of animals, by simulating the experiment.

    For example `plan("growth", tgi=40, power=0.9, pilot="earlier.xlsx")`. `pilot` may also be a
    DataFrame or a `Study`. The report says where each value came from.
    """
    from preclin.api.planning import planned

    with planned(find(analysis), options) as result:
        return Result(result.worded(in_python))


def load(path: str | PathLike[str]) -> Result:
    """Open a saved `result.json`, or the folder that holds one."""
    return Result(read_result(Path(path)))
