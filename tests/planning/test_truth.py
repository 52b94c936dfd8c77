"""A plan says only what is true: of its values' sources, of its rivals, and in its advice."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import preclin
from preclin import InputError
from preclin.analyses.growth.options import Scenario
from preclin.analyses.growth.plan import describe
from preclin.api.catalog import CATALOG, find
from preclin.api.planning import planned
from preclin.api.result import Result
from preclin.core.files import HeldFile
from preclin.core.mentions import in_python
from tests.planning import two_groups

ROOT = Path(__file__).parents[2]
SMALL = {
    "growth": {"arms": 2, "animals": 5, "length": 14, "visits": 3, "tgi": 30, "replicates": 100},
    "trial": {"models": 9, "arms": 2, "subgroups": 1, "tgi": 30, "length": 28, "replicates": 60},
    "delay": {"animals": 8, "dose_error": 10, "replicates": 150},
    "competition": {"replicates": 400},
    "adaptation": {"wells": 6, "days": (2, 7), "known_start": True, "replicates": 2},
}
DESIGN = {"length", "visits", "tgi", "tgi_day", "change_point", "size_limit", "start_volume"}
DESIGN |= {"doses", "censoring", "days", "input_share", "animals", "wells", "factor", "effect"}


def alone(name, **changes):
    """The analysis with its planned method only, which is all that its advice is about."""
    entry = find(name)
    first, *others = entry.planning.methods
    methods = (first, *(replace(method, slow=True) for method in others))
    planning = replace(entry.planning, methods=methods, simple=(), **changes)

    class Alone(type(entry)):
        def _get(self, module, part):
            return planning if part == "PLANNING" else super()._get(module, part)

    return Alone(**vars(entry))


def run(entry, **flags):
    with planned(entry, {"workers": 1, "resume": False} | flags) as result:
        return Result(result.worded(in_python))


@cache
def small(name):
    return run(alone(name), **SMALL[name])


def saved(result, *edit):
    text = result.provenance["scenario_toml"]
    return HeldFile("saved.toml", (re.sub(*edit, text, flags=re.M) if edit else text).encode())


def sources(result):
    table = result.tables["scenario"]
    return dict(zip(table["Setting"].str.rstrip("="), table["From"], strict=True))


def ethics(result):
    return next(part.text for part in result.record.sections if "ethics" in part.title)


@pytest.mark.parametrize("name", SMALL)
def test_each_piece_of_advice_gives_what_it_states(name):
    first, entry = small(name), alone(name, designs=lambda scenario: {})
    entries, shown = first.tables["entries"], first.tables["designs"].set_index("Design")["Enter"]
    assert entries.design.nunique() >= 2
    for design, rows in entries.groupby("design"):
        flags = {
            k: list(v) if k in ("days", "doses") else v.item()
            for k, v in rows.groupby("setting").value
        }
        assert design not in shown or all(f"{key}=" in shown[design] for key in flags)
        if name == "adaptation":
            continue  # two fits bound no median; see the next test
        then = run(entry, scenario=saved(first), seed=2, **flags).estimates.iloc[0]
        stated = rows.iloc[0]
        margin = np.hypot(stated.upper - stated.lower, then.upper - then.lower)  # 4 errors
        assert then.estimate == pytest.approx(stated.power, abs=margin), design


def test_advice_on_precision_repeats_exactly():
    def roughly(scenario, rng, replicates, methods):
        """Adaptation's own designs, with a width that is quick and depends on all that they set."""
        readings = len(scenario.days) * (9 if scenario.readout == "time_series" else 1)
        sd = 1 / np.ptp(scenario.days)
        found = two_groups.assess(
            two_groups.Scenario(scenario.wells, sd=sd, readings=readings), rng, replicates, methods
        )
        return {method: replace(one, p=one.p * np.nan) for method, one in found.items()}

    entry = alone("adaptation", assess=roughly)
    first = run(entry, replicates=100)
    advice = first.tables["advice"].iloc[-1]
    assert first.verdict[-1].headline == f"Better: {advice.Design}."
    rows = first.tables["entries"].query("design == @advice.Design")
    then = run(entry, scenario=saved(first), **dict(zip(rows.setting, rows.value, strict=True)))
    assert then.tables["advice"].Width[0] == advice.Width


def test_a_longer_study_keeps_the_day_of_its_effect_and_none_ends_before_it():
    entries = (
        small("growth").tables["entries"].pivot(index="design", columns="setting", values="value")
    )
    longer = entries.dropna(subset="length")
    assert set(longer.length) == {21} and set(longer.tgi_day) == {14}


def test_an_effect_that_is_stated_after_the_last_day_is_also_given_on_it():
    text = describe(Scenario(length=14, tgi=75, tgi_day=28))
    assert "75% smaller than the control's on day 28, and so 50% smaller on day 14" in text


