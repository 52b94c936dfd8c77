"""Text for a file or a pipe whose encoding lacks some letters, as on Windows."""

import codecs
import io
import sys
import unicodedata

PLAIN = str.maketrans({
    "−": "-", "–": "-", "—": "-", "×": "x", "±": "+/-", "≤": "<=", "≥": ">=", "≈": "~",
    "∞": "infinity", "…": "...", "→": "->", "²": "^2", "³": "^3", "‘": "'", "’": "'",
    "“": '"', "”": '"', "µ": "u",
})  # fmt: skip


def spell_out_missing_letters() -> None:
    """A minus sign must never become "?": an effect would lose its direction."""
    codecs.register_error("spelled", _spelled)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spelled")


def _spelled(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    letter = error.object[error.start]
    name = unicodedata.name(letter, "")
    greek = name.startswith("GREEK") and " WITH " not in name
    text = name.split()[-1].lower() if greek else letter.translate(PLAIN)
    return text.encode("ascii", "backslashreplace").decode(), error.start + 1
