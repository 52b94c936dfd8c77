"""Ordinary experiments that the paper's model does not foresee: subclones, plates and slips."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import preclin
from preclin.analyses.adaptation.estimate.fit import planned_intervals
from preclin.analyses.adaptation.estimate.maximum import best_model
from preclin.analyses.adaptation.estimate.subclone import against_subclone
from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare import prepare
from preclin.api import cells
from preclin.models.branching.distribution import Flow
from preclin.models.branching.fluctuations import Fluctuations, Scatter
from preclin.models.branching.schedule import Course, Schedule
from validation._adaptation_plates import Film, Laboratory, Stain

QUICK = {"method": "maximum_likelihood", "model_choice": False}


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def table_of(rng, **laboratory):
    return pd.DataFrame(Laboratory(**laboratory).dataset(rng).columns)


def study_of(table, **options):
    return prepare(preclin.read(table, "adaptation").dataset, Options(**options))


def finding(result, subject="Adaptation"):
    return next(found for found in result.verdict if found.subject == subject)


def clone(rate):
    return cells.Continuous(rate, rate, rate, rate, phenotypic_noise=0)


def test_a_subclone_is_not_called_adaptation(rng):
    table = table_of(rng, speed=0, subclone=0.35, series=True, wells=144)
    result = preclin.adaptation(table, **QUICK)
    assert "subclone that was resistant from the start fits better" in result.verdict[0].headline
    assert not [found for found in result.verdict if "Schedule" in found.subject]
    assert result.estimates.query("quantity == 'adaptation_speed'").lower.isna().all()
    assert planned_intervals(study_of(table), Options())["adaptation_speed"].lower == -np.inf


def test_the_subclones_share_is_found(rng):
    study = study_of(table_of(rng, speed=0, subclone=0.05, subclone_rate=0.4, wells=400))
    test = against_subclone(best_model(study, Options(), rng), Options())
    assert test.favours_subclone
    assert test.share == pytest.approx(0.05, rel=0.3)


def test_a_drug_that_acts_late_is_neither(rng):
    result = preclin.adaptation(table_of(rng, speed=0, onset=3, lines=1, wells=192), **QUICK)
    assert finding(result).headline == "Not shown: growth on drug does not rise."


def analysed(laboratory, seed, **options):
    table = pd.DataFrame(laboratory.dataset(np.random.default_rng(seed)).columns)
    return preclin.adaptation(table, **(QUICK | options))


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("film", [Film(0.4, 0.05), Film(0.1, 0.3)])
def test_steady_divisions_beside_steady_deaths_are_not_adaptation(film, seed):
    result = analysed(film, seed)
    assert finding(result).tone == "doubt" and "no_resistance" not in {n.code for n in result.notes}
    assert result.verdict[0].headline == ("Grow" if film.division > 0.3 else "Die") + " on drug."
    assert finding(result, "Cells long on drug").headline != (
        ("Die" if film.division > 0.3 else "Grow") + " on drug."
    )


def test_deaths_that_fade_beside_steady_divisions_give_the_net_rates():
    rows = analysed(Film(0.25, 0.1, 0.5, cells=5000), 1).estimates.set_index("quantity")
    for name, truth in (("rate_sensitive_on", -0.35), ("rate_resistant_on", 0.15)):
        assert rows.lower[name] < truth < rows.upper[name] < truth + 0.15


@pytest.mark.parametrize("level", [0.1, 0.3, 1.0])
def test_a_marker_that_never_changes_is_not_adaptation(level):
    result = analysed(Stain(level), 1)
    assert finding(result).tone == "doubt"
    assert (result.verdict[0].subject == "Fit") == (level < 1)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_pause_after_seeding_is_not_adaptation(seed):
    paused = Laboratory(0, 1.0, 0.25, founders=30, series=True, lines=1, pause=1.0)
    assert finding(analysed(replace(paused, wells=96), seed)).tone == "doubt"


def test_a_drug_that_kills_every_cell_is_said_to():
    result = analysed(Laboratory(0, 1.0, -8.0), 1, model_choice=True)
    assert finding(result).headline == "Not shown: no sensitive cell outlived the drug."
    assert result.verdict[0].headline.startswith("Die on drug")
    assert not {"By degrees, or in a jump", "Differences between cells"} & {
        found.subject for found in result.verdict
    }


def test_plain_growth_is_stated_though_the_first_rate_is_unknown(rng):
    day = np.tile(np.repeat([1, 3, 5, 7], 48), 2)
    lines = rng.poisson(10, len(day))
    count = lines + rng.negative_binomial(lines + 1e-9, np.exp(-0.3 * day))
    table = pd.DataFrame({"drug": np.repeat([0, 1], 192), "day": day, "count": count})
    found = finding(preclin.adaptation(table, **QUICK), "Sensitive cells")
    assert found.headline == "Grow overall on drug; grow off drug."
    assert f"to {count[-48:].mean():.0f} on day 7" in found.detail


def test_bare_times_that_may_be_hours_are_asked_about(rng):
    table = table_of(rng, wells=4)
    hours = table.assign(day=24 * table.day).rename(columns={"day": "Time"})
    with pytest.raises(preclin.InputError, match="run to 168 and have no unit"):
        preclin.read(hours, "adaptation")
    for read in (
        preclin.read(hours, "adaptation", time_unit="hours"),
        preclin.read(hours.rename(columns={"Time": "Time (h)"}), "adaptation"),
        preclin.read(table.rename(columns={"day": "Time"}), "adaptation"),
    ):
        assert set(read.table.day) == {1, 3, 5, 7}


def test_the_papers_counts_show_adaptation(data):
    result = preclin.adaptation(data / "adaptation/counts.csv", **QUICK)
    assert finding(result).headline.startswith("Cells are halfway adapted in")
    assert result.tables["model_choice"].Answer[0] == "adaptation"


def test_means_alone_cannot_tell_but_the_published_method_does_not_ask(rng):
    table = table_of(rng, speed=0, subclone=0.35, founders=1000, wells=3).assign(well="")
    # One pooled count of each condition and day leaves no scatter to judge by.
    table = table.groupby(["start", "drug", "day"], as_index=False)["count"].sum()
    known = {"hold": "phenotypic_noise=0", **QUICK}
    assert finding(preclin.adaptation(table, **known)).tone == "doubt"
    assert (
        "halfway adapted in" in finding(preclin.adaptation(table, published=True, **known)).headline
    )


@pytest.mark.parametrize("readout", ["events", "marker"])
def test_events_and_markers_tell_the_two_apart(readout, rng):
    adapting = preclin.simulate("adaptation", readout=readout)
    if readout == "events":
        # Adapting cells may divide and die at once too, so only the net rate's course can tell.
        runs = [cells.simulate(clone(r), 7, founders=n) for r, n in ((-0.3, 70_000), (0.1, 30_000))]
        days = [0, *runs[0].death_days, *runs[1].division_days, 7]
        events = ["start", *["death"] * len(runs[0].death_days)]
        events += [*["division"] * len(runs[1].division_days), "end"]
        fixed = pd.DataFrame(
            {"day": days, "event": events, "cells": [100_000, *[1] * (len(days) - 1)]}
        )
    else:
        day = np.repeat([1, 3, 5, 7], 200)
        resistant = rng.random(800) < 1 / (1 + 7 / 3 * np.exp(-0.4 * day))
        fixed = pd.DataFrame({"day": day, "marker": rng.normal(resistant, 0.25)})
    first, second = (
        against_subclone(best_model(study_of(table), Options(), rng), Options())
        for table in (adapting, fixed)
    )
    assert first.favours_adaptation
    assert second.favours_subclone
    assert second.share == pytest.approx(0.3, abs=0.08)


def test_the_fluctuation_moments_are_those_of_simulated_wells():
    days, wells, clones, counts = np.array([1.0, 3, 7]), 40_000, [], 0
    course = Course.of([0], [Schedule.constant(1)], [days])
    for seed, (rate, mean) in enumerate(((-0.3, 5.0), (0.1, 3.0))):
        plate = cells.Founders(mean)
        counts += cells.simulate(clone(rate), days, founders=plate, wells=wells, seed=seed).counts
        clones.append((np.array([[mean]]), rate * course.length[..., None]))
    one = np.zeros(3, int)
    data = Fluctuations.of(course, one, one, one, days, np.ones(3))
    founders, log_growth = map(np.array, zip(*clones, strict=True))
    plain = Scatter(*np.zeros((len(Scatter._fields), 1, 1)))
    mean, covariance = data._moments(founders, Flow.one_way(log_growth), plain)
    assert_allclose(mean.squeeze(), counts.mean(axis=0), rtol=0.01)
    assert_allclose(covariance.squeeze(), np.cov(counts.T), rtol=0.04)


def test_plates_add_their_covariance_to_the_residuals(rng):
    best = best_model(study_of(table_of(rng, plates="day", plate_cv=0.2)), Options(), rng)
    data = best.model.data
    flow = Flow.one_way(0.1 * data.course.length[None, ..., None])
    start = cells.Founders(np.full((1, 4), 8.0))
    covariance = np.eye(16) + sum(
        sd**2 * z @ z.T for sd, z in zip(data.sd, data.effects, strict=True)
    )
    normal = stats.multivariate_normal(cov=covariance)
    expected = normal.logpdf(data.deviance_residuals(flow, start)[0]) - normal.logpdf(np.zeros(16))
    assert data.log_likelihood(flow, start)[0] == pytest.approx(expected)


def test_the_plates_spread_is_estimated(rng):
    table = table_of(rng, wells=96)
    table["plate"] = table.well.astype(int) % 48
    factor = np.exp(0.3 * stats.norm.ppf((np.arange(48) + 0.5) / 48))
    table["count"] = rng.poisson(table["count"] * factor[table.plate])
    seeding, growth = best_model(study_of(table), Options(), rng).model.data.sd
    assert seeding == pytest.approx(0.3, abs=0.07)
    assert growth < 0.03


def test_plates_widen_only_what_they_confound(rng):
    def width(table):
        row = planned_intervals(study_of(table), Options())["rate_sensitive_off"]
        return row.upper - row.lower

    crossed = table_of(rng, plates="replicate", plate_cv=0.2)
    alone = width(crossed.drop(columns="plate"))
    assert width(crossed) < 1.8 * alone
    assert width(table_of(rng, plates="group", plate_cv=0.2)) > 2 * alone


def large_counts(rng, well_sd, plate_sd=0.0):
    """Sensitive cells that grow by 0.15 a day off drug, in 8 wells a day on 4 plates."""
    day, plate = np.repeat([1, 3, 5, 7], 8), np.arange(32) % 4
    factor = rng.normal(0, well_sd, 32) + rng.normal(0, plate_sd, 4)[plate]
    count = rng.poisson(20_000 * np.exp(0.15 * day + factor))
    return pd.DataFrame({"drug": 0, "day": day, "plate": plate, "count": count})


def test_large_counts_on_unequal_plates_keep_their_precision(rng):
    rows = preclin.adaptation(large_counts(rng, 0.03, 0.2), **QUICK).estimates
    row = rows.set_index("quantity").loc["rate_sensitive_off"]
    assert row.lower < 0.15 < row.upper
    assert row.upper - row.lower < 0.04


@pytest.mark.parametrize("plates", [False, True])
def test_large_uneven_counts_do_not_run_away(plates):
    table = preclin.simulate("adaptation", wells=6)
    table = table.assign(count=9000 * table["count"] + table.index, plate=table.day * plates)
    best = best_model(study_of(table), Options(), np.random.default_rng(1))
    assert best.values["rate_sensitive_off"] == pytest.approx(0.15, abs=0.1)


def test_a_report_says_what_it_did_with_plates(rng):
    table = table_of(rng, plates="day", plate_cv=0.2, wells=12)
    levels = []
    for options in ({"method": "maximum_likelihood"}, {"published": True, **QUICK}):
        notes = preclin.adaptation(table, **options).notes
        levels += [
            note.level for note in notes if note.code == "plates" and "4 plates" in note.text
        ]
    assert levels == ["info", "warning"]


def test_a_slipped_count_is_named_and_decides_nothing(data):
    path = data.parent / "cases/reading/count_slip.csv"
    result = preclin.adaptation(path, **QUICK)
    (note,) = (note for note in result.notes if note.code == "possible_slip")
    assert note.level == "warning"
    assert "160 on day 5" in note.text
    assert "row 302" in note.text
    assert finding(result).headline.startswith("Cells are halfway adapted")
    assert study_of(path, published=True).value.max() == 160


def test_slips_in_a_short_series_and_in_a_marker():
    series = pd.DataFrame(
        {"drug": 0, "well": "A1", "day": range(5), "count": [50, 61, 750, 88, 99]}
    )
    assert study_of(series).value.tolist() == [50, 61, 88, 99]
    marker = preclin.simulate("adaptation", readout="marker")
    marker.loc[3, "marker"] = 25.0
    assert len(study_of(marker).value) == len(marker) - 1


def test_sound_counts_and_many_jackpots_stay_in(rng):
    for laboratory in (Laboratory(), Laboratory(founders=1), Laboratory(seeding_cv=0.4, wells=6)):
        for series in (False, True):
            assert not prepare(replace(laboratory, series=series).dataset(rng), Options()).notes
    table = table_of(rng, speed=0, subclone=0.02, subclone_rate=0.7)
    study = study_of(table)
    assert len(study.value) == len(table)
    assert "but analysed" in study.notes[0].text


@pytest.mark.parametrize(
    ("scenario", "options"),
    [
        ({}, {"marker_noise": "skewed"}),
        ({}, {"marker_levels": (1, 2)}),
        ({}, {"hold": "marker_sd=0.2"}),
        ({}, {"hold": "miscount_share=0.1"}),
        ({}, {"steps": 500, "method": "maximum_likelihood"}),
        ({"readout": "time_series", "days": (0, 2)}, {"seeded_cells": 8, "view_fraction": 1}),
        ({"readout": "events"}, {"miscounting": True}),
        ({"readout": "events"}, {"seeded_cells": 8, "view_fraction": 1}),
        ({"readout": "marker"}, {"horizon": 10}),
        ({"readout": "marker"}, {"hold": "marker_skewness=0.5"}),
    ],
)
def test_an_option_that_does_not_apply_is_refused(scenario, options):
    table = preclin.simulate("adaptation", wells=2, founders=50, **scenario)
    with pytest.raises(preclin.InputError, match=f"^{next(iter(options))}="):
        preclin.adaptation(table, **options)


@pytest.mark.parametrize(("column", "option"), [("drug", "control"), ("start", "resistant")])
def test_a_label_needs_its_column(column, option):
    table = preclin.simulate("adaptation", readout="marker").drop(columns=column)
    with pytest.raises(preclin.InputError, match=f"{option}= does not apply"):
        preclin.adaptation(table, **{option: "X"})


@pytest.mark.parametrize("spelling", ["maximum-likelihood", "maximum_likelihood"])
def test_a_choice_takes_a_hyphen_or_an_underscore(command, spelling):
    arguments = "--readout", "time-series", "--wells", "2", "--out", "plate.csv"
    assert command("simulate", "adaptation", *arguments)[0] == 0
    flags = "--method", spelling, "--no-model-choice", "--hold", "adaptation_speed=0.4", "--json"
    output = command("adaptation", "plate.csv", *flags)[1]
    assert {row["method"] for row in json.loads(output)["estimates"]} <= {
        "maximum_likelihood",
        "exact_law",
    }
