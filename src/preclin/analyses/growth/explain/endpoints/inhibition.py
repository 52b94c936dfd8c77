"""T/C and the kinds of TGI that come from the arms' mean readings on one day."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from preclin.analyses.growth.explain.endpoints.part import OBSERVED, Endpoints
from preclin.analyses.growth.explain.outline import EFFECTS, OTHER
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.result import Estimate, Note, Section
from preclin.inference.contrasts import t_critical
from preclin.inference.ratios import fieller, welch_df
from preclin.presentation.sections import of_rows
from preclin.presentation.wording import listed, paragraph
from preclin.tumours.mice import Mice

HEADINGS = {
    "t_over_c": "T/C, %",
    "tgi_change": "TGI from change, %",
    "tgi_relative": "TGI, relative, %",
    "tgi_area": "TGI from area, %",
}
TGI = (
    "TGI is the share of the controls' mean gain in size that the treatment prevented, "
    "1 − (T − T0)/(C − C0). Over 100% is shrinkage."
)
DAY = "The day is the last before either arm lost a mouse for size; {} sets another."
Ratio = tuple[float, float, float]  # with its 95% limits


@dataclass(frozen=True)
class Sample:
    """The mice of one arm that were on study on a day: their first and present sizes, and gain."""

    first: Array
    now: Array
    gained_area: Array
    enrolled: int
    lost_for_size: int

    @classmethod
    def of(cls, mice: Mice, arm: int, day: float) -> "Sample":
        own = mice.arm == arm
        first, now = mice.value[own, 0], mice.on([day], mice.value, own)[:, 0]
        gained = mice.area_until(day, own) - first * (day - mice.day[own, 0])
        kept, lost = np.isfinite(gained), mice.for_size & (mice.last_day < day)
        lost &= np.isfinite(mice.day[:, 1])
        return cls(first[kept], now[kept], gained[kept], int(own.sum()), int((own & lost).sum()))


@dataclass(frozen=True)
class DayComparison:
    """A treated arm and the control on one day."""

    name: str
    day: float
    treated: Sample
    control: Sample

    @property
    def survivors_only(self) -> bool:
        return bool(self.treated.lost_for_size or self.control.lost_for_size)

    @property
    def when(self) -> str:
        return f"{self.day:g}, survivors only" if self.survivors_only else f"{self.day:g}"

    def ratios(self) -> dict[str, Ratio | str]:
        """Treated over control for each quantity, or the reason why there is no such ratio."""
        t, c = self.treated, self.control
        if any(len(sample.now) < min(2, sample.enrolled) for sample in (t, c)):
            return dict.fromkeys(HEADINGS, "too few mice were followed to that day")
        if not c.now.any():
            return dict.fromkeys(HEADINGS, "the control tumours were too small to measure")
        relative: Ratio | str = "some first readings were too small to measure"
        if t.first.all() and c.first.all():
            relative = _ratio_of_sizes(t.now, c.now, t.first, c.first)
        return {
            "t_over_c": _ratio_of_sizes(t.now, c.now, np.ones_like(t.now), np.ones_like(c.now)),
            "tgi_change": _ratio_of_gains(t.now - t.first, c.now - c.first),
            "tgi_relative": relative,
            "tgi_area": _ratio_of_gains(t.gained_area, c.gained_area),
        }


def _ratio_of_sizes(t: Array, c: Array, t0: Array, c0: Array) -> Ratio:
    """(T/T0)/(C/C0), by the delta method on its logarithm with Welch's df."""
    ratio = t.mean() / t0.mean() / (c.mean() / c0.mean())
    if ratio == 0 or min(len(t), len(c)) < 2:
        return ratio, math.nan, math.nan
    vt, vc = ((v / v.mean() - v0 / v0.mean()).var(ddof=1) / len(v) for v, v0 in ((t, t0), (c, c0)))
    margin = np.exp(t_critical(welch_df(vt, vc, (len(t), len(c)))) * np.sqrt(vt + vc))
    return ratio, ratio / margin, ratio * margin


def _ratio_of_gains(t: Array, c: Array) -> Ratio | str:
    """Of two means, with Fieller's interval. It means nothing unless the control grew."""
    no_growth = "the controls did not clearly grow"
    if c.mean() <= 0:
        return no_growth
    ratio = t.mean() / c.mean()
    if min(len(t), len(c)) < 2:
        return ratio, math.nan, math.nan
    vt, vc = (gain.var(ddof=1) / len(gain) for gain in (t, c))
    if c.min() <= 0 and c.mean() < t_critical(len(c) - 1) * np.sqrt(vc):
        return no_growth
    df = welch_df(vt, ratio**2 * vc, (len(t), len(c)))
    lower, upper = fieller(t.mean(), c.mean(), (vt, np.zeros(()), vc), t_critical(df))
    return ratio, float(lower), float(upper)


