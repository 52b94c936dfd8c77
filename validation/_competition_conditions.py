"""Assays that break the growth models' assumptions, judged by the verdict that a user reads.

They are drawn here, not by the analysis's own simulator, and go in as a table of readings.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from preclin.analyses.competition.estimate.experiments import fit_experiments, judge
from preclin.analyses.competition.explain.verdict import verdict
from preclin.analyses.competition.options import Options
from preclin.analyses.competition.prepare import prepare
from preclin.core.dataset import Dataset
from validation._competition import MICE
from validation._tables import print_table

MOST_FALSE, LEAST_COVERAGE = 0.07, 0.92


@dataclass(frozen=True)
class Condition:
    """Effects and SDs are in log odds, but `noise` and `background` are shares."""

    effect: float = 0.0  # per day
    loss: float = 0.0  # at engraftment
    share: float = 0.5
    days: tuple = (14, 40)  # the mice are dealt out over them, unless `serial`
    serial: bool = False
    start_day: float | None = None
    dropout: float = 0.0  # of serial mice, which end a visit early
    founders: int = 0  # cells that engraft
    unequal: bool = False  # their clones are of exponential sizes
    drift: int = 0  # cells that carry on in each fortnight
    homing_sd: float = 0.0
    rate_sd: float = 0.0
    noise: float = 0.0
    odds_noise: float = 0.1
    tails: float = 1e6  # df of the noise
    counted: int = 0  # cells in a reading
    background: float = 0.0
    decimals: int = 5
    mix_for_each_day: bool = False


WEEKLY = {"days": (7, 14, 21, 28, 35), "serial": True}
NO_EFFECT = {
    "10 founders, input 10%": Condition(share=0.1, founders=10),
    "30 founders, input 10%": Condition(share=0.1, founders=30),
    "5 founders, input 80%": Condition(share=0.8, founders=5),
    "10 unequal clones, input 20%": Condition(share=0.2, founders=10, unequal=True),
    "Drift throughout, input 15%, read weekly": Condition(share=0.15, drift=30, **WEEKLY),
    "Rates differ, read weekly, dropouts": Condition(rate_sd=0.02, dropout=0.4, **WEEKLY),
    "Heavy-tailed noise": Condition(noise=0.03, odds_noise=0, tails=2.5),
    "100 cells counted, input 10%": Condition(share=0.1, counted=100, odds_noise=0),
    "A mix for each day, read once": Condition(mix_for_each_day=True),
    "Whole percentages": Condition(noise=0.01, odds_noise=0, decimals=2),
}
ENGRAFTMENT = {
    "One day": Condition(loss=0.7, days=(40,)),
    "Two days": Condition(loss=0.7),
    "Two days, noise 0.05": Condition(loss=0.7, noise=0.05, odds_noise=0),
    "Two days, a quarter early": Condition(loss=0.7, homing_sd=0.3, days=(14, 40, 40, 40)),
    "Two days, rates differ": Condition(loss=1.5, rate_sd=0.02, days=(14, 14, 14, 40)),
    "Two days, a mix for each": Condition(loss=0.7, mix_for_each_day=True),
    "Two days, drift throughout": Condition(loss=1.5, drift=30),
    "Four days, better engraftment": Condition(loss=-0.7, days=(10, 20, 30, 45)),
    "Read twice": Condition(loss=1.4, homing_sd=0.4, serial=True),
    "Read weekly, drift, dropouts": Condition(loss=1.5, drift=30, dropout=0.4, **WEEKLY),
    "Read twice, from day 14": Condition(loss=1.4, homing_sd=0.4, serial=True, start_day=14),
}
EFFECTS = {
    "0.02 a day": Condition(0.02),
    "0.02, early loss": Condition(0.02, loss=0.7),
    "0.02, early loss, read weekly": Condition(0.02, loss=0.7, homing_sd=0.5, **WEEKLY),
    "0.03, 10 founders, input 20%": Condition(0.03, share=0.2, founders=10),
    "0.06, background 2%": Condition(0.06, background=0.02),
    "0.1, background 1%": Condition(0.1, background=0.01),
    "0.3, background 0.5%": Condition(0.3, background=0.005, days=(40,)),
    "0.4, background 3%": Condition(0.4, background=0.03),
    "−0.2, background 1%": Condition(-0.2, background=0.01),
    "0.2, background 1%, read weekly": Condition(0.2, background=0.01, **WEEKLY),
}


def read(c, share, rng):
    odds = logit(c.background + (1 - 2 * c.background) * share)
    error = rng.standard_t(c.tails, share.shape)
    share = expit(odds + c.odds_noise * error) + c.noise * error
    if c.counted:
        share = rng.binomial(c.counted, share) / c.counted
    return share.clip(0, 1).round(c.decimals)


def engraft(c, shape, rng):
    share = expit(logit(c.share) - c.loss + c.homing_sd * rng.standard_normal(shape))
    if not c.founders:
        return share
    edited = rng.binomial(c.founders, share)
    cells = np.array([edited, c.founders - edited])
    cells = rng.gamma(cells) if c.unequal else cells
    return cells[0] / cells.sum(axis=0)


def draw(c, mice, studies, rng):
    """Days and shares, as (studies, mice, the input and each visit), with NaN where none is read."""
    days, shape = np.unique(c.days), (studies, mice)
    share, rate = engraft(c, shape, rng), c.effect + c.rate_sd * rng.standard_normal(shape)
    course = [np.full(shape, c.share)]
    for step in np.diff(days, prepend=0):
        share = expit(logit(share) - rate * step)
        if c.drift:
            cells = round(c.drift * 14 / step)
            share = rng.binomial(cells, share) / cells
        course.append(share)
    shares, days = read(c, np.dstack(course), rng), np.r_[0.0, days]
    last = np.array(c.days)[np.arange(mice) * len(c.days) // mice]
    if c.mix_for_each_day:
        shares[..., 0] = shares[:, np.searchsorted(last, last), 0]
    if c.serial:
        shares[rng.random(shape) < c.dropout, -1] = np.nan
    else:
        shares[:, (days > 0) & (days != last[:, None])] = np.nan
    return np.broadcast_to(days, shares.shape), shares


def verdicts(c, mice, studies, rng):
    """For each study: its headline, and whether the verdict's interval holds what it estimates."""
    days, shares = draw(c, mice, studies, rng)
    kept = ~np.isnan(shares)
    study, mouse, _ = (index.astype(str).astype(object) for index in np.nonzero(kept))
    columns = {"experiment": study, "animal": mouse, "day": days[kept], "share": shares[kept]}
    prepared = prepare(Dataset(columns, lambda row, role: "", start_day=c.start_day), Options())
    later = np.where(kept, days, 0)
    mean_day = ((later**2).sum(axis=2) / later.sum(axis=2)).mean(axis=1)
    found, alone = [], replace(prepared, skipped={})
    for experiment in fit_experiments(prepared, Options()):
        [judged] = judge([experiment], prepared.mice.engrafted)
        row, truth = judged.verdict, c.effect
        if row.method == "log_odds" and not c.start_day:  # it says "with engraftment"
            truth += c.loss / mean_day[int(row.subset)]
        found.append((verdict(alone, [judged])[0].headline, row.lower <= truth <= row.upper))
    return found


