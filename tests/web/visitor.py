"""A real `preclin serve` on loopback, and a visitor who has no browser."""

import os
import subprocess
import sys
from contextlib import contextmanager

import httpx


@contextmanager
def running(folder, *arguments):
    """The server's process and a visitor. `folder` is its working, cache and temporary folder."""
    places = dict.fromkeys(("TMPDIR", "XDG_CACHE_HOME"), str(folder))
    with subprocess.Popen(
        [sys.executable, "-m", "preclin", "serve", "--port", "0", *arguments],
        cwd=folder,
        env={**os.environ, **places, "MPLCONFIGDIR": _font_cache()},
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            address = process.stdout.readline().split()[-1].rstrip("/")
            with Visitor(base_url=address, follow_redirects=True, timeout=60, trust_env=False) as v:
                yield process, v
        finally:
            process.terminate()


def _font_cache():
    import matplotlib

    return matplotlib.get_cachedir()


class Visitor(httpx.Client):
    def finished(self, page):
        """The page once its work has ended."""
        while page.status_code == httpx.codes.ACCEPTED:
            self.get(f"{page.url}/progress")
            page = self.get(page.url)
        return page

    def upload(self, content, name="study.csv", analysis="growth"):
        return self.finished(self.post(f"/analyse/{analysis}", files={"data": (name, content)}))

    def submit(self, page, files=None, **fields):
        return self.finished(self.post(page.url, data=fields, files=files))

    def result(self, page):
        return self.get(f"{page.url}/files/result.json").raise_for_status().json()


def numbers(result):
    """All of a stored result but its prose, in which each interface has its own words for options."""
    return (
        result["estimates"],
        [table["rows"] for table in result["tables"]],
        [chart["panels"] for chart in result["charts"]],
        [finding["headline"] for finding in result["verdict"]],
        [note["code"] for note in result["notes"]],
        [result["provenance"][key] for key in ("options", "input", "input_sha256")],
    )
