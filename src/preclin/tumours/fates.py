"""What the words for an animal's leaving mean."""

import re
import unicodedata
from functools import lru_cache

from preclin.core.cohort import Fate

ALIVE = "alive"  # says only that the animal has not left
# One wording of each kind of fate, for a user to choose from.
ANSWERS = ("found dead", "tumour burden", "end of study", "poor condition", "other", "alive")
_END, _SIZE, _DEAD = Fate.END.value, Fate.SIZE.value, Fate.DEAD.value
_SACRIFICED = Fate.SACRIFICED.value

# A pattern, its fate, and the standard words for it; None keeps the user's own. The first that
# fits decides: "sacrificed, ulcerated tumour" is an ulceration.
_MEANINGS: tuple[tuple[str, Fate, str | None], ...] = (
    (r"\bul\b|ulc|necro[st]i", Fate.OTHER, "ulceration"),
    (r"\bntr\b|unrelated|^other\b|accident|error|gavage|anae?sthe|surg|flood", Fate.OTHER, None),
    (r"\b(bwl|wl|bw)\b|weight|wt loss", Fate.TOXICITY, "weight loss"),
    (r"moribund", Fate.TOXICITY, "moribund"),
    (
        r"sick|\bill(ness)?\b|toxic|\b(tox|tr|bcs|thin|weak|pale|cold)\b|(treatment|drug) related"
        r"|hunch|letharg|distress|dehydr|cachex|emaciat|seizure|condition|diarrh|health|morbid"
        r"|unwell|adverse|clinical (sign|score)|ana?emi|anaphyl|breath|dyspn|jaundice|hypotherm",
        Fate.TOXICITY,
        None,
    ),
    (
        r"fight|wound|infect|paraly|ascites|escaped|metasta|prolapse|injur|bleed|lesion|abscess"
        r"|dermatitis|malocclu|fracture|broken|limp|mobility|pregnan|lymphoma|gvhd|sampl|satellite"
        r"|\b(lost|pk|pd study|excluded|withdrawn|transferred|outlier)\b|engraft|no take"
        r"|cannibal|mutilat|chew|bite|bitten|scab|technical"
        r"|misdos|torsion|obstruct|hydroceph|tilt|o?edema|\bvet",
        Fate.OTHER,
        None,
    ),
    (
        r"\b(fd|fdic|dic|dead|died|death|deceased|tot|mort|morte|muerto|exitus)\b",
        Fate.DEAD,
        _DEAD,
    ),
    (r"\b(cured?|cr|tfs?)\b|complete (response|regression)|tumor ?free", Fate.CURED, None),
    (
        r"end (of )?(the )?(study|experiment|exp|trial)|(study|experiment) (end|termination)|^end$"
        r"|\b(eos|ts|scheduled|planned|terminal|complete\w*|finished|censored|surviv(ed|or))\b",
        Fate.END,
        _END,
    ),
    (
        r"\b(tv|tb|burden|size|volume|diameter|limit|too (big|large)|large tumor|max\w*)\b"
        r"|\bprogress(ed|ion|ive)\b|^(\w+ )?(for |due to )?tumor( endpoint| growth)?$|exceed",
        Fate.SIZE,
        _SIZE,
    ),
    (
        r"\b(sac|sacd|sacc?ed|sack\w*|sacr\w*|sx|eu|euth\w*|cull\w*|kill\w*|removed|terminated|humane"
        r"|harvest\w*|collected|taken down|take ?down|endpoint|end point|necropsy|off study)\b",
        Fate.SACRIFICED,
        _SACRIFICED,
    ),
    (r"^(unknown|not known|unspecified)( reason| cause)?$", Fate.SACRIFICED, _SACRIFICED),
    (
        r"tissue|biops|histolog|imaging|protocol|dosing|injection|rechalleng|cross ?over",
        Fate.OTHER,
        None,
    ),
)
_PATTERNS = [(re.compile(pattern), fate, words) for pattern, fate, words in _MEANINGS]
_STAYING = re.compile(
    r"(still )?(alive|living|live|(on|in) (study|treatment|progress)|ongoing|active|ok|normal|healthy)"
    r"|pr|sd|partial (response|regression)|stable( disease)?|(non ?)?responder|enrolled"
    r"|(\w+ ){0,2}not (yet )?(reached|met)( \w+){0,2}"
)
_DENIED = re.compile(r"\b(not|no|never|without)( yet| found| at| for| due to)* \w+( loss)?")
# Phrases whose "no" is part of their meaning.
_SET_PHRASES = (
    (r"\b(not|non) (treatment|drug) related", "ntr"),
    (r"\bno tumor$|\b(not|non) palpable", "tumor free"),
    (r"\bno (tumor )?take", "engraftment"),
)
# Words that give a reason under a header of fates, but in a number's cell may be about the number.
_VAGUE = re.compile(
    r"\b((below|under|at|detection) (the )?(\w+ )?limit|error|weight(?! loss)|bw(?! loss)|volume"
    r"|(?<!tumor )size|diameter|max|condition|health|cold|thin|lost(?! weight)|other|unrelated"
    r"|sampl\w*|planned|excluded|outlier|surg\w*|tissue|biops\w*|histolog\w*|imaging|protocol|dosing|injection|technical|unknown|"
    r"scab\w*|anae?sthe\w*|lesion|bleed\w*|limp|tumor$)\b"
)
_BESIDE_TICKS = {"is", "found", "animal", "mouse", "status", "event", "flag", "yes", "no", "y", "n"}
_NO_TUMOUR = re.compile(r"np|npt|nt|cr|tf|(not|non|un) ?palpable|no tumor|tumor free")


