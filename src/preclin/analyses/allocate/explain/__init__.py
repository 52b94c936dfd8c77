"""From the draw to its report and its lists."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from preclin.analyses.allocate.estimate import Allocation
from preclin.analyses.allocate.explain import balance, lists
from preclin.analyses.allocate.options import Options
from preclin.analyses.allocate.prepare import Enrolment
from preclin.core.arrays import Array
from preclin.core.mentions import mention
from preclin.core.result import Finding, Note, Result, Section, Table
from preclin.presentation.sections import filled
from preclin.presentation.wording import count, interval, listed, number, paragraph
from preclin.tumours.arms import plain_controls

SPARE = {
    "extremes": "furthest from the median size",
    "smallest": "smallest",
    "largest": "largest",
    "random": "drawn at random",
}
UNLIKE = 4  # times the median size, or as many times smaller
_ARMS = re.compile(
    r"\b(groups?|grp|arm|treatment|trt|gruppe|groupe|grupo|^title|^heading|^sheet)$", re.I
)
FILES = Table(
    "files",
    "Who gets which file",
    ("File", "For"),
    [
        ("by_cage.xlsx", "The animal room: each mouse's arm."),
        ("measurements.xlsx", "Each visit's readings. Analyse it as it is."),
        ("blinded_list.xlsx", "Whoever doses blind: a code in place of each arm."),
        ("blinded_measurements.xlsx", "Whoever measures blind. Analyse it together with the key."),
        (
            "key.xlsx",
            "Whoever labels the doses. It unblinds, as do this report and all other files.",
        ),
    ],
)


def explain(mice: Enrolment, drawn: Allocation, options: Options) -> Result:
    arm, names = drawn.arm, options.names
    group = np.array([*names, ""], object)[arm]
    reason = np.where(
        (arm < 0) & (mice.reason == ""), f"spare, {_spare_rule(options)}", mice.reason
    )
    by_cage, left_out = lists.room_lists(mice, group, reason)
    lead = filled(
        balance.arms_table(mice, arm, names),
        balance.kinds_table(mice, arm, names),
        balance.balance_chart(mice, arm, names),
    )
    reasons = Counter(filter(None, [*reason, *(mouse.reason for mouse in mice.dataset.absent)]))
    when = f", by the readings of day {mice.day:g}" if np.ptp(mice.dataset["day"]) else ""
    return Result(
        analysis="allocate",
        title="Allocation",
        summary=f"{(arm >= 0).sum():,} of {len(by_cage.rows):,} mice in {len(names)} arms{when}.",
        verdict=[*_findings(mice, drawn, options, reasons)],
        estimates=balance.estimates(mice, arm, names),
        sections=[Section("", [*lead, FILES]), Section("The mice", filled(by_cage, left_out))],
        methods=_methods(mice, drawn, options),
        notes=[*_earlier_arms(mice), *_doubts(mice, drawn, options)],
        sheets=lists.files(mice, group, drawn.code, options.visit_days),
    )


def _spare_rule(options: Options) -> str:
    return "to take as many from each cage" if options.whole_cages else SPARE[options.surplus]


def _size(mice: Enrolment, low: float, high: float) -> str:
    ends = number(low) if number(low) == number(high) else interval(low, high)
    return f"{ends} {mice.dataset.units.get('volume', '')}".strip()


def _many(log: float) -> str:
    words = ("", " thousand", " million", " billion", " trillion")
    power = int(log // 3)
    if power >= len(words):
        return f"10^{log:.0f}"
    return f"{round(10 ** (log % 3), -int(log % 3)):,.0f}{words[power]}"


def _findings(
    mice: Enrolment, drawn: Allocation, options: Options, reasons: Counter[str]
) -> Iterator[Finding]:
    mean, _, n = balance.moments(mice.volume, drawn.arm)
    rng, sizes = np.random.default_rng(0), mice.volume[drawn.arm >= 0]
    shuffled = rng.permuted(np.tile(sizes, (200, 1)), axis=1)
    by_chance = np.median(np.ptp(np.add.reduceat(shuffled, n.cumsum() - n, axis=1) / n, axis=1))
    yield Finding(
        "Balance",
        f"Mean {mice.dataset.measure} is {_size(mice, mean.min(), mean.max())} across the arms.",
        f"The means are {number(np.ptp(mean), 2)} apart; simple randomisation would typically leave "
        f"{number(by_chance, 2)}.",
        "benefit" if np.ptp(mean) <= by_chance else "doubt",
    )
    if reasons:
        why = "; ".join(f"{n} {text}" for text, n in reasons.most_common())
        yield Finding("Left out", f"{count(reasons.total(), 'mouse', 'mice')}.", f"{why}.")
    yield Finding(
        "The draw",
        f"At random, among roughly {_many(drawn.acceptable)} balanced allocations.",
        f"To repeat it, give {mention('seed', options.seed or 0)}.",
    )


def _earlier_arms(mice: Enrolment) -> Iterator[Note]:
    """In a column, or as the names of blocks or sheets."""
    used = {**mice.strata, **mice.balanced}
    for header, cells in mice.dataset.others.items():
        given = cells[cells != ""] if cells.dtype == object else map(number, cells[cells >= 0])
        if _ARMS.search(header) and header not in used and (names := dict.fromkeys(given)):
            text = f"Each mouse's {header!r} was ignored: {listed(names, 4)}."
            text += " If those are arms that have been dosed, keep to them. If they are kinds"
            text += f" to share out evenly, give {mention('strata', header)}."
            yield Note("warning", "earlier_arms", text)


def _doubts(mice: Enrolment, drawn: Allocation, options: Options) -> Iterator[Note]:
    kept, dataset = drawn.arm >= 0, mice.dataset

    def named(which: Array, about: Array) -> str:
        return listed(
            (f"{a} ({b})" for a, b in zip(mice.animal[which], about[which], strict=True)), 8
        )

    redo = f"Before any mouse is dosed, you can leave one out with {mention('exclude')} and draw again."
    if (remarked := kept & (mice.remark != "")).any():
        text = f"Enrolled despite a remark: {named(remarked, mice.remark)}. {redo}"
        yield Note("warning", "remarks", text)
    ratio = np.where(kept, mice.volume, np.nan) / np.median(mice.volume[kept])
    if (unlike := (ratio > UNLIKE) | (ratio < 1 / UNLIKE)).any():
        sizes = np.array([*map(number, mice.volume)])
        text = f"Far from the others in size, so check the reading: {named(unlike, sizes)}. {redo}"
        yield Note("warning", "unlike_size", text)
    if np.ptp(dataset["day"]) and (missed := mice.reason == "not measured").any():
        text = f"Not measured on day {mice.day:g}, so left out: {listed(mice.animal[missed], 8)}."
        yield Note("warning", "not_measured", f"{text} {mention('start_day')} sets another day.")
    for name, column in balance.amounts(mice).items():
        if (blank := kept & np.isnan(column)).any():
            text = f"{name} is blank, so taken to be the mean, for {listed(mice.animal[blank], 8)}."
            yield Note("info", "blank_value", text)
    cages = [len(set(mice.cage[drawn.arm == place])) for place in range(len(options.arms))]
    if options.whole_cages and min(cages) < 2:
        text = "An arm has one cage, so its treatment cannot be told from its cage. Use more cages."
        yield Note("warning", "one_cage", text)
    if len(plain_controls(options.names)) != 1:
        text = "No one arm is plainly named as the control, so the analysis will ask which it is."
        yield Note("info", "control_unnamed", text)


def _methods(mice: Enrolment, drawn: Allocation, options: Options) -> str:
    kept, measure = drawn.arm >= 0, mice.dataset.measure
    sizes = np.bincount(drawn.arm[kept]).tolist()
    each = f"{sizes[0]} each" if len(set(sizes)) == 1 else listed(sizes, 40)
    weighed = np.isfinite(mice.weight).any() and measure != "body weight"
    balanced = [
        f"{measure} (mean and spread)",
        *(["body weight"] if weighed else []),
        *mice.balanced,
    ]
    spread = f"Each cage was {'kept whole' if options.whole_cages else 'spread over the arms'}."
    limits = options.min_volume or -np.inf, options.max_volume or np.inf
    spare = int((~kept & (mice.reason == "")).sum())
    flanked = np.bincount(mice.owner).max() > 1
    spared = count(spare, "spare mouse was", "spare mice were")
    return paragraph(
        f"Mice with a {measure} of {_size(mice, mice.volume[kept].min(), mice.volume[kept].max())} "
        f"were allocated at random to {listed(options.names, 40)} (n = {each}) by restricted "
        f"randomisation{f', stratified by {listed(mice.strata)}' if mice.strata else ''}, "
        f"balancing {listed(balanced)} (seed {options.seed}).",
        spread if any(mice.cage) else None,
        "A mouse's size was the mean of its tumours." if flanked else None,
        f"Sizes of {interval(*limits)} were eligible." if np.isfinite(limits).any() else None,
        f"Beforehand, {spared} left out ({_spare_rule(options)})." if spare else None,
    )
