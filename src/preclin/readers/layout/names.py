"""The names that laboratories give their columns, and how a header is matched to a role."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from preclin.core.vocabulary import Role, Vocabulary
from preclin.readers.formats.cells import labelled_date
from preclin.readers.formats.words import (
    BRACKETS,
    TIME_WORDS,
    UNITS,
    bare_key,
    key,
    time_unit,
    unit,
    word_set,
    words,
)

STANDARD, PLAIN, LOOSE = range(3)  # how sure a match is
Match = tuple[str, int]  # a role, or "" for none, and how surely
NO_ROLE = "", LOOSE


# For each role: names that plainly mean it, then names that do if no other column has a claim.
NAMES = {
    "animal": (
        "mouse, mice, animals, ear tag, tag, subject, rat, ear mark, ear notch, ear punch, rfid, "
        "tail, tail mark, roi label, chip, transponder, maus, tier, souris, raton, individual, "
        "usubjid, topo, мышь, 动物编号, 动物号, 耳号",
        "id, sample, ear, identifier, uid, replicate, rep, roi",
    ),
    "group": (
        "groups, arm, arms, treatment, treatments, trt, tx, grp, drug, treatment group, "
        "treatment arm, drug treatment, dose group, experimental group, gruppe, groupe, grupo, "
        "behandlung, traitement, tratamiento, therapy, regimen, treat, gruppo, группа, 组别, 分组",
        "condition, compound, agent, test article, cohort, intervention, genotype, category, gp",
    ),
    "model": ("pdx, pdx model, patient, models", "cell line, xenograft, pdx line, tumor line"),
    "subgroup": ("stratum", "tumor type, cancer type, subtype, indication, histology, biomarker"),
    "tumor": ("flank, side, lesion, site, tumor location, tumor position, gland", ""),
    "day": (
        "days, time, times, timepoint, time point, treatment day, treatment days, elapsed, "
        "elapsed time, elapsed days, dpi, dpt, jour, jours, tage, dia, dias, zeit, "
        "measurement day, giorno, giorni, день, 天数",
        "week, weeks, wk, hour, hours, hr, hrs, h, d, t, woche, month, months",
    ),
    "date": ("dates, date time, datum, fecha, timestamp, measurement date, date measured", ""),
    "start_date": (
        "treatment start, treatment start date, date of treatment start, randomisation date, "
        "randomization date, date of randomisation, date of randomization, enrolment date, "
        "enrollment date",
        "",
    ),
    "volume": (
        "volumes, tv, vol, tumvol, tum volume, volumen, tumorvolumen, volume tumoral, mm3, "
        "объем, 肿瘤体积",
        "size, sizes, area, burden, v, "
        "rlu, luminescence, bioluminescence, bli, flux, total flux, radiance, "
        "avg radiance, average radiance, dimensions, calipers",
    ),
    "body_weight": (
        "bw, weight, weights, body weights, body mass, body wt, bwt, gewicht, korpergewicht, "
        "poids, peso, 体重",
        "wt",
    ),
    "length": (
        "l, len, long, long axis, long diameter, lange, longueur, d1, diameter 1",
        "major axis, largo, 长径",
    ),
    "width": (
        "w, wid, short, short axis, short diameter, breite, largeur, d2, diameter 2",
        "minor axis, ancho, 短径",
    ),
    "height": ("depth, hohe, d3", "h"),
    "diameter": ("diam, diameters, durchmesser, diametre", ""),
    "fate": (
        "mortality, removal, removals, removal reason, reason, reason for removal, cause of death, "
        "death reason, euthanasia reason, disposition, deaths, fates, exit reason, reason removed",
        "status, outcome, event, endpoint, death, cause",
    ),
    "fate_day": (
        "removal day, death day, day of death, day of removal, day removed, sacrifice day, sac day, "
        "day of sacrifice, euthanasia day, day of euthanasia",
        "",
    ),
    "event": ("ereignis, evenement, evento", ""),
    "use": ("used, include, included, keep, analyse, analyze, valid, evaluable, qc", ""),
    "omit": ("omitted, exclude, excluded, exclusion, outlier, invalid", ""),
    "comment": ("comments, note, notes, remark, remarks, observations", ""),
}
# The roles that sort subjects into the groups which an analysis keeps apart.
DESIGN = ("experiment", "model", "subgroup", "group", "sample", "gene", "start", "drug")
SIZES = ("length", "width", "height", "diameter")
MEASURES = ("body_weight", *SIZES)  # besides the vocabulary's own value
# Columns that help to make a standard one.
HELPERS = (Role("date", "text"), Role("use", "text"), Role("omit", "text"))
TUMOUR_HELPERS = (
    *(Role(name, "number") for name in SIZES),
    Role("start_date", "text"),
    Role("comment", "text"),
)
ANY_VALUE = frozenset({"value", "values", "observation", "measurement", "reading", "result", "dv"})
FILLERS = word_set("id no nr num number name code label of study on the")
_ASIDES = word_set("tumor in calc calculated unique for from analysis")
LIGHT = frozenset({"rlu", "luminescence", "bioluminescence", "bli", "flux", "radiance"})
REPEATS = word_set(
    "repeat repeats repetition replicate rep measurement reading trial operator observer"
)
SIDES = frozenset({"left", "right", "lt", "rt", "lf", "rf"})
# Words of a value that was worked out from the readings.
DERIVED = word_set(
    "percent change changes relative rel rtv normalised normalized norm fold ratio ratios log ln "
    "delta difference diff tgi rcbw auc pivot"
)
ONE_MOMENT = frozenset({"initial", "baseline", "final", "start", "max", "min", "0", "loss", "gain"})
SUMMARIES = word_set(
    "mean means average averages avg ave median sem sd se stdev std stddev deviation error total "
    "geomean cv mittelwert stabw moyenne promedio 平均 平均值 均值 标准差 标准误"
)
_OTHER_THINGS = frozenset({"dose", "dosing", "injection", "injected", "blood", "spleen", "liver"})
_EVENTS = ONE_MOMENT | word_set("first last end to survival age old per best implant of")
_AMOUNTS = ONE_MOMENT | word_set(
    "day days week weeks time date dob birth born age old weight bw wt mass volume vol tv size length "
    "width height score count counts n temperature temp survival response responder recist mrecist "
    "outcome event events censor censored dead death alive regrew regrowth reached endpoint "
    "ulcer ulcerated ulceration necrosis metastasis metastases mets take cured notes note comment "
    "comments remarks flag qc p fate result"
)
_OF_THE_ANIMAL = word_set("status animal mouse tumor study health vital current treatment")
_NUMBERED = re.compile(r"(.*?[a-z])[ _.#]*(?:rep|repeat|reading|measurement)?[ _.#]*([1-5])", re.I)
_ONE_DAY = re.compile("(day|time)of(?!study|treatment|measure|experiment)")
_ARMS = word_set("group arm treatment tx trt drug regimen condition")
_OF_ARMS = FILLERS | _ARMS | word_set("experimental exp type")
_SINCE = re.compile(r"(day|week|hour|time)s? (post|after|since|from|on|in|of|pi|p i)\b")


def is_derived(text: str) -> bool:
    return not (DERIVED | SUMMARIES - {"total"}).isdisjoint(words(text))


def is_tumour_weight(header: str) -> bool:
    found = set(words(header))
    weighed = not found.isdisjoint({"weight", "weights", "wt", "mass"})
    return "tumor" in found and weighed and not is_derived(header)


def numbered_size(header: str, vocabulary: Vocabulary) -> tuple[str, str]:
    """The role and the number of a header such as 'Length 2' or 'Volume rep 2'; or blanks."""
    found = _NUMBERED.fullmatch(BRACKETS.sub("", header).strip())
    role = role_of(found[1], vocabulary) if found and vocabulary.follows_tumours else ""
    sized = role in ("volume", "length", "width", "height")
    return (role, found[2]) if found and sized else ("", "")


def is_measure(header: str) -> bool:
    """Whether a header names an amount, a time or an outcome, and not a kind of animal."""
    found = set(words(re.sub(r"\b[pP]\d\d", "gene", header)))  # p53 is no p-value
    status = "status" in found and found <= _OF_THE_ANIMAL  # unlike 'KRAS status'
    return status or is_derived(header) or bool(unit(header)) or not _AMOUNTS.isdisjoint(found)


def all_roles(vocabulary: Vocabulary) -> Sequence[Role]:
    helpers = (*HELPERS, *TUMOUR_HELPERS) if vocabulary.follows_tumours else HELPERS
    return (*vocabulary.roles, *(role for role in helpers if role.name not in vocabulary))


@cache
def _lexicon(vocabulary: Vocabulary) -> dict[str, Match]:
    """Earlier entries win: a role's own name, then its own aliases, then the common ones."""
    roles = all_roles(vocabulary)
    entries = [(role.name, role.name, PLAIN) for role in roles]
    entries += [(alias, role.name, PLAIN) for role in roles for alias in role.aliases]
    for sureness, tier in ((PLAIN, 0), (LOOSE, 1)):
        for role in roles:
            aliases = NAMES.get(role.name, ("", ""))[tier].split(", ")
            entries += [(alias, role.name, sureness) for alias in aliases if alias]
    entries += [(alias, vocabulary.value, LOOSE) for alias in ANY_VALUE]
    return {key(alias): (role, sureness) for alias, role, sureness in reversed(entries)}


