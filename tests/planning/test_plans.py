"""Whole plans of an analysis whose answers are known exactly."""

import json
import math
import re
from dataclasses import replace

import numpy as np
import pytest

import preclin
from preclin import InputError
from preclin.core.progress import listening
from tests.planning.two_groups import Scenario, assess, entry, exact_power, exact_size

PILOT = "examples/growth.csv"


@pytest.fixture
def pilot(request):
    return request.config.rootpath / PILOT


def near(row, expected):
    """Within the row's Monte Carlo interval, widened from 2 to 4 standard errors."""
    return 2 * row.lower - row.estimate - 1e-9 <= expected <= 2 * row.upper - row.estimate + 1e-9


def codes(result):
    return {note.code: note for note in result.notes}


def test_the_figures_of_each_method(plan, figure):
    result = plan()
    assert near(figure(result, "power"), exact_power(Scenario()))
    assert near(figure(result, "power", "wasteful"), exact_power(Scenario(), share=0.5))
    assert near(figure(result, "false_positive_rate"), 0.05)
    assert near(figure(result, "false_positive_rate", "lenient"), 0.15)
    assert near(figure(result, "coverage"), 0.95)
    assert near(figure(result, "bias"), 0)
    assert "Lenient" in codes(result)["false_positives"].text


@pytest.mark.parametrize(
    ("gap", "power"), [(4, 0.8), (2.6, 0.8), (1, 0.8), (1, 0.95), (0.5, 0.5), (0.3, 0.8)]
)
def test_the_smallest_size_is_that_of_the_noncentral_t(plan, figure, gap, power):
    needed = figure(plan(gap=gap, power=power), "animals_needed")
    exact = exact_size(Scenario(gap=gap), power)
    assert abs(needed.estimate - exact) <= max(0.08 * exact, exact > 5)
    assert needed.lower <= needed.estimate <= needed.upper <= 1.15 * needed.lower + 1


