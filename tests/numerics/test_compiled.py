import pytest
from numba.core import caching

from preclin.numerics.compiled import compiled


def twice(x):
    return 2 * x


def test_a_kernel_runs_where_no_folder_can_be_written(monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(caching.tempfile, "TemporaryFile", refuse)  # how numba tries each folder
    with pytest.raises(RuntimeError, match="no locator"):
        caching.FunctionCache(twice)
    assert compiled()(twice)(4) == 8
