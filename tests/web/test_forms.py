"""From settings to fields, and from what was entered to flags and the command."""

import asyncio
import re
import shlex
from dataclasses import replace

import pytest
from starlette.datastructures import FormData

from preclin.api.catalog import CATALOG, find
from preclin.cli.commands import application
from preclin.core.dataset import HeldFile
from preclin.core.errors import InputError
from preclin.web import pages
from preclin.web.entries import command, flags, updated
from preclin.web.fields import form
from preclin.web.orders import Order, Reading
from preclin.web.wording import linked, report_body

GROWTH = Order(find("growth"), "analyse", (HeldFile("-it's a study.csv", b""),))


def entered(order, *pairs):
    return asyncio.run(updated(order, FormData([("options", "shown"), *pairs])))


def sent(order):
    """What a browser sends of the order's form if nothing is touched."""
    fields = [field for part in vars(form(order, Reading())).values() for field in part]
    return [(f.name, value) for f in fields for value in f.values if value or f.kind != "tick"]


@pytest.mark.parametrize("goal", ["analyse", "plan"])
@pytest.mark.parametrize("entry", CATALOG, ids=lambda entry: entry.name)
def test_an_untouched_form_has_every_option_and_sets_none(entry, goal):
    order = Order(entry, goal)
    fields = [field for part in vars(form(order, Reading())).values() for field in part]
    assert sorted(field.name for field in fields) == sorted(s.name for s in order.settings)
    assert flags(entered(order, *sent(order))) == {}


@pytest.mark.parametrize("entry", CATALOG, ids=lambda entry: entry.name)
def test_the_page_names_no_flag_and_every_link_has_its_field(entry):
    page = pages.options(Order(entry, "plan")).body.decode()
    assert not re.findall(r"\s--[a-z-]+", page)
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r' id="([^"]+)"', page))


def test_the_page_cannot_say_where_work_runs():
    order = entered(
        Order(find("growth"), "plan"), ("scheduler", "x"), ("workers", "9"), ("resume", "yes")
    )
    assert flags(order) == {}


def test_entries_are_kept_and_the_command_means_the_same():
    order = entered(
        GROWTH,
        ("control", "-Dox"),
        *[("window", "-3"), ("window", " 21.5 ")],
        ("randomised", "yes"),
        ("role-animal", "Ear tag"),
        ("walk", "no"),
        ("curve", "piecewise"),
        ("breaks", "7, 14;21"),
        ("custom", "A=1; B=-1\r\n\r\n-Dox=1; B=-1\r\n"),
    )
    expected = {
        "control": "-Dox",
        "window": (-3, 21.5),
        "randomised": True,
        "column": ("animal=Ear tag",),
        "walk": False,
        "curve": "piecewise",
        "breaks": (7, 14, 21),
        "custom": ("A=1; B=-1", "-Dox=1; B=-1"),
    }
    assert flags(order) == expected
    assert entered(GROWTH, *sent(order)) == order
    words = shlex.split(command(order))[1:]
    _, parsed, _ = application(words).parse_args(words, exit_on_error=False)
    assert parsed.kwargs == expected
    assert [path.name for path in parsed.args[0]] == ["-it's a study.csv"]


def test_a_box_that_starts_ticked_can_be_cleared():
    order = entered(replace(GROWTH, entry=find("trial")))
    assert flags(order) == {"joint": False}
    assert command(order).endswith("--no-joint")


@pytest.mark.parametrize(
    "pairs", [[("breaks", "7,5")], [("limit", "1,5")], [("window", "7"), ("window", "")]]
)
def test_a_decimal_comma_or_half_a_range_is_never_guessed_at(pairs):
    with pytest.raises(InputError, match=f"{pairs[0][0]}.* needs"):
        flags(entered(GROWTH, *pairs))


def test_flags_become_links_and_all_else_stays_text():
    assert linked("<b> --start-day, not --other or a--start-day", {"start_day"}) == (
        '&lt;b&gt; <a href="#start_day">Start day</a>, not --other or a--start-day'
    )
    assert linked("Use --column 'fate_day=HEADER'.", {"column"}) == (
        'Use <a href="#role-fate_day">the Fate day menu</a>.'
    )
    report = '<main><p title="--seed">&lt; --seed</p><svg><text>--seed</text></svg></main>'
    assert report_body(report, {"seed"}, "/form") == (
        '<p title="--seed">&lt; <a href="/form#seed">Seed</a></p><svg><text>--seed</text></svg>'
    )
