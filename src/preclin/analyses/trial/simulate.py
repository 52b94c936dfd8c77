"""A scenario as a population of mice, and trials drawn from it."""

from collections.abc import Mapping

import numpy as np

from preclin.analyses.trial.options import Scenario
from preclin.analyses.trial.prepare import TrialBatch
from preclin.core.arrays import Array
from preclin.models.trial_curves import WEEK, TrialLayout
from preclin.models.trial_simulator import TrialPopulation
from preclin.tumours.cages import cage_names, deal_cages

# The paper gives the designs. These values, per week, are chosen to resemble its data: for each of
# two subgroups and periods, the control's rate and the differences at half and at full strength.
RATES = np.array(
    [[[0.28, -0.15, -0.35], [0.2, -0.02, 0]], [[0.4, -0.2, -0.45], [0.26, -0.02, 0.04]]]
)
MODEL_CORRELATION = np.array([[1, 0.1, 0], [0.1, 1, 0.4], [0, 0.4, 1]])
MOUSE_CORRELATION = np.array([[1, -0.1, 0], [-0.1, 1, 0.2], [0, 0.2, 1]])
SINGLE_RATE = 0.39
# By the percent found dead: the log hazard and the size limit with which half the mice are lost.
LOSSES = {
    "single": {
        50: (-1.74, np.inf),
        40: (-1.99, 2435),
        30: (-2.28, 1692),
        20: (-2.71, 1351),
        10: (-3.41, 1123),
        0: (-np.inf, 977),
    },
    "strong": {50: (-2.02, np.inf), 30: (-2.35, 1141), 10: (-3.34, 832)},
}


def twice_weekly(length: float) -> Array:
    return np.unique(np.append(np.floor(np.arange(0, length, WEEK / 2)), length))


def subgroup_of(scenario: Scenario) -> Array:
    if scenario.subgroups == 2:
        return (np.arange(scenario.models) >= round(0.4 * scenario.models)).astype(int)
    return np.arange(scenario.models) * scenario.subgroups // scenario.models


def subgroup_names(subgroups: int) -> tuple[str, ...]:
    return ("HR", "TNBC") if subgroups == 2 else tuple("ABCDE"[:subgroups])


def strength(scenario: Scenario) -> Array:
    """The strongest arm comes first after the control, as the one that a trial is sized for."""
    return np.append(0, np.linspace(1, 0, scenario.arms)[:-1])


def true_rates(scenario: Scenario) -> Array:
    """(subgroups, periods, arms), per week."""
    if scenario.design != "trial":
        return np.full((1, 1, 1), SINGLE_RATE)
    table, share = RATES[np.arange(scenario.subgroups) % 2], strength(scenario)
    control = table[..., :1]
    if scenario.doubling_time is not None:
        control = control / control[:, :1] * WEEK * np.log(2) / scenario.doubling_time
    if scenario.doubling_ratio is not None:
        effects = control * (1 / scenario.doubling_ratio - 1) * share * [[1], [0]]
    elif scenario.tgi is not None:
        weeks = min(scenario.change_point, scenario.length) / WEEK
        effects = np.log1p(-scenario.tgi / 100) / weeks * share * [[1], [0]]
    else:
        effects = table[..., 1:] @ [np.interp(share, [0, 0.5, 1], one) for one in np.eye(3)[1:]]
    return (control + effects)[:, : 1 + (scenario.change_point < scenario.length)]


