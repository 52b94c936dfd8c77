"""The addresses of the page, and what each does."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from importlib import resources
from typing import get_args
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from preclin.api.catalog import CATALOG, Entry, find
from preclin.core.display import Picture, Scale
from preclin.core.errors import InputError
from preclin.web import pages
from preclin.web.entries import chosen_analysis, submitted, updated
from preclin.web.guard import Guard
from preclin.web.jobs import Job, Jobs
from preclin.web.submissions import SETTINGS, Preview, Submission

PATIENCE = 1.5  # seconds to wait for a result before its progress is shown
# Windows takes these from its registry, where a wrong one stops the browser from using the file.
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def application(port: int) -> ASGIApp:
    for suffix, kind in MEDIA_TYPES.items():
        mimetypes.add_type(kind, suffix)
    routes = [
        Route("/", start),
        Route("/analyse/{analysis}", start),
        Route("/analyse/{analysis}", upload, methods=["POST"]),
        Route("/plan", plan_form),
        Route("/plan/{analysis}", plan_form),
        Route("/plan/{analysis}", plan, methods=["POST"]),
        Route("/job/{token}", show),
        Route("/job/{token}", resubmit, methods=["POST"]),
        Route("/job/{token}/form", show_form),
        Route("/job/{token}/progress", progress),
        Route("/job/{token}/cancel", cancel, methods=["POST"]),
        Route("/job/{token}/files/{name:path}", report_file),
        Route("/job/{token}/figures.zip", figures),
        Route("/job/{token}/data/{place:int}", data_file),
        Route("/report.css", report_style),
        Mount("/static", StaticFiles(packages=[("preclin.web", "static")])),
    ]
    handlers = {HTTPException: refuse}
    return Guard(Starlette(routes=routes, exception_handlers=handlers, lifespan=lifespan), port)


@asynccontextmanager
async def lifespan(_: Starlette) -> AsyncIterator[dict[str, Jobs]]:
    jobs = Jobs()
    try:
        yield {"jobs": jobs}
    finally:
        await jobs.close()


async def start(request: Request) -> Response:
    return pages.start(_entry(request))


async def upload(request: Request) -> Response:
    async with submitted(request) as form:
        submission = await updated(Submission(_entry(request)), form)
    if not submission.files and "example" not in form:
        return pages.start(submission.entry, "Choose a file, or paste some cells.")
    return await _begin(request, replace(submission, only_read=True))


async def plan_form(request: Request) -> Response:
    page = pages.options(Submission(_entry(request), planning=True))
    # It is blank, so it may be stored; only then does every browser refill it after Back.
    page.headers["Cache-Control"] = "no-cache"
    return page


async def plan(request: Request) -> Response:
    async with submitted(request) as form:
        submission = await updated(Submission(_entry(request), planning=True), form)
    return await _begin(request, submission)


async def resubmit(request: Request) -> Response:
    job = _job(request)
    async with submitted(request) as form:
        submission, analysis = await updated(job.submission, form), chosen_analysis(form)
    if submission.planning:
        return await _begin(request, submission)
    entry = _entry(request, analysis or submission.entry.name)
    if entry != submission.entry:  # its options have yet to be seen
        submission = replace(submission.for_reading, entry=entry)
    # What a settings file holds may change how the files are read.
    known = (
        not (submission.only_read or SETTINGS in submission.attached)
        and submission.for_reading == job.submission.for_reading
    )
    return await _begin(request, submission, job.result.preview if known else None)


async def show(request: Request) -> Response:
    job = _job(request)
    if not job.task.done():
        return pages.working(job)
    return pages.result(job) if job.result.report else pages.options(job.submission, job)


async def show_form(request: Request) -> Response:
    job = _job(request)
    return pages.options(job.submission, job)


async def progress(request: Request) -> Response:
    job = _job(request)
    await job.wait(0.5)
    return JSONResponse({"finished": job.task.done(), "share": job.share, "status": job.status})


async def cancel(request: Request) -> Response:
    job = _job(request)
    await job.cancel()
    return RedirectResponse(job.address, 303)


async def report_file(request: Request) -> Response:
    job, name = _job(request), request.path_params["name"]
    if name not in job.result.report:
        raise HTTPException(404)
    return _download(job.submission.download(name.rpartition("/")[2]), job.result.report[name])


async def figures(request: Request) -> Response:
    job, asked = _job(request), request.query_params
    kind, scale = asked.get("kind", "svg"), asked.get("scale") or None
    known = kind in ("svg", *get_args(Picture)) and scale in (None, *get_args(Scale))
    if not (job.result.report and known):
        raise HTTPException(404)
    name = "-".join(filter(None, ["figures", kind, scale]))
    content = await request.state.jobs.figures(job, kind, scale)
    return _download(job.submission.download(f"{name}.zip"), content)


async def data_file(request: Request) -> Response:
    uploads, place = _job(request).submission.uploads, request.path_params["place"]
    if place >= len(uploads):
        raise HTTPException(404)
    return _download(uploads[place].name, uploads[place].read_bytes())


async def report_style(_: Request) -> Response:
    style = resources.files("preclin.report").joinpath("templates/report.css")
    return Response(style.read_bytes(), media_type="text/css")


async def refuse(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return pages.refusal(error.status_code, error.detail)


async def _begin(
    request: Request, submission: Submission, preview: Preview | None = None
) -> Response:
    jobs = request.state.jobs
    job = jobs.twin(submission) or await jobs.start(submission, preview)
    await job.wait(PATIENCE)
    return RedirectResponse(job.address, 303)


def _entry(request: Request, name: str = "") -> Entry:
    try:
        return find(name or request.path_params.get("analysis", CATALOG[0].name))
    except InputError as error:
        raise HTTPException(404, str(error)) from error


def _job(request: Request) -> Job:
    return request.state.jobs.find(request.path_params["token"])


def _download(name: str, content: bytes) -> Response:
    # As an attachment of no known type, an upload can never run as a page of this server.
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(content, 200, {"Content-Disposition": disposition}, "application/octet-stream")
