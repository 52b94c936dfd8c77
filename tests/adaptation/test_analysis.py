"""The analysis as users meet it: files in, verdicts and messages out."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import preclin
from preclin.analyses.adaptation.estimate.fit import fit_model, planned_intervals
from preclin.analyses.adaptation.estimate.maximum import best_model
from preclin.analyses.adaptation.options import Options, Scenario
from preclin.analyses.adaptation.plan import PLANNING
from preclin.analyses.adaptation.prepare import prepare
from preclin.analyses.adaptation.prepare.labels import OFF, ON, schedules_of, starts_of
from preclin.analyses.adaptation.simulate import simulate
from preclin.api import cells

QUICK = {"method": "maximum_likelihood", "model_choice": False}


@pytest.fixture(scope="module")
def plate():
    return preclin.simulate("adaptation", wells=12)


def study_of(table, **reading):
    return prepare(preclin.read(table, "adaptation", **reading).dataset, Options())


def best_of(table, reading=None, **options):
    return best_model(
        study_of(table, **reading or {}), Options(**options), np.random.default_rng(1)
    )


def codes(result):
    return {note.code for note in result.notes}


def test_a_simulated_file_runs_with_no_flags(command):
    command("simulate", "adaptation", "--out", "plate.csv")
    status, output, _ = command("adaptation", "plate.csv", "--json")
    result = json.loads(output)
    found = {row["quantity"]: row for row in result["estimates"] if row["method"] == "posterior"}
    assert status == 0
    assert not [note for note in result["notes"] if note["level"] == "warning"]
    for name, truth in vars(Scenario()).items():
        if name.startswith(("rate", "adaptation")):
            assert abs(found[name]["estimate"] - truth) < 3.5 * found[name]["se"]
    assert found["phenotypic_noise"]["lower"] is None
    assert found["phenotypic_noise"]["estimate"] is None
    assert {"fit", "posteriors", "joint_posterior", "rates", "phenotype", "schedules"} <= {
        c["key"] for c in result["charts"]
    }


def test_order_labels_unit_and_origin_change_nothing(plate):
    other = plate.sample(frac=1, random_state=1).replace(
        {
            "start": {"sensitive": "Parental", "resistant": "WM-R"},
            "drug": {"0": "DMSO", "1": "LGX818"},
        }
    )
    other = other.assign(day=(other.day + 2) * 24)
    reading = preclin.read(other, "adaptation", time_unit="hours", start_day=2)
    options = Options(resistant="WM-R")
    moved = best_model(prepare(reading.dataset, options), options, np.random.default_rng(1))
    assert_allclose(moved.x, best_of(plate).x, atol=1e-6)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["0", "1"], [OFF, ON]),
        (["0", "500 nM"], [OFF, ON]),
        (["1"], [ON]),
        (["no", "yes"], [OFF, ON]),
        (["0", "DMSO"], [OFF, OFF]),
        (["0 nM", "10 nM", "DMSO"], [OFF, ON, OFF]),
        (["DMSO", "5-FU"], [OFF, ON]),
        (["No drug", "Drug"], [OFF, ON]),
        (["Vehicle", "3d on, 4d off"], [OFF, cells.Schedule(((3, 1), (4, 0)))]),
    ],
)
def test_drug_labels(labels, expected):
    assert schedules_of(labels, Options()) == dict(zip(labels, expected, strict=True))


@pytest.mark.parametrize(
    "labels", [["A", "B"], ["0", "1", "10"], ["off", "intermittent"], ["on", "X"]]
)
def test_unclear_drug_labels_are_refused(labels):
    with pytest.raises(preclin.InputError, match="treated="):
        schedules_of(labels, Options())


@pytest.mark.parametrize(
    "label", ["-drug", "washout", "blank", "Ethanol", "media only", "on 3 off 4", "3d on", "pulsed"]
)
def test_a_label_beside_a_control_is_not_always_the_drug(label):
    with pytest.raises(preclin.InputError, match="treated="):
        schedules_of(["Untreated", label], Options())
    assert schedules_of(["Untreated", label], Options(treated=label))[label] == ON


def test_what_labels_were_taken_to_mean_is_said(plate):
    named = plate.replace({"start": {"sensitive": "A375"}, "drug": {"0": "DMSO", "1": "PLX"}})
    said = " ".join(note.text for note in study_of(named).notes)
    assert "'PLX' as on drug" in said
    assert "'A375' as sensitive" in said
    assert not study_of(plate).notes


@pytest.mark.parametrize(
    "labels",
    [
        ["A375", "WM239"],
        ["A375 sensitive", "WM239 sensitive"],
        ["1", "2"],
        ["A375R"],
        ["PC9-GR"],
        ["persisters"],
    ],
)
def test_unclear_lines_are_refused(labels):
    with pytest.raises(preclin.InputError, match="resistant="):
        starts_of(labels, None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(count=t["count"] * 1.27), "not whole"),
        (lambda t: t.assign(count=t["count"] - 5), "negative"),
        (lambda t: t.assign(count=0), "Every count is 0"),
        (lambda t: t.assign(count=10**7), "really counted"),
        (lambda t: t[t.day == 1].assign(day=0), "day 0"),
        (lambda t: t.assign(day=t.day * 100), "after day 365"),
        (lambda t: t.drop(columns="drug"), "which wells had the drug"),
        (lambda t: pd.concat([t, t[:1].assign(count=99)]), "twice"),
        (
            lambda t: t[(t.day == 1) == (t.drug == "1")].assign(well=lambda u: u.well.str[-2:]),
            "schedule",
        ),
    ],
)
def test_unusable_counts_are_refused(plate, change, message):
    with pytest.raises(preclin.InputError, match=message):
        preclin.adaptation(change(plate))


@pytest.mark.parametrize(
    "options",
    [
        {"seeded_cells": 1000},
        {"schedules": "weekly"},
        {"hold": "speed=1"},
        {"hold": "adaptation_speed=0"},
    ],
)
def test_unusable_options_are_refused(plate, options):
    with pytest.raises(preclin.InputError):
        preclin.adaptation(plate, **options)


def test_parameters_out_of_reach_are_left_out(plate):
    known = "phenotypic_noise=0.05"
    result = preclin.adaptation(plate[plate.start == "sensitive"], hold=known, **QUICK)
    assert "no_resistance" not in codes(result)
    assert "rate_resistant_off" not in set(result.estimates.quantity)
    assert {"left_out", "schedule_not_predicted"} <= codes(result)
    assert list(result.tables["schedules"].Schedule) == ["continuous"]


def test_a_decline_on_drug_is_not_called_resistance():
    table = preclin.simulate("adaptation", rate_sensitive_on=0.5, rate_resistant_on=-0.3, wells=12)
    known = ("phenotypic_noise=0", "adaptation_speed=0.4")
    result = preclin.adaptation(table[table.drug == "1"], hold=known, **QUICK)
    assert "no_resistance" in codes(result)
    assert "decline" in result.verdict[0].headline


def test_the_speed_is_open_when_selection_alone_fits_as_well():
    study = simulate(Scenario(wells=12), np.random.default_rng(5), 2)[1]
    fit = fit_model(study, Options(**QUICK))
    still = Options(hold=("adaptation_speed=0.0025",))
    assert (
        best_model(study, still, np.random.default_rng(1)).log_likelihood
        > fit.best.log_likelihood - 1
    )
    found = fit.rows("maximum_likelihood")
    assert found["adaptation_speed"].lower == -np.inf


def test_day_zero_counts_are_the_start():
    table = preclin.simulate("adaptation", readout="time_series", days=(0, 2, 5), wells=12)
    best = best_of(table)
    assert not [name for name in best.model.names if name.startswith("starting")]
    assert best.values["rate_sensitive_off"] == pytest.approx(0.15, abs=0.05)


def test_a_miscounted_series_is_fitted_by_its_means():
    table = preclin.simulate(
        "adaptation", readout="time_series", miscount_share=0.15, miscount_base=5
    )
    best = best_of(table)
    assert not best.model.trusts_scatter
    assert best.values["rate_sensitive_off"] == pytest.approx(0.15, abs=0.04)


def test_rates_beyond_the_published_prior_are_found():
    table = preclin.simulate("adaptation", rate_sensitive_off=1.4, days=(0, 1, 2), wells=24)
    assert best_of(table).values["rate_sensitive_off"] == pytest.approx(1.4, abs=0.15)


def test_a_wrong_plate_and_a_short_chain_are_said_first(plate):
    result = preclin.adaptation(
        plate, seeded_cells=100, view_fraction=0.5, steps=100, model_choice=False
    )
    assert {"start_disagrees", "not_converged"} <= codes(result)
    assert result.verdict[0].tone == "doubt"


def test_the_exact_law_corrects_a_large_noise():
    # Counts at the exact law's own quantiles have no sampling error.
    noisy, parts, levels = (
        cells.Continuous(phenotypic_noise=0.2),
        [],
        (np.arange(1000) + 0.5) / 1000,
    )
    for start, days in (("sensitive", [1, 3, 7]), ("resistant", [1, 7])):
        chances = cells.count_distribution(
            noisy, days, "on", start, founders=cells.Founders(8.0), exact=True
        )
        for day, chance in zip(days, chances, strict=True):
            count = np.searchsorted(chance.cumsum(), levels)
            parts.append(pd.DataFrame({"start": start, "drug": 1, "day": day, "count": count}))
    found = preclin.adaptation(pd.concat(parts), **QUICK).estimates.set_index(
        ["quantity", "method"]
    )
    exact, ours = (found.loc["phenotypic_noise", m] for m in ("exact_law", "maximum_likelihood"))
    assert ours.estimate > 0.25
    assert exact.estimate == pytest.approx(0.2, abs=0.01)


def test_event_times_identify_the_noise():
    table = preclin.simulate("adaptation", readout="events")
    found = (
        preclin.adaptation(table, **QUICK).estimates.set_index("quantity").loc["phenotypic_noise"]
    )
    assert 0.035 < found.lower < found.upper < 0.07
    with pytest.raises(preclin.InputError, match="cells at the start"):
        preclin.adaptation(table[1:])
    with pytest.raises(preclin.InputError, match="no cell is left"):
        preclin.adaptation(table.assign(cells=1))


def test_a_marker_in_its_own_units():
    table = preclin.simulate("adaptation", readout="marker")
    raw = table.assign(marker=900 - 400 * table.marker)
    assert best_of(raw, marker_levels=(900, 500)).log_likelihood == pytest.approx(
        best_of(table).log_likelihood
    )
    with pytest.raises(preclin.InputError, match="marker_levels="):
        preclin.adaptation(raw)


@pytest.mark.parametrize(
    "rows",
    [
        [("sensitive", 1, 3, 4)],
        [("sensitive", drug, day, 5) for drug in (0, 1) for day in (1, 2)],
        [("sensitive", 1, day, 9 * (day == 0)) for day in (0, 0, 1, 1, 3, 3)],
        [("sensitive", 0, day, 2**day) for day in (1, 2, 3)],
    ],
    ids=["one well", "identical", "all dead", "no drug"],
)
def test_degenerate_plates_give_a_sound_result(rows):
    table = pd.DataFrame(rows, columns=["start", "drug", "day", "count"])
    result = preclin.adaptation(table, steps=100, model_choice=False)
    assert "nan" not in repr(result).lower()
    speed = result.estimates.query("quantity == 'adaptation_speed'")
    assert (speed.lower.isna() | speed.upper.isna()).all()


def test_a_live_imaging_export_with_its_plate_map(data):
    export = preclin.read(
        data / "public/incucyte_counts.txt",
        "adaptation",
        plate_map=data / "public/incucyte_plate_map.tsv",
    )
    study = prepare(export.dataset, Options(treated="4OHT"))
    assert study.is_series
    assert (study.wells, study.day.max()) == (56 * 9, 90 / 24)
    assert "pooled_wells" in {note.code for note in study.notes}


def test_a_plan_has_the_intervals_of_the_whole_fit():
    study = study_of(preclin.simulate("adaptation"))
    options = Options(
        hold=("phenotypic_noise=0.05",), seeded_cells=1000, view_fraction=0.007885, **QUICK
    )
    planned = planned_intervals(study, options)
    for row in fit_model(study, options).rows("maximum_likelihood").values():
        close = (0.02 if row.quantity == "adaptation_speed" else 0.15) * (row.upper - row.lower)
        ends = [(r.estimate, r.lower, r.upper) for r in (planned[row.quantity], row)]
        assert_allclose(*ends, atol=close)


def test_a_plan_without_wells_is_refused_before_it_simulates():
    with pytest.raises(preclin.InputError, match="counts wells"):
        PLANNING.total(Scenario(readout="events"))


def test_planning(plate):
    scenario = Scenario(known_start=True)
    found = PLANNING.assess(scenario, np.random.default_rng(1), 1, ["maximum_likelihood"])
    assert (
        0.1
        < found["maximum_likelihood"].lower[0, 0]
        < found["maximum_likelihood"].upper[0, 0]
        < 1.2
    )
    assert {PLANNING.total(design) for design in PLANNING.designs(scenario).values()} == {768}
    pilot = preclin.read(plate, "adaptation").dataset
    usual, calm, noisy = PLANNING.from_pilot(pilot, replace(scenario, seeded_cells=5), Options())
    assert noisy.seeded_cells < usual.seeded_cells < calm.seeded_cells
    assert usual.seeded_cells * usual.view_fraction == pytest.approx(7.9, rel=0.25)
