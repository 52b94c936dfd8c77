"""`settings.toml`: the options of a run as a file to edit, and to give to the next."""

import difflib
import re
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from preclin.api.catalog import Entry
from preclin.core.errors import InputError, each_checked
from preclin.core.mentions import mention, mentions, worded
from preclin.core.options import Setting, settings
from preclin.core.toml import Statement, load_toml, statements, toml_text
from preclin.core.vocabulary import ReadOptions

FORMAT = 1
ARMS = "arms"
# The options that the table of arms holds, by its keys. Their entries are "arm=value".
OF_ARM = {"name": "names", "colour": "colours", "dosing_days": "dosing_days"}
# The lists whose entries are each about one thing, and the sign that follows that thing.
ADDED_TO = {
    "exclude": ":",
    **dict.fromkeys((*OF_ARM.values(), "doses", "fate_meaning", "column", "holds"), "="),
}


def stored_settings(entry: Entry) -> dict[str, Setting]:
    every = (s for cls in (entry.display, entry.options, ReadOptions) for s in settings(cls))
    return {setting.name: setting for setting in every if setting.name != "settings"}


@dataclass
class SettingsFile:
    """The checked values of a file, and the line of each option and of each entry in a list."""

    file: Any  # a path, or an upload
    entry: Entry
    text: str
    statements: list[Statement]
    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[tuple[str, str], int] = field(default_factory=dict)

    @classmethod
    def read(cls, file: Any, entry: Entry) -> "SettingsFile":
        text, stored = load_toml(file)
        found = cls(file, entry, text, statements(text))
        if not stored:
            raise InputError(
                f"{file.name} holds no settings. Give the file that an analysis wrote."
            )
        each_checked(
            found._check_kind, [(k, stored.pop(k)) for k in ("format", "analysis") if k in stored]
        )
        each_checked(found._take, found._options(stored))
        return found

    def _check_kind(self, said: tuple[str, Any]) -> None:
        key, value = said[0], str(said[1]).strip().lower()
        if key == "format" and value != str(FORMAT):
            later = value.isdigit() and int(value) > FORMAT
            advice = "Upgrade preclin to open it." if later else f"Write format = {FORMAT}."
            raise self._fault((key,), f"the file has format {value}. {advice}")
        if key == "analysis" and value != self.entry.name:
            raise self._fault(
                (key,), f"these settings are for {value!r}, not for {self.entry.name}."
            )

    def _options(self, stored: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
        for key, value in stored.items():
            if key != ARMS or not isinstance(value, dict):
                yield (key,), value
                continue
            for arm, own in value.items():
                parts = own.items() if isinstance(own, dict) else [("", own)]
                yield from (((key, arm, part), item) for part, item in parts)

    def _take(self, said: tuple[tuple[str, ...], Any]) -> None:
        path, value = said
        known, name = stored_settings(self.entry), _plain(path[-1])
        of_arm = {key: option for key, option in OF_ARM.items() if option in known}
        keys = of_arm if path[1:] else known
        if path[0] == ARMS and of_arm and not (path[1:] and name):
            raise self._fault(path[:2], 'write an arm as in arms."G1" = { name = "Vehicle" }.')
        if name not in keys:
            near = "".join(f" Is it {key}?" for key in difflib.get_close_matches(name, keys, 1))
            owner = "an arm" if path[1:] else self.entry.name
            raise self._fault(
                path, f"{owner} has no setting {path[-1]!r}.{near} It has: {', '.join(keys)}."
            )
        if path[1:]:
            name, value = of_arm[name], {path[1]: value}
        elif name in self.values and name not in OF_ARM.values():
            raise self._fault(path, f"{name} is given twice.")
        try:
            value = _parsed(known[name], value)
        except InputError as error:
            raise self._fault(path, error.message) from None
        self.lines.setdefault((name, ""), self._line(path))
        if ... in get_args(known[name].type):
            self.lines |= {(name, str(item)): self._line(path, str(item)) for item in value}
            value = (*self.values.get(name, ()), *value)
        self.values[name] = value

    def _line(self, path: tuple[str, ...], holding: str = "") -> int:
        """Where a key is given; in a list that has several lines, where this entry is."""
        shared = {s: min(len(path), len(s.path)) for s in self.statements}
        own = max((s for s, n in shared.items() if s.path[:n] == path[:n]), key=shared.__getitem__)
        rows = self.text.split("\n")[own.first : own.end]
        quoted = re.compile(rf"""(^|["'\s\[]){re.escape(holding)}($|["',\]])""")
        return (
            1
            + own.first
            + next((i for i, row in enumerate(rows) if holding and quoted.search(row)), 0)
        )

    def _fault(self, path: tuple[str, ...], text: str) -> InputError:
        return InputError(f"{self.file.name}, line {self._line(path)}: {text}")

    def under(self, flags: Mapping[str, Any], data: Path | None) -> dict[str, Any]:
        """The file's values under the flags. A flag for one arm or mouse keeps the others'."""
        known, joined = stored_settings(self.entry), {**self.values, **flags}
        for name, value in self.values.items():
            if name not in flags and isinstance(value, Path):
                joined[name] = self._find(name, value, data)
            elif name in flags and name in ADDED_TO:
                joined[name] = _added(value, known[name].parse(flags[name]), ADDED_TO[name])
        return joined

    def _find(self, name: str, path: Path, data: Path | None) -> Path:
        """Beside the data first, so that next week's data come with next week's fates."""
        folders = (
            [*filter(None, [data]), self.file.parent, Path()] if isinstance(self.file, Path) else []
        )
        if found := next((folder / path for folder in folders if (folder / path).is_file()), None):
            return found
        raise InputError(
            f"{self.file.name}, line {self.lines[name, '']}: there is no file {path.as_posix()} beside "
            f"the data or the settings. Put it there, or give it with {mention(name)}."
        )

    def with_lines(self, message: str, flags: Collection[str]) -> str:
        """What shows only against the data, such as an unknown arm, is given its line too."""

        def with_line(text: str) -> str:
            # The options in later sentences are only advice.
            opening = worded(text, lambda _: "\0").partition(". ")[0]
            for said in mentions(text)[: opening.count("\0")]:
                entries = {e: n for (name, e), n in self.lines.items() if name == said.name and e}
                value = str(said.values[0]) if entries and said.values else ""
                line = entries.get(value) or next(
                    (entries[e] for e in entries if value and e.startswith(value)), 0
                )
                if line or (not value and said.name in self.values and said.name not in flags):
                    start = "- " if text.startswith("- ") else ""
                    line = line or self.lines[said.name, ""]
                    return f"{start}{self.file.name}, line {line}: {text.removeprefix(start)}"
            return text

        return "\n".join(map(with_line, message.split("\n")))

    def revised(self, chosen: Mapping[str, Any], flags: Mapping[str, Any]) -> str:
        """The user's own text, with what the flags replaced kept as a comment."""
        known, rows = stored_settings(self.entry), self.text.split("\n")
        new = {n for n in flags if n in known and chosen.get(n) != _as_stored(self.values.get(n))}
        new |= {ARMS, *OF_ARM.values()} if new & {*OF_ARM.values()} else set()
        if not new:
            return self.text
        for s in (s for s in self.statements if _plain(s.path[0]) in new):
            rows[s.first : s.end] = [f"# {row}" for row in rows[s.first : s.end]]
        # A key that followed a header would belong to its table.
        end = next((s.first for s in self.statements if s.is_header), len(rows))
        added = _assignments({name: chosen[name] for name in chosen if name in new})
        return "\n".join([*rows[:end], *added.values(), "", *rows[end:]])


def _added(stored: tuple[str, ...], given: tuple[str, ...], sign: str) -> tuple[str, ...]:
    """No entries, or one for every arm, replace the file's. Others replace those about the same."""
    if not given or (sign == "=" and not all(sign in entry for entry in given)):
        return given

    def subject(entry: str) -> str:
        return (entry.rpartition(sign)[0] or entry).strip().casefold()

    again = {*map(subject, given), "none"}
    return (*(entry for entry in stored if subject(entry) not in again), *given)


def _plain(key: str) -> str:
    return key.lower().replace("-", "_")


def _as_stored(value: Any) -> Any:
    return value.as_posix() if isinstance(value, Path) else value


def _parsed(setting: Setting, value: Any) -> Any:
    """Python would make text of anything, and a number of true."""
    several = get_origin(setting.type) is tuple
    items = [*value.values()] if isinstance(value, dict) else value
    for item in items if several and isinstance(items, list) else [value]:
        nested = isinstance(item, list) and setting.name == "dosing_days"
        if not (nested or isinstance(item, str | int | float)) or (
            isinstance(item, bool) and setting.type is not bool
        ):
            raise InputError(f"{setting.name} cannot be {toml_text(value)}.")
    return setting.parse(str(value) if setting.type is Path else value)


def _assignments(chosen: Mapping[str, Any]) -> dict[str, str]:
    """A line for each option, and then one for each arm."""
    lines, arms = {}, dict[str, dict[str, Any]]()
    for name, value in chosen.items():
        key = next((key for key, option in OF_ARM.items() if option == name), None)
        if key is None:
            lines[name] = f"{name} = {toml_text(value)}"
            continue
        for arm, item in value.items():
            if arm:
                arms.setdefault(arm, {})[key] = item
            else:
                lines[name] = f"{name} = {toml_text(item)}"
    if arms:
        lines[ARMS] = "\n".join(
            f"{ARMS}.{toml_text(a)} = {toml_text(own)}" for a, own in arms.items()
        )
    return lines


def settings_text(entry: Entry, chosen: Mapping[str, Any], arms: Sequence[str]) -> str:
    """Only what was chosen is set, so whatever the data decided is decided anew for a longer file."""
    known, lines = stored_settings(entry), _assignments(chosen)
    parts = [
        _comment(
            "Give this file to the next analysis as its settings. To use a line that "
            "begins with one #, remove that sign."
        )
        + f'\nformat = {FORMAT}\nanalysis = "{entry.name}"'
    ]
    if arms:
        keys = [key for key, option in OF_ARM.items() if option in known]
        own = {arm for name in OF_ARM.values() for arm in chosen.get(name, ())}
        unset = [
            f"# {ARMS}.{toml_text(a)} = {toml_text({'name': a})}" for a in arms if a not in own
        ]
        about = f"Each arm, by its name in the file. It may have: {', '.join(keys)}."
        example = '## For example: { name = "Vehicle", colour = "black" }'
        parts.append("\n".join(filter(None, [_comment(about), example, lines.get(ARMS), *unset])))
    for name in sorted(known, key=lambda name: (name not in lines, known[name].rare)):
        setting = known[name]
        if name not in ("names", "colours"):
            default = "" if setting.default is None else f" {toml_text(setting.default)}"
            choices = get_args(setting.type) if get_origin(setting.type) is Literal else ()
            about = setting.help + (f" One of: {', '.join(choices)}." if choices else "")
            parts.append(f"{_comment(about)}\n{lines.get(name, f'# {name} ={default}')}")
    return "\n\n".join(parts) + "\n"


def _comment(text: str) -> str:
    text = worded(text, lambda said: said.name)
    return textwrap.fill(text, 100, initial_indent="## ", subsequent_indent="## ")