def _phrase(text: str) -> str:
    plain = unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text[:200]))
    plain = re.sub("[\u0300-\u036f]", "", plain).casefold().replace("tumour", "tumor")
    return " ".join(re.findall(r"[^\W\d_]+|\d+", plain))


@lru_cache(maxsize=1024)
def _meaning(text: str) -> tuple[Fate, str] | None:
    if "†" in text:
        return Fate.DEAD, _DEAD
    phrase = _phrase(text)
    for written, meant in _SET_PHRASES:
        phrase = re.sub(written, meant, phrase)
    if _STAYING.fullmatch(phrase):
        return Fate.NONE, ALIVE
    affirmed = _DENIED.sub("", phrase).strip()
    for pattern, fate, standard in _PATTERNS:
        if pattern.search(affirmed):
            return fate, standard or text
    denies_leaving = any(pattern.search(phrase) for pattern, _, _ in _PATTERNS)
    stays = not affirmed or _STAYING.fullmatch(affirmed)
    return (Fate.NONE, ALIVE) if denies_leaving and stays else None


def standard_words(text: str) -> str:
    """A fate as the tidy table writes it; `ALIVE`; or "" if the words are not understood."""
    meaning = _meaning(text)
    return meaning[1] if meaning else ""


def fate_of(text: str) -> Fate:
    """Words that are not understood count as another reason, but the reader asks about them first."""
    meaning = _meaning(text)
    return meaning[0] if meaning else Fate.OTHER if text else Fate.NONE


def tells_of_leaving(text: str) -> bool:
    """Whether words that stand in place of a reading say that the animal left."""
    return "†" in text or standard_words(_VAGUE.sub("", _phrase(text))) not in ("", ALIVE)


def fate_if_ticked(header: str) -> str:
    """The fate of an animal that has 1 or yes under a header such as 'Dead' or 'Status (1=dead)'."""
    if found := re.search(r"\b1 ?[=:] ?([^\d,;)]+)", header):
        return standard_words(found[1]).replace(ALIVE, "")
    said = [word for word in _phrase(header).split() if word not in _BESIDE_TICKS | {"0", "1"}]
    if said in (["mortality"], ["deaths"]):
        return _DEAD
    fate = standard_words(said[0].replace("removal", "removed")) if len(said) == 1 else ""
    return (
        fate if fate in (_DEAD, _SACRIFICED) and "=" not in header and said != ["unknown"] else ""
    )


def says_removed(text: str) -> bool:
    """Whether a free remark records a death or a removal, and not just a sign or a plan."""
    phrase = _phrase(text)
    if re.search(r"\b(not|no|if|will|to be|next|tomorrow|soon|near|close|approaching)\b", phrase):
        return False
    return bool(re.search(r"\b(fd|dead|died|sac|sacrificed|euthani[sz]ed|culled|killed)\b", phrase))


def means_no_tumour(text: str) -> bool:
    return bool(_NO_TUMOUR.fullmatch(_phrase(text)))
