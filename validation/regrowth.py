"""Nadirs, regrowth, dosing phases and Gompertz curves, against the truth of simulated tumours."""

from dataclasses import dataclass

import numpy as np

from preclin.analyses.growth.estimate.curves import compare, fit_curves
from preclin.analyses.growth.estimate.plateau import Slowing
from preclin.analyses.growth.estimate.regrowth import regrowth
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import prepare
from preclin.core.dataset import Dataset
from preclin.inference.estimates import sample_moments
from preclin.models.growth_curves import SIMPSON
from preclin.models.growth_simulator import record
from preclin.tumours.curves import last_reading
from validation._tables import print_table
from validation.real_effects import _studies

STEP, START, SIZE_LIMIT, LIMIT, LAST_DOSE = 0.5, 200.0, 2000.0, 10.0, 14


@dataclass(frozen=True)
class Design:
    """Logistic tumours. Dosing sets the rate to `kill`, and afterwards it is `pace` times the usual.

    With a `resistant` share, dosing never ends and only that share grows.
    """

    mice: int = 8
    kill: float | None = -0.08
    pace: float = 1.0
    resistant: float = 0.0
    rate: float = 0.13
    noise: float = 0.12
    length: int = 63
    cures: float = 0.0
    deaths: float = 0.0
    cage_sd: float = 0.0
    tumours: int = 1


DESIGNS = {
    "shrinks, then resumes": Design(),
    "5 mice": Design(mice=5),
    "noisy readings": Design(noise=0.25),
    "resumes at 60%": Design(pace=0.6),
    "resistant clone": Design(resistant=0.03, kill=-0.15),
    "stalls": Design(kill=0.0),
    "under the limit": Design(kill=-0.25, length=77),
    "short follow-up": Design(length=35),
    "cures and deaths": Design(mice=10, cures=0.2, deaths=0.15),
    "cages": Design(mice=12, cage_sd=0.15),
    "two tumours": Design(tumours=2),
}
# Shown, but held to no target: docs/methods/regrowth.md gives the reasons.
KNOWN_LIMITS = {("cures and deaths", "nadir"), ("cures and deaths", "during")}
INERT = {
    "no effect": Design(kill=None),
    "no effect, slow and noisy, 4 mice": Design(mice=4, kill=None, rate=0.05, noise=0.2, length=28),
}


