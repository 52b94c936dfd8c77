"""Columns without a role that sort the subjects into groups. None is pooled unasked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from preclin.core.arrays import Array
from preclin.core.cohort import Fate
from preclin.core.errors import refuse
from preclin.core.mentions import mention
from preclin.core.vocabulary import Vocabulary
from preclin.presentation.wording import capital, listed
from preclin.readers.columns.draft import Draft
from preclin.readers.columns.records import OTHER, Records, shared_within
from preclin.readers.columns.table import VIRTUAL
from preclin.readers.formats.cells import DATE, MISSING, WORD, kind_of
from preclin.readers.formats.sheet import count_distinct, distinct, each, encode_runs
from preclin.readers.formats.words import is_dose, key, word_set, words
from preclin.readers.layout.names import DESIGN, REPEATS, SIZES, is_measure, role_of
from preclin.tumours.fates import fate_of, tells_of_leaving

REPORTED = "reported"  # it makes no arm, and needs no question
# By the words of a header, or by what every value is like, the roles that may suit. The first counts.
_EXPERIMENT, _MODEL = ("experiment", "plate"), ("model", "sample", "start")
_BY_HEADER = (
    (
        word_set(
            "sex gender operator technician tech user initials measured by observer measurer person "
            "investigator researcher cage box rack room housing facility color colour ear mark notch "
            "punch tattoo tail block litter vendor supplier lot protocol iacuc licence geschlecht "
            "license caliper calipers instrument device scanner scale flank side position row column "
            "col order image field well passage reference job roi pair cohort collected sexe sexo"
        ),
        (REPORTED,),
    ),
    (word_set("experiment exp expt study fig figure"), _EXPERIMENT),
    (word_set("batch run round wave repeat replicate rep"), (*_EXPERIMENT, REPORTED)),
    (word_set("model pdx cdx xenograft patient"), _MODEL),
)
_SEX = r"(fe)?males?( mice)?|[mf♀♂]"
_NUMBER = r"[ ._#-]*(\d+|[a-z]|[ivx]+)\b.*"
_BY_VALUES = (
    (_SEX, (REPORTED,)),
    (r"(left|right)([ _](flank|side|tumou?rs?))*", ("tumor",)),
    (rf"(cage|box){_NUMBER}", ("cage", REPORTED)),
    (rf"plate{_NUMBER}", ("plate", "experiment")),
    (
        rf"(.* )?(exp(eriment|t)?|study|repeat|rep(licate)?|run|round|fig(ure)?|versuch){_NUMBER}",
        _EXPERIMENT,
    ),
    (rf"(batch|cohort){_NUMBER}", (*_EXPERIMENT, REPORTED)),
    (r"(pdx|cdx|model|patient)(\b|[\d_]).*", _MODEL),
    (r".*\b(parental|sensitive|resistant|naive|adapted)\b.*", ("start",)),
)
# Under these, a blank is a level too: the animals that did not get it.
_TREATMENTS = word_set(
    "genotype diet drug agent compound antibody treatment radiation irradiation radiotherapy rt ir "
    "dox doxycycline shrna sirna inhibitor inhibition"
)


def suited_role(header: str, values: Sequence[str], vocabulary: Vocabulary) -> str:
    """The role that a header or its values speak for; REPORTED; or ""."""
    found = set() if re.fullmatch(r"row \d+", header) else set(words(header))  # it has no header
    options = [roles for known, roles in _BY_HEADER if found & known and not found & _TREATMENTS]
    if "line" in found and "mouse" not in found:
        options.append(_MODEL)
    options += [r for like, r in _BY_VALUES if all(re.fullmatch(like, v, re.I) for v in values)]
    return next((r for roles in options for r in roles if r == REPORTED or r in vocabulary), "")


@dataclass(frozen=True)
class Factor:
    """A column that parts some group of subjects. It `separates` tags that are otherwise the same."""

    header: str
    level: Array
    separates: bool
    crosses_arms: bool

    @property
    def levels(self) -> list[str]:
        return distinct(self.level)


def _factors(draft: Draft) -> Iterator[Factor]:
    records, vocabulary = draft.records, draft.vocabulary
    dosed = vocabulary.follows_tumours or "dose" in vocabulary
    headers = [h for h in records.others if not (dosed if is_dose(h) else is_measure(h))]
    headers = [h for h in headers if role_of(h, vocabulary) != "animal" or REPEATS & set(words(h))]
    headers = [header for header in headers if len(set(records[OTHER + header].tolist())) > 1]
    if not headers:
        return
    rows = np.flatnonzero(records.given(*draft.measures) & ~_only_weighed(records))
    read = records.take(rows)
    cell = read.codes(*DESIGN)[0]
    subject = np.arange(len(read))
    if vocabulary.subject in read:
        subject = read.codes(*DESIGN, "plate", vocabulary.subject)[0]
    visit = encode_runs(subject, read.codes(vocabulary.time or "", "tumor", "population")[0])[0]
    for header in headers:
        level = each(_level, records[OTHER + header])
        own = shared_within(level[rows], subject)
        separates = count_distinct(subject, own) > count_distinct(subject)
        visits = count_distinct(visit, own) if separates else 0
        if separates and not count_distinct(visit) < visits >= 0.95 * len(visit):
            continue  # it changes along a curve
        first = encode_runs(subject, own)[1]
        if _TREATMENTS.isdisjoint(words(header)):
            first = first[own[first] != ""]
        is_the_dose = vocabulary.needs_doses and _is_the_dose(read, own)
        if _parts(cell[first], own[first]) and not (is_the_dose or _are_outcomes(own)):
            level[rows] = own
            arms = read.codes(vocabulary.arm)[0]
            crosses = count_distinct(arms, own) > count_distinct(own) or not arms.any()
            yield Factor(header, level, separates, crosses)


def _only_weighed(records: Records) -> Array:
    return records.given("body_weight") & ~records.given("volume", *SIZES)


def _level(text: str) -> str:
    return "" if kind_of(text) <= MISSING and text.casefold() not in ("none", "x") else text


def _parts(cell: Array, level: Array) -> bool:
    """Whether the levels make groups, and not just odd ones out or names for single subjects."""
    if not len(cell) or DATE in each(kind_of, level, np.int8):
        return False
    part, first = encode_runs(cell, level)
    several = cell[first][np.bincount(part) > 1]
    return len(first) * 2 <= len(cell) and len(set(several.tolist())) < len(several)


def _are_outcomes(level: Array) -> bool:
    """What became of the animals is no reason to part them."""
    ends = (Fate.DEAD, Fate.CURED, Fate.SIZE, Fate.END, Fate.SACRIFICED)
    said = [text for text in distinct(level) if len(text) > 3 and tells_of_leaving(text)]
    return any(fate_of(text) in ends for text in said)


def _is_the_dose(records: Records, level: Array) -> bool:
    doses = (records[role] for role in ("prescribed_dose", "dose") if role in records)
    levels = count_distinct(level)
    return any(count_distinct(level, dose) == levels <= count_distinct(dose) for dose in doses)


def columns_made_of_others(draft: Draft) -> None:
    """The user's 'group=group+Diet' or 'model=sheet', which no single table has the columns for."""
    records = draft.records
    known = {key(name): name for name in reversed(records.values) if records[name].dtype == object}
    for role in (role for role in draft.request.given if role in draft.vocabulary):
        if any(role in table.named for table in draft.used):
            continue
        headers = draft.request.given[role].split("+")
        names = [known.get(key(h)) or known.get(role_of(h, draft.vocabulary)) for h in headers]
        if all(names):
            parts = zip(*(each(_level, records[name or ""]) for name in names), strict=True)
            records.values[role] = np.array(
                [" ".join(filter(None, p)) for p in parts], dtype=object
            )