@lru_cache(maxsize=4096)
def match(header: str, vocabulary: Vocabulary) -> Match:
    """The role that a header names, by the first of `HEADER_RULES` that has an answer."""
    found = next(filter(None, (rule(header, vocabulary) for rule in HEADER_RULES)), NO_ROLE)
    # An arm's dose says nothing of a layout, and may name the arms. `dose_column` finds it last.
    return NO_ROLE if found[0] == "dose" and not vocabulary.needs_doses else found


def role_of(header: str, vocabulary: Vocabulary) -> str:
    return match(header, vocabulary)[0]


def _standard_name(header: str, vocabulary: Vocabulary) -> Match | None:
    return (header, STANDARD) if header in vocabulary else None


def _said_of_the_tumour(header: str, vocabulary: Vocabulary) -> Match | None:
    """Such as 'Tumour (L)', 'Left tumour', or 'Tumour weight', which is no body weight."""
    if not (vocabulary.follows_tumours and "tumor" in words(header)):
        return None
    named = [word for word in words(header) if word != "tumor" and word not in UNITS]
    if not named and unit(header) in ("mm³", "cm³"):
        return "volume", PLAIN
    if SIDES.intersection(named) and set(named) <= SIDES | {"flank"}:
        return "volume", LOOSE
    if named in (["weight"], ["wt"], ["mass"]):
        return NO_ROLE
    return _lexicon(vocabulary)[named[0]] if named in (["l"], ["w"], ["h"]) else None


