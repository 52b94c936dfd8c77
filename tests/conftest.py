import json
import os
from contextlib import nullcontext
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

from preclin.cli import main

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def require():
    """Skip a test whose need is not met. In CI, fail it."""

    def check(met, reason):
        if not met:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return check


@pytest.fixture(scope="session")
def data(require):
    """The folder of real studies and reference values, which lies beside the checkout."""
    require(DATA.is_dir(), "../shared/data is not beside this checkout")
    return DATA


@pytest.fixture(scope="session")
def reference(data):
    return lambda name: json.loads((data / name).read_text("utf-8"))


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run `preclin` in an empty folder; gives its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)
    # A worker would import again what this process has already.
    monkeypatch.setattr("preclin.cli.commands.second_core", lambda *_, **__: nullcontext())

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
