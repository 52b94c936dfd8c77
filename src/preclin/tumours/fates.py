"""What the words for an animal's leaving mean."""

import re
import unicodedata
from functools import lru_cache

from preclin.core.cohort import Fate

ALIVE = "alive"  # says only that the animal has not left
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
        r"|\b(lost|pk|pd study|excluded|withdrawn|transferred|outlier)\b|engraft|no take",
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
)
_PATTERNS = [(re.compile(pattern), fate, words) for pattern, fate, words in _MEANINGS]
_STAYING = re.compile(
    r"(still )?(alive|living|live|(on|in) (study|treatment|progress)|ongoing|active|ok|normal|healthy)"
    r"|(\w+ ){0,2}not (yet )?(reached|met)( \w+){0,2}"
)
_DENIED = re.compile(r"\b(not|no|never|without)( yet| found| at| for| due to)* \w+( loss)?")
# Phrases whose "no" is part of their meaning.
_SET_PHRASES = (
    (r"\b(not|non) (treatment|drug) related", "ntr"),
    (r"\bno tumor$|\b(not|non) palpable", "tumor free"),
    (r"\bno (tumor )?take", "engraftment"),
)


@lru_cache(maxsize=1024)
def _meaning(text: str) -> tuple[Fate, str] | None:
    if "†" in text:
        return Fate.DEAD, _DEAD
    plain = unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text[:200]))
    plain = re.sub("[\u0300-\u036f]", "", plain).casefold().replace("tumour", "tumor")
    phrase = " ".join(re.findall(r"[^\W\d_]+|\d+", plain))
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
