"""All the fits of one study. The planner calls the same methods on its batches."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from preclin.analyses.delay.estimate.default import ConstantCV, DefaultFit
from preclin.analyses.delay.estimate.paper import WelchTest, welch_tests
from preclin.analyses.delay.estimate.rows import default_rows, paper_rows
from preclin.analyses.delay.options import Options
from preclin.analyses.delay.prepare import DelayStudy
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.result import Estimate
from preclin.models.constant_cv import CV_RANGE

CHECKED_FOLDS = (3.0, 5.0, 10.0)
MISSING = Estimate("", "")


@dataclass(frozen=True)
class DelayEstimates:
    """Where too few tumours reached the endpoint there is no `fit`, and there are no `rows`.

    Attributes
    ----------
    fit
        The default's lines, or its curves if the response bends.
    method
        The one whose joint test is the verdict.
    folds
        With volume curves, the default at several multiples of the first volume.
    """

    study: DelayStudy
    fit: ConstantCV | None = None
    rows: Sequence[Estimate] = ()
    method: str = "constant_cv"
    welch: Sequence[WelchTest] = ()
    folds: Sequence["DelayEstimates"] = ()

    @property
    def curved(self) -> bool:
        return bool(self.fit and self.fit.lines.bent)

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

    def tests(self, method: str) -> bool:
        return math.isfinite(self.find("joint_test", method).p)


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
    welch = welch_tests(study, options.tolerance)
    rows = [*found.rows, *_known(paper_rows(study, welch, options))]
    found = replace(found, rows=rows, welch=welch)
    if not options.published or study.lines.size == 1:
        return found
    if method := next(filter(found.tests, ("linear", "cox")), None):
        return replace(found, method=method)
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
    found = DelayEstimates(study, fit.quadratic or fit.straight, _known(default_rows(study, fit)))
    as_curves = len(study.kinds) > 1 and found.tests("linear_quadratic")
    return replace(found, method="linear_quadratic") if as_curves else found


def _known(rows: Iterable[Estimate]) -> list[Estimate]:
    return [row for row in rows if any(map(math.isfinite, (row.estimate, row.lower, row.upper)))]
