"""From a file's groups to kinds of treatment, each with its own line of time against dose.

A group may be a kind with all its doses, one dose of a kind ("Linac 6 Gy"), or untreated controls.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from preclin.analyses.delay.options import Options
from preclin.analyses.delay.prepare.animals import DosedAnimals
from preclin.analyses.delay.prepare.lines import SHARED, one_dose
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.presentation.wording import listed
from preclin.tumours.arms import (
    CONTROL_WORDS,
    PLAIN_WORDS,
    UNNAMED,
    Written,
    as_written,
    find_arm,
    plain_controls,
    plain_name,
)
from preclin.tumours.cohort import ONLY_ARM

LEFT_OUT = -2
ONLY_KIND = "Treatment"
DOSE_IN_NAME = re.compile(r"(?<![\d.,])(\d+(?:[.,]\d+)?)[\s_]*(gy|gray|mg/kg|mgkg|mpk)?", re.I)
RANK_IN_NAME = re.compile(
    r"(?<![^\W_])(low|mid|middle|medium|high|(?:group|grp|arm|g)[\s_]*(?:\d+|(?<=[\s_])[a-z])|^\d+$)"
    r"(?![^\W_])",
    re.I,
)
CALLED_REFERENCE = {"reference", "ref", "conventional", "conv", "standard", "soc"}
USUAL_BEAMS = {"photon", "photons", "ray", "rays", "xray", "xrays", "xrt", "gamma", "γ", "linac"}
USUAL_BEAMS |= {"cobalt", "caesium", "cesium", "orthovoltage", "kv", "kvp", "mv", "clinical"}
ISOTOPES = re.compile(r"\b(co\W?60|60\W?co|cs\W?137|137\W?cs)\b", re.I)
NOVEL_BEAMS = {"flash", "uhdr", "laser", "microbeam", "minibeam", "grid", "alpha", "α", "beta", "β"}
DOSE_WORD = re.compile(r"(?<![^\W_])dose(?![^\W_])", re.I)


@dataclass(frozen=True)
class Kinds:
    """`names` begin with the reference. Arrays are (animals,).

    `kind` is a place in `names`, `SHARED` for an untreated animal that serves every kind without
    its own controls, or `LEFT_OUT`. `named_dose` is the dose in the name of its group, or NaN.
    """

    names: tuple[str, ...]
    kind: Array
    named_dose: Array
    notes: list[Note]


def kind_names(animals: DosedAnimals, options: Options) -> list[str]:
    return [*_kinds_of_groups(animals, options)[-1].values()]


def _kinds_of_groups(
    animals: DosedAnimals, options: Options
) -> tuple[dict[str, Array], dict[str, tuple[str, float]], dict[str, str]]:
    """By group: its doses; its name without the dose, and that dose; and its kind."""
    doses = {g: animals.dose[animals.group == g] for g in dict.fromkeys(animals.group.tolist())}
    dosed = {group: own for group, own in doses.items() if own.any()}
    if not dosed:
        raise InputError("Every dose is 0, so there is no dose to judge. Check the dose column.")
    in_name = {group: _dose_in_name(group, own) for group, own in dosed.items()}
    kind_of = _merge(dosed, {group: stem for group, (stem, _) in in_name.items()})
    return doses, in_name, dict.fromkeys(doses, ONLY_KIND) if options.one_kind else kind_of


def find_kinds(animals: DosedAnimals, options: Options, written: Written = UNNAMED) -> Kinds:
    """The file's names decide, and the kinds then take the names that the user gave them."""
    shown = {name: own for own, name in written.items()}
    animals = replace(animals, group=np.array(as_written(animals.group.tolist(), written), object))
    control = {plain_name(own): name for own, name in written.items()}.get(
        plain_name(options.control or "")
    )
    options = replace(options, control=control or options.control)
    doses, in_name, kind_of = _kinds_of_groups(animals, options)
    dosed = {group: doses[group] for group in in_name}
    notes = _merge_notes(kind_of, dosed)
    untreated = [group for group in doses if group not in kind_of]
    kind_of |= {g: kind for g in untreated if (kind := _owner(g, set(kind_of.values())))}
    names = list(dict.fromkeys(kind_of[group] for group in doses if group in kind_of))
    controlled = {kind for group, kind in kind_of.items() if not doses[group].all()}
    rest = [group for group in untreated if group not in kind_of]
    shared = (
        _shared(rest, options, shown) if len(controlled) < len(names) or len(names) == 1 else []
    )
    served = [name for name in names if name not in controlled]
    # An untreated group that is the control of one kind alone stands for that kind.
    meant = kind_of | dict.fromkeys(shared if len(served) == 1 else (), "".join(served))
    reference = _reference(names, doses, meant, options.control, shown)
    names.sort(key=lambda name: name != reference)
    place = dict.fromkeys(rest, LEFT_OUT) | dict.fromkeys(shared, SHARED if len(names) > 1 else 0)
    place |= {group: names.index(kind) for group, kind in kind_of.items()}
    if unused := [group for group in rest if group not in shared]:
        text = f"Left out, as they had no dose and every kind has other controls: {listed(unused)}."
        notes.append(Note("warning", "group_left_out", text))
    if shared and len(names) > 1:
        text = f"{listed(shared)} served as the untreated control of {listed(served)}."
        notes.append(Note("info", "shared_control", text))
    named = [in_name[group][1] if group in in_name else np.nan for group in animals.group]
    names = [shown.get(name, name) for name in names]
    return Kinds(tuple(names), np.array([place[g] for g in animals.group]), np.array(named), notes)


