"""The form's table of arms: a row for each, which stands for the options that name arms."""

from collections.abc import Mapping, Sequence

from preclin.tumours.arms import plain_name

ROW = "arm"  # the hidden field that says whose row it is
COLUMNS = ("names", "colours", "order")
Entered = Mapping[str, tuple[str, ...]]


def rows(arms: Sequence[str], entered: Entered) -> dict[str, dict[str, str]]:
    """Each arm's cells. An entry for an arm that the file lacks has a row too, to be cleared in."""
    found, known = {arm: dict[str, str]() for arm in arms}, {plain_name(arm): arm for arm in arms}
    for option in COLUMNS:
        for place, entry in enumerate(entered.get(option, ()), start=1):
            arm, value = entry, str(place)
            if option != "order":
                starts = (own for own in found if entry.startswith(f"{own}="))
                arm = max(starts, key=len, default=entry.rpartition("=")[0] or entry)
                value = entry[len(arm) + 1 :]
            arm = arm if arm in found else known.get(plain_name(arm), arm)
            found.setdefault(arm, {})[option] = value
            if option == "names":
                known.setdefault(plain_name(value), arm)
    return found


def entries(arms: Sequence[str], cells: Entered) -> dict[str, tuple[str, ...]]:
    """The options' entries. An arm with a number takes that place, and the others fill the rest."""
    filled = {
        option: {
            arm: text.strip()
            for arm, text in zip(arms, cells[option], strict=False)
            if text.strip()
        }
        for option in COLUMNS
    }
    places = {
        arm: int(text)
        for arm, text in filled.pop("order").items()
        if text.isdecimal() and len(text) < 9
    }
    order, end = [arm for arm in arms if arm not in places], 0
    for arm in sorted(places, key=places.__getitem__):
        end = min(max(places[arm], end + 1), len(order) + 1)
        order.insert(end - 1, arm)
    pairs = {
        option: tuple(f"{arm}={text}" for arm, text in own.items())
        for option, own in filled.items()
    }
    return {**pairs, "order": tuple(order[:end])}