def inhibition(mice: Mice, asked: float | None, latest: float) -> Endpoints:
    """On the day asked for, or else each arm's last whole day up to `latest`."""
    first, last = np.nanmin(mice.day), np.nanmax(mice.day)
    if asked is not None and not first < asked <= last:
        raise InputError(
            f"{mention('endpoint_day')} needs a day after {first:g} and up to {last:g}."
        )
    pairs = []
    for arm in mice.treated:
        day = min(latest, *mice.whole_until[[arm, mice.control]]) if asked is None else asked
        samples = (Sample.of(mice, place, day) for place in (arm, mice.control))
        pairs.append(DayComparison(mice.arms[arm], float(day), *samples))
    if not pairs:
        return Endpoints()
    estimates, rows = [], []
    declined: dict[str, dict[str, None]] = {}
    for pair in pairs:
        cells: list[Estimate | str] = []
        for quantity, ratio in pair.ratios().items():
            if isinstance(ratio, str):
                declined.setdefault(ratio, {})[pair.name] = None
                cells.append("not defined")
            else:
                estimates.append(_estimate(quantity, ratio, pair, mice.arms[mice.control]))
                cells.append(estimates[-1])
        name = f"{pair.name}, survivors only" if pair.survivors_only else pair.name
        rows.append([name, pair.day, len(pair.treated.now), len(pair.control.now), *cells])
    reasons = [f"Not defined for {listed(arms)}, as {why}." for why, arms in declined.items()]
    notes = [Note("info", "tgi_declined", f"T/C and TGI. {reason}") for reason in reasons]
    columns = ["Arm", "Day", "Mice", "Controls", *HEADINGS.values()]
    formats = {"Day": "g", **dict.fromkeys([*HEADINGS.values(), "TGI, %"], ".0f")}
    caption = paragraph(*reasons, _caption(first))
    every = of_rows("tgi", "T/C and other TGIs, from the means", columns, rows, caption, formats)
    usual = [[*row[:4], row[5]] for row in rows]
    caption = paragraph(TGI, DAY.format(mention("endpoint_day")) if asked is None else "")
    title, columns = "Tumour growth inhibition (TGI)", [*columns[:4], "TGI, %"]
    one = of_rows("inhibition", title, columns, usual, caption, formats)
    sections = [Section(EFFECTS, [one]), Section(OTHER, [every])]
    methods = (
        "T/C and TGI came from the arms' mean readings, with unadjusted delta-method (sizes) or "
        "Fieller (gains) intervals."
    )
    return Endpoints(sections, estimates, [*notes, *_survivors(pairs)], methods=methods)


def _estimate(quantity: str, ratio: Ratio, pair: DayComparison, control: str) -> Estimate:
    value, lower, upper = (100 * float(number) for number in ratio)
    row = Estimate(quantity, OBSERVED, f"day {pair.when}", pair.name, control, unit="%")
    if quantity == "t_over_c":
        return replace(row, estimate=value, lower=lower, upper=upper)
    return replace(row, estimate=100 - value, lower=100 - upper, upper=100 - lower)


def _caption(first: float) -> str:
    return (
        "T and C are the treated and control means on that day, and T0 and C0 the same mice's "
        f"readings at the baseline, day {first:g}. TGI from change is 1 − (T − T0)/(C − C0), and "
        "passes 100% when tumours shrink. Relative TGI is 1 − (T/T0)/(C/C0). TGI from area "
        "compares the areas under T − T0 and C − C0. The 95% intervals are for one arm at a time."
    )


def _survivors(pairs: list[DayComparison]) -> Iterator[Note]:
    shown = [p for p in pairs if p.survivors_only and not isinstance(p.ratios()["t_over_c"], str)]
    if shown:
        samples = {"the control": shown[0].control} | {pair.name: pair.treated for pair in shown}
        lost = [
            f"{name} ({sample.lost_for_size} of {sample.enrolled})"
            for name, sample in samples.items()
            if sample.lost_for_size
        ]
        text = (
            f"By day {shown[0].day:g} mice with large tumours were missing from {listed(lost)}. "
            "T/C and TGI on that day compare survivors, whose means understate growth. Leave out "
            f"{mention('endpoint_day')}, or quote the TGI of the fitted curves."
        )
        yield Note("warning", "survivors_only", text)