def _reference(
    names: list[str],
    doses: Mapping[str, Array],
    kind_of: Mapping[str, str],
    control: str | None,
    shown: Mapping[str, str],
) -> str:
    if control is None:
        with suppress(InputError):
            return _conventional(names)
        own = [shown.get(name, name) for name in names]
        return names[own.index(_conventional(own))]
    known = [name for name in dict.fromkeys([*names, *doses]) if name != ONLY_ARM]
    chosen = known[find_arm(known, control, "control")]
    if chosen in names:
        return chosen
    if len(names) == 1 and doses[chosen].all():
        raise InputError(
            f"{mention('control')} does not apply, as the groups are doses of one treatment."
        )
    if len(names) > 1 and chosen not in kind_of:
        raise InputError(
            f"{chosen!r} had no dose, and the reference must be a kind of treatment. Untreated "
            f"animals are used in any case, so give {mention('control')} one of "
            f"{listed(map(repr, names))}."
        )
    return kind_of.get(chosen, names[0])


def _conventional(names: list[str]) -> str:
    """The kind that is called so; the one that all others add to; or else the usual beam."""
    words = {name: _words(name) - {"alone", "only"} for name in names}
    usual = [name for name in names if words[name] & USUAL_BEAMS or ISOTOPES.search(name)]
    conventional = [name for name in usual if not words[name] & NOVEL_BEAMS]
    for candidates in (
        [name for name in names if words[name] & (CALLED_REFERENCE | CONTROL_WORDS)],
        [name for name in names if all(words[name] <= other for other in words.values())],
        conventional,
        [name for name in conventional if all(words[name] <= words[n] for n in conventional)],
    ):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(
        f"None of {listed(map(repr, names))} is plainly the conventional treatment. Name the kind "
        f"that the others are compared with by {mention('control')}. If they are doses of one "
        f"treatment, use {mention('one_kind', True)}."
    )


def _dose_in_name(group: str, doses: Array) -> tuple[str, float]:
    """The name without its dose or rank, and that dose. "6 MV" names no dose of a group with two."""
    usual, single = np.median(doses), one_dose(doses)
    for match in reversed(list(DOSE_IN_NAME.finditer(group))):
        value = float(match[1].replace(",", "."))
        near = abs(value - usual) <= (0.4 if match[2] else 0.15) * value
        if near and doses.all() and (match[2] or single):
            return _tidy(f"{group[: match.start()]} {group[match.end() :]}"), value
    return _tidy(RANK_IN_NAME.sub(" ", group)) if doses.all() else group, np.nan


def _tidy(stem: str) -> str:
    return " ".join(DOSE_WORD.sub(" ", re.sub(r"\(\s*\)", " ", stem)).split()).strip(" _-,:=")


def _merge(dosed: Mapping[str, Array], stems: Mapping[str, str]) -> dict[str, str]:
    """The kind of each group. Groups are one kind if they share a stem and differ in their doses."""
    kind_of = {}
    for group, stem in stems.items():
        alike = [other for other in stems if stems[other].casefold() == stem.casefold()]
        usual = np.sort([np.median(dosed[other]) for other in alike])
        distinct = len(alike) > 1 and (usual[1:] > 1.05 * usual[:-1]).all()
        kind_of[group] = (stems[alike[0]] or ONLY_KIND) if distinct else group
    return {group: ONLY_KIND if kind == ONLY_ARM else kind for group, kind in kind_of.items()}


def _merge_notes(kind_of: Mapping[str, str], dosed: Mapping[str, Array]) -> list[Note]:
    notes, alone = [], []
    for kind in dict.fromkeys(kind_of.values()):
        groups = [group for group in dosed if kind_of[group] == kind]
        if len(groups) > 1:
            text = f"{listed(groups)} were taken as doses of one treatment, called {kind!r} here."
            notes.append(Note("info", "groups_are_doses", text))
        elif one_dose(dosed[groups[0]]):
            alone.append(groups[0])
    if len(alone) > 1 and not one_dose(np.array([np.median(dosed[group]) for group in alone])):
        text = (
            f"{listed(alone)} each had one dose, and were taken as different kinds of treatment. If "
            f"they are doses of the same treatment, use {mention('one_kind', True)}."
        )
        notes.append(Note("warning", "groups_may_be_doses", text))
    return notes


def _owner(group: str, kinds: set[str]) -> str | None:
    """The kind that an untreated group names, as "Linac sham" does, or "Drug" of "Drug + RT"."""
    own = _words(group) - CONTROL_WORDS - PLAIN_WORDS - {"gy", "gray", "dose", "mpk", "0", "00"}
    if not own:
        return None
    found = [k for k in kinds if own == _words(k)] or [k for k in kinds if own <= _words(k)]
    return found[0] if len(found) == 1 else None


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", name.casefold()))


def _shared(untreated: list[str], options: Options, shown: Mapping[str, str]) -> list[str]:
    """Those of the untreated groups that stand for no treatment at all."""
    if len(untreated) < 2:
        return untreated
    named = [group for group in untreated if group.casefold() == (options.control or "").casefold()]
    plain = plain_controls([shown.get(group, group) for group in untreated])
    if (
        found := named
        or plain_controls(untreated)
        or [g for g in untreated if shown.get(g) in plain]
    ):
        return found
    raise InputError(
        f"{listed(map(repr, untreated))} all have a dose of 0, and none is plainly the untreated "
        f"control. Leave the others out, as with {mention('exclude', f'group={untreated[-1]}')}, or "
        "give each the group name of the kind that it belongs to."
    )
