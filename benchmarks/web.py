"""The page, on a running server. These times are on the clock, as several processes share the work."""

import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks.harness import DATA, on_the_clock, within
from preclin.api.catalog import find
from preclin.api.run import simulate_columns
from preclin.report.workbook import data_file
from tests.web.visitor import running


def run():
    case = (DATA / "growth" / "case1_vismodegib.csv").read_bytes()
    with tempfile.TemporaryDirectory() as folder, running(folder) as (process, visitor):

        def report(content):
            page = visitor.submit(visitor.upload(content))
            assert "<article>" in page.text
            return page

        yield _timed("Upload to report, case 1", lambda: report(case), most=2)
        yield _memory(report, psutil.Process(process.pid))
        with ThreadPoolExecutor(8) as pool:
            yield _timed(
                "Eight of case 1 at once", lambda: list(pool.map(report, [case] * 8)), repeats=1
            )


def _simulated(**scenario):
    return data_file(simulate_columns(find("growth"), scenario), ".csv")


def _timed(name, work, most=None, repeats=5):
    seconds = on_the_clock(work, repeats)
    return within(name, seconds, seconds, "s", most)


def _seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def _memory(report, server):
    """The server and its workers hold all that they ever will by the fiftieth analysis."""
    seconds, megabytes = [], []
    for seed in range(200):
        seconds.append(_seconds(report, _simulated(arms=2, animals=6, visits=6, seed=seed)))
        megabytes.append(sum(p.memory_info().rss for p in (server, *server.children())) / 1e6)
    early, late = max(megabytes[25:50]), max(megabytes[175:])
    name = f"Growth of memory from the 50th analysis to the 200th, from {early:.0f} MB"
    return within(name, statistics.median(seconds), late - early, "MB", most=10)