def factors_by_their_names(draft: Draft) -> None:
    """A factor takes the role that suits it, or is the arm if nothing else is."""
    records, vocabulary = draft.records, draft.vocabulary
    for _ in DESIGN:
        factors = [f for f in _factors(draft) if not draft.request.pools(f.header)]
        suited = [(suited_role(f.header, f.levels, vocabulary), f) for f in factors]
        unknown = [factor for role, factor in suited if not role]
        suited = [(r, f) for r, f in suited if f.crosses_arms and not _may_be_repeats(f)]
        if len(unknown) == 1 or (unknown and _are_alike(unknown)):
            suited += [(vocabulary.arm, unknown[0])] if not _may_be_repeats(unknown[0]) else []
        role, factor = next(((r, f) for r, f in suited if draft.is_open(r)), ("", None))
        if factor is None:
            break
        records.values[role] = factor.level
        _tell(draft, factor.header, vocabulary.subject, role)
    for factor in factors:
        if factor.separates and all(re.fullmatch(_SEX, level, re.I) for level in factor.levels):
            records.values[vocabulary.subject] = factor.level + "-" + records[vocabulary.subject]


def subgroups_of_models(draft: Draft) -> None:
    """A column that is named as a subgroup, or the only unknown one that sorts the models."""
    records, vocabulary = draft.records, draft.vocabulary
    if "model" not in records or not draft.is_open("subgroup"):
        return
    named = [header for header in records.others if role_of(header, vocabulary) == "subgroup"]
    found = named[:1] or [header for header in records.others if _sorts_models(draft, header)]
    if len(found) == 1:
        records.values["subgroup"] = each(_level, records[OTHER + found[0]])
        if not named:
            _tell(draft, found[0], "model", "subgroup")


