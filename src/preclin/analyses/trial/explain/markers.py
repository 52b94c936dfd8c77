"""The screen of markers: its line of the verdict, its figures and its tables."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from preclin.analyses.trial.estimate.markers import MarkerEffects
from preclin.analyses.trial.estimate.panel import middle
from preclin.analyses.trial.explain.report import looks
from preclin.analyses.trial.prepare import TrialStudy
from preclin.core.arrays import Array, positions
from preclin.core.chart import NEUTRAL, Axis, Chart, Colour, Mark, Panel
from preclin.core.dataset import Markers
from preclin.core.result import Estimate, Finding, Note, Table
from preclin.inference.adjust import adjust
from preclin.inference.contrasts import ALPHA
from preclin.inference.estimates import Estimates
from preclin.inference.screen import LEAST_APART
from preclin.presentation.sections import Interval, filled, of_rows
from preclin.presentation.wording import count, listed, p_equals, p_value, paragraph

MOST_ESTIMATES, EACH_DRUG = 10_000, 100  # a larger screen gives only so many rows for each drug
MOST_LISTED, MOST_DRAWN = 12, 6
GRID = 30  # a volcano draws one of the points that share a cell, of so many each way
EFFECT = "Change in effect, % per day"
MEANING = (
    "The change is in growth against the control: with the marker less without it, or for one SD "
    "more of a measured one. Under 0, the drug works better."
)
Test = tuple[int, int]  # an arm and a marker


@dataclass(frozen=True)
class MarkerReport:
    study: TrialStudy
    markers: Markers
    effects: MarkerEffects

    @cached_property
    def is_flag(self) -> Array:
        """Whether each marker is a yes or a no."""
        values = self.markers.values
        return ((values == 0) | (values == 1) | np.isnan(values)).all(axis=1)

    @cached_property
    def tested(self) -> Array:
        return np.isfinite(self.effects.fdr).sum(axis=0) > 0

    @cached_property
    def change(self) -> Array:
        """(arms, markers), in % per day, on a scale that markers of any unit share."""
        found = self.effects.found
        return 100 * found.slope * np.where(self.is_flag, 1, found.spread)

    @cached_property
    def ranked(self) -> tuple[Array, Array]:
        """The arm and the marker of every test, from the least p."""
        p = self.effects.found.p
        return np.divmod(np.argsort(p, None, "stable")[: np.isfinite(p).sum()], p.shape[1])

    @cached_property
    def leading(self) -> dict[int, int]:
        """Each drug's marker with the least p, from the drug with the least."""
        arms, markers = self.ranked
        first = np.sort(np.unique(arms, return_index=True)[1])
        return dict(zip(arms[first].tolist(), markers[first].tolist(), strict=True))

    def tests(self, kept: Array | slice) -> list[Test]:
        return list(zip(*(side[kept].tolist() for side in self.ranked), strict=True))

    def title(self, arm: int, marker: int) -> str:
        return f"{self.study.arms[arm]}: {self.markers.names[marker]}"

    def classes(self, marker: int) -> tuple[Array, dict[int, tuple[str, Colour]]]:
        """Each model's class by a marker, and the classes' labels and colours."""
        values, flags = self.markers.values[marker], self.is_flag[self.tested]
        high = values > (0 if self.is_flag[marker] else middle(values))
        labels = "Without the marker, or low", "With it, or in the upper half"
        if self.study.colour_by is not None or flags.all() or not flags.any():
            flag = self.is_flag[marker]
            labels = ("Without the marker", "With it") if flag else ("Up to the median", "Above it")
        kinds = {0: (labels[0], 5), 1: (labels[1], 1), 2: ("Not known", NEUTRAL)}
        return np.where(np.isnan(values), 2, high), {**kinds}

    def finding(self) -> Finding:
        effects, tested = self.effects, int(self.tested.sum())
        clear, leads = (self.tests(q[self.ranked] < ALPHA) for q in (effects.overall, effects.fdr))
        drugs = count(effects.drugs, "drug")
        scope = f"{count(tested, 'marker')} of {self.markers.file} tested, for {drugs}."
        named = listed(map(self._in_words, (clear or leads or self.tests(slice(1)))[:2]))
        if clear:
            (arm, marker), more = clear[0], count(len(clear) - 1, "more link is", "more links are")
            headline = (
                f"{self.markers.names[marker]} goes with the response to {self.study.arms[arm]}"
            )
            headline += f", and {more} clear." if clear[1:] else "."
            return Finding("Markers", headline, f"{scope} The clearest: {named}.")
        chance = f"These pass within one drug, as chance often allows among {drugs}"
        detail = f"{scope} {chance if leads else 'The nearest'}: {named}."
        return Finding("Markers", "None clearly goes with a drug's effect.", detail)

    def _in_words(self, test: Test) -> str:
        (arm, marker), found = test, self.effects.found
        name = ("" if self.is_flag[marker] else "higher ") + self.markers.names[marker]
        how = "better" if found.agreement[test] < 0 else "worse"
        return (
            f"models with {name} responded {how} to {self.study.arms[arm]} "
            f"({p_equals(found.p[test])}; false discovery rate {p_value(self.effects.fdr[test])})"
        )

    def estimates(self) -> list[Estimate]:
        (arms, markers), study = self.ranked, self.study
        kept = (len(arms) <= MOST_ESTIMATES) | (markers == study.colour_by)
        kept |= positions(arms) < min(EACH_DRUG, MOST_ESTIMATES / self.effects.drugs)
        found, rows = self._numbers(tests := self.tests(kept)), []
        columns = (column.tolist() for column in vars(found).values())
        for (arm, marker), *numbers in zip(tests, *columns, strict=True):
            names = self.markers.names[marker], study.arms[arm], study.arms[study.control]
            unit = "log per day" if self.is_flag[marker] else "log per day, per unit of the marker"
            rows.append(Estimate("marker_effect", "rank", *names, *numbers, unit))  # type: ignore[call-arg]
        return rows

    def _numbers(self, tests: list[Test]) -> Estimates:
        found, at = self.effects.found, tuple(np.array(tests, int).reshape(-1, 2).T)
        wald = Estimates.wald(found.slope[at], found.se[at], found.df[at])
        return replace(wald, p=found.p[at], p_adjusted=self.effects.fdr[at])

    def items(self) -> list[Chart | Table]:
        return filled(self._volcano(), self._own_plots(), self._leaders(), *self._named())

    def _leaders(self) -> Table:
        tests = self.tests(slice(MOST_LISTED))
        caption = (
            f"{MEANING} The false discovery rate allows for all of one drug's markers. These were "
            "picked for their p, so their changes are overstated. markers.csv has every test."
        )
        rates = [self.effects.fdr[test] for test in tests]
        heading = "leading_markers", "The leading markers", "False discovery rate"
        return self._table(*heading, tests, rates, caption)

    def _named(self) -> Iterator[Table]:
        if (marker := self.study.colour_by) is not None:
            tests = self.tests(self.ranked[1] == marker)
            holm = adjust(self._numbers(tests).p, "holm").tolist()
            caption = (
                "Adjusted by Holm for the drugs alone, which holds only if the marker was chosen "
                "before the responses were seen."
            )
            heading = "named_marker", f"{self.markers.names[marker]} and each drug", "Adjusted p"
            yield self._table(*heading, tests, holm, caption)

    def _table(
        self, key: str, title: str, last: str, tests: list[Test], adjusted: list, caption: str
    ) -> Table:
        found, numbers = self.effects.found, self._numbers(tests)
        rows: list[list] = []
        for place, (arm, marker) in enumerate(tests):
            one, flag = numbers[place], self.is_flag[marker]
            scale = 100 * (1 if flag else found.spread[arm, marker])
            change = Interval(*(scale * float(n) for n in (one.estimate, one.lower, one.upper)))
            known = np.isfinite(self.effects.responses[arm])
            having = int(np.nansum(self.markers.values[marker, known])) if flag else None
            names = self.markers.names[marker], self.study.arms[arm]
            models = int(found.units[arm, marker]), having
            rows.append([*names, *models, change, float(one.p), adjusted[place]])
        columns = ["Marker", "Drug", "Models", "With it", EFFECT, "p", last]
        if all(row[3] is None for row in rows):
            for row in (*rows, columns):
                del row[3]
        return of_rows(key, title, columns, rows, caption, {EFFECT: ".1f", "p": "p", last: "p"})

    def _volcano(self) -> Chart:
        panels, found = [], self.effects.found
        for arm, marker in [*self.leading.items()][:MOST_DRAWN]:
            own = self.ranked[1][self.ranked[0] == arm]
            x, y = self.change[arm, own], -np.log10(np.maximum(found.p[arm, own], 1e-300))
            cells = [np.round(GRID * values / (np.ptp(values) or 1)) for values in (x, y)]
            drawn = np.unique(cells[0] + 1j * cells[1], return_index=True)[1]
            passed = drawn[self.effects.fdr[arm, own[drawn]] < ALPHA]
            marks = [
                Mark("rule", x=[0], style="faint"),
                Mark("rule", y=[-np.log10(ALPHA / len(own))], style="dashed"),
                Mark("points", x[drawn], y[drawn], style="faint"),
            ]
            if passed.size:
                label = "False discovery rate under 5%"
                marks.append(Mark("points", x[passed], y[passed], colour=1, label=label))
            marks.append(
                Mark("points", x[:1], y[:1], colour=0, symbol="square", label="The one named")
            )
            panels.append(Panel(marks, self.title(arm, marker)))
        caption = paragraph(
            "Each point is a marker. One above the dashed line passes by itself, within its drug.",
            "To the left, the drug works better with the marker, or with more of it.",
            "Only the leading drugs are drawn." if self.effects.drugs > MOST_DRAWN else "",
        )
        axes = Axis(EFFECT), Axis("Evidence, −log₁₀ p")
        return Chart("volcano", "Every marker against each drug", panels, *axes, caption)

    def _own_plots(self) -> Chart:
        panels, study = [], self.study
        for arm, marker in self.tests(slice(MOST_DRAWN)):
            x, y = self.markers.values[marker], 100 * self.effects.responses[arm]
            x = np.where(np.isfinite(y), x, np.nan)
            axis = Axis(self.markers.names[marker])
            if self.is_flag[marker]:
                x = x + np.arange(len(x)) * 0.618 % 1 / 2 - 0.25  # so that points hide no others
                axis = replace(axis, categories=("Without", "With"))
            marks = [Mark("rule", y=[0], style="faint")]
            for subgroup, (label, colour) in looks(study).items():
                if (own := (study.layout.subgroup == subgroup) & np.isfinite(x)).any():
                    marks.append(Mark("points", x[own], y[own], colour=colour, label=label))
            panels.append(Panel(marks, study.arms[arm], axis))
        y_axis, caption = Axis("Growth against control, % per day"), "Each point is a model."
        return Chart(
            "leading_plots",
            "The leading markers, model by model",
            panels,
            y=y_axis,
            caption=caption,
        )

    def sheets(self) -> list[Table]:
        (arms, markers), found = self.ranked, self.effects.found
        columns = {
            "marker": np.array(self.markers.names, object)[markers],
            "group": np.array(self.study.arms, object)[arms],
            "models": found.units[self.ranked].astype(int),
            **{"estimate": found.slope[self.ranked], "se": found.se[self.ranked]},
            **{"p": found.p[self.ranked], "p_adjusted": self.effects.fdr[self.ranked]},
        }
        rows = list(zip(*(column.tolist() for column in columns.values()), strict=True))
        caption = (
            "The estimate is the change in log growth per day against the control, for one unit of "
            "the marker. The adjusted p is the false discovery rate within the drug."
        )
        lone = [(name, side) for side, names in self._unmatched().items() for name in names]
        return [
            Table("markers", "Every marker and drug", [*columns], rows, caption, file="csv"),
            Table("unmatched_models", "Models that do not match", ["Name", "Found"], lone),
        ]

    def _unmatched(self) -> dict[str, list[str]]:
        lacking = np.compress(np.isnan(self.markers.values).all(axis=0), self.markers.models)
        return {
            f"In the trial, with no markers in {self.markers.file}": lacking.tolist(),
            f"In {self.markers.file}, but not in the trial": [*self.markers.strangers],
        }

    def notes(self) -> Iterator[Note]:
        lone = {side: names for side, names in self._unmatched().items() if names}
        if lone:
            sides = " ".join(f"{side}: {listed(names, 10)}." for side, names in lone.items())
            text = f"Models that do not match are left out of the screen. {sides}"
            yield Note("warning", "models_unmatched", f"{text} The workbook lists them.")
        if (idle := ~self.tested).any():
            text = (
                f"Not tested, as fewer than {LEAST_APART} models differ from the rest of their "
                f"subgroup: {listed(np.compress(idle, self.markers.names), 4)}."
            )
            yield Note("info", "markers_not_tested", text)

    def methods(self) -> str:
        within = ", within subgroups" if len(self.study.subgroups) > 1 else ""
        return (
            "Each marker was tested against the models' own effects of each drug by Kendall's rank "
            f"test (for two classes, the Mann-Whitney test){within}, each two models being compared "
            "over the days that both were followed, with two-sided saddlepoint "
            "permutation p-values and least-squares estimates. False discovery rates were Benjamini "
            "and Hochberg's within each drug; a marker was reported if its rate was under 5% divided "
            "by the number of drugs."
        )
