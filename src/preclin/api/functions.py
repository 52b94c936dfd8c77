"""The public functions. Each flag of the command is a keyword of the same name."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from preclin.api.catalog import CATALOG, find
from preclin.api.result import Result
from preclin.api.run import analyse, read_study, simulate_columns
from preclin.api.study import Study
from preclin.core.mentions import in_python
from preclin.core.options import reject_unknown
from preclin.core.vocabulary import ReadOptions
from preclin.report.stored import read_result

if TYPE_CHECKING:
    import pandas as pd


def read(source: Any, analysis: str | None = None, **options: Any) -> Study:
    """Read a file, a list of files or a DataFrame, and keep what was understood.

    Without `analysis`, the columns say which kind of experiment it is.
    """
    reject_unknown(options, ReadOptions)
    entries = CATALOG if analysis is None else (find(analysis),)
    vocabularies = tuple(dict.fromkeys(v for entry in entries for v in entry.vocabularies))
    return read_study(source, vocabularies, options)


def growth(source: Any, **options: Any) -> Result:
    """Analyse one study with several arms: growth curves, eGaIT and the customary endpoints.

    `source` is a path, a DataFrame or a `Study`. For example
    `growth("study.xlsx", control="Vehicle", window=(0, 21))`.
    """
    return _analyse("growth", source, options)


def trial(source: Any, **options: Any) -> Result:
    """Analyse many PDX models with nested mixed models and joint models."""
    return _analyse("trial", source, options)


def delay(source: Any, **options: Any) -> Result:
    """Analyse growth delay against the dose that was delivered."""
    return _analyse("delay", source, options)


def competition(source: Any, **options: Any) -> Result:
    """Analyse one in vivo competition assay, or a whole screen."""
    return _analyse("competition", source, options)


def adaptation(source: Any, **options: Any) -> Result:
    """Estimate growth rates and the speed of adaptation to a drug from cell counts."""
    return _analyse("adaptation", source, options)


def _analyse(analysis: str, source: Any, options: dict[str, Any]) -> Result:
    return Result(analyse(find(analysis), source, options).worded(in_python))


def simulate(analysis: str, **scenario: Any) -> "pd.DataFrame":
    """One simulated experiment as a table that its analysis reads; `seed` picks another."""
    import pandas as pd

    return pd.DataFrame(dict(simulate_columns(find(analysis), scenario)))


def load(path: str | PathLike[str]) -> Result:
    """Open a saved `result.json`, or the folder that holds one."""
    return Result(read_result(Path(path)))
