"""What the server holds: each submitted form and what came of it, in memory and within limits."""

import asyncio
import secrets
import time
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from typing import Any

from starlette.exceptions import HTTPException

from preclin.api.catalog import CATALOG
from preclin.presentation.wording import count
from preclin.web.submissions import JobResult, Preview, Submission
from preclin.web.workers import WorkerError, Workers

WORKERS = 4
MOST_UNFINISHED = 16
MOST_HELD = 20  # reports; and as many forms that have none
MOST_BYTES = 500e6
DOUBLE_CLICK = 10  # seconds for which a page that has not changed may be clicked again
ABANDONED = 300  # seconds for which no page has asked after a job
SECONDS = {"hour": 3600, "minute": 60, "second": 1}


@dataclass
class Job:
    """A job never changes its submission: a corrected form is a new job, so Back and tabs are safe."""

    submission: Submission
    result: JobResult
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    step: str = "Waiting for other work to finish"
    share: float | None = None  # of the step, if it is known
    step_began: float = 0.0
    began: float = field(default_factory=time.monotonic)
    seen: float = field(default_factory=time.monotonic)
    task: "asyncio.Task[None]" = field(init=False)

    @property
    def address(self) -> str:
        return f"/job/{self.token}"

    @property
    def status(self) -> str:
        """The step, with the time that it has left once enough of it is done to judge."""
        if self.share is None:
            return f"{self.step}…"
        text, spent = f"{self.step}: {self.share:.0%}", time.monotonic() - self.step_began
        if not self.share or spent <= 3:
            return text
        left = spent * (1 - self.share) / self.share
        unit = "hour" if left > 5400 else "minute" if left > 90 else "second"
        return f"{text}, about {count(round(left / SECONDS[unit]) or 1, unit)} left"

    def listen(self, step: str, done: float, total: float) -> None:
        if step != self.step:
            self.step_began = time.monotonic()
        self.step, self.share = step, done / total if done < total else None

    async def wait(self, seconds: float | None) -> None:
        await asyncio.wait([self.task], timeout=seconds)

    async def cancel(self) -> None:
        if self.task.cancel():
            self.result = replace(self.result, cancelled=True)
            await self.wait(None)


class Jobs:
    def __init__(self) -> None:
        self._held: dict[str, Job] = {}  # the one that was used longest ago comes first
        self._workers = Workers(WORKERS, _warm_up)
        # One worker is left for reading files, however much long work there is.
        self._long_work = asyncio.Semaphore(WORKERS - 1)

    async def start(self, submission: Submission, preview: Preview | None = None) -> Job:
        """`preview` is what an earlier job made of the same files, read in the same way."""
        if self._long_work.locked():
            # Work whose tab was closed must not hold up everything else.
            since = time.monotonic() - ABANDONED
            await asyncio.gather(*(job.cancel() for job in self._held.values() if job.seen < since))
        if sum(not job.task.done() for job in self._held.values()) >= MOST_UNFINISHED:
            raise HTTPException(
                429,
                f"{MOST_UNFINISHED} analyses are already running or waiting. Let one finish or "
                "cancel it, then go back and try again.",
            )
        job = Job(submission, JobResult(preview))
        job.task = asyncio.create_task(self._run(job))
        job.task.add_done_callback(lambda _: self._make_room(job))
        self._held[job.token] = job
        return job

    def twin(self, submission: Submission) -> Job | None:
        """The job that the first click of a double click began, if it is still at work."""
        since = time.monotonic() - DOUBLE_CLICK
        fresh = (job for job in self._held.values() if job.began > since and not job.task.done())
        return next((job for job in fresh if job.submission.says_the_same(submission)), None)

    def find(self, token: str) -> Job:
        if token not in self._held:
            raise HTTPException(
                404,
                f"This work is no longer held. preclin keeps the {MOST_HELD} reports that were "
                f"used last, up to {MOST_BYTES / 1e6:g} MB with their data, and forgets them all "
                "when it stops. Start again from your file: the same seed gives the same numbers.",
            )
        job = self._held[token] = self._held.pop(token)
        job.seen = time.monotonic()
        return job

    async def figures(self, job: Job, kind: str, scale: str | None) -> bytes:
        stored, folder = job.result.report["result.json"], job.submission.download("figures")
        try:
            work = partial(_task, "zipped_figures", stored, kind, scale, folder)
            return await self._workers.run(work, lambda *_: None)
        except WorkerError as error:
            raise HTTPException(500, f"preclin could not draw the figures. {error}") from error

    async def close(self) -> None:
        await asyncio.gather(*(job.cancel() for job in self._held.values()))
        self._workers.close()

    async def _run(self, job: Job) -> None:
        work = partial(
            _task, "carry_out", job.submission, job.result.preview, f"{job.address}/form"
        )
        try:
            async with nullcontext() if job.submission.only_read else self._long_work:
                job.listen("Getting ready", 0, 0)
                job.result = await self._workers.run(work, job.listen)
        except WorkerError as error:
            problem = f"preclin itself failed, which is no fault of your file. {error}"
            job.result = replace(job.result, problem=problem)
        job.submission = job.result.filled or job.submission
        if job.result.example:
            job.submission = replace(job.submission, files=(job.result.example,))

    def _make_room(self, job: Job) -> None:
        """Forget the finished jobs that were used longest ago, to hold this one."""
        self._held.pop(job.token, None)
        finished = [other for other in self._held.values() if other.task.done()]
        self._held[job.token] = job
        alike = [old for old in finished if bool(old.result.report) == bool(job.result.report)]
        for old in alike[: 1 - MOST_HELD]:
            del self._held[old.token]
        while finished and self._bytes() > MOST_BYTES:
            self._held.pop(finished.pop(0).token, None)

    def _bytes(self) -> int:
        jobs = self._held.values()  # those that follow one another share their files
        contents = [file.content for job in jobs for file in job.submission.uploads]
        contents += [part for job in jobs for part in job.result.report.values()]
        articles = sum(len(job.result.article) for job in jobs)
        return articles + sum({id(content): len(content) for content in contents}.values())


def _warm_up() -> None:
    """In a worker: import what the first report needs while its user looks for their file."""
    import_module("preclin.web.tasks")
    _ = CATALOG[0].analysis


def _task(name: str, *work: Any) -> Any:
    # The server itself need not wait for the analyses and matplotlib.
    return getattr(import_module("preclin.web.tasks"), name)(*work)