@pytest.mark.parametrize("name", ["growth", "trial", "delay", "competition"])
def test_one_design_has_one_power(name):
    result = small(name)
    tables, power = result.tables, result.estimates.estimate[0]
    assert {tables[key].Power[0] for key in ("advice", "methods", "accuracy", "designs")} == {power}
    assert f"The power is {power:.0%}" in result.verdict[1].headline
    size = result.estimates.query("quantity == 'animals_needed'").estimate.item()
    needed = tables["advice"].Power[tables["advice"].Design.str.startswith(f"{size:.0f} ").idxmax()]
    assert f"then {needed:.0%}" in result.verdict[0].detail
    assert f"its power is {needed:.0%}" in ethics(result)
    _, _, line, *_ = result.record.charts[0].panels[0].marks
    assert {round(100 * power, 2), round(100 * needed, 2)} <= set(line.y)


@pytest.mark.parametrize("name", SMALL)
def test_tables_hold_numbers_and_no_code_names(name):
    result = small(name)
    for key, table in result.tables.items():
        texts = [cell for cell in table.to_numpy().ravel() if isinstance(cell, str)]
        assert not [
            text for text in texts if re.fullmatch(r"[-−\d.,%±() ]+( to .*\d\W*)?", text)
        ], key
    prose = ethics(result) + result.record.summary + "".join(result.tables["scenario"]["What"])
    assert not re.search(r"[a-z]_[a-z]|\b(sd|cv|tgi)\b", prose)


def test_values_keep_their_sources_through_a_saved_scenario():
    entry, pilot = alone("growth", designs=lambda scenario: {}), ROOT / "examples/growth.csv"
    first = run(entry, pilot=pilot, arms=2, tgi=60, replicates=10)
    expected = {"tgi": "You", "noise_sd": "The pilot growth.csv", "size_limit": "preclin's default"}
    assert sources(first).items() >= expected.items()
    assert "A pilot study (growth.csv) gave the doubling time and the variability." in ethics(first)
    assert "No humane endpoint" in ethics(first) and "is removed when" not in ethics(first)
    assert "Forrest" not in ethics(first)

    again = run(entry, scenario=saved(first))
    assert (ethics(again), again.verdict) == (ethics(first), first.verdict)
    assert again.provenance["scenario_toml"] == first.provenance["scenario_toml"]

    edited = run(entry, scenario=saved(first, r"^(noise_sd = 0\.|size_limit = )", r"\g<1>1"))
    assert sources(edited) == sources(first) | {"noise_sd": "You", "size_limit": "You"}
    assert "is removed when its tumour reaches a volume of 12,000" in ethics(edited)


def test_a_pilot_combines_with_a_saved_scenario(plan):
    pilot = ROOT / "examples/growth.csv"
    result = plan(scenario=saved(plan(gap=2, replicates=20)), pilot=pilot)
    assert sources(result).items() >= {"gap": "You", "sd": "The pilot growth.csv"}.items()
    assert result.provenance["options"]["sd"] == 2


def test_a_scenario_of_the_first_release_claims_no_source_that_it_lacks():
    text = (ROOT / "tests/report/format_1/scenario.toml").read_bytes()
    file = HeldFile("old.toml", text.replace(b"noise_sd = 0.05", b"noise_sd = 0.04"))
    result = run(alone("competition"), scenario=file, replicates=20)
    expected = {"noise_sd": "The earlier plan old.toml", "days": "Wäsche et al."}
    assert sources(result).items() >= expected.items()

    file = HeldFile("old.toml", b"# Edit a copy of this file\ntgi = 60.0\nsize_limit = 1500.0")
    result = run(alone("growth", designs=lambda _: {}), scenario=file, replicates=10)
    assert "No humane endpoint is on record" in ethics(result)
    assert "effect_assumed" not in [note.code for note in result.record.notes]


@pytest.mark.parametrize("entry", CATALOG, ids=lambda entry: entry.name)
def test_a_pilot_leaves_the_design_and_the_effect_alone(entry):
    other = {"growth": {"length": 21, "visits": 4}, "trial": {"length": 35, "models": 6}}
    other |= {
        "delay": {"doses": (2, 4)},
        "competition": {"days": (9,)},
        "adaptation": {"wells": 12},
    }
    pilot = preclin.read(preclin.simulate(entry.name, **other[entry.name]), entry.name).dataset
    before = entry.scenario()
    for found in entry.planning.from_pilot(pilot, before, entry.options(), ()):
        changed = {name for name, value in vars(found).items() if value != vars(before)[name]}
        assert changed and not changed & DESIGN


@pytest.mark.parametrize("stated", [{"seeded_cells": 1000}, {"view_fraction": 0.0079}], ids=str)
def test_an_adaptation_pilot_keeps_its_cells_in_view(stated):
    entry = find("adaptation")
    table = preclin.simulate("adaptation", wells=16, seeded_cells=2500)
    dataset, scenario = preclin.read(table, "adaptation").dataset, entry.scenario(**stated)
    found = entry.planning.from_pilot(dataset, scenario, entry.options(), stated)[0]
    assert vars(found).items() >= stated.items()
    assert found.seeded_cells * found.view_fraction == pytest.approx(19.7, rel=0.2)


