"""The customary endpoints of small studies whose answers can be worked out on paper."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import preclin
from preclin.analyses.growth.explain.endpoints import customary
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import prepare
from preclin.core.errors import InputError
from preclin.inference.ratios import fieller
from preclin.tumours.curves import empirical_rates
from preclin.tumours.limit import Limit
from preclin.tumours.mice import Mice
from preclin.tumours.responses import PPTP, UNCLASSED, pptp_class

DAYS = [0, 7, 14, 21]
CURVES = {
    "Vehicle": [[100, 200, 400, 800], [110, 260, 500, 1100], [90, 170, 380, 700]],
    "Drug": [[100, 60, 0, 0], [120, 55, 70, 130], [80, 90, 150, 330], [105, 30, 0, 40]],
}


def study(curves=CURVES, days=DAYS):
    rows = [
        (group, f"m{mouse}", day, float(volume))
        for group, arm in curves.items()
        for mouse, curve in enumerate(arm)
        for day, volume in zip(days, curve, strict=False)
    ]
    return pd.DataFrame(rows, columns=["group", "animal", "day", "volume"])


def endpoints(table, value=None, **options):
    reading = {"value": value} if value else {}
    chosen = Options(**options)
    prepared = prepare(preclin.read(table, "growth", **reading).dataset, chosen)
    limit = Limit.of(prepared.volume, chosen.limit)
    everyone = Mice.of(prepared.dataset, prepared.everyone, limit, prepared.control)
    return customary(prepared, everyone, chosen)


def numbers(found, without=()):
    rows = [row for row in found.estimates if row.quantity not in without]
    return {
        (row.quantity, row.group, name): getattr(row, name)
        for row in rows
        for name in ("estimate", "lower", "upper", "p")
    }


def value(found, quantity, group="Drug", part="estimate"):
    return numbers(found)[quantity, group, part]


def tables(found):
    items = [*(item for section in found.sections for item in section.items), *found.sheets]
    return {t.key: pd.DataFrame(t.rows, columns=t.columns) for t in items if hasattr(t, "rows")}


def test_formulas():
    found = endpoints(study())
    t, c = (np.mean(CURVES[arm], axis=0) for arm in ("Drug", "Vehicle"))
    areas = [np.trapezoid(mean - mean[0], DAYS) for mean in (t, c)]
    assert value(found, "t_over_c") == approx(100 * t[3] / c[3])
    assert value(found, "tgi_change") == approx(100 - 100 * (t[3] - t[0]) / (c[3] - c[0]))
    assert value(found, "tgi_relative") == approx(100 - 100 * t[3] / t[0] / (c[3] / c[0]))
    assert value(found, "tgi_area") == approx(100 - 100 * areas[0] / areas[1])
    assert value(found, "complete_response_log_odds") == approx(np.log(1.5 / 3.5 / (0.5 / 3.5)))
    mice = tables(found)["mice"]
    assert mice.PPTP.tolist() == ["PD", "PD", "PD", "MCR", "PR", "PD", "CR"]
    assert mice.mRECIST.tolist() == ["PD", "PD", "PD", "CR", "SD", "PD", "CR"]
    assert mice.loc[0, "Days to event"] == 14
    assert mice.loc[0, "eGaIT, log per day"] == approx(np.log(2) / 7)


def test_fieller_limits_are_where_the_t_test_turns():
    critical = stats.t.ppf(0.975, 10)
    for ratio in fieller(np.array(3.0), np.array(2.0), (0.4, 0.05, 0.2), critical):
        assert abs(3 - 2 * ratio) == approx(critical * np.sqrt(0.4 - 0.1 * ratio + 0.2 * ratio**2))
    lower, upper = fieller(np.array(3.0), np.array(0.1), (0.1, 0.0, 0.2), critical)
    assert 0 < lower < 30 and upper == np.inf
    assert fieller(np.array(0.1), np.array(0.1), (0.1, 0.0, 0.2), critical) == (-np.inf, np.inf)


def test_rates_of_a_parabola():
    day = np.linspace(0, 10, 2001)[None]
    assert np.ravel(empirical_rates(day, day**2)) == approx([20 / 3, 10, 10], rel=1e-6)


def test_pptp_bounds():
    volume = np.array([[100, 51, 125], [100, 51, 126], [100, 50, 900], [0, 5, 10.0]])
    expected = [PPTP.index(name) for name in ("SD", "PD", "PR")]
    assert pptp_class(volume, volume == 0).tolist() == [*expected, UNCLASSED]


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda t: t.assign(volume=t.volume / 1000), {}),
        (lambda t: t.assign(volume=t.volume.replace(0, 4)), {}),
        (lambda t: t.assign(day=t.day + 33), {}),
        (lambda t: t.sample(frac=1, random_state=1), {}),
        (lambda t: t.assign(volume=t.volume.replace(0, 20)), {"limit": 20}),
    ],
    ids=["cm3", "floor written", "days shifted", "rows shuffled", "limit written"],
)
def test_what_must_not_matter(change, options):
    before, after = (numbers(endpoints(t, **options), ["auc"]) for t in (study(), change(study())))
    assert after == approx(before, nan_ok=True)


def test_two_tumours_are_one_mouse():
    single = study()
    both = pd.concat(
        [
            single.assign(tumor=side, volume=single.volume * size)
            for side, size in (("L", 0.8), ("R", 1.2))
        ]
    )
    own_rates = ["empirical_egait", "empirical_edot", "empirical_slope"]  # these see the limit
    found = endpoints(both)
    assert numbers(found, own_rates) == approx(numbers(endpoints(single), own_rates), nan_ok=True)
    assert tables(found)["removals"].Mice.sum() == 7


def test_a_baseline_at_the_limit_gives_no_ratios():
    curves = {arm: [[0, *curve[1:]] for curve in mice] for arm, mice in CURVES.items()}
    found = endpoints(study(curves))
    assert {row.quantity for row in found.estimates} == {
        "t_over_c",
        "tgi_change",
        "tgi_area",
        "auc",
    }
    assert "no_baseline" in {note.code for note in found.notes}
    by_size = endpoints(study(curves), event_volume=400)
    assert value(by_size, "median_time", "Vehicle") == 14


def test_tgi_is_declined_when_the_controls_do_not_grow():
    flat = [[100, 104, 99, 90], [100, 96, 103, 112], [100, 101, 98, 103]]
    found = endpoints(study({**CURVES, "Vehicle": flat}))
    assert "tgi_change" not in {row.quantity for row in found.estimates}
    assert any("did not clearly grow" in note.text for note in found.notes)


@pytest.mark.parametrize(
    ("fate", "day"),
    [("tumor_burden", 14), ("", 14), ("sac", 14), ("humane endpoint", 14), ("ulcer", 21)],
)
def test_only_removal_for_size_moves_the_day(fate, day):
    table = study({**CURVES, "Vehicle": [*CURVES["Vehicle"], [130, 500, 2000]]})
    table["fate"] = np.where((table.group == "Vehicle") & (table.animal == "m3"), fate, "")
    found = tables(endpoints(table))
    assert found["tgi"].Day.tolist() == [day]
    assert found["removals"].Mice.tolist() == [3, 1, 4]


def test_from_day_is_the_baseline_of_responses():
    found = endpoints(study(), from_day=7)
    assert (value(endpoints(study()), "partial_response"), value(found, "partial_response")) == (
        2,
        1,
    )
    assert value(found, "tgi_change") == value(endpoints(study()), "tgi_change")


def weighed():
    table = study()
    thin = (table.group == "Drug") & (table.animal == "m1") & (table.day == 14)
    return table.assign(body_weight=np.where(thin, 17, 20 + table.day / 100 * table.index / 28))


def test_weight_loss_is_counted_and_flagged():
    found = endpoints(weighed())
    assert [value(found, f"weight_loss_{loss}") for loss in (10, 15, 20)] == [1, 1, 0]
    assert any(
        note.code == "weight_loss" and "1 of 4 in Drug (m1, 15% on day 14)" in note.text
        for note in found.notes
    )


def test_other_measures_show_only_what_makes_sense():
    weight = endpoints(weighed(), value="body_weight")
    assert {section.title for section in weight.sections} == {"", "Weight loss and removals"}
    light = tables(endpoints(study().rename(columns={"volume": "luminescence"}), "luminescence"))
    assert "tgi" in light and "time_to_event" in light and "mrecist" not in light


def test_prism_sheet_has_equally_many_columns_for_each_arm():
    sheet = tables(endpoints(study()))["prism_readings"]
    assert sheet.shape == (4, 9) and sheet.Day.tolist() == DAYS
    assert sheet.iloc[:, 4].isna().all() and sheet["Drug: m3"].tolist() == CURVES["Drug"][3]


@pytest.mark.parametrize(
    "options", [{"endpoint_day": 30}, {"from_day": 21}, {"event_fold": 2, "event_volume": 500}]
)
def test_impossible_options_are_refused(options):
    with pytest.raises(InputError, match=f"{next(iter(options))}="):
        endpoints(study(), **options)


@pytest.mark.parametrize("seed", range(40))
def test_ragged_studies_give_text_without_nan(seed):
    rng = np.random.default_rng(seed)

    def curve(readings):
        volume = 100 * np.exp(np.cumsum(rng.normal(rng.normal(0, 0.6), 0.3 * (seed % 3), readings)))
        return np.where(volume < 60, 0, volume.round(-1))

    curves = {
        arm: [
            curve(4),
            *(curve(rng.integers(1, 5)) for _ in range(rng.integers(arm == "Vehicle", 4))),
        ]
        for arm in ("Vehicle", "A", "B")[: 1 + seed % 3]
    }
    table = study(curves)
    table["body_weight"] = np.where(
        rng.random(len(table)) < 0.4, np.nan, rng.normal(20, 2, len(table))
    )
    options = [{}, {"endpoint_day": 10}, {"from_day": 5}, {"event_volume": 100}][seed % 4]
    found = endpoints(table, **options)
    cells = [c for t in tables(found).values() for c in t.to_numpy().ravel() if isinstance(c, str)]
    assert not [text for text in [*cells, *(n.text for n in found.notes)] if "nan" in text.split()]
    assert tables(found)["removals"].Mice.sum() == sum(map(len, curves.values()))
