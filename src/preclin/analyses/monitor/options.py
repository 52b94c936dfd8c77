"""The limits of a running study, and the settings of a simulated one."""

from dataclasses import dataclass, replace
from typing import Literal

from preclin.core.options import option
from preclin.core.vocabulary import TUMOURS

VOCABULARIES = (replace(TUMOURS, running=True),)


@dataclass(frozen=True)
class Options:
    size_limit: float | None = option(
        None,
        "Your protocol's largest tumour, in the file's unit. Else size is not checked.",
        above=0,
    )
    weight_loss: float | None = option(
        None,
        "Your protocol's most weight loss, in percent. Else it is not checked.",
        least=1,
        most=100,
    )
    flanks: Literal["each", "sum"] = option(
        "each", "Whether the size limit is for each of a mouse's tumours, or for their sum."
    )
    weight_from: Literal["first", "peak"] = option(
        "first", "Count the loss from a mouse's first weight, or from its highest so far."
    )
    days_ahead: float | None = option(
        None, "Days from the latest visit to the next. By default, as so far.", above=0, most=60
    )
    chance: float | None = option(
        None,
        "List a mouse from this percent chance of reaching a limit. By default 20 for size, and 10 "
        "for weight, which falls more suddenly.",
        rare=True,
        least=1,
        most=100,
    )

    def listed_from(self, role: str) -> float:
        return (self.chance or (20 if role == "volume" else 10)) / 100


@dataclass(frozen=True)
class Scenario:
    """Four arms that are read twice a week, in cages of four. The last arm loses weight."""

    animals: int = option(8, "Mice in each arm.", least=1, most=2000)
    today: int = option(21, "The day up to which the study has run.", least=0, most=365)
    size_limit: float = option(1500.0, "The volume at which a mouse is removed.", above=0)