def grow(design, rng, mice, treated):
    """True sizes (mice, tumours, steps)."""
    shape = (mice, design.tumours)
    cage = rng.normal(0, design.cage_sd, mice)[np.arange(mice) // 4, None]
    rate = design.rate * np.exp(rng.normal(0, 0.15, (mice, 1)) + rng.normal(0, 0.05, shape) + cage)
    kill = (design.kill or 0) * np.exp(rng.normal(0, 0.2, (mice, 1)))
    cured = rng.random((mice, 1)) < design.cures
    size = START * np.exp(rng.normal(0, 0.2, shape))
    share = design.resistant * np.exp(rng.normal(0, 0.5, shape)) if design.resistant else 1.0
    treated &= design.kill is not None
    growing = size * (share if treated else 1)
    dying, sizes = size - growing, [size]
    for day in np.arange(0, design.length, STEP):
        own = rate * (1 - size / 5000)
        if treated:
            dosed = day < LAST_DOSE and not design.resistant
            own = np.where(cured, -0.25, kill if dosed else design.pace * own)
        growing, dying = growing * np.exp(STEP * own), dying * np.exp(STEP * kill)
        sizes.append(size := growing + dying)
    return np.stack(sizes, axis=-1)


def study_of(volume, days, dosing=None, caged=False):
    """`volume` is (arms, mice, tumours, days), with the control first."""
    arm, mouse, tumour, _ = seen = np.nonzero(np.isfinite(volume))
    words = {"group": np.array(["Vehicle", "Drug"])[arm], "animal": mouse, "tumor": tumour}
    words |= {"cage": 100 * arm + mouse // 4} if caged else {}
    columns = {role: values.astype(str).astype(object) for role, values in words.items()}
    columns |= {"day": np.broadcast_to(days, volume.shape)[seen], "volume": volume[seen]}
    return prepare(Dataset(columns, lambda *_: "", dosing=dosing or {}), Options())


def simulated(design, rng):
    days = np.floor(np.arange(0, design.length + 1, 3.5))
    true = np.stack([grow(design, rng, design.mice, treated) for treated in (False, True)])
    true = true[..., (days / STEP).astype(int)]
    volume = record(true * np.exp(rng.normal(0, design.noise, true.shape)), SIZE_LIMIT, LIMIT)
    death = rng.uniform(0, design.length / max(design.deaths, 1e-9), (2, design.mice, 1, 1))
    volume[np.isnan(volume).any(axis=2, keepdims=True) | (days > death) | np.isnan(volume)] = np.nan
    last = design.length if design.resistant else LAST_DOSE
    return study_of(volume, days, {"Drug": (0, last)}, design.cage_sd > 0)


def truth(design):
    """From 4,000 tumours an arm, read without noise twice a day, down to the limit."""
    rng = np.random.default_rng(0)
    control, drug = (grow(design, rng, 4000, treated).mean(axis=1) for treated in (False, True))
    control, drug = (np.log(np.maximum(size, LIMIT) / size[:, :1]) for size in (control, drug))
    day = STEP * np.arange(drug.shape[1])

    def median_day(over):
        first = np.where(over.any(axis=1), day[over.argmax(axis=1)] - STEP / 2, np.inf)
        return float(np.median(first))

    arrives, nadir = median_day(control >= np.log(4)), drug.min(axis=1, keepdims=True)
    delay, dosed = median_day(drug >= np.log(4)) - arrives, int(LAST_DOSE / STEP)
    return {
        "nadir": nadir.mean() + np.log(100),
        "time": median_day(drug >= np.minimum.accumulate(drug, axis=1) + np.log(2)),
        "kill": delay / arrives * np.log10(4),
        "pace": np.log(design.pace),
        "during": (drug - control).mean(axis=0) / np.maximum(day, STEP),
        "after": (drug - drug[:, [dosed]] - control + control[:, [dosed]]).mean(axis=0)
        / np.maximum(day - LAST_DOSE, STEP),
    }


def errors(found, true):
    """Each estimate and its limits, less the truth."""
    rows = {}
    for one in found.relapses:
        nadir = one.nadir.transformed(lambda percent: np.log(np.maximum(percent, 1e-300)))
        rows |= {"nadir": (nadir, true["nadir"]), "time": (one.time, true["time"])}
        rows["kill"] = one.kill, true["kill"]
    for phase in found.phases:
        if phase.same_size:
            rows["pace"] = phase.effect, true["pace"]
        elif not phase.gone:
            name = phase.when.split()[0]
            rows[name] = phase.effect, true[name][int(phase.span[1] / STEP)]
    with np.errstate(invalid="ignore"):
        return {
            name: (float(e.estimate - value), bool(e.lower <= value <= e.upper))
            for name, (e, value) in rows.items()
            if not np.isnan(e.estimate)
        }


def cell(rows, scale, digits):
    if len(rows) < 20:
        return "", 1.0
    error, covered = np.array(rows).T
    error = error[np.isfinite(error)]
    bias = f"{scale * np.median(error):+z.{digits}f}" if 2 * len(error) > len(rows) else "bound"
    return f"{bias} · {100 * covered.mean():.0f}", covered.mean()


def relapses(designs, replicates, least):
    shown = {"nadir": (100, 0), "time": (1, 1), "kill": (1, 2), "pace": (100, 0)}
    shown |= {"during": (100, 1), "after": (100, 1)}
    table, missed = [], []
    for name, design in designs.items():
        rng, true = np.random.default_rng(1), truth(design)
        found = [regrowth(simulated(design, rng), Options()) for _ in range(replicates)]
        each = [errors(one, true) for one in found]
        cells = {q: cell([row[q] for row in each if q in row], *how) for q, how in shown.items()}
        table.append([name, f"{100 * np.mean([bool(f.relapses) for f in found]):.1f}"])
        # Where there is no effect, a nadir is shown only because of its noise.
        judged = {
            q: c for q, c in cells.items() if design.kill is not None or q in ("during", "after")
        }
        table[-1] += [judged.get(q, [""])[0] for q in shown]
        aimed = {q: c for q, (_, c) in judged.items() if (name, q) not in KNOWN_LIMITS}
        missed += [f"{q} covers {c:.0%}: {name}" for q, c in aimed.items() if c < least]
    columns = ["Design", "Shown, %", "Nadir, %", "Days to regrowth", "Log cell kill"]
    print_table([*columns, "Pace, %", "During, % a day", "After, % a day"], table)
    return missed


def real_mice(draws, least):
    """Real growing arms, split in two. One half first dips, and then follows its own real readings."""
    rng, shown, errors = np.random.default_rng(3), [], []
    dip = np.exp(-1.4 * np.sin(np.linspace(0, np.pi, 7)[:-1]))
    for arm, _, (day, volume) in _studies():
        for name in dict.fromkeys(arm):
            own = np.flatnonzero((arm == name) & (volume[:, 0] > 0))
            if len(own) < 8 or np.median(last_reading(volume[own]) / volume[own, 0]) < 4:
                continue
            for _ in range(draws):
                mice = rng.permutation(own)[:8].reshape(2, 4, 1)
                days, sizes = day[mice] - day[mice][..., :1], volume[mice]
                shown.append(bool(regrowth(study_of(sizes, days), Options()).relapses))
                before = sizes[..., :1] * dip * np.c_[[np.nan, 1]][..., None, None]
                days = np.concatenate([3.0 * np.arange(6) + 0 * before, days], axis=-1)
                days[1, ..., 6:] += 18
                study = study_of(np.concatenate([before, sizes], axis=-1), days)
                for e in (phase.effect for phase in regrowth(study, Options()).phases):
                    errors.append((float(e.estimate), bool(e.lower <= 0 <= e.upper)))
    pace, covered = cell(errors, 100, 0)
    row = [len(shown), f"{100 * np.mean(shown):.1f}", len(errors), pace]
    print_table(["Splits", "Shown without a dip, %", "Compared after one", "Pace, %"], [row])
    return [f"pace covers {covered:.0%} in real mice"] * bool(covered < least)


def gompertz(replicates, least):
    """Each mouse has its own Gompertz curve, which is not how the model lets mice scatter."""
    options, days, table, missed = (
        Options(curve="gompertz"),
        np.floor(np.arange(0, 29, 3.5)),
        [],
        [],
    )
    for mice, slowing, growth in ((5, 0.06, 1.2), (10, 0.06, 1.2), (5, 1e-9, 1.2), (5, 0.1, -1.0)):
        rng, covered = np.random.default_rng(2), []

        def shape(day, slowing=slowing):
            return np.expm1(-slowing * day) / np.expm1(-slowing * 28)

        for _ in range(replicates):
            gain = np.c_[[2.2, growth]][..., None, None] + rng.normal(0, 0.35, (2, mice, 1, 1))
            y = gain * shape(days) + rng.normal(0, 0.2, gain.shape)
            y = y + rng.normal(0, 0.12, y.shape) + rng.normal(0, 0.05, y.shape).cumsum(axis=-1)
            study = study_of(record(START * np.exp(y), SIZE_LIMIT, LIMIT), days)
            curves = fit_curves(study, options)
            found, main = Slowing.of(study, curves, options), compare(curves, study, options)
            end = curves.coverage.window[0, 1]
            unit = 2 * SIMPSON @ shape(np.linspace(0, end, len(SIMPSON))) / end
            with np.errstate(over="ignore"):
                plateau = START * np.exp(-2.2 / np.expm1(-slowing * 28))
            pairs = [(found.rate, slowing), (main.arms.values[0, 0], 2.2 * unit)]
            pairs.append((main.tested[0, 0], (growth - 2.2) * unit))
            pairs += [(row, plateau) for row in found.plateaus if row.group == "Vehicle"]
            inside = [float(row.lower <= value <= row.upper) for row, value in pairs]
            covered.append([*[*inside, np.nan][:4], bool(found.plateaus), bool(found.missed)])
        shares = sample_moments(np.transpose(covered))[0]
        cells = [f"{100 * share:.1f}" for share in shares]
        cells[3] *= slowing > 1e-6
        table.append([mice, f"{slowing:.2f}", "shrinks" if growth < 0 else "grows", *cells])
        if shares[:3].min() < least:
            missed.append(
                f"Gompertz covers {shares[:3].min():.0%} with {mice} mice, rate {slowing}"
            )
    columns = ["Mice", "Slowing", "Treated arm", "Rate covered", "Control's eGaIT", "Difference"]
    print_table([*columns, "Plateau", "Plateau given", "Misfit warned"], table)
    return missed


def run(quick, workers, out):
    if quick:
        chosen = {name: DESIGNS[name] for name in ("shrinks, then resumes", "resistant clone")}
        return relapses(chosen, 60, 0.8) + gompertz(12, 0.6)
    return relapses(DESIGNS | INERT, 500, 0.9) + real_mice(30, 0.9) + gompertz(400, 0.9)
