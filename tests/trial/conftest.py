import numpy as np
import pandas as pd
import pytest

import preclin
from preclin.analyses.trial.estimate.mixed import fit_mixed
from preclin.analyses.trial.options import Options
from preclin.analyses.trial.prepare import prepare


@pytest.fixture(scope="session")
def fitted():
    """The estimates of a table or a study that has been read."""

    def fit(source, **options):
        options = Options(**options)
        return fit_mixed(prepare(preclin.read(source, "trial").dataset, options), options)

    return fit


@pytest.fixture(scope="session")
def small():
    """Eight models in two subgroups, with three arms of two mice, and many deaths."""
    return preclin.simulate(
        "trial",
        models=8,
        mice=2,
        length=35,
        change_point=14,
        size_limit=900,
        death_rate=0.01,
        seed=3,
    )


@pytest.fixture(scope="session")
def numbers():
    """A result's estimates by their names."""

    def table(result):
        found = result.estimates.set_index(["quantity", "method", "subset", "group", "versus"])
        return found.drop(columns="unit").astype(float).sort_index()

    return table


@pytest.fixture(scope="session")
def pbc2(data):
    """The liver trial as tumours: a year is a week, and the drug a subgroup."""
    table = pd.read_csv(data / "trial/pbc2.csv").sort_values(["drug", "id", "year"])
    columns = {"subgroup": "drug " + table.drug.astype(str), "animal": table.id}
    columns |= {"day": 7 * table.year, "volume": table.serBilir, "fate_day": 7 * table.years}
    return pd.DataFrame(columns).assign(fate=np.where(table.status2, "found_dead", "end_of_study"))
