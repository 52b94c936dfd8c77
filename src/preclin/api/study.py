"""A file as users hold it once it is read."""

import json
from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path
from textwrap import wrap
from typing import TYPE_CHECKING, Any

from preclin.core.dataset import Dataset
from preclin.core.mentions import Voice, in_python, worded
from preclin.core.result import Note
from preclin.core.vocabulary import ReadOptions, Vocabulary

if TYPE_CHECKING:
    import pandas as pd

_CHOICES = ("headers", "chosen", "sheets", "layout")


@dataclass(frozen=True, repr=False)
class Study:
    """What `preclin.read` understood. Any analysis takes it in place of the file."""

    dataset: Dataset
    source: Any  # as it was when it was read
    vocabularies: tuple[Vocabulary, ...]
    reading: ReadOptions
    voice: Voice = in_python

    @property
    def table(self) -> "pd.DataFrame":
        """The readings as a long table with the standard column names."""
        import pandas as pd

        return pd.DataFrame(dict(self.dataset.columns))

    @property
    def understood(self) -> dict[str, str]:
        """The layout, columns, arms, days and fates, in words."""
        return {topic: worded(text, self.voice) for topic, text in self.dataset.understood}

    @property
    def notes(self) -> list[Note]:
        """Doubtful readings, and choices that were made in reading."""
        return [replace(note, text=worded(note.text, self.voice)) for note in self.dataset.notes]

    def save(self, path: str | PathLike[str]) -> Path:
        """Write `table` as CSV, TSV or xlsx. A different file of that name is never replaced."""
        from preclin.report.folder import write_new
        from preclin.report.workbook import data_file

        write_new(Path(path), data_file(self.dataset.columns, Path(path).suffix))
        return Path(path)

    def to_json(self) -> str:
        dataset = self.dataset
        about = {
            "format": 1,
            "input": dataset.name,
            "input_sha256": dataset.sha256,
            "rows": len(dataset),
            "columns": list(dataset.columns),
            "units": dict(dataset.units),
            **{part: getattr(dataset.outline, part) for part in _CHOICES},
            "understood": self.understood,
            "notes": [asdict(note) for note in self.notes],
        }
        return json.dumps(about)

    def __repr__(self) -> str:
        lines = [("File", self.dataset.name), *self.understood.items()]
        for note in self.notes:
            lines.append(("Doubt" if note.level == "warning" else "Note", note.text))
        margin = max(len(topic) for topic, _ in lines) + 2
        return "\n".join(
            topic.ljust(margin) + ("\n" + " " * margin).join(wrap(text, 100 - margin))
            for topic, text in lines
        )