def _alias(header: str, vocabulary: Vocabulary) -> Match | None:
    return _lexicon(vocabulary).get(key(header))


def _time_since(header: str, vocabulary: Vocabulary) -> Match | None:
    """Such as 'Days after treatment'. Days since the graft yield to any other count."""
    since = _SINCE.match(" ".join(words(header))) and not _ONE_DAY.match(key(header))
    if not (since and vocabulary.time):
        return None
    of_graft = re.search("implant|inocul|inject|graft|transplant|tumor|cell", key(header))
    return vocabulary.time, LOOSE if of_graft or time_unit(header) not in ("days", "") else PLAIN


def _with_a_date(header: str, _: Vocabulary) -> Match | None:
    """Such as 'Volume 2031-05-05', which heads one visit of a wide table."""
    return NO_ROLE if labelled_date(header) else None


def _worked_out(header: str, vocabulary: Vocabulary) -> Match | None:
    """Such as 'Relative volume' or 'Initial weight', which are not the readings."""
    if bare_key(header).replace("tumor", "") in ("meandiameter", "averagediameter"):
        return ("diameter", PLAIN) if vocabulary.follows_tumours else None  # of one tumour's sides
    derived = is_derived(header) or ONE_MOMENT.intersection(words(header))
    return NO_ROLE if vocabulary.follows_tumours and derived else None


def _shortened_alias(header: str, vocabulary: Vocabulary) -> Match | None:
    """The header without its units, then without the words that say nothing."""
    bare = list(words(BRACKETS.sub(" ", header)))
    names = ["".join(bare)]
    for idle in (UNITS, FILLERS, _ASIDES, {"mouse", "animal"}):
        bare = [word for word in bare if word not in idle]
        names.append("".join(bare))
    if len(bare) == 2 and bare[1] in TIME_WORDS:  # "time_h"
        names.append(bare[0])
    ending = "(id|no|nr|num|number|name)$"
    glued = f"^(tumor|study|mouse|animal|id(?=...)|t(um)?(?=vol))|{ending}"
    names += [re.sub(pattern, "", names[0]) for pattern in (ending, glued)]
    return next(filter(None, map(_lexicon(vocabulary).get, names)), None)


def _name_among_words(header: str, vocabulary: Vocabulary) -> Match | None:
    """A header such as 'Left flank volume' or 'Mouse.ID.2', which holds a name among others."""
    found = words(header) if len(words(header)) <= 5 else words(BRACKETS.sub(" ", header))
    if len(found) > 5 or (_OTHER_THINGS.intersection(found) and "tumor" not in found):
        return None
    if vocabulary.follows_tumours:
        if {"volume", "vol", "tv", "mm3"}.intersection(found):
            return "volume", LOOSE
        sideless = [word for word in found if word not in SIDES | {"flank", "side"}]
        if SIDES.intersection(found) and (role := role_of(" ".join(sideless), vocabulary)):
            return (role, LOOSE) if role in ("volume", *SIZES) else None
    dated = not {"day", "days"}.isdisjoint(found) and not any(map(str.isdigit, found))
    if dated and vocabulary.time and len(found) < 4 and _EVENTS.isdisjoint(found):
        return vocabulary.time, LOOSE
    of_arms = len(found) > 1 and set(found) <= _OF_ARMS and _ARMS.intersection(found)
    if of_arms and (arm := role_of("group", vocabulary)):
        return arm, LOOSE
    if found[:2] in (("mouse", "id"), ("animal", "id")) and "animal" in vocabulary:
        return "animal", LOOSE
    return None


HEADER_RULES = (
    _standard_name,
    _with_a_date,
    _said_of_the_tumour,
    _alias,
    _time_since,
    _worked_out,
    _shortened_alias,
    _name_among_words,
)
