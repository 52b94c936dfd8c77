"""The limits on what is held, and the workers beneath."""

import asyncio
import os
import time
from functools import partial

import psutil
import pytest
from starlette.exceptions import HTTPException

from preclin.api.catalog import CATALOG
from preclin.core.files import HeldFile
from preclin.core.progress import advance
from preclin.web import jobs
from preclin.web.submissions import JobResult, Submission
from preclin.web.workers import WorkerError, Workers


class Instant:
    """Stands in for the workers. A plan never ends, and all else ends at once."""

    def __init__(self, *_):
        pass

    async def run(self, work, _):
        submission = work.args[1]
        if submission.planning:
            await asyncio.Event().wait()
        return JobResult(report={} if submission.only_read else {"report.html": b"."})


@pytest.fixture
def held(monkeypatch):
    monkeypatch.setattr(jobs, "Workers", Instant)
    return jobs.Jobs()


async def run(held, goal, *files):
    submission = Submission(CATALOG[0], files, planning=goal == "plan", only_read=goal == "check")
    job = await held.start(submission)
    await job.wait(0.001 if goal == "plan" else None)
    return job


def is_held(held, job):
    try:
        return held.find(job.token) is job
    except HTTPException as error:
        assert "no longer held" in error.detail
        return False


def test_the_reports_used_longest_ago_are_forgotten(held):
    async def visit():
        reports = [await run(held, "analyse") for _ in range(jobs.MOST_HELD)]
        for _ in range(3 * jobs.MOST_HELD):
            await run(held, "check")
        held.find(reports[0].token)
        await run(held, "analyse")
        assert [job for job in reports if not is_held(held, job)] == [reports[1]]

    asyncio.run(visit())


def test_bytes_are_limited_and_a_shared_file_counts_once(held, monkeypatch):
    monkeypatch.setattr(jobs, "MOST_BYTES", 250)

    async def visit():
        first, second, third = (HeldFile("a.csv", os.urandom(100)) for _ in range(3))
        sharing = [await run(held, "analyse", first) for _ in range(5)]
        assert all(is_held(held, job) for job in sharing)
        later = [await run(held, "analyse", file) for file in (second, third)]
        assert [job for job in (*sharing, *later) if is_held(held, job)] == later

    asyncio.run(visit())


def test_a_full_queue_refuses_until_work_is_cancelled_or_abandoned(held):
    async def visit():
        plans = [await run(held, "plan") for _ in range(jobs.MOST_UNFINISHED)]
        with pytest.raises(HTTPException, match="already running or waiting"):
            await run(held, "check")
        await plans[-1].cancel()
        assert (await run(held, "check")).task.done()
        plans[0].seen -= 2 * jobs.ABANDONED
        await run(held, "check")
        assert [plan for plan in plans if plan.result.cancelled] == [plans[0], plans[-1]]

    asyncio.run(visit())


def test_workers_report_progress_and_outlive_a_cancel_a_fault_and_a_crash():
    async def visit():
        workers, heard = Workers(1, os.getpid), []
        run = partial(workers.run, listener=lambda *progress: heard.append(progress))
        try:
            await run(partial(advance, "Counting", 1, 4))
            assert heard == [("Counting", 1, 4)]
            first = await run(os.getpid)
            assert await run(os.getpid) == first != os.getpid()
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(run(partial(time.sleep, 600)), 0.1)
            assert not psutil.pid_exists(first)
            with pytest.raises(WorkerError, match="ValueError"):
                await run(partial(int, "ten"))
            with pytest.raises(WorkerError, match="stopped from outside"):
                await run(partial(os._exit, 1))
            assert await run(partial(abs, -2)) == 2
        finally:
            workers.close()

    asyncio.run(visit())
