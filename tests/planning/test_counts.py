import tracemalloc

import numpy as np
import pytest
from scipy import stats

from preclin.core.analysis import Outcome
from preclin.planning import Tally, tally
from preclin.planning.counts import rate
from tests.planning.two_groups import Scenario, assess, exact_power

NAN, INF = np.nan, np.inf


def outcome(rows, failed=(), **more):
    """From (truth, estimate, lower, upper, p) for each replicate of one comparison."""
    columns = np.array(rows, dtype=float).T[:, :, None]
    return Outcome(*columns, np.isin(np.arange(len(rows)), failed), **more)


@pytest.mark.parametrize(("hits", "n"), [(0, 10), (10, 10), (7, 20), (50, 1000)])
def test_a_rate_has_wilsons_interval(hits, n):
    expected = stats.binomtest(hits, n).proportion_ci(method="wilson")
    assert (rate(hits, n).lower, rate(hits, n).upper) == pytest.approx(expected, abs=1e-12)


def test_a_failed_fit_finds_nothing_and_is_left_out_of_the_rest():
    rows = [(1, 2, 0, 4, 0.01), (1, 3, 2, 4, 0.2), (1, 99, 98, 100, 0.001), (1, 1, 0, 3, 0.05)]
    found = Tally.of(outcome(rows, failed=[2], covered_jointly=np.array([1, 0, 1, 0], bool)))
    assert found.failures().value == 1 / 4
    assert found.rejection().value == found.any_rejection().value == 2 / 4
    assert (found.coverage().value, found.joint_coverage().value) == (2 / 3, 1 / 3)
    assert (found.bias().value, found.width().value) == (1, 3)
    assert found.bias().se == pytest.approx(stats.sem([1, 2, 0]))
    expected = stats.ttest_1samp([1, 2, 0], 0).confidence_interval()
    assert (found.bias().lower, found.bias().upper) == pytest.approx(expected)
    assert found.median_width().value == pytest.approx(3, rel=0.02)
    assert found.median_width().upper == INF


def test_an_open_interval_covers_its_side_and_counts_as_widest():
    rows = [(1, 2, 0, INF, NAN), (1, 2, NAN, 3, NAN), (1, 3, 2, INF, NAN), (1, 1, 0, 2, NAN)]
    found = Tally.of(outcome(rows))
    assert found.coverage().value == found.open_intervals().value == 3 / 4
    assert (found.width().value, found.median_width().value) == (2, INF)
    assert found.rejection().n == 0


def test_without_a_truth_there_is_no_bias_or_coverage():
    found = Tally.of(outcome([(NAN, 2, 0, 4, 0.01)]))
    assert (found.bias().n, found.coverage().n, found.rejection().value) == (0, 0, 1)


def test_a_family_rejects_if_any_of_its_comparisons_does():
    p = np.array([[0.01, 0.5], [0.5, 0.01], [NAN, 0.02], [0.5, 0.5]])
    found = Tally.of(Outcome(p, p, p, p, p, np.zeros(4, bool)))
    assert [found.rejection(k).value for k in (0, 1)] == [1 / 4, 2 / 4]
    assert found.any_rejection().value == 3 / 4
    first_alone = Tally.of(Outcome(p, p, p, p, p, np.zeros(4, bool), family=1))
    assert first_alone.any_rejection().value == 1 / 4


def test_histograms_give_the_quantiles_of_what_they_counted():
    values = (np.arange(10_000)[:, None] + 0.5) / 10_000
    found = Tally.of(Outcome(values, values, 0 * values, 7 * values, values / 3, np.zeros(10_000)))
    assert found.level_for(0.05) == pytest.approx(0.05 / 3, rel=2e-3)
    assert found.rejection_at(0.01).value == pytest.approx(0.03, rel=4e-3)
    assert found.median_width().value == pytest.approx(3.5, rel=2e-3)


def test_power_agrees_with_the_noncentral_t():
    scenarios = [Scenario(n, gap) for n in (3, 8, 30) for gap in (0.0, 0.5, 1.5)]
    found = tally(assess, scenarios, ["student"], replicates=20_100, batch=5000)
    for scenario, tallies in zip(scenarios, found, strict=True):
        counted, exact = tallies["student"], exact_power(scenario)
        assert counted.replicates == 20_100
        assert (
            abs(counted.rejection().value - exact)
            < 3.5 * np.sqrt(exact * (1 - exact) / 20_100) + 1e-4
        )
        assert abs(counted.coverage().value - 0.95) < 3.5 * counted.coverage().se
        assert abs(counted.bias().value) < 3.5 * counted.bias().se


def test_scenarios_chunks_and_seeds_have_their_own_random_numbers():
    drawn = []

    def record(scenario, rng, replicates, methods):
        drawn.append(rng.random())
        return assess(scenario, rng, replicates, ["student", "wasteful"])

    for seed in (1, 2):
        found = tally(record, [Scenario()] * 2, ["student"], replicates=30, batch=10, seed=seed)
    assert len(set(drawn)) == 12
    assert list(found[0]) == ["student", "wasteful"]


def test_memory_does_not_grow_with_the_replicates():
    def peak(replicates):
        tracemalloc.start()
        tally(assess, [Scenario()], ["student"], replicates=replicates, batch=100)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(100)
    assert peak(30_000) < peak(1000) + 100_000  # one number for each replicate would be 240,000
