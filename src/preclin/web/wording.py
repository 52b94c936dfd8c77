"""The page's words for options."""

from preclin.core.dataset import Use
from preclin.presentation.wording import capital

# Where a name will not do as a label by itself.
LABELS = {
    "adjust": "Adjustment of p-values",
    "as_written": "Keep as written",
    "balance": "Also balance",
    "bootstrap": "Bootstrap simulations",
    "chance": "Chance to list from, %",
    "change_point": "Day of change",
    "colour_by": "Marker for the waterfalls",
    "column": "Typed columns",
    "control_days": "The control's days only",
    "custom": "Custom contrasts",
    "days_ahead": "Days to the next visit",
    "decimal": "Decimal mark",
    "exclude": "Leave out",
    "factor": "Dose-modifying factor",
    "fate_meaning": "Meaning of fates",
    "fates": "Table of fates",
    "figures": "Figures that the command saves",
    "flanks": "With two flanks",
    "fold": "Endpoint multiple",
    "hold": "Known parameters",
    "holds": "What sheets hold",
    "horizon": "Predict up to day",
    "joint": "Joint models",
    "limit": "Smallest measurable size",
    "max_volume": "Largest volume",
    "min_volume": "Smallest volume",
    "markers": "Table of markers",
    "only": "Keep only",
    "per_arm": "Mice in each arm",
    "pilot": "Earlier study",
    "pool": "Columns to pool",
    "power": "Target power",
    "published": "Published method",
    "randomised": "Randomised on the first day",
    "replicates": "Simulations",
    "scenario": "Scenario file",
    "scale": "Scale of sizes",
    "settings": "Settings of an earlier run",
    "sheet": "Sheets",
    "show": "Experiments to draw",
    "surplus": "Spare mice to leave out",
    "trend": "Size for a dose trend",
    "value": "Column to analyse",
    "walk": "Random walk",
    "whole_cages": "Keep cages whole",
    "weight_from": "Weight to count from",
    "weight_loss": "Weight loss limit, %",
    "window": "Days to compare",
}
# Where the command's help would puzzle someone who has only the page.
HELP = {
    "settings": "Its values fill this form, where you can change them.",
    "figures": "Beside SVG. The page offers every kind whatever you choose here.",
    "value": "Something to analyse in place of the usual readings, such as body weight.",
    "decimal": "Whether 1,250 is just over one, with a comma, or over a thousand.",
    "scenario": "From an earlier plan. Its values are shown in grey, and what you type overrides them.",
}
# What each control of an option stands for, while it is empty.
PARTS = {
    "combination": ("The combination…", "One agent…", "The other agent…"),
    "days": ("from", "to"),
    "window": ("from", "to"),
}
USES = {
    Use.READING: "Reading",
    Use.WEIGHT: "Body weight",
    Use.TIME: "Time",
    Use.LABEL: "Arm, animal or other name",
    Use.FATE: "Fate",
    Use.HEADER: "Header",
    Use.TITLE: "Title or remark",
    Use.OTHER: "Other column",
    Use.DERIVED: "Derived, so not used",
    Use.LEFT_OUT: "Left out",
    Use.UNUSED: "Not used",
}
WORDS = {
    "dmy": "day first",
    "mdy": "month first",
    "facts": "facts about the animals",
    "tumor": "tumour",
    **{w.lower(): w for w in ("TGI", "SD", "CV", "PDX", "REML", "ML", "CR2", "BH", "PNG", "PDF")},
}
ROLE = "role-"  # begins the name of each menu that gives a column its role


def words(name: str) -> str:
    return capital(" ".join(WORDS.get(word, word) for word in name.split("_")))


def label(name: str) -> str:
    return LABELS.get(name) or words(name)
