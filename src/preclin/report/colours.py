"""Colours as users write them."""

import re


def hex_colour(text: str) -> str | None:
    """A name from CSS or a hex code as "#rrggbb", or None if it is neither."""
    text = "".join(text.lower().split())
    if code := re.fullmatch(r"#?([0-9a-f]{6})|#([0-9a-f]{3})", text):
        return "#" + (code[1] or "".join(digit * 2 for digit in code[2]))
    from matplotlib.colors import CSS4_COLORS

    return str(CSS4_COLORS[text]).lower() if text in CSS4_COLORS else None
