"""The screen of markers on PDXE's melanomas, with the markers shuffled and with planted effects."""

import numpy as np

from preclin.analyses.trial.estimate.markers import MarkerEffects, screened
from preclin.analyses.trial.estimate.paired import running_effects
from preclin.analyses.trial.options import Options
from preclin.analyses.trial.prepare import prepare
from preclin.api.functions import read
from preclin.inference.contrasts import t_critical, two_sided_p
from preclin.inference.screen import Responses
from preclin.readers.markers import with_markers
from validation._tables import DATA, print_table

MOST_FALSE = 0.07


def run(quick, workers, out):
    dataset = read(DATA / "public/pdxe_curves.txt", "trial", only="subgroup=CM").dataset
    rng, shuffled, planted, missed = np.random.default_rng(1), [], [], []
    for kind, shuffles in (("mutations", 4000), ("expression", 600)):
        source = DATA / f"public/pdxe_melanoma_{kind}.csv"
        study = prepare(with_markers(dataset, source), Options())
        real = screened(study, Options(), np.zeros(len(study.models), bool))
        tested = np.isfinite(real.fdr)
        values = study.markers.values[tested.any(axis=0)]
        responses, shuffles = real.responses[tested.any(axis=1)], shuffles // (40 if quick else 1)
        courses = running_effects(study, Options())[tested.any(axis=1)]
        compared = Responses.of(courses, study.layout.subgroup)
        runs = [_shuffle(values, compared, rng) for _ in range(shuffles)]
        by_drug, headline, tail, plain = (np.mean(part, axis=0) for part in zip(*runs, strict=True))
        shares = by_drug.mean(), by_drug.max(), headline, plain
        shuffled.append([kind, len(values), shuffles, *(f"{s:.1%}" for s in shares), f"{tail:.2f}"])
        if max(shares[:3]) > MOST_FALSE + quick * 4 * np.sqrt(0.05 / shuffles):
            missed.append(f"{max(shares[:3]):.1%} of shuffled screens of {kind} report something")
        for size in (1, 2, 3) if kind == "mutations" else (0.5, 1, 1.5):
            found = [_plant(values, responses, size, rng) for _ in range(20 if quick else 400)]
            planted.append([kind, size, *(f"{s:.0%}" for s in np.mean(found, axis=0))])
        if kind == "mutations":
            braf = study.arms.index("encorafenib"), study.markers.names.index("BRAF")
            slope, p = real.found.slope[braf], real.found.p[braf]
            print(f"BRAF and encorafenib: {slope:.3f} per day, p = {p:.2g}.\n")
            missed += ["BRAF mutants do not respond better"] * (not (slope < 0 and p < 0.05))
    false = ["Mean drug", "Worst drug", "The verdict", "Mean drug, by t tests"]
    print_table(["Markers", "Tested", "Shuffles", *false, "p < 0.001, over expected"], shuffled)
    print_table(["Markers", "Effect, SDs", "p < 0.05", "Found in its drug", "Coverage"], planted)
    return missed


def _shuffle(values, responses, rng):
    """Which drugs report anything; whether the verdict does; the far tail; and what t tests would."""
    effects = MarkerEffects.of(values[:, rng.permutation(values.shape[1])], responses)
    found = effects.found
    plain = np.sort(two_sided_p(found.slope / found.se, found.df) + 0 * found.p)
    tests = np.isfinite(found.p).sum(axis=1, keepdims=True)
    by_t = (plain < 0.05 * np.arange(1, len(values) + 1) / tests).any(axis=1).mean()
    tail = (found.p < 0.001).sum() / tests.sum() / 0.001
    return (effects.fdr < 0.05).any(axis=1), (effects.overall < 0.05).any(), tail, by_t


def _plant(values, responses, size, rng):
    """A drug's shuffled responses, moved by a mutation of five models or more, or by a gene."""
    flags = np.isin(values, (0, 1)).all()
    marker = rng.choice(np.flatnonzero(values.sum(axis=1) >= 5))
    noise = rng.permutation(rng.choice(responses))
    slope = -size * np.nanstd(noise) / (1 if flags else values[marker].std())
    planted = Responses.of((noise + slope * values[marker])[None, :, None], np.zeros(len(noise)))
    effects = MarkerEffects.of(values, planted)
    found, at = effects.found, (0, marker)
    covered = abs(found.slope[at] - slope) <= t_critical(found.df[at], 0.05) * found.se[at]
    return found.p[at] < 0.05, effects.fdr[at] < 0.05, covered
