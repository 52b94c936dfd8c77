"""The curves so far, under their limit."""

import numpy as np

from preclin.analyses.monitor.estimate import Outlook
from preclin.analyses.monitor.explain.alerts import Alert, Kind, Writer
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.presentation.curves import joined, size_axis

MOST_CURVES = 150
COLOURS = {Kind.OVER: ("#CC1133", "At the limit"), Kind.NEAR: ("#E69F00", "May reach it")}


def curves_chart(writer: Writer, outlook: Outlook, role: str, found: list[Alert]) -> Chart:
    study, check = writer.study, outlook.checks[role]
    curves, sign = check.curves, 1 if role == "volume" else -1  # a loss is drawn downwards
    kinds = np.full(len(study.row), len(Kind))
    for alert in (alert for alert in found[::-1] if alert.role == role):
        kinds[alert.mouse] = alert.kind
    kind = kinds[curves.mouse]
    shown = np.zeros(len(kind), bool)
    shown[np.lexsort((outlook.gone[curves.mouse], kind))[:MOST_CURVES]] = True
    day = curves.day - study.origin[curves.mouse, None]
    # A slip would flatten every other curve.
    sound = np.where(check.slip, np.nan, check.level)[shown]
    top = max(np.nanmax(sound, initial=0), np.nan_to_num(check.limit))
    y = sign * np.clip(check.level, np.nanmin(sound, initial=0) - 5, 1.2 * top + 5 * (sign < 0))
    marks = [Mark("line", joined(day[shown]), joined(y[shown]), style="faint")]
    marks.append(Mark("points", day[curves.last][shown], y[curves.last][shown], style="faint"))
    for urgency, (colour, label) in COLOURS.items():
        if (own := shown & (kind == urgency)).any():
            marks.append(Mark("line", joined(day[own]), joined(y[own]), colour=colour, label=label))
            marks.append(Mark("points", day[curves.last][own], y[curves.last][own], colour=colour))
    if (slip := check.slip & shown[:, None]).any():
        marks.append(Mark("points", day[slip], y[slip], colour=0, symbol="cross", label="A slip?"))
    if np.isfinite(check.limit):
        marks.append(Mark("rule", y=[sign * check.limit], style="dashed", label="Limit"))
    caption = "" if shown.all() else f"The {MOST_CURVES} most urgent of {len(shown):,} curves."
    if role == "volume":
        axis = size_axis(study.dataset, log=False)
        return Chart("sizes", "Tumours so far", [Panel(marks)], Axis("Day"), axis, caption)
    axis = Axis(f"Change from the {writer.options.weight_from} weight, %")
    return Chart("weights", "Weights so far", [Panel(marks)], Axis("Day"), axis, caption)
