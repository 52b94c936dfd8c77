"""Saving a result whole, and only over files that an earlier result left unchanged."""

import hashlib
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from preclin.core.errors import InputError
from preclin.core.result import Result
from preclin.report.stored import to_json

LEDGER = ".preclin"  # the hash and name of each file that we wrote


def result_files(result: Result, figures: Mapping[str, str] | None = None) -> dict[str, bytes]:
    from preclin.report.figures import draw_all
    from preclin.report.page import to_html
    from preclin.report.workbook import to_workbook

    figures = figures or draw_all(result)
    scenario = result.provenance.get("scenario_toml")
    return {
        **({"scenario.toml": scenario.encode()} if scenario else {}),
        **{f"figures/{_file_name(key)}.svg": svg.encode() for key, svg in figures.items()},
        "results.xlsx": to_workbook(result),
        "report.html": to_html(result, figures).encode(),
        "result.json": to_json(result).encode(),
    }


def save(result: Result, folder: Path) -> Path:
    files = result_files(result)
    try:
        _replace(folder, files)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Close any of its files that are open, "
            "or choose another folder."
        ) from error
    return folder / "report.html"


def write_new(path: Path, content: bytes) -> None:
    """Write one file whole, and never over different content."""
    try:
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} exists. Remove it first, or choose another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=LEDGER, dir=path.parent) as stage:
            _stage(Path(stage, path.name), content).replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _replace(folder: Path, files: Mapping[str, bytes]) -> None:
    ledger = folder / LEDGER
    earlier = set(ledger.read_text("utf-8", "replace").splitlines()) if ledger.exists() else set()
    entries = {_entry(name, content) for name, content in files.items()}
    figures = [path.relative_to(folder).as_posix() for path in folder.glob("figures/*.svg")]
    present = [name for name in {*files, *figures} if (folder / name).exists()]
    ours = {n for n in present if _entry(n, (folder / n).read_bytes()) in earlier | entries}
    if foreign := sorted(set(present) & set(files) - ours):
        raise InputError(
            f"{folder / foreign[0]} was not written by preclin, or has been edited since. "
            "Move it, or choose another folder."
        )
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    # Everything is on disk before anything is replaced, so a full disk changes nothing.
    with tempfile.TemporaryDirectory(prefix=LEDGER, dir=folder) as stage:
        # A workbook that is open in Excel cannot be replaced, so it goes before the rest.
        names = [LEDGER, *sorted(files, key=lambda name: not name.endswith(".xlsx"))]
        contents = {LEDGER: "\n".join(sorted(earlier | entries)).encode(), **files}
        staged = [_stage(Path(stage, str(i)), contents[name]) for i, name in enumerate(names)]
        final = _stage(Path(stage, LEDGER), "\n".join(sorted(entries)).encode())
        for name, path in zip(names, staged, strict=True):
            path.replace(folder / name)
        for name in ours - set(files):
            (folder / name).unlink()
        final.replace(ledger)


def _stage(path: Path, content: bytes) -> Path:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return path


def _entry(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}"


def _file_name(key: str) -> str:
    # A result.json may come from someone else.
    return "".join(letter if letter.isalnum() else "_" for letter in key)
