"""A message as a form shows it: with a link to its cell, and the means to answer it on the spot."""

import re
from dataclasses import dataclass

from preclin.core.mentions import Mention, mentions
from preclin.web.entries import ANALYSIS, answer_text, answered
from preclin.web.fields import Field
from preclin.web.submissions import CellLink, Preview, Submission
from preclin.web.voice import PageVoice

PATTERN = re.compile(r"=(HEADER|VALUE)$")  # it shows what to type, and is no answer itself


@dataclass(frozen=True)
class Message:
    html: str
    cell: CellLink | None = None
    answers: tuple[tuple[str, str], ...] = ()  # what each button sends, and its words
    asked: tuple[Field, ...] = ()  # those that the message wants filled in
    faulty: frozenset[str] = frozenset()  # the fields to mark


def message(
    text: str, submission: Submission, preview: Preview, voice: PageVoice, asks: bool = False
) -> Message:
    """A problem `asks` for the empty fields that it names. A note only offers its own answers."""
    every = mentions(text)
    # What a message says of an entry that is at fault is an example, and adding it would not help.
    at_fault = {said.name for said in every if _is_entered(said, submission)}
    answers: dict[str, str] = {}
    asked, faulty = {}, set()
    for said in every:
        place = voice.place(said)
        if place == ANALYSIS and said.name != submission.entry.name and not submission.planning:
            answers[answer_text(ANALYSIS, [said.name])] = f"Read it as {voice.plain(said)}"
        elif (field := voice.fields.get(place)) is None:
            continue
        elif said.values and said.name not in at_fault and not PATTERN.search(str(said.values[0])):
            answers[answer_text(said.name, said.values)] = voice.brief(said)
        elif asks:
            faulty.add(field.name)
            if field.kind in ("menu", "text") and field.values == ("",):
                asked[field.name] = field
    html, cell = voice.html(text), preview.cells.get(text)
    return Message(html, cell, (*answers.items(),), (*asked.values(),), frozenset(faulty))


def _is_entered(said: Mention, submission: Submission) -> bool:
    if not said.values:
        return False
    unchanged = answered(submission, answer_text(said.name, said.values)) == submission
    return unchanged or said.values[0] in submission.entered.get(said.name, ())