def test_savings_are_counted_against_the_best_valid_simple_test(plan, figure):
    def with_sharp(scenario, rng, replicates, methods):
        found = two_groups.assess(scenario, rng, replicates, methods)
        if "wasteful" in methods:  # here it has 1.5 times the planned test's information
            found |= two_groups.assess(replace(scenario, readings=3), rng, replicates, ["wasteful"])
        return found

    result = plan(two_groups.entry(assess=with_sharp, simple=("lenient", "wasteful")))
    sizes = [two_groups.exact_size(two_groups.Scenario(), share=share) for share in (1.5, 1)]
    row = figure(result, "animals_saved")
    assert row.versus == "wasteful"
    assert row.estimate == pytest.approx(2 * (sizes[0] - sizes[1]), abs=2)


def one_study(name, methods, **values):
    entry = find(name)
    scenario, analysis = entry.scenario(**values), entry.analysis
    found = entry.planning.assess(scenario, np.random.default_rng(3), 1, methods)
    study = analysis.simulate(scenario, np.random.default_rng(3), 1)
    return found, pd.DataFrame(analysis.tabulate(study))


def test_growths_simple_tests_are_the_textbooks():
    import statsmodels.formula.api as smf

    found, table = one_study("growth", ["slopes"], arms=3)
    by_mouse = table.assign(y=np.log(table.volume)).groupby(["group", "animal"])
    slopes = by_mouse[["day", "y"]].apply(lambda mouse: np.polyfit(mouse.day, mouse.y, 1)[0])
    test = stats.dunnett(
        slopes["Drug 20 mg/kg"], slopes["Drug 10 mg/kg"], control=slopes["Vehicle"]
    )
    assert found["slopes"].p[0] == pytest.approx(test.pvalue, abs=0.002)

    found, _ = one_study("growth", ["slopes"], arms=3, trend=True)
    doses = pd.DataFrame({"slope": slopes.to_numpy(), "dose": np.repeat([1, 2, 0], 8)})
    fit = smf.ols("slope ~ C(dose, Poly)", doses).fit()
    assert found["slopes"].p[0, 0] == pytest.approx(fit.pvalues.iloc[1], rel=0.01)

    found, table = one_study("growth", ["last_volume"], arms=2)
    mice = table.groupby(["group", "animal"]).volume.agg(["first", "last"]).reset_index()
    fit = smf.ols("np.log(last) ~ group + np.log(first)", mice).fit()
    assert found["last_volume"].p[0, 0] == pytest.approx(fit.pvalues.iloc[1], rel=0.01)


@pytest.mark.parametrize(
    ("name", "design"), [("growth", {"animals": 12}), ("trial", {"models": 12})]
)
def test_simple_tests_hold_their_level_when_cages_differ(name, design):
    entry = find(name)
    scenario = entry.scenario(tgi=0, mice_per_cage=3, cage_sd=0.02, **design)
    found = entry.planning.assess(scenario, np.random.default_rng(1), 400, entry.planning.simple)
    assert all(np.mean(np.fmin.reduce(one.p, axis=1) <= 0.05) < 0.085 for one in found.values())


@pytest.mark.parametrize(("name", "method"), [("growth", "verdict"), ("trial", "paired")])
def test_a_cage_effect_costs_power(name, method):
    entry, rng = find(name), np.random.default_rng(1)
    scenarios = (entry.scenario(tgi=55, mice_per_cage=3, cage_sd=sd) for sd in (0, 0.03))
    alike, unlike = (
        entry.planning.assess(s, rng, 100, [method])[method].p[:, 0] for s in scenarios
    )
    assert np.mean(unlike <= 0.05) < np.mean(alike <= 0.05) - 0.2


def test_growth_is_planned_with_the_cages_that_its_analysis_finds():
    found, table = one_study("growth", ["verdict"], mice_per_cage=3, cage_sd=0.01)
    assert sorted(table.groupby("cage").animal.nunique()) == [2] * 4 + [3] * 8
    rows = preclin.growth(table).estimates.query("quantity == 'verdict'")
    np.testing.assert_allclose(rows.p_adjusted, found["verdict"].p[0], rtol=0.02)
    with pytest.raises(InputError, match="two cages"):
        preclin.plan("growth", animals=4, mice_per_cage=4)


def test_a_trial_is_planned_with_its_change_point_searched_for():
    found, table = one_study("trial", ["published"], models=6, subgroups=1, arms=2, change_point=17)
    rows = preclin.trial(table, published=True, joint=False).estimates
    row = rows.query("quantity == 'slope_1' and method == 'mixed' and versus == 'Vehicle'").iloc[0]
    planned = found["published"]
    assert (planned.estimate[0, 0], planned.upper[0, 0]) == pytest.approx(
        (row.estimate, row.upper), rel=2e-3
    )
