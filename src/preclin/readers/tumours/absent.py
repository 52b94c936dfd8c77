"""The mice that a roll call names, but that have no reading in the dataset."""

from collections.abc import Iterator

from preclin.core.dataset import Absent
from preclin.readers.columns.draft import Draft
from preclin.readers.columns.records import SAID, TAG, Records, first_given
from preclin.readers.formats.words import name_key


def absent_mice(draft: Draft) -> Iterator[Absent]:
    def names(records: Records) -> list[tuple[str, ...]]:
        tag = TAG if TAG in records else "animal"
        columns = (records.get(role, "") for role in ("experiment", "model", tag))
        return [tuple(map(name_key, row)) for row in zip(*columns, strict=True)]

    everyone = draft.everyone
    read, kept, every = set(names(draft.records)), set(names(draft.visits)), names(everyone)
    mouse, first = everyone.codes("experiment", "model", "animal")
    cage, said, fate, remark, omit = (
        column[first_given(column, mouse)]
        for column in (everyone.get(role, "") for role in ("cage", SAID, "fate", "comment", "omit"))
    )
    given = {name_key(rule.values.get("animal", "")): rule.reason for rule in draft.selected}
    for own, row in enumerate(first.tolist()):
        if every[row][-1] and every[row] not in read:
            reason = "not measured" if every[row] in kept else "excluded"
            why = given.get(every[row][-1]) or (omit[own] if len(omit[own]) > 4 else "")
            words = "; ".join(filter(None, (why, said[own], fate[own], remark[own])))
            yield Absent(
                everyone["animal"][row], everyone.get("model", "")[row], cage[own], reason, words
            )
