"""Saving a result whole, and only over files that an earlier run of its analysis left unchanged."""

import hashlib
import os
import secrets
import shutil
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.result import Result
from preclin.core.toml import load_toml
from preclin.report.files import RESULT, SETTINGS, result_files, settings_text
from preclin.report.stored import plain, read_result, to_json

LEDGER = ".preclin"  # the hash and name of each file that we wrote


def folder_for(result: Result, usual: Path) -> Path:
    """The usual folder, or one beside it if another analysis of the same file has taken that."""
    earlier = _held_in(usual)
    if earlier is None or _kind(earlier) == _kind(result):
        return usual
    return usual.with_name(f"{usual.name}-{result.provenance.get('planned', result.analysis)}")


def require_room(result: Result, folder: Path, redrawn: bool = False) -> None:
    """The checks that need nothing drawn. A result that is only `redrawn` replaces no other."""
    if file := next((path for path in (folder, *folder.parents) if path.is_file()), None):
        raise InputError(f"Cannot write to {folder}: {file} is a file. Choose another folder.")
    earlier = _held_in(folder)
    if earlier and (
        to_json(earlier) != to_json(result) if redrawn else _kind(earlier) != _kind(result)
    ):
        raise InputError(
            f"{folder} holds another result ({earlier.title}), which would be lost. "
            "Move it, or choose another folder."
        )
    ours = {table.key: plain(table.rows) for table in result.tables if table.binding}
    for table in earlier.tables if earlier else ():
        if earlier and table.binding and table.rows != ours.get(table.key):
            raise InputError(
                f"{folder} holds a different {table.title.lower()} (seed "
                f"{earlier.provenance.get('seed')}), which may be in use. Nothing was changed. "
                "If no mouse was treated by it, move its files away; or choose another folder."
            )
    with suppress(OSError):  # saving meets it again, and says so
        _users_settings(result, folder, redrawn)


def save(result: Result, folder: Path, redrawn: bool = False, **drawing: Any) -> Path:
    """A result that is only `redrawn` leaves its own file, and those that it cannot make again."""
    require_room(result, folder, redrawn)
    files = result_files(result, **drawing)
    try:
        if redrawn and _held_in(folder):
            kept = (name for name in _ours(folder, _ledger(folder)) if "/" not in name)
            files |= {
                n: (folder / n).read_bytes() for n in {*kept} - ({*files} - {SETTINGS}) | {RESULT}
            }
        users = _users_settings(result, folder, redrawn)
        _replace(folder, {name: files[name] for name in files if name not in users}, users)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Nothing in it was changed. Close any of "
            "its files that are open, as in Excel, or choose another folder."
        ) from error
    return folder / "report.html"


def write_new(path: Path, content: bytes) -> None:
    """Write one file whole, and never over different content."""
    try:
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} exists. Remove it first, or choose another name.")
        with _drafts(path.parent) as drafts:
            _stage(drafts / path.name, content).replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _users_settings(result: Result, folder: Path, redrawn: bool) -> dict[str, bytes]:
    """The folder's settings file as it should stand, if it has been edited. It stays the user's."""
    file, new = folder / SETTINGS, settings_text(result)
    if not (new and file.is_file()) or _entry(SETTINGS, content := file.read_bytes()) in {
        *_ledger(folder),
        _entry(SETTINGS, new.encode()),
    }:
        return {}
    with suppress(InputError):
        text, values = load_toml(file)
        given, revised = result.own_settings.get("given"), result.own_settings.get("revised", "")
        if text == given != revised:
            return {SETTINGS: revised.encode()}
        if text == given or values == tomllib.loads(new):
            return {SETTINGS: content}
    if redrawn:
        return {SETTINGS: content}
    raise InputError(
        f"{file} has been edited, and this run did not use it. Give it with "
        f"{mention('settings', str(file))}, move it, or choose another folder."
    )


def _held_in(folder: Path) -> Result | None:
    with suppress(InputError):
        return read_result(folder / RESULT)
    return None


def _kind(result: Result) -> tuple[str, str | None]:
    return result.analysis, result.provenance.get("planned")


def _ledger(folder: Path) -> set[str]:
    file = folder / LEDGER
    return set(file.read_text("utf-8", "replace").splitlines()) if file.exists() else set()


def _ours(folder: Path, entries: set[str]) -> set[str]:
    """The files that are as the entries have them. A ledger cannot name one outside the folder."""
    named = {entry.partition("  ")[2] for entry in entries}
    paths = (*folder.glob("*"), *folder.glob("figures/*"))
    present = {path.relative_to(folder).as_posix() for path in paths if path.is_file()}
    return {
        name for name in named & present if _entry(name, (folder / name).read_bytes()) in entries
    }


def _replace(folder: Path, files: Mapping[str, bytes], users: Mapping[str, bytes]) -> None:
    """Files of the `users` are written if they change, and stay out of the ledger."""
    ledger, earlier = folder / LEDGER, _ledger(folder)
    entries = {_entry(name, content) for name, content in files.items()}
    revised = {name: new for name, new in users.items() if new != (folder / name).read_bytes()}
    ours, files = _ours(folder, earlier | entries) | {*revised}, {**files, **revised}
    if foreign := sorted(name for name in {*files} - ours if (folder / name).exists()):
        raise InputError(
            f"{folder / foreign[0]} was not written by preclin, or has been edited since. "
            "Move it, or choose another folder."
        )
    # Everything is on disk before anything is replaced, so a full disk changes nothing.
    with _drafts(folder) as drafts:
        for parent in (folder, drafts / "result"):
            (parent / "figures").mkdir(parents=True, exist_ok=True)
        # No system moves many files in one step. Whatever stops that, this copy is whole.
        listed = "\n".join(sorted(entries)).encode()
        for name, content in {**files, **users, LEDGER: listed}.items():
            (drafts / "result" / name).write_bytes(content)
        new = {name: _stage(drafts / f"new-{i}", files[name]) for i, name in enumerate(files)}
        both = _stage(drafts / "both", "\n".join(sorted(earlier | entries)).encode())
        final = _stage(drafts / "final", listed)
        both.replace(ledger)
        _exchange(folder, sorted(ours - {RESULT}), new, drafts)
        final.replace(ledger)


def _exchange(folder: Path, old: list[str], new: dict[str, Path], drafts: Path) -> None:
    """Move the old files out and the new ones in; or, if anything stops that, move them back.

    `result.json` changes in one step between the two, so the folder never holds files of two runs.
    """
    stored = folder / RESULT
    backup = _stage(drafts / RESULT, stored.read_bytes()) if stored.exists() else None
    moves = [(folder / name, drafts / f"old-{i}") for i, name in enumerate(old)]
    moves += [(new[name], folder / name) for name in sorted(new, key=lambda name: name != RESULT)]
    try:
        for source, target in moves:
            source.replace(target)
    except BaseException:
        for source, target in reversed(moves):
            if source.exists():
                continue
            if backup and target == stored:
                backup.replace(stored)
            else:
                target.replace(source)
        raise


@contextmanager
def _drafts(folder: Path) -> Iterator[Path]:
    """Not `tempfile`'s, whose private permissions would stay with the files on a shared drive."""
    drafts = folder / f"saving-{secrets.token_hex(4)}"
    try:
        drafts.mkdir(parents=True)
        yield drafts
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


def _stage(path: Path, content: bytes) -> Path:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return path


def _entry(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}"