def rates(c, mice, studies, rng):
    headlines, covered = zip(*verdicts(c, mice, studies, rng), strict=True)
    return {
        "Any finding": np.mean([not text.startswith("No clear") for text in headlines]),
        "Growth": np.mean([text.startswith(("Slowed", "Sped")) for text in headlines]),
        "Early only": np.mean([" early" in text for text in headlines]),
        "Coverage": np.mean(covered),
    }


def conditions(quick):
    studies, sizes = (100, MICE[1:2]) if quick else (1000, MICE)
    slack, rng, missed = 0.08 if quick else 0, np.random.default_rng(1), []
    for title, cases, false in (
        ("No effect", NO_EFFECT, "Any finding"),
        ("Engraftment differs, and growth does not", ENGRAFTMENT, "Growth"),
        ("Growth differs", EFFECTS, None),
    ):
        rows = []
        for name, case in cases.items():
            cells = [rates(case, mice, studies, rng) for mice in sizes]
            rows.append([name, *(" / ".join(f"{100 * c[k]:.1f}" for c in cells) for k in cells[0])])
            if false and max(cell[false] for cell in cells) > MOST_FALSE + slack:
                missed.append(f"competition: false findings, {name}")
            if min(cell["Coverage"] for cell in cells) < LEAST_COVERAGE - slack:
                missed.append(f"competition: coverage, {name}")
        print(f"### {title}: % of {studies:,} studies of {' / '.join(map(str, sizes))} mice\n")
        print_table(["Condition", *cells[0]], rows)
    return missed
