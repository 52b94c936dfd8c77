"""Scenario files: flat TOML whose keys are a plan's options, with `format` and `analysis`.

`sources` lists the values that are not the user's, each as it was saved. So an edit makes it theirs.
"""

from collections.abc import Mapping
from typing import Any, get_args

import tomli_w

from preclin.core.errors import InputError, refuse
from preclin.core.mentions import in_python, mention, worded
from preclin.core.options import Setting, settings
from preclin.core.toml import load_toml
from preclin.planning.options import STORED, PlanOptions
from preclin.planning.sources import USER, Kind, Source, Stated

FORMAT = 1
SAVED = "# Edit a copy of this file"


def read_scenario(file: Any, analysis: str, cls: Any) -> Stated:
    """The checked values that a file gives. `file` has `name` and `read_bytes`, as a path does."""
    text, stored = load_toml(file)
    if not stored:
        raise InputError(f"{file.name} holds no values. Write lines such as key = 1.5.")
    if (version := str(stored.pop("format", FORMAT))) != str(FORMAT):
        raise InputError(f"{file.name} has format {version}. Upgrade preclin to open it.")
    if (meant := str(stored.pop("analysis", analysis)).strip().lower()) != analysis:
        raise InputError(f"{file.name} is a scenario for {meant!r}, not for {analysis}.")
    known, records = _keys(cls), stored.pop("sources", None)
    values: dict[str, Any] = {}
    problems = []
    for key, value in stored.items():
        name = key.lower().replace("-", "_")
        try:
            if name in values:
                raise InputError("It is given twice.")
            values[name] = _parse(known, name, value)
        except InputError as error:
            problems.append(f"{file.name}, {key}: {error.message}")
    refuse(problems)
    if records is None and text.startswith(SAVED):  # by 0.1.0, which wrote no sources
        changed = {name: value for name, value in values.items() if value != known[name].default}
        return Stated(changed, dict.fromkeys(changed, Source("unrecorded", file.name)))
    try:
        found = (_source(known, record) for record in records or ())
        return Stated(values, {k: source for k, value, source in found if values.get(k) == value})
    except (InputError, LookupError, TypeError) as error:
        raise InputError(
            f"{file.name}, sources: this list is damaged. Leave it as it was saved, or remove it."
        ) from error


def _source(known: Mapping[str, Setting], record: Any) -> tuple[str, Any, Source]:
    setting, kind = known[record["key"]], record["from"]
    ends = tuple(map(setting.parse, record.get("ends", ())))
    if kind not in get_args(Kind) or len(ends) not in (0, 2):
        raise LookupError(kind)
    source = Source(kind, str(record.get("name", "")), ends)
    return setting.name, setting.parse(record["value"]), source


def _parse(known: Mapping[str, Setting], name: str, value: Any) -> Any:
    if isinstance(value, dict):
        raise InputError("A scenario has no sections. Remove the line in square brackets.")
    if name not in known:
        raise InputError(f"A scenario has no such key. The keys: {', '.join(known)}.")
    if isinstance(value, bool) and known[name].type is not bool:
        raise InputError("It cannot be true or false.")
    return known[name].parse(value)


def _keys(cls: Any) -> dict[str, Setting]:
    stored = (setting for setting in settings(PlanOptions) if setting.name in STORED)
    return {setting.name: setting for setting in (*settings(cls), *stored)}


def scenario_text(
    scenario: Any, options: PlanOptions, analysis: str, sources: Mapping[str, Source]
) -> str:
    """A file that gives every value, so that a later change of a default cannot change it."""
    lines = [
        f"{SAVED}, and give it to the next plan with {mention('scenario')}.",
        tomli_w.dumps({"format": FORMAT, "analysis": analysis}),
    ]
    values, records = vars(options) | vars(scenario), []
    for name, setting in _keys(type(scenario)).items():
        value = setting.parse(values[name])
        entry = f"# {name} =\n" if value is None else tomli_w.dumps({name: value})
        lines += [f"# {worded(setting.help, in_python)}", entry]
        if value is not None and (source := sources.get(name, USER)) != USER:
            records.append(f"    {{ {_record(name, value, source)} }},")
    lines.append("# Where the values came from that were not yours. One that you change is yours.")
    return "\n".join([*lines, "sources = [", *records, "]\n"])


def _record(key: str, value: Any, source: Source) -> str:
    """On one line. As a section it would swallow the keys that a user adds at the end."""
    parts = {"key": key, "value": value, "from": source.kind}
    parts |= {name: part for name, part in (("name", source.name), ("ends", source.ends)) if part}
    written = (tomli_w.dumps({name: part}, indent=1) for name, part in parts.items())
    return ", ".join(part.replace(",\n]", " ]").replace("\n", "") for part in written)
