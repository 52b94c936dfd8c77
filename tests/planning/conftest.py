import platformdirs
import pytest

from preclin.api.planning import planned
from preclin.api.result import Result
from preclin.core.mentions import in_python
from tests.planning import two_groups


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """The folder of checkpoints, in place of the user's own. Child processes on Linux follow."""
    home = tmp_path / "cache"
    monkeypatch.setenv("XDG_CACHE_HOME", str(home))
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name, **_: home / name)
    return home / "preclin" / "plans"


@pytest.fixture
def plan():
    """`preclin.plan` for the two-group analysis, in this process unless told otherwise."""

    def run(entry=None, **flags):
        where = {} if "scheduler" in flags else {"workers": 1}
        with planned(entry or two_groups.entry(), where | flags) as result:
            return Result(result.worded(in_python))

    return run


@pytest.fixture
def figure():
    """The one row of a result's estimates for a quantity and a method."""

    def find(result, quantity, method="student"):
        [row] = [e for e in result.record.estimates if (e.quantity, e.method) == (quantity, method)]
        return row

    return find
