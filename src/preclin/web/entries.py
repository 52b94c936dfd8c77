"""From a submitted form to a submission, and from a submission to the command's flags."""

import os
import re
import shlex
import subprocess
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args, get_origin

from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from preclin.api.settings import SettingsFile
from preclin.core.errors import InputError, each_checked
from preclin.core.files import HeldFile
from preclin.core.mentions import mention
from preclin.core.options import Setting, flag
from preclin.web import arms
from preclin.web.submissions import MOST_UPLOAD, PASTED, SETTINGS, Submission
from preclin.web.wording import ROLE

ROLES_OPTION = "column"  # the option that the menus of roles stand for
NO_COLUMN = "none"
ANALYSIS = "analysis"  # the menu of analyses
ANSWER = "answer"  # names a message's buttons, and begins the names of its fields


def item_type(setting: Setting) -> Any:
    return get_args(setting.type)[0] if get_origin(setting.type) is tuple else setting.type


def is_list(setting: Setting) -> bool:
    return ... in get_args(setting.type)


def is_tick(setting: Setting, submission: Submission) -> bool:
    """A plan has menus in their place, as a box cannot leave the choice to a scenario file."""
    return setting.type is bool and setting.default is not None and not submission.planning


@asynccontextmanager
async def submitted(request: Request) -> AsyncIterator[FormData]:
    """The request's form. One that is too large is refused before it is read."""
    if "transfer-encoding" in request.headers:
        raise HTTPException(411, "A form must state its length.")
    if (size := int(request.headers.get("content-length", 0))) > MOST_UPLOAD:
        raise HTTPException(
            413,
            f"That is {size / 1e6:,.1f} MB, and the page takes {MOST_UPLOAD / 1e6:g} MB at a time. "
            "Save a copy with only the sheets that hold the readings.",
        )
    try:
        async with request.form(max_files=200, max_part_size=MOST_UPLOAD) as form:
            yield form
    except ClientDisconnect as error:
        raise HTTPException(400, "The upload broke off. Try again.") from error


async def updated(submission: Submission, form: FormData) -> Submission:
    """The submission with the form's entries. It keeps its files unless the form brings others."""
    dropped = await _files(form, "data")
    stored = [file for file in dropped if file.name.lower().endswith(".toml")]
    files = tuple(file for file in dropped if file not in stored)
    cells = "".join(_texts(form, "cells"))
    if not files and cells.strip() and cells != submission.pasted:
        files = (HeldFile(PASTED, cells.encode()),)
    entered = {name: _texts(form, name) for name in form if name.startswith(ROLE)}
    attached = {k: v for k, v in submission.attached.items() if k not in form.getlist("remove")}
    for setting in submission.settings:
        if setting.type is Path:
            if chosen := await _files(form, setting.name) or stored * (setting.name == SETTINGS):
                attached[setting.name] = chosen[0]
        elif not is_tick(setting, submission):
            entered[setting.name] = _entries(setting, _texts(form, setting.name))
        # A box that is not ticked is not sent, so it counts only on a form that shows the options.
        elif "options" in form and (setting.name in form) != setting.default:
            entered[setting.name] = ("no" if setting.default else "yes",)
    if shown := _texts(form, arms.ROW):
        entered |= arms.entries(shown, {name: _texts(form, name) for name in arms.COLUMNS})
    entered = {name: texts for name, texts in entered.items() if "".join(texts).strip()}
    if attached.get(SETTINGS) not in (None, submission.attached.get(SETTINGS)):
        # A new file takes the place of earlier entries, and only those made with it win over it.
        entered = {n: texts for n, texts in entered.items() if texts != submission.entered.get(n)}
    files = files or submission.files
    submission = replace(submission, files=files, entered=entered, attached=attached)
    for name in (name for name in form if name.startswith(f"{ANSWER}-")):
        for text in filter(None, map(str.strip, _texts(form, name))):
            submission = answered(submission, answer_text(name.partition("-")[2], [text]))
    for text in _texts(form, ANSWER):
        submission = answered(submission, text)
    return replace(submission, only_read=form.get("goal") == "check" or ANSWER in form)


