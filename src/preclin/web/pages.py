"""The pages, from their templates."""

from http import HTTPStatus
from typing import Any

import jinja2
from starlette.responses import HTMLResponse

from preclin.api.catalog import CATALOG, TOOLS, Entry
from preclin.presentation.wording import count, listed
from preclin.web import arms
from preclin.web.entries import command
from preclin.web.fields import form
from preclin.web.jobs import Job
from preclin.web.messages import Message, message
from preclin.web.submissions import MOST_UPLOAD, JobResult, Preview, Submission
from preclin.web.voice import PageVoice
from preclin.web.wording import USES

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("preclin.web"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(catalog=CATALOG, tools=TOOLS, count=count, megabytes=MOST_UPLOAD // 10**6)
TITLES = {404: "Nothing here", 413: "That is too large", 429: "preclin is busy"}


def start(entry: Entry, problem: str = "") -> HTMLResponse:
    problems = [Message(problem)] if problem else []
    return _page("start", 422 if problem else 200, entry=entry, problems=problems)


def options(submission: Submission, job: Job | None = None) -> HTMLResponse:
    """The form of an analysis or a plan, as it was filled in, with any problem."""
    result = job.result if job else JobResult()
    preview = result.preview or Preview()
    shown = form(submission, preview)
    voice = PageVoice(shown)
    problems = [message(text, submission, preview, voice, asks=True) for text in result.problems]
    notes = [(note.level, message(note.text, submission, preview, voice)) for note in preview.notes]
    used = {use for sheet in preview.sheets for _, cells in sheet.rows for _, use, _ in cells}
    return _page(
        "plan" if submission.planning else "check",
        422 if result.problem else 200,
        **_about(submission),
        job=job,
        preview=preview,
        form=shown,
        arms=arms.rows(preview.arms, submission.entered),
        pasted=submission.pasted,
        problems=problems,
        notes=notes,
        uses=[(use, name) for use, name in USES.items() if use in used],
        faulty={name for problem in problems for name in problem.faulty},
        linked=voice.html,
    )


def working(job: Job) -> HTMLResponse:
    return _page("working", 202, **_about(job.submission), job=job)


def result(job: Job) -> HTMLResponse:
    again = command(job.submission, **job.result.drawn)
    return _page("result", **_about(job.submission), job=job, command=again)


def refusal(code: int, text: str) -> HTMLResponse:
    if text == HTTPStatus(code).phrase:
        text = "There is no such page. Check its address."
    return _page("refusal", code, title=TITLES.get(code, "That did not work"), text=text)


def _about(submission: Submission) -> dict[str, Any]:
    names = listed((file.name for file in submission.files), most=3)
    about = {"entry": submission.entry, "planning": submission.planning, "names": names}
    return {**about, "study": submission.study or submission.entry.title}


def _page(template: str, code: int = 200, /, **context: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(f"{template}.html").render(context), code)
