"""The trial's mixed model beside lmerTest and mixedlm, and its joint models against JM's times."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import preclin
from benchmarks.harness import (
    DATA,
    against,
    command_megabytes,
    command_seconds,
    r_seconds,
    seconds,
    whole_command,
    within,
    yardstick,
)
from preclin.analyses.trial.estimate.joint import joint
from preclin.analyses.trial.estimate.mixed import fit_mixed
from preclin.analyses.trial.estimate.paired import paired_effects
from preclin.analyses.trial.options import Options
from preclin.analyses.trial.prepare import prepare

JM = {"single100": 94, "single": 116, "trial": 620, "pbc2": 243}  # yardsticks
NAMES = {"single100": "100 mice", "single": "300 mice", "trial": "225-mouse trial", "pbc2": "pbc2"}
RATES = [
    f"{s}_{a}_{t}" for s in ("HR", "TNBC") for a in ("all", "low", "high") for t in ("t1", "t2")
]
FORMULA = f"y ~ subgroup + {' + '.join(RATES)} + (t1 + t2 | model) + (t1 + t2 | animal)"


def run():
    with tempfile.TemporaryDirectory() as folder:
        yield from nested(Path(folder))
        yield from joint_models()
        yield from commands(Path(folder))
        yield from markers(Path(folder))


def study_of(name, options):
    if name != "pbc2":
        fates = DATA / f"trial/{name}_fates.csv"
        read = preclin.read(DATA / f"trial/{name}_measurements.csv", "trial", fates=fates)
        return prepare(read.dataset, options)
    # The liver trial as tumours: a year is a week, and the drug a subgroup.
    liver = pd.read_csv(DATA / "trial/pbc2.csv")
    table = liver.rename(columns={"id": "animal", "serBilir": "volume"})[
        ["animal", "volume"]
    ].assign(
        subgroup=liver.drug.map(["placebo", "drug"].__getitem__),
        day=7 * liver.year,
        fate=liver.status2.map(["end_of_study", "found_dead"].__getitem__),
        fate_day=7 * liver.years,
    )
    return prepare(preclin.read(table, "trial").dataset, options)


def nested(folder):
    import mixedlm

    options = Options(change_point="28", structure="nested")
    study = study_of("trial", options)
    ours = seconds(lambda: fit_mixed(study, options).rates)
    table = pd.read_csv(DATA / "trial/trial_measurements.csv")
    table = table.assign(y=np.log(table.volume), t1=np.minimum(table.day / 7, 4))
    table["t2"] = table.day / 7 - table.t1
    for name in RATES:
        subgroup, arm, time = name.split("_")
        table[name] = table[time] * (
            (table.subgroup == subgroup) & ((table.group == arm) | (arm == "all"))
        )
    table.to_csv(folder / "nested.csv")
    setup = f"library(lmerTest); d <- read.csv('{folder / 'nested.csv'}')"
    theirs = r_seconds(setup, f"coef(summary(lmer({FORMULA}, d)))", repeats=3)
    yield against("225-mouse trial, nested, with df", ours, "lmerTest", theirs, least=25)
    with warnings.catch_warnings(action="ignore"):
        theirs = seconds(lambda: mixedlm.lmer(FORMULA, table), repeats=1)
    yield against("The same", ours, "mixedlm without df", theirs, least=1)
    free, default = (
        Options(change_point="28", structure="random-treatment"),
        Options(change_point="28"),
    )
    for title, work in {
        "The same, random-treatment structure": lambda: fit_mixed(study, free).rates,
        "The same, default rates": lambda: fit_mixed(study, default).rates,
        "The same, the verdict": lambda: paired_effects(study, default),
    }.items():
        ours = seconds(work)
        yield within(title, ours, ours / yardstick(), "yardsticks")


def joint_models():
    """Each time holds the mixed fit that the joint model starts from."""
    for name, yardsticks in JM.items():
        options = Options(
            published=True,
            change_point="28" if name == "trial" else "none",
            structure="one-level",
            hazard=("subgroup",) * (name == "pbc2"),
        )
        study = study_of(name, options)
        kinds = {"joint": "cause-specific", "joint_classical": "classical"}
        for method in list(kinds)[: 1 if name == "pbc2" else 2]:

            def work(study=study, options=options, method=method):
                assert joint(fit_mixed(study, options), options, method).converged[0]

            title = f"Joint model with errors, {kinds[method]}: {NAMES[name]}"
            yield against(title, seconds(work), "JM", yardsticks * yardstick(), least=25)


def commands(folder):
    files = DATA / "trial/trial_measurements.csv", "--fates", DATA / "trial/trial_fates.csv"
    yield whole_command("`preclin trial`, 225 mice, with the report", "trial", *files, repeats=1)
    example = Path(__file__).parents[1] / "examples/trial.csv"
    yield whole_command("The same, the example", "trial", example, yardsticks=150)
    first = command_seconds("trial", example, repeats=1, first_run=True)
    yield within(
        "The same, the first run after an install", first, first / yardstick(), "yardsticks"
    )
    mice = preclin.simulate("trial", design="single", mice=1200).drop(columns=["fate", "fate_day"])
    _in_200_arms(mice).to_csv(folder / "arms.csv", index=False)
    mice = preclin.simulate("trial", models=134).drop(columns=["model", "subgroup"])
    _in_200_arms(mice).to_csv(folder / "deaths.csv", index=False)
    for work, name in (
        ("of six mice, with no fates", "arms"),
        ("with deaths and a change point", "deaths"),
    ):
        ours = command_seconds("trial", folder / f"{name}.csv", repeats=1)
        yield within(f"200 arms {work}", ours, ours, "s", most=8)
        yield within(
            "Its page", ours, command_megabytes("trial", folder / f"{name}.csv")[1], "MB", 4
        )
    line = "trial", DATA / "public/pdxe_curves.txt"
    ours = command_seconds(*line, repeats=1)
    yield within("All of PDXE (3,451 mice)", ours, ours, "s", most=60)
    yield within("Its peak memory", ours, command_megabytes(*line)[0], "MB", most=1000)


def _in_200_arms(mice):
    arm = pd.factorize(mice.animal)[0] % 200
    return mice.assign(group=np.where(arm, "Drug " + arm.astype(str), "Vehicle"))


def markers(folder):
    """The peer is an lmer for each marker and drug, timed on five markers of one drug."""
    trial = preclin.simulate("trial", models=40, arms=17, mice=1, subgroups=1)
    levels = np.random.default_rng(1).lognormal(size=(20_000, 40)).round(3)
    genes = pd.DataFrame(levels, columns=trial.model.unique()).rename("G{}".format)
    trial.to_csv(folder / "panel.csv", index=False)
    genes.to_csv(folder / "genes.csv")
    files = folder / "panel.csv", "--markers", folder / "genes.csv"
    ours, memory = command_seconds("trial", *files), command_megabytes("trial", *files)[0]
    yield within("`preclin trial`, 20,000 markers for 16 drugs", ours, ours, "s", most=5)
    yield within("Its peak memory", ours, memory, "MB", most=500)
    pair = trial[trial.group.isin(trial.group.unique()[:2])]
    pair.join(genes[:5].T, on="model").to_csv(folder / "pair.csv")
    formula = "log(volume) ~ day * group * marker + (day | model) + (day | animal)"
    work = f"for (g in paste0('G', 0:4)) {{ d$marker <- d[[g]]; lmer({formula}, d) }}"
    each = r_seconds(f"library(lme4); d <- read.csv('{folder / 'pair.csv'}')", work, repeats=1) / 5
    yield against("The same", ours, "an lmer for each", each * len(genes) * 16, least=1000)
