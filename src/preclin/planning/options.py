"""The settings of a plan, beside those of the analysis's own scenario."""

from dataclasses import dataclass
from pathlib import Path

from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.options import DEFAULT_SEED, option

DEFAULT_POWER = 0.8
STORED = ("power", "published", "all_methods", "replicates", "seed")  # in a scenario file too


@dataclass(frozen=True)
class PlanOptions:
    power: float | None = option(
        None, "The power to reach, as a share. By default 0.8.", least=0.2, most=0.999
    )
    pilot: Path | None = option(
        None, "An earlier study, from which to take the variability and the growth."
    )
    control: str | None = option(None, "The pilot's reference arm, if none is plainly named so.")
    scenario: Path | str | None = option(
        None, "A TOML file of the scenario. Other options override it."
    )
    published: bool | None = option(
        None, "Size the study for the source paper's method, not for the default one.", rare=True
    )
    all_methods: bool | None = option(
        None, "Also simulate the slow methods that the study is not sized for.", rare=True
    )
    replicates: int | None = option(
        None,
        "Simulated experiments behind each main figure. By default, as many as the analysis "
        "can fit in a short wait.",
        least=2,
        most=10_000_000,
    )
    seed: int = option(DEFAULT_SEED, "Seed of the simulations.", rare=True, least=0)
    workers: int | None = option(
        None, "Processes to use. By default, one for each core.", rare=True, least=1, most=1024
    )
    scheduler: str | None = option(
        None, "The address of a Dask scheduler, such as tcp://HOST:8786.", rare=True
    )
    resume: bool = option(
        True, "Keep finished work in the cache folder, so that a stopped plan can go on.", rare=True
    )

    def __post_init__(self) -> None:
        if self.workers is not None and self.scheduler is not None:
            raise InputError(
                f"{mention('workers')} and {mention('scheduler')} both say where to run. Give one."
            )
