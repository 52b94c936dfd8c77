"""The markers of the trial's own models."""

import difflib
from dataclasses import replace

import numpy as np

from preclin.core.dataset import Markers
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.presentation.wording import listed


def in_order(markers: Markers, models: tuple[str, ...]) -> Markers:
    places = {name: place for place, name in enumerate(markers.models)}
    padded = np.column_stack([markers.values, np.full(len(markers.names), np.nan)])
    return replace(markers, models=models, values=padded[:, [places.get(m, -1) for m in models]])


def place_of(markers: Markers, name: str) -> int:
    if name in markers.names:
        return markers.names.index(name)
    folded = {known.casefold(): known for known in markers.names}
    if name.casefold() in folded:
        return markers.names.index(folded[name.casefold()])
    near = [known for key, known in folded.items() if key.startswith(name.casefold())]
    near = near or [folded[key] for key in difflib.get_close_matches(name.casefold(), folded)]
    raise InputError(
        f"{mention('colour_by')}: {markers.file} has no marker {name!r}. Give one that it has, such "
        f"as {listed((near or markers.names)[:3])}."
    )
