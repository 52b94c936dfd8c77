"""From settings to fields, and from what was entered to flags and the command."""

import asyncio
import re
import shlex
from dataclasses import replace

import numpy as np
import pytest
from starlette.datastructures import FormData

from preclin.api.catalog import CATALOG, find
from preclin.cli.commands import application
from preclin.core.errors import InputError
from preclin.core.files import HeldFile
from preclin.core.mentions import mention, mention_command, mentions, worded
from preclin.core.options import build
from preclin.web import pages
from preclin.web.entries import command, flags, updated
from preclin.web.fields import form
from preclin.web.submissions import Preview, Submission
from preclin.web.voice import PageVoice

GROWTH = Submission(find("growth"), (HeldFile("-it's a study.csv", b""),))


def entered(submission, *pairs):
    return asyncio.run(updated(submission, FormData([("options", "shown"), *pairs])))


def sent(submission):
    """What a browser sends of the submission's form if nothing is touched."""
    fields = form(submission, Preview()).fields
    return [(f.name, value) for f in fields for value in f.values if value or f.kind != "tick"]


@pytest.mark.parametrize("planning", [False, True])
@pytest.mark.parametrize("entry", CATALOG, ids=lambda entry: entry.name)
def test_an_untouched_form_has_every_option_and_sets_none(entry, planning):
    submission = Submission(entry, planning=planning)
    fields = form(submission, Preview()).fields
    assert sorted(field.name for field in fields) == sorted(s.name for s in submission.settings)
    assert flags(entered(submission, *sent(submission))) == {}


@pytest.mark.parametrize("entry", CATALOG, ids=lambda entry: entry.name)
def test_the_page_names_no_flag_and_every_link_has_its_field(entry):
    page = pages.options(Submission(entry, planning=True)).body.decode()
    assert not re.findall(r"\s--[a-z-]+", page)
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r' id="([^"]+)"', page))


def test_the_page_cannot_say_where_work_runs():
    submission = entered(
        Submission(find("growth"), planning=True),
        ("scheduler", "x"),
        ("workers", "9"),
        ("resume", "yes"),
    )
    assert flags(submission) == {}


def test_entries_are_kept_and_the_command_means_the_same():
    submission = entered(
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
    assert flags(submission) == expected
    assert entered(GROWTH, *sent(submission)) == submission
    words = shlex.split(command(submission))[1:]
    _, parsed, _ = application(words).parse_args(words, exit_on_error=False)
    assert parsed.kwargs == expected
    assert [path.name for path in parsed.args[0]] == ["-it's a study.csv"]


def test_a_box_that_starts_ticked_can_be_cleared():
    submission = entered(replace(GROWTH, entry=find("trial")))
    assert flags(submission) == {"joint": False}
    assert command(submission).endswith("--no-joint")


@pytest.mark.parametrize(
    "pairs", [[("breaks", "7,5")], [("limit", "1,5")], [("window", "7"), ("window", "")]]
)
def test_a_decimal_comma_or_half_a_range_is_never_guessed_at(pairs):
    with pytest.raises(InputError, match=f"{pairs[0][0]}.* needs"):
        flags(entered(GROWTH, *pairs))


CHECKED = Preview(("Given", "Cage"), {"group": "none"}, menus={"control": ("A", "B")})


@pytest.mark.parametrize(
    ("said", "phrase", "place"),
    [
        (mention("start_day"), "“Start day”", "start_day"),
        (mention("exclude", "120@14"), "120@14 in the field “Leave out”", "exclude"),
        (mention("window", 0.0, 21.5), "0 and 21.5 in the field “Days to compare”", "window"),
        (mention("errors", "cr2"), "CR2 in the menu “Errors”", "errors"),
        (mention("published", True), "“Published method”", "published"),
        (mention("walk", False), "“Random walk” switched off", "walk"),
        (mention("column", "group=HEADER"), "the menu “Group”", "role-group"),
        (mention("column", "group=Given"), "Given in the menu “Group”", "role-group"),
        (mention("column", "group=A+B"), "group=A+B in the field “Typed columns”", "column"),
        (mention("column", "cage=Cage"), "cage=Cage in the field “Typed columns”", "column"),
        (mention("workers"), "“Workers”", None),
        (mention_command("trial"), "“Mouse clinical trial”", "analysis"),
        (mention_command("simulate"), "“preclin simulate”", None),
    ],
)
def test_a_mention_is_a_label_and_a_link_only_to_what_is_there(said, phrase, place):
    voice = PageVoice(form(GROWTH, CHECKED), "/form")
    assert worded(said, voice.plain) == phrase
    assert voice.html(said) == (f'<a href="/form#{place}">{phrase}</a>' if place else phrase)


def test_all_but_the_links_stays_text():
    html = PageVoice(form(GROWTH, CHECKED)).html(f"<b> --seed {mention('only', '<i>')} &")
    assert html == '&lt;b&gt; --seed <a href="#only">&lt;i&gt; in the field “Keep only”</a> &amp;'


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("tgi", "60%", 60),
        ("tgi", "−20 %", -20),
        ("size_limit", "2,000", 2000),
        ("replicates", "1,234", 1234),
        ("power", "80", 0.8),
        ("power", "90%", 0.9),
        ("power", "0.85", 0.85),
        ("cures", "7%", 0.07),
    ],
)
def test_numbers_may_be_typed_as_people_write_them(name, text, value):
    assert flags(entered(Submission(find("growth"), planning=True), (name, text))) == {name: value}


def test_every_field_that_has_no_one_meaning_is_named():
    doubtful = {"cures": "5", "doubling_ratio": "1,125", "length": "28%", "power": "8", "arms": "x"}
    with pytest.raises(InputError) as caught:
        flags(entered(Submission(find("growth"), planning=True), *doubtful.items()))
    assert {said.name for said in mentions(caught.value.message)} == set(doubtful)


@pytest.mark.parametrize("entry", CATALOG, ids=lambda entry: entry.name)
def test_a_plans_form_offers_only_what_can_be_planned(entry):
    shown, planning = form(Submission(entry, planning=True), Preview()), entry.planning
    names = {field.name for field in shown.fields}
    assert ("power" in names) == ("published" in names) == (entry.name != "adaptation")
    menus = (field for field in shown.fields if hasattr(entry.scenario, field.name))
    choices = {(field.name, value) for field in menus for value, _ in field.choices if value}
    for pair in sorted(choices):
        scenario = build(entry.scenario, flags(entered(Submission(entry, planning=True), pair)))
        assert planning.designs(scenario) and planning.describe(scenario)
        assert planning.assess(scenario, np.random.default_rng(1), 1, [planning.methods[0].name])


def test_a_field_that_two_messages_ask_for_may_be_answered_in_both():
    answers = ("answer-start_day", "7"), ("answer-start_day", ""), ("answer-start_day", "7")
    assert flags(entered(GROWTH, *answers)) == {"start_day": 7}
