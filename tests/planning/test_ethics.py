"""What a committee's statistician needs of the paragraph, and of the comparison in it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special

import preclin
from preclin import InputError
from preclin.api.catalog import find
from tests.planning import two_groups
from tests.planning.test_truth import alone, ethics, one_study, run, sources


def paragraph(name, **flags):
    result = run(alone(name, designs=lambda _: {}), replicates=4, **flags)
    return ethics(result), sources(result)


def test_the_variability_is_stated_and_settings_that_are_off_are_not():
    text, table = paragraph("growth", noise_sd=0.21, trend=False, cures=0)
    assert "0.21 for measurement error" in text and "0.012 for a mouse's daily growth rate" in text
    assert "We specified the measurement error. " in text
    assert re.search("defaults, including the size of the effect, .*variation in growth rate", text)
    assert not re.search("trend|cage|vanish", text)
    assert not table.keys() & {"trend", "cage_sd", "cures", "spread", "wander_sd"}


def test_settings_that_are_on_are_stated():
    flags = {"trend": True, "cures": 0.1, "shape": "late", "mice_per_cage": 4}
    text, table = paragraph("growth", **flags)
    for words in (
        "of the trend",
        "10% of each arm's",
        "begins on day 14",
        "cage mates are no more",
    ):
        assert words in text
    assert {table[name] for name in flags} == {"You"}


def test_an_effect_that_goes_on_growing_is_stated_on_the_last_day_too():
    text, _ = paragraph("growth", tgi=40, tgi_day=14)
    assert "40% smaller than the control's on day 14, and so 64% smaller on day 28" in text  # 0.6²


def test_a_paper_is_not_credited_with_mice_that_do_not_differ():
    text, table = paragraph("competition")
    assert "differ in neither engraftment nor effect" in text
    assert "variability" not in text and "All other values are preclin's defaults." in text
    assert "death_rate" not in table


def test_a_published_test_is_described_as_it_is_run():
    planning, scenario = find("trial").planning, find("trial").scenario()
    assert "allow" not in planning.describe(scenario) + planning.assumptions(scenario)
    assert "no allowance" in next(m for m in planning.methods if m.name == "published").description
    with pytest.raises(InputError, match="Leave out published"):
        preclin.plan("growth", trend=True, published=True)


def test_a_simple_test_that_needs_fewer_mice_is_owned_up_to(plan):
    result = plan(two_groups.entry(simple=("student",)), published=True)
    fewer, more = re.search(r"need (\d+) mice .* needs (\d+)", ethics(result)).groups()
    exact = [two_groups.exact_size(two_groups.Scenario(), share=share) for share in (1, 0.5)]
    assert [int(fewer), int(more)] == pytest.approx(exact, rel=0.1)


def test_a_rival_is_held_to_its_level_at_the_size_that_it_is_said_to_need(plan, figure):
    """As with an error that all mice share, the rival's false positives rise with its size."""

    def shared_error(scenario, rng, replicates, methods):
        found = dict(two_groups.assess(scenario, rng, replicates, methods))
        if "lenient" in methods:
            one = found["lenient"]
            z = one.estimate / np.sqrt(4 / scenario.animals) * np.sqrt(scenario.animals / 4)
            found["lenient"] = replace(one, p=2 * special.ndtr(-abs(z)))
        return found

    scenario = two_groups.Scenario()
    result = plan(two_groups.entry(assess=shared_error), replicates=4000)
    exact = 4 * scenario.sd**2 / scenario.readings * (2.8 / two_groups.gap(scenario)) ** 2
    found = figure(result, "animals_needed_at_true_level", "lenient").estimate
    assert found == pytest.approx(exact, rel=0.2)


def test_delays_regression_is_still_a_rival_when_mice_are_lost():
    import statsmodels.formula.api as smf

    found, table = one_study("delay", ["linear"], censoring=0.2)
    kept = table[table.event.astype(bool)]
    assert len(kept) < len(table)
    own, common = (smf.ols(f"time ~ {terms}", kept).fit() for terms in ("dose * group", "dose"))
    assert found["linear"].p[0, 0] == pytest.approx(own.compare_f_test(common)[1], rel=0.05)


def test_a_trial_pilot_that_slows_early_gives_its_growth_up_to_the_effects_day():
    early = preclin.simulate("trial", change_point=7, doubling_time=4, length=28, size_limit=1e6)
    table, entry = pd.DataFrame(early), find("trial")
    control = table[table.group == "Vehicle"].groupby("animal")[["day", "volume"]]
    rate = control.apply(lambda m: np.diff(np.log(m.volume)).sum() / 28 if len(m) > 8 else None)
    pilot = preclin.read(early, "trial").dataset
    found = entry.planning.from_pilot(pilot, entry.scenario(), entry.options(), ())[0]
    assert found.doubling_time == pytest.approx(np.log(2) / rate.mean(), rel=0.05)