@pytest.mark.parametrize("gap", [1.45, 1.6, 1.7])
def test_power_that_rises_in_steps_is_not_smoothed_over(plan, figure, gap):
    def in_pairs(scenario, *rest):
        return assess(replace(scenario, animals=scenario.animals // 2 * 2), *rest)

    result = plan(entry(assess=in_pairs), gap=gap, animals=12, replicates=10_000)
    exact = exact_size(Scenario(gap=gap))
    assert figure(result, "animals_needed").estimate == exact + exact % 2


def test_the_search_reaches_a_size_beyond_the_usual_range(plan, figure):
    needed = figure(plan(entry(sizes=range(3, 11)), animals=30), "animals_needed")
    assert abs(needed.estimate - exact_size(Scenario())) <= 1


def test_savings_are_counted_at_the_same_true_error_rate(plan, figure):
    result = plan(replicates=10_000)
    fair = exact_size(Scenario(), share=0.5)
    assert figure(result, "animals_needed", "lenient").estimate < 0.8 * fair
    assert near(figure(result, "animals_needed_at_true_level", "lenient"), fair)
    assert near(figure(result, "animals_saved"), 2 * (fair - exact_size(Scenario())))
    assert "fewer mice" in result.verdict[2].headline


def test_failed_fits_lower_the_power_and_are_shown(plan, figure):
    result = plan(failures=0.1)
    assert near(figure(result, "failed_fits"), 0.1)
    assert near(figure(result, "power"), 0.9 * exact_power(Scenario()))
    assert any(n.code == "failed_fits" and n.level == "warning" for n in result.notes)


def test_published_sizes_the_study_for_the_papers_method(plan, figure):
    result = plan(published=True)
    size = figure(result, "animals_needed", "wasteful").estimate
    assert result.verdict[0].headline.startswith(f"{size:.0f} mice per group")


def test_the_better_design_is_named(plan):
    result = plan()
    assert result.verdict[-1].headline == "Better: 3 readings."
    assert list(result.tables["designs"]["Design"]) == ["1 readings (as planned)", "3 readings"]
    assert plan(readings=3).verdict[-1].headline == "The other design is not clearly better."


def test_designs_are_compared_at_the_answer_where_all_would_have_full_power(plan, figure):
    result = plan(animals=100)
    mice = 2 * figure(result, "animals_needed").estimate
    assert list(result.tables["designs"]["Mice in all"]) == [mice, mice]
    assert result.verdict[-1].headline == "Better: 3 readings."


def test_a_pilot_gives_the_variability_and_its_range(plan, figure, pilot):
    result = plan(pilot=pilot)
    sizes = list(result.tables["pilot"]["Needed for 80%"])
    assert sizes == pytest.approx([exact_size(Scenario(sd=sd)) for sd in (1.5, 2, 2.5)], rel=0.1)
    assert result.provenance["input"] == "growth.csv"
    assert "paper_scenario" not in codes(result)


def test_a_pilot_may_be_a_table(plan, pilot):
    table = preclin.read(pilot, "growth").table
    assert plan(pilot=table, replicates=50).provenance["options"]["sd"] == 2


def test_what_the_user_states_wins_over_a_pilot(plan, pilot):
    def from_pilot(dataset, scenario, *_):
        return [replace(scenario, sd=sd, readings=2) for sd in (2.0, 1.5, 2.5)]

    result = plan(entry(from_pilot=from_pilot), pilot=pilot, readings=5, replicates=50)
    assert [result.provenance["options"][name] for name in ("sd", "readings")] == [2, 5]
    assert "readings=" in codes(result)["pilot_overridden"].text


def test_advice_on_a_pilots_upper_end_can_be_added_to_the_same_command(plan, pilot):
    first = plan(pilot=pilot, replicates=200)
    rows = first.tables["entries"].query("design.str.contains('pilot')")
    then = plan(pilot=pilot, replicates=200, **dict(zip(rows.setting, rows.value, strict=True)))
    assert then.estimates.estimate[0] == pytest.approx(rows.power.iloc[0], abs=0.1)
    assert "sd=" in codes(then)["pilot_overridden"].text


def test_the_papers_scenario_says_so(plan):
    assert "paper_scenario" in codes(plan(replicates=50))
    assert "paper_scenario" not in codes(plan(replicates=50, gap=2))


def test_an_unreachable_power_is_refused_after_few_simulations(plan):
    done = []
    refused = pytest.raises(InputError, match=r"90% cannot be reached: 300 mice per group")
    with listening(lambda task, fits, total: done.append(fits)), refused:
        plan(gap=0.05, power=0.9, replicates=1_000_000)
    assert max(done) <= 1000


def test_without_a_target_a_hopeless_scenario_still_has_its_figures(plan, figure):
    result = plan(gap=0)
    assert result.verdict[0].headline == "Out of reach."
    assert near(figure(result, "power"), 0.05)
    assert math.isinf(figure(result, "animals_needed").estimate)


def test_a_plan_by_precision(plan, figure, pilot):
    def without_tests(*arguments):
        return {m: replace(o, p=o.p * np.nan) for m, o in assess(*arguments).items()}

    precise = entry(assess=without_tests, without_effect=None)
    result = plan(precise, animals=200, pilot=pilot)
    assert figure(result, "interval_width").estimate == pytest.approx(2 * 1.966 * 0.2, rel=0.03)
    assert not {"power", "animals_needed"} & set(result.estimates["quantity"])
    assert result.verdict[-1].headline == "Better: 3 readings."
    assert not re.search(r"\b(nan|inf)\b", result.to_html(), re.IGNORECASE)
    with pytest.raises(InputError, match="judged by precision"):
        plan(precise, power=0.9)


@pytest.mark.parametrize(
    "flags", [{"gap": 0}, {"gap": 50}, {"gap": 0.25}, {"animals": 2}, {"failures": 0.7}], ids=str
)
@pytest.mark.parametrize("replicates", [2, 200])
def test_extreme_scenarios_give_a_whole_result(plan, pilot, flags, replicates):
    result = plan(pilot=pilot, replicates=replicates, **flags)
    assert not re.search(r"\b(nan|inf)\b", result.to_json(), re.IGNORECASE)
    assert json.loads(result.to_json())["analysis"] == "plan"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"failures": 1}, "None of 200 simulated experiments could be analysed"),
        ({"power": 80}, "power= needs at most"),
        ({"replicates": 0}, "replicates= needs 2 or more"),
        ({"workers": 0}, "workers= needs 1 or more"),
        ({"workers": 2, "scheduler": "unused"}, "Give one"),
        ({"control": "Vehicle"}, "Give pilot= too"),
        ({"start_day": 3}, "Give pilot= too"),
        ({"mice": 3}, "no option 'mice'"),
    ],
)
def test_refusals(plan, flags, message):
    with pytest.raises(InputError, match=message):
        plan(**flags)


def test_progress_only_rises_and_ends_at_the_end(plan):
    seen = []
    with listening(lambda task, done, total: seen.append((done, total))):
        plan()
    done, total = np.array(seen).T
    assert (np.diff(done) >= 0).all()
    assert (done[:-1] < total[:-1]).all()
    assert done[-1] == total[-1] == pytest.approx(total[0], rel=0.4)