def population(scenario: Scenario) -> TrialPopulation:
    if scenario.design != "trial":
        return _single_group(scenario)
    subgroup, rates = subgroup_of(scenario), true_rates(scenario)
    size, share = rates.shape[1] + 1, strength(scenario)
    baseline = np.log(scenario.start_volume) - 0.1 * (subgroup % 2 == 0) * (scenario.subgroups > 1)
    mean = np.insert(rates[subgroup].mT, 0, baseline[:, None], axis=2)
    loadings = {
        "dose": np.interp(share, [0, 0.5, 1], [0, 0.6, 1])[:, None],
        "cell": np.eye(scenario.arms) / np.sqrt(2),
        "uneven": np.diag(share**3),
    }[scenario.response]
    model, mouse, response = WEEK * np.array(
        [scenario.model_sd, scenario.rate_sd, scenario.response_sd]
    )

    def root(sds: list[float], correlation: Array) -> Array:
        return (np.array(sds)[:, None] * np.linalg.cholesky(correlation))[:size, :size]

    return TrialPopulation(
        mean,
        model_root=root([0.2, model, model * 2 / 3], MODEL_CORRELATION),
        mouse_root=root([0.25, mouse, mouse], MOUSE_CORRELATION),
        response=loadings[..., None] * np.array([0, response, response / 2])[:size],
        noise_sd=scenario.noise_sd,
        change=scenario.change_point / WEEK if size > 2 else None,
        visits=twice_weekly(scenario.length) / WEEK,
        size_limit=scenario.size_limit,
        death_rate=scenario.death_rate * WEEK,
        association=scenario.association,
        cage_sd=scenario.cage_sd * WEEK,
    )


def _single_group(scenario: Scenario) -> TrialPopulation:
    strong = scenario.design == "strong"
    log_hazard, size_limit = LOSSES[scenario.design][scenario.found_dead]
    return TrialPopulation(
        np.array([[[np.log(200), SINGLE_RATE]]]),
        model_root=np.zeros((2, 2)),
        mouse_root=np.diag([0.4, 0.25]),
        response=np.zeros((1, 1, 2)),
        noise_sd=0.5 if strong else 0.45,
        change=None,
        visits=np.arange(5.0) if strong else twice_weekly(28) / WEEK,
        size_limit=size_limit,
        death_rate=np.exp(log_hazard),
        association=2.0 if strong else 0.2,
    )


def simulate(scenario: Scenario, rng: np.random.Generator, replicates: int) -> TrialBatch:
    truth = population(scenario)
    cage = deal_cages(scenario.cell_size, most) if (most := scenario.mice_per_cage) else None
    volume, end, fate = truth.draw(rng, replicates, scenario.cell_size, cage)
    models, arms, mice = end.shape[1:]
    if cage is not None:
        cage = cage + (cage[-1] + 1) * np.arange(models * arms).reshape(models, arms, 1)
    subgroup = subgroup_of(scenario) if models > 1 else np.zeros(1, int)
    doses = [f"Drug {10 * dose} mg/kg" for dose in range(arms - 1, 0, -1)]
    return TrialBatch(
        arms=("Vehicle", *doses),
        control=0,
        subgroups=subgroup_names(subgroup.max() + 1),
        models=tuple(f"PDX{place + 1:02}" for place in range(models)),
        layout=TrialLayout(subgroup, np.tile(np.arange(arms), (models, 1))),
        origin=0.0,
        day=np.round(truth.visits * WEEK, 9).reshape(1, 1, 1, 1, 1, -1),
        volume=volume[..., None, :],
        end=np.round(end * WEEK, 9),
        fate=fate,
        covariates=np.empty((models, arms, mice, 0)),
        cage=cage,
    )


def tabulate(batch: TrialBatch) -> Mapping[str, Array]:
    volume = batch.volume[0, :, :, :, 0]
    model, arm, mouse, visit = seen = np.nonzero(np.isfinite(volume))
    number = np.ravel_multi_index((model, arm, mouse), volume.shape[:3]) + 1
    columns = {
        "model": np.array(batch.models, dtype=object)[model],
        "subgroup": np.array(batch.subgroups, dtype=object)[batch.layout.subgroup[model]],
        "group": np.array(batch.arms, dtype=object)[arm],
        "animal": np.array([f"M{n:03}" for n in number], dtype=object),
        "day": batch.day.ravel()[visit],
        "volume": np.array([float(f"{value:.4g}") for value in volume[seen]]),
        "fate": batch.fate[0, model, arm, mouse].astype(object),
        "fate_day": np.ceil(10 * batch.end[0, model, arm, mouse]) / 10,
    }
    if batch.cage is not None:
        columns["cage"] = cage_names(batch.cage[model, arm, mouse])
    single = {"model": len(batch.models) == 1, "subgroup": len(batch.subgroups) == 1}
    return {name: column for name, column in columns.items() if not single.get(name)}
