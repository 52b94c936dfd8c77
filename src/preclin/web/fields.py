"""The fields of a form, from the settings classes and from what was understood of the file."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args, get_origin

from preclin.core.options import Setting
from preclin.core.vocabulary import ReadOptions
from preclin.web import arms
from preclin.web.entries import NO_COLUMN, as_text, is_list, is_tick, item_type
from preclin.web.submissions import SETTINGS, Preview, SheetView, Submission
from preclin.web.wording import HELP, PARTS, ROLE, label, words

# What the file decides comes first, and the choice of method last.
PLACES = {SETTINGS: -3, "control": -2, "start_day": -1, "published": 1}
BENEATH_ARMS = ("dosing_days", "scale", "exclude")
SHEETS_OPTION = "holds"  # the option that the sheets' menus stand for
Choices = tuple[tuple[str, str], ...]  # the value and the text of each


@dataclass(frozen=True)
class Field:
    """One labelled option. It has a control for each of its `values`."""

    name: str
    label: str
    kind: Literal["text", "lines", "menu", "tick", "ticks", "file"]
    values: tuple[str, ...]
    help: str = ""
    hints: tuple[str, ...] = ()  # what each empty control stands for
    choices: Choices = ()
    prominent: bool = False  # it must not be folded away


@dataclass(frozen=True)
class Form:
    scenario: list[Field]
    common: list[Field]
    rare: list[Field]
    reading: list[Field]
    roles: list[Field]
    sheets: list[Field]  # a menu of what each holds
    arms: list[Field]  # with a value for each row of the table of arms
    report: list[Field]  # beneath that table

    @property
    def fields(self) -> list[Field]:
        return [field for part in vars(self).values() for field in part]


def form(submission: Submission, preview: Preview) -> Form:
    # A choice is kept even if the file could not be read far enough to show its role.
    chosen = (name.removeprefix(ROLE) for name in submission.entered if name.startswith(ROLE))
    roles = dict.fromkeys((*preview.roles, *chosen))
    held = submission.entered.get(SHEETS_OPTION, ())
    sheets = [_sheet(sheet, held) for sheet in preview.sheets]
    parts = Form(
        [], [], [], [], [_role(role, submission, preview) for role in roles], sheets, [], []
    )
    # What a sheet's own menu offers is not repeated in the field for typing it.
    offered = {value for menu in sheets for value, _ in menu.choices}
    entered = {**submission.entered, SHEETS_OPTION: tuple(t for t in held if t not in offered)}
    submission = replace(submission, entered=entered)
    planning = submission.planning
    places = {} if planning else PLACES
    for setting in sorted(submission.settings, key=lambda setting: places.get(setting.name, 0)):
        name = setting.name
        given = bool(entered.get(name)) or name in submission.attached
        idle = name in PLACES and name in preview.menus and not preview.menus[name][1:]  # no choice
        if name in arms.COLUMNS and preview.arms and not planning:
            cells = tuple(row.get(name, "") for row in arms.rows(preview.arms, entered).values())
            parts.arms.append(Field(name, words(name.removesuffix("s")), "text", cells))
            continue
        if name in BENEATH_ARMS and preview.arms and not planning:
            part = parts.report
        elif hasattr(ReadOptions, name):
            part = parts.common if name in places and not idle else parts.reading
        elif setting.rare or idle:
            part = parts.rare
        elif planning and hasattr(submission.entry.scenario, name):
            part = parts.scenario
        else:
            part = parts.common
        part.append(replace(_field(setting, submission, preview), prominent=given))
    return parts


def _field(setting: Setting, submission: Submission, preview: Preview) -> Field:
    setting = replace(setting, default=preview.defaults.get(setting.name, setting.default))
    name, entered = setting.name, submission.entered.get(setting.name, ())
    several = get_origin(setting.type) is tuple and not is_list(setting)
    count = len(get_args(setting.type)) if several else 1
    values = (*entered, *[""] * count)[:count]
    field = Field(name, label(name), "text", values, HELP.get(name, setting.help), _hints(setting))
    if setting.type is Path:
        return replace(field, kind="file", values=(str(submission.attached.get(name, "")),))
    if is_tick(setting, submission):
        on = values[0] == "yes" if values[0] else setting.default
        return replace(field, kind="tick", values=("yes" if on else "",))
    choices = _choices(setting, preview)
    if is_list(setting) and choices:
        choices = _including(choices[1:], entered)
        return replace(field, kind="ticks", values=entered, choices=choices)
    if choices:
        hints = PARTS.get(name, ())
        return replace(field, kind="menu", choices=_including(choices, values), hints=hints)
    if is_list(setting) and item_type(setting) is str:
        return replace(field, kind="lines", values=("\n".join(entered),))
    return replace(field, values=(" ".join(entered),)) if is_list(setting) else field


def _hints(setting: Setting) -> tuple[str, ...]:
    defaults = setting.default if isinstance(setting.default, tuple) else (setting.default,)
    hints = tuple(_hint(default) for default in defaults if default is not None)
    if not is_list(setting):
        return hints or PARTS.get(setting.name, ())
    if item_type(setting) is str:
        return ("\n".join(hints) or "One on each line",)
    return (", ".join(hints) or "Numbers, with spaces between",)


def _hint(default: object) -> str:
    return f"{default:.3g}" if isinstance(default, float) and abs(default) < 1 else as_text(default)


def _choices(setting: Setting, preview: Preview) -> Choices:
    """The empty choice is the default, so that only what the user chose is passed on."""
    if setting.type is bool:
        default = {None: "Automatic", True: "Yes (default)", False: "No (default)"}[setting.default]
        return ("", default), ("yes", "Yes"), ("no", "No")
    if get_origin(item_type(setting)) is Literal:
        default = (
            "Automatic" if setting.default is None else f"{words(str(setting.default))} (default)"
        )
        others = (
            str(choice) for choice in get_args(item_type(setting)) if choice != setting.default
        )
        return ("", default), *((choice, words(choice)) for choice in others)
    if found := preview.menus.get(setting.name):
        guessed = setting.name == "control" and preview.control
        default = f"{preview.control} (automatic)" if guessed else "Automatic"
        return ("", default), *((name, name) for name in found)
    return ()


def _sheet(sheet: SheetView, held: tuple[str, ...]) -> Field:
    choices = {f"{sheet.name}={kind}": words(kind) for kind in sheet.choices}
    value = next((text for text in reversed(held) if text in choices), "")
    guess = "Automatic" if value else f"{words(sheet.holds)} (automatic)"
    return Field(sheet.place, sheet.name, "menu", (value,), choices=(("", guess), *choices.items()))


def _role(role: str, submission: Submission, preview: Preview) -> Field:
    name, found = ROLE + role, preview.roles.get(role, NO_COLUMN)
    values = submission.entered.get(name, ("",))[:1]
    guess = "None found" if found == NO_COLUMN else f"{found} (automatic)"
    headers = ((header, header) for header in preview.headers)
    choices = ("", "Automatic" if values[0] else guess), *headers, (NO_COLUMN, "None")
    known = (known for vocabulary in submission.entry.vocabularies for known in vocabulary.roles)
    needed = role == "group" or any(r.name == role and r.required for r in known)
    prominent = bool(values[0]) or (not submission.planning and (needed or found != NO_COLUMN))
    return Field(name, words(role), "menu", values, "", (), _including(choices, values), prominent)


def _including(choices: Choices, values: tuple[str, ...]) -> Choices:
    """A choice that the file no longer offers stays in view, beside the message about it."""
    offered = dict(choices)
    return *choices, *((value, value) for value in dict.fromkeys(values) if value not in offered)