def _sorts_models(draft: Draft, header: str) -> bool:
    model, level = draft.records["model"], draft.records[OTHER + header]
    if is_measure(header) or draft.request.pools(header):
        return False
    levels, models = distinct(level), count_distinct(model)
    return (
        1 < len(levels) <= models / 3
        and count_distinct(model, level) == models
        and all(kind_of(text) == WORD for text in set(level.tolist()))
        and not suited_role(header, levels, draft.vocabulary)
    )


def _tell(draft: Draft, header: str, noun: str, role: str) -> None:
    draft.inform(
        "column_chosen",
        f"{header!r} sorts the {noun}s into {listed(distinct(draft.records[role]), 4)}, and "
        f"is read as their {role}. If it is not, give {mention('column', f'{role}=none')}.",
    )


def _may_be_repeats(factor: Factor) -> bool:
    return factor.separates and not REPEATS.isdisjoint(words(factor.header))


def _are_alike(factors: Sequence[Factor]) -> bool:
    together = count_distinct(*(factor.level for factor in factors))
    return all(count_distinct(factor.level) == together for factor in factors)


def ask_about_factors(draft: Draft) -> None:
    vocabulary, asked = draft.vocabulary, list[Factor]()
    for factor in (f for f in _factors(draft) if f.separates or not vocabulary.is_roll_call):
        sizes = listed(map(repr, factor.levels), 4)
        reported = suited_role(factor.header, factor.levels, vocabulary) == REPORTED
        of_batches = "batch" in words(factor.header) and not factor.separates
        # To name the arms' column is to say that nothing else parts them.
        chosen = vocabulary.arm in draft.request.given
        # A plate map annotates some of its wells, of which the analysis warns.
        reported |= draft.options.plate_map is not None and "" in factor.level
        if factor.separates and vocabulary.follows_tumours:
            reported = chosen = False  # to pool them would give a tumour two readings
        if reported or chosen or of_batches or draft.request.pools(factor.header):
            draft.pooled.append(f"{factor.header} ({sizes})")
        elif not any(_are_alike([factor, other]) for other in asked):
            asked.append(factor)
            draft.problems.append(_question(draft, factor, sizes))
    if asked:
        refuse(draft.problems)


def _question(draft: Draft, factor: Factor, sizes: str) -> str:
    header, arm, records = factor.header, draft.vocabulary.arm, draft.records
    columns = ((t, c) for t in draft.used for c in t.others if t.name_of(c) == header)
    table, column = next(columns, (draft.readings[0], None))
    own = table.roles[arm].header if arm in table.roles else ""
    own = "" if "+" in own else own
    parted = f"{arm}={own or arm}+{header}" if arm in records else f"{arm}={header}"
    roles = [r for r in ("experiment", "model", "sample", "start") if draft.is_open(r)]
    if factor.separates and draft.is_open("tumor"):
        roles.append("tumor")
    answers = [f"to part the arms by it, give {mention('column', parted)}"]
    answers += [f"if it is the {role}, {mention('column', f'{role}={header}')}" for role in roles]
    one = mention("only", f"{header}={factor.levels[0]}")
    if header == "sheet":
        one = mention("sheet", draft.readings[0].sheet.title)
    answers.append(f"to read one alone, {one}")
    if not factor.separates:
        answers.append(f"to pool them, {mention('pool', header)}")
    elif draft.vocabulary.follows_tumours:
        answers.append(f"if they are repeated readings, {mention('average_repeats', True)}")
    what = f"the {header}" if header in VIRTUAL else repr(header)
    if column and not column.header:
        what = f"column {header}" if column.letter else header
    return (
        f"{table.place(column)}: {what} sorts {draft.vocabulary.subject}s that would be pooled into "
        f"{sizes}. {capital('; '.join(answers))}."
    )
