"""The draw is fair, balanced, and made among many allocations."""

from itertools import combinations

import numpy as np
import pytest

import preclin
from preclin.analyses.allocate.estimate import candidates, deal
from preclin.analyses.allocate.options import Options
from preclin.analyses.allocate.prepare import prepare

ARMS = ["Vehicle", "A", "B", "C"]


def dealt(table, seed=0, **chosen):
    options = Options(**{"arms": ARMS, **chosen})
    mice = prepare(preclin.read(table, "allocate").dataset, options)
    return mice, candidates(mice, options, np.random.default_rng(seed))[0]


def members(arms):
    """(deals, arms, mice)"""
    return arms[:, None] == np.arange(arms.max() + 1)[:, None]


@pytest.mark.parametrize("sizes", [(8, 8, 8, 8), (14, 6, 6, 6), (11, 8, 7, 6)])
def test_every_mouse_has_exactly_its_share_of_each_arm_even_an_outlier(sizes):
    table = preclin.simulate("allocate", animals=32, both_sexes=True)
    table.loc[3, "volume"] = 900
    inside = members(dealt(table, per_arm=sizes)[1])
    assert (inside.sum(axis=2) == sizes).all()
    assert np.allclose(inside.mean(axis=0), np.array(sizes)[:, None] / 32)


def test_shares_hold_on_average_where_the_deals_are_too_few_to_hold_them(monkeypatch):
    monkeypatch.setattr(deal, "TRADES_PER_ARM", 1)
    monkeypatch.setattr(deal, "DEALS", 2)
    options = Options(arms=ARMS[:3])
    mice = prepare(
        preclin.read(preclin.simulate("allocate", animals=7), "allocate").dataset, options
    )
    rng = np.random.default_rng(0)
    first = np.array([candidates(mice, options, rng)[0][0] for _ in range(600)])
    assert abs(members(first).mean(axis=0) - 1 / 3).max() < 3.5 * np.sqrt(2 / 9 / 600)


@pytest.mark.parametrize("per_cage", [4, 5, 32])
def test_arms_are_far_closer_than_by_chance(per_cage):
    ours, chance = [], []
    for seed in range(5):
        table = preclin.simulate("allocate", animals=32, per_cage=per_cage, seed=seed)
        mice, arms = dealt(table, seed)
        shuffled = np.random.default_rng(seed).permuted(arms, axis=1)
        for found, drawn in (ours, arms), (chance, shuffled):
            volume, weight = (
                x[drawn.argsort()].reshape(-1, 4, 8) for x in (mice.volume, mice.weight)
            )
            found.append(
                np.ptp([volume.mean(2), volume.std(2), weight.mean(2)], axis=2).mean(axis=1)
            )
        in_cage = members(arms) * 1 @ (mice.cage[:, None] == np.unique(mice.cage))
        assert np.ptp(in_cage, axis=1).max() <= 1
    assert (np.mean(chance, axis=0) / np.mean(ours, axis=0) > [5, 1.3, 2]).all()


@pytest.mark.parametrize("sizes", [(), (12, 6, 6, 6), (9, 8, 7, 5)])
def test_each_sex_is_shared_out_unasked(sizes):
    table = preclin.simulate("allocate", animals=45, both_sexes=True)
    mice, arms = dealt(table, per_arm=sizes)
    inside = members(arms)
    males = inside * 1 @ (mice.strata["sex"] == "M")
    fair = males.sum(axis=1, keepdims=True) * inside.sum(axis=2) / (arms[0] >= 0).sum()
    assert abs(males - fair).max() < 1


def test_a_named_column_is_balanced():
    table = preclin.simulate("allocate", animals=32)
    table["Age (weeks)"] = age = np.random.default_rng(5).normal(9, 1, 32)
    gaps = [np.ptp(members(dealt(table, balance=b)[1]) @ age, axis=1).mean() for b in ((), ["age"])]
    assert gaps[1] < gaps[0] / 2


@pytest.mark.parametrize(("sizes", "each"), [((), 15), ((8,), 8), ((10,), 10)])
def test_whole_cages(sizes, each):
    mice, arms = dealt(preclin.simulate("allocate", animals=60), per_arm=sizes, whole_cages=True)
    assert (members(arms).sum(axis=2) == each).all()
    assert np.allclose(members(arms).mean(axis=0)[:, arms[0] >= 0], 1 / 4)
    for arm in arms:
        assert len({*zip(mice.cage[arm >= 0], arm[arm >= 0], strict=True)}) == len(
            {*mice.cage[arm >= 0]}
        )


@pytest.mark.parametrize("per_cage", [16, 4, 3])
def test_the_stated_number_of_allocations_is_near_a_count_of_them(per_cage):
    options = Options(arms=ARMS[:2])
    table = preclin.simulate("allocate", animals=16, per_cage=per_cage)
    mice = prepare(preclin.read(table, "allocate").dataset, options)
    deck = candidates(mice, options, np.random.default_rng(0))[1]
    every = np.array([np.isin(range(16), half) for half in combinations(range(16), 8)]) * 2 - 1
    every = every[abs(every @ np.eye(deck.cage.max() + 1)[deck.cage]).max(axis=1) <= 1]
    odds = np.exp(-((every @ deck.values) ** 2 / 16) @ deal._weights(deck)[0])
    odds = odds[odds > 0] / odds.sum()
    assert deal.acceptable(deck) == pytest.approx(-odds @ np.log10(odds), abs=0.4)
