"""A plate map that is drawn as the plate: rows A to H, columns 1 to 12."""

from dataclasses import replace

import numpy as np

from preclin.readers.formats.sheet import Sheet


def wells_as_rows(sheet: Sheet) -> Sheet:
    """The sheet with a row for each well and a column for each plate drawn in it, if it has any."""
    text = sheet.text
    corners = np.argwhere(
        (text[:-1, 1:-1] == "1") & (text[:-1, 2:] == "2") & (text[1:, :-2] == "A")
    )
    wells: dict[str, dict[str, str]] = {}
    headers = []
    for top, left in corners.tolist():
        above = text[top - 1, left] if top and len(text[top - 1, left]) > 1 else ""
        headers.append(text[top, left] or above or "Treatment")
        for row, letter in zip(text[top + 1 :], "ABCDEFGHIJKLMNOP", strict=False):
            if row[left] != letter:
                break
            for number, cell in enumerate(row[left + 1 :], start=1):
                if text[top, left + number] != str(number):
                    break
                if cell:
                    wells.setdefault(f"{letter}{number}", {})[headers[-1]] = cell
    if not wells:
        return sheet
    rows = [[well, *(facts.get(header, "") for header in headers)] for well, facts in wells.items()]
    return replace(
        sheet, text=np.array([["Well", *headers], *rows], dtype=object), row_lengths=None
    )
