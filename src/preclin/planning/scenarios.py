"""Scenario files: flat TOML whose keys are a plan's options, with `format` and `analysis`."""

from collections.abc import Mapping
from typing import Any

import tomli_w

from preclin.core.errors import InputError, refuse
from preclin.core.mentions import in_python, mention, worded
from preclin.core.options import Setting, settings
from preclin.core.toml import load_toml
from preclin.planning.options import STORED, PlanOptions

FORMAT = 1


def read_scenario(file: Any, analysis: str, cls: Any) -> dict[str, Any]:
    """The checked values that a file gives. `file` has `name` and `read_bytes`, as a path does."""
    stored = load_toml(file)[1]
    if not stored:
        raise InputError(f"{file.name} holds no values. Write lines such as key = 1.5.")
    if (version := str(stored.pop("format", FORMAT))) != str(FORMAT):
        raise InputError(f"{file.name} has format {version}. Upgrade preclin to open it.")
    if (meant := str(stored.pop("analysis", analysis)).strip().lower()) != analysis:
        raise InputError(f"{file.name} is a scenario for {meant!r}, not for {analysis}.")
    known = _keys(cls)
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
    return values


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


def scenario_text(scenario: Any, options: PlanOptions, analysis: str) -> str:
    """A file that gives every value, so that a later change of a default cannot change it."""
    lines = [
        f"# Edit a copy of this file, and give it to the next plan with {mention('scenario')}.",
        tomli_w.dumps({"format": FORMAT, "analysis": analysis}),
    ]
    values = vars(options) | vars(scenario)
    for name, setting in _keys(type(scenario)).items():
        value = setting.parse(values[name])
        entry = f"# {name} =\n" if value is None else tomli_w.dumps({name: value})
        lines += [f"# {worded(setting.help, in_python)}", entry]
    return "\n".join(lines)
