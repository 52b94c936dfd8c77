"""A snapshot holds what its source held when it was taken."""

import pandas as pd

from preclin.readers import snapshot

TEXT = "animal,day,volume\n1,0,100\n1,7,200\n"


def test_later_edits_do_not_reach_a_snapshot(typed, rows):
    path = typed(TEXT)
    frame = pd.read_csv(path)
    held = [snapshot(source) for source in (path, [path], frame)]
    path.write_text(TEXT.replace("200", "999"))
    frame.loc[1, "volume"] = 999
    for source in held:
        assert rows(source, "volume") == [(100,), (200,)]
