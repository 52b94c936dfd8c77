"""Fates that are recorded as ticks or in remarks."""

import re

from preclin.core.cohort import Fate
from preclin.readers.names import word_set, words
from preclin.tumours.fates import ALIVE, standard_words

_BESIDE_TICKS = word_set("is found animal mouse status event flag yes no y n 0 1")
_NO_TUMOUR = re.compile(r"np|npt|nt|cr|tf|(not|non|un) ?palpable|no tumor|tumor free")


def fate_if_ticked(header: str) -> str:
    """The fate of an animal that has 1 or yes under a header such as 'Dead' or 'Status (1=dead)'."""
    if found := re.search(r"\b1 ?[=:] ?([^\d,;)]+)", header):
        return standard_words(found[1]).replace(ALIVE, "")
    said = [word for word in words(header) if word not in _BESIDE_TICKS]
    if said in (["mortality"], ["deaths"]):
        return Fate.DEAD.value
    fate = standard_words(said[0].replace("removal", "removed")) if len(said) == 1 else ""
    return fate if fate in (Fate.DEAD, Fate.SACRIFICED) and "=" not in header else ""


def says_removed(text: str) -> bool:
    """Whether a free remark records a death or a removal, and not just a sign or a plan."""
    phrase = " ".join(words(text))
    if re.search(r"\b(not|no|if|will|to be|next|tomorrow|soon|near|close|approaching)\b", phrase):
        return False
    return bool(re.search(r"\b(fd|dead|died|sac|sacrificed|euthani[sz]ed|culled|killed)\b", phrase))


def means_no_tumour(text: str) -> bool:
    return bool(_NO_TUMOUR.fullmatch(" ".join(words(text))))
