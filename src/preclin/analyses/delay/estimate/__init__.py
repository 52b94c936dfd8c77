"""All the fits of one study. The planner calls the same methods on its batches."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from preclin.analyses.delay.estimate.comparison import OwnCurve
from preclin.analyses.delay.estimate.default import ConstantCV, DefaultFit
from preclin.analyses.delay.estimate.paper import WelchTest, welch_tests
from preclin.analyses.delay.estimate.rows import (
    comparison_rows,
    cure_rows,
    default_rows,
    delay_rows,
    paper_rows,
    quadratic_rows,
)
from preclin.analyses.delay.options import Options
from preclin.analyses.delay.prepare import DelayStudy
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.result import Estimate
from preclin.models.constant_cv import CV_RANGE

CHECKED_FOLDS = (3.0, 5.0, 10.0)
PUBLISHED = ("linear", "cox")
MISSING = Estimate("", "")


@dataclass(frozen=True)
class DelayEstimates:
    """Where too few tumours reached the endpoint there is no `fit`, and there are no `rows`.

    Attributes
    ----------
    study
        With the cures that the default found.
    fit
        The default's lines, or its curves if the response bends.
    method
        The one whose joint test is the verdict.
    directions
        For each kind after the reference, or for a lone kind's dose: 1 if the default's test clearly
        points to more delay or cure, −1 if to less, and otherwise 0.
    curves
        If the response bends, the curve of each kind that has untreated animals.
    without_slips
        The default on the animals whose times and doses look right, if any do not.
    folds
        With volume curves, the default at several multiples of the first volume.
    """

    study: DelayStudy
    fit: ConstantCV | None = None
    rows: Sequence[Estimate] = ()
    method: str = "constant_cv"
    directions: Sequence[int] = ()
    curves: Mapping[int, OwnCurve] = field(default_factory=dict)
    without_slips: "DelayEstimates | None" = None
    welch: Sequence[WelchTest] = ()
    folds: Sequence["DelayEstimates"] = ()

    @property
    def curved(self) -> bool:
        return bool(self.fit and self.fit.lines.bent)

    @property
    def published(self) -> bool:
        """Whether the verdict is one of the paper's."""
        return self.method in PUBLISHED

    @property
    def counts_cures(self) -> bool:
        return not self.published and bool(self.study.cured.any())

    @property
    def p(self) -> float:
        return self.find("joint_test", self.method).p

    def find(
        self, quantity: str, method: str, kind: int | None = None, versus: bool = False
    ) -> Estimate:
        """A kind's own value or its comparison with the reference; for no kind, the whole study's."""
        group = "" if kind is None else self.study.kinds[kind]
        key = quantity, group, self.study.kinds[0] if versus else ""
        return next((r for r in self.of(method) if (r.quantity, r.group, r.versus) == key), MISSING)

    def of(self, method: str) -> list[Estimate]:
        return [row for row in self.rows if row.method == method]

    @property
    def tested(self) -> bool:
        return math.isfinite(self.p)


def estimate(study: DelayStudy, options: Options) -> DelayEstimates:
    found = _default(study)
    if found.fit and not found.rows:
        raise InputError(
            "The times do not scatter around their lines, so no error can be estimated. Give each "
            "animal's own time, not means or copies of one animal."
        )
    if study.fold is not None:
        folds = sorted({study.fold, study.fold_that_works() or study.fold, *CHECKED_FOLDS})
        checks = [found if fold == study.fold else _default(study.at_fold(fold)) for fold in folds]
        found = replace(found, folds=checks)
    if not found.fit:
        return found
    if study.slips:
        found = replace(found, without_slips=_default(study.without(list(study.slips))))
    welch = welch_tests(study, options.tolerance)
    rows = [*found.rows, *_known(paper_rows(study, welch, options))]
    found = replace(found, rows=rows, welch=welch)
    if not options.published or study.lines.size == 1:
        return found
    for method in PUBLISHED:
        if (paper := replace(found, method=method)).tested:
            return paper
    raise InputError(
        "The paper's methods give no verdict here: linear regression cannot take censored animals, "
        f"and the Cox regression has no finite estimate. Leave out {mention('published', True)}."
    )


def _default(study: DelayStudy) -> DelayEstimates:
    fit = DefaultFit.of(study) if study.enough_events else None
    if not fit or not fit.straight.fit.converged[0]:
        return DelayEstimates(study)
    if fit.straight.fit.cv[0] < 1.01 * CV_RANGE[0]:
        return DelayEstimates(study, fit.straight)
    study = replace(study, cure=fit.batch.cure)
    found, rows = DelayEstimates(study, fit.straight), list(default_rows(study, fit))
    if fit.curved[0]:
        alone = {kind: study.alone(kind) for kind in range(len(study.kinds))}
        curves = {kind: OwnCurve.of(own) for kind, own in alone.items() if not own.dose.all()}
        quadratic = fit.quadratic()
        found = replace(found, fit=quadratic, curves=curves)
        rows += [*quadratic_rows(study, quadratic), *delay_rows(study, curves)]
    if study.cured.any():
        rows += cure_rows(study)
    if not fit.tested_straight[0]:
        compared, directions = comparison_rows(study, fit)
        found, rows = replace(found, method="common_curve", directions=directions), rows + compared
    return replace(found, rows=_known(rows))


def _known(rows: Iterable[Estimate]) -> list[Estimate]:
    return [row for row in rows if any(map(math.isfinite, (row.estimate, row.lower, row.upper)))]