def filled_from(stored: SettingsFile, submission: Submission) -> Submission:
    """With the file's values as its entries. A file that they name may be among those dropped."""
    attached = {name: file for name, file in submission.attached.items() if name != SETTINGS}
    dropped = {file.name: file for file in submission.files}
    for name, path in stored.values.items():
        if isinstance(path, Path) and path.name in dropped:
            attached.setdefault(name, dropped[path.name])
    submission = replace(submission, attached=attached)
    own = {name: value for name, value in flags(submission).items() if name != ROLES_OPTION}
    entered, defaults = dict(submission.entered), {s.name: s.default for s in submission.settings}
    for name, value in stored.under(own, None).items():
        if name not in attached and value != defaults[name]:
            entered[name] = tuple(map(_entry, value if isinstance(value, tuple) else [value]))
    files = tuple(file for file in submission.files if file not in attached.values())
    return replace(submission, files=files, entered=entered)


def _entry(value: Any) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else as_text(value)


def chosen_analysis(form: FormData) -> str:
    name, _, value = "".join(_texts(form, ANSWER)).partition("\t")
    return value if name == ANALYSIS else "".join(_texts(form, ANALYSIS))


def answer_text(name: str, values: Iterable[Any]) -> str:
    """What a message's button sends: an option, and its values as they would be entered."""
    return "\t".join([name, *map(_entry, values)])


def answered(submission: Submission, answer: str) -> Submission:
    """With the values entered in their field: after those of a list, and in place of any other's."""
    name, *texts = answer.split("\t")
    if name == ROLES_OPTION and texts:
        role, _, header = texts[0].partition("=")
        name, texts = ROLE + role, [header]
    setting = next((setting for setting in submission.settings if setting.name == name), None)
    if not texts or not (setting or name.startswith(ROLE)):
        return submission
    earlier = submission.entered.get(name, ()) if setting and is_list(setting) else ()
    texts = [*earlier, *(text for text in texts if text not in earlier)]
    return replace(submission, entered={**submission.entered, name: tuple(texts)})


def _entries(setting: Setting, texts: tuple[str, ...]) -> tuple[str, ...]:
    """A list's items one by one, whichever controls they came from."""
    if not is_list(setting):
        return texts
    # A comma with no space after it may be a decimal comma, so it does not part two numbers.
    between = r"\s*\n\s*" if item_type(setting) is str else r"(?:[;\s]|,\s)+"
    return tuple(item for text in texts for item in re.split(between, text.strip()) if item)


def _texts(form: FormData, name: str) -> tuple[str, ...]:
    return tuple(value for value in form.getlist(name) if isinstance(value, str))


async def _files(form: FormData, name: str) -> tuple[HeldFile, ...]:
    files = []
    for upload in form.getlist(name):
        if isinstance(upload, UploadFile) and upload.filename:
            shown = re.split(r"[/\\]", upload.filename)[-1][-200:]
            files.append(HeldFile(shown or "upload", await upload.read()))
    return tuple(files)


def flags(submission: Submission) -> dict[str, Any]:
    """The keywords that the submission stands for, each checked as the command checks it."""
    entered = submission.entered
    given = [setting for setting in submission.settings if setting.name in entered]
    chosen = dict(each_checked(lambda s: (s.name, s.parse(_value(s, entered[s.name]))), given))
    for name in (name for name in entered if name.startswith(ROLE)):
        role = f"{name.removeprefix(ROLE)}={entered[name][0]}"
        chosen[ROLES_OPTION] = (*chosen.get(ROLES_OPTION, ()), role)
    return {**chosen, **submission.attached}


def _value(setting: Setting, texts: tuple[str, ...]) -> Any:
    texts = tuple(text.strip() for text in texts if text.strip())
    if setting.type is bool:
        return texts[0] == "yes"
    if is_list(setting):
        return texts
    if get_origin(setting.type) is not tuple:
        return texts[0]
    if len(texts) != (count := len(get_args(setting.type))):
        raise InputError(f"{mention(setting.name)} needs all {count} of its parts, or none.")
    return texts


def command(submission: Submission, **drawn: int) -> str:
    """The command that gives the same result."""
    words = ["preclin", *(["plan"] if submission.planning else []), submission.entry.name]
    words += [f"./{file}" if file.name.startswith("-") else file.name for file in submission.files]
    chosen = {**drawn, **flags(submission)}
    for setting in (setting for setting in submission.settings if setting.name in chosen):
        words += _words(setting.name, chosen[setting.name])
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _words(name: str, value: Any) -> list[str]:
    if isinstance(value, bool):
        return [flag(name if value else f"no_{name}")]
    items = value if isinstance(value, tuple) else (value,)
    # An arm such as "-Dox" would be taken for a flag.
    if any(isinstance(item, str | HeldFile) and str(item).startswith("-") for item in items):
        return [f"{flag(name)}={item}" for item in items]
    return [flag(name), *map(as_text, items)]


def as_text(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
