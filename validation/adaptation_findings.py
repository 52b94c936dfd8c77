"""The findings of Browning et al. (2025), rebuilt from simulated experiments as eight figures."""

from dataclasses import replace

import numpy as np

from preclin.analyses.adaptation.estimate import velocity
from preclin.analyses.adaptation.estimate.fit import fit_model
from preclin.analyses.adaptation.estimate.maximum import best_model, maximise
from preclin.analyses.adaptation.estimate.model import CellModel
from preclin.analyses.adaptation.estimate.parameters import CELLS, MARKER_SD, NOISE, RATES, SPEED
from preclin.analyses.adaptation.explain import charts
from preclin.analyses.adaptation.explain.verdict import value
from preclin.analyses.adaptation.options import PAPER_VIEW, Options, Scenario
from preclin.analyses.adaptation.simulate import simulate
from preclin.api import cells
from preclin.api.cells import Continuous, Founders, TwoState
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.core.result import Estimate
from preclin.inference.profile import profile_parameters
from preclin.inference.search import one_problem
from preclin.report.figures import draw
from validation._tables import print_table

PLATE = Founders.seeded(1000, PAPER_VIEW)
KNOWN = Options(seeded_cells=1000, view_fraction=PAPER_VIEW)
PROFILED = replace(KNOWN, method="maximum_likelihood")
DAY, COUNT, DENSITY = Axis("Day"), Axis("Cells in view"), Axis("Relative density")
TRUTH = vars(Scenario())


def run(quick, workers, out):
    """`quick` leaves out the three findings that take longest."""
    out.mkdir(parents=True, exist_ok=True)
    lines, missed = [], []
    for number, finding in enumerate(FINDINGS, 1):
        if quick and finding in (standard_design, end_days, many_wells):
            continue
        chart, text, held = finding()
        (out / f"adaptation_{number}_{chart.key}.svg").write_text(draw(chart), encoding="utf-8")
        lines.append([number, chart.title, text])
        if not held:
            missed.append(f"adaptation, finding {number}: {text}")
    print_table(["", "Finding", "Ours"], lines)
    return missed


def fitted(options, **scenario):
    rng = np.random.default_rng(1)
    return fit_model(simulate(Scenario(**scenario), rng, 1)[0], options).sampled(options, rng)


def row_of(fit, parameter, method="maximum_likelihood"):
    return fit.rows(method)[parameter.name]


def posterior_panel(fit, parameter):
    index = fit.model.names.index(parameter.name)
    panel = charts.posterior_panel(parameter, fit.posterior.draws[:, index], fit.best.x[index])
    truth = Mark("rule", [TRUTH[parameter.name]], colour=2, label="Truth")
    return replace(panel, marks=[*panel.marks, truth], y=DENSITY)


def noise_profile(options, colour, label, **scenario):
    """The noise alone is profiled, as each likelihood of a large experiment is slow."""
    rng = np.random.default_rng(1)
    model = CellModel.of(simulate(Scenario(**scenario), rng, 1)[0], options)
    best = maximise(model, [TRUTH | scenario], rng, restarts=0)
    deviance = one_problem(lambda x: -2 * model.log_likelihood(x))
    settings = {"scale": best.scale(), "limits": model.box, "points": 6, "tolerance": 0.01}
    found = profile_parameters(
        deviance, best.x, parameters=[model.names.index(NOISE.name)], **settings
    )
    lower, upper = (
        np.exp(end[0]) if np.isfinite(end[0]) else np.nan for end in (found.lower, found.upper)
    )
    row = Estimate(NOISE.name, "", estimate=best.values[NOISE.name], lower=lower, upper=upper)
    x, y = charts.profile_line(found, 0)
    return Mark("line", np.exp(x), y, colour=colour, label=label), row


def agreement():
    days, panels, worst = np.arange(29.0), [], 0.0
    for schedule in ("continuous", "7 on 7 off"):
        counts = cells.simulate(Continuous(), days, schedule, founders=PLATE, wells=1000).counts
        distribution = cells.count_distribution(
            Continuous(), days, schedule, founders=PLATE, most=500
        ).cumsum(axis=1)
        seen = (counts[..., None] <= np.arange(501)).mean(axis=0)
        worst = max(worst, abs(seen - distribution).max())
        marks = [
            charts.on_drug(cells.parse_schedule(schedule), 28.0),
            *charts.band(days, counts, 0, "Simulated"),
        ]
        for level in (0.025, 0.5, 0.975):
            marks.append(
                Mark(
                    "line",
                    days,
                    (distribution < level).sum(axis=1),
                    colour=1,
                    style="dashed",
                    label="Computed",
                )
            )
        panels.append(Panel(marks, f"Median and 95% of wells: {schedule}", DAY, COUNT))
    for schedule, when in (("continuous", [0, 2, 7]), ("7 on 7 off", [8, 10, 14])):
        run = cells.simulate(Continuous(), when, schedule, founders=500)
        expected, marks = cells.population(Continuous(), when, schedule), []
        for sample, x, y in zip(run.phenotypes, expected.phenotype, expected.density, strict=True):
            heights, edges = np.histogram(sample, 14, density=True)
            marks.append(Mark("step", edges, np.append(heights, 0), colour=0))
            marks.append(Mark("line", x[40:89], y[40:89], colour=1, style="dashed"))
        panels.append(Panel(marks, f"Days {when}: {schedule}", Axis("Phenotype"), Axis("Density")))
    means = [
        PLATE.mean * cells.population(Continuous(), 7, drug, start).growth[0]
        for start in ("sensitive", "resistant")
        for drug in ("off", "on")
    ]
    text = f"Distribution functions differ by at most {worst:.3f} (1,000 wells, 28 days). Day-7 means: "
    chart = Chart("agreement", "The computed distributions match the simulated cells", panels)
    return chart, text + ", ".join(f"{mean:.4f}" for mean in means), worst < 0.07


def standard_design():
    fit, days, marks = fitted(KNOWN), np.linspace(0, 7, 71), []
    for colour, factor in enumerate((0.1, 0.2, 0.5, 1, 2)):
        found = cells.population(Continuous(phenotypic_noise=0.05 * factor), days)
        marks.append(
            Mark("line", days, found.divisions, colour=colour + 3, label=f"Noise × {factor}")
        )
        marks.append(Mark("line", days, found.deaths, colour=colour + 3, style="dashed"))
    rates = Panel(
        marks, "Divisions, and deaths (dashed)", DAY, Axis("Per cell and day", limits=(0, 0.1))
    )
    panels = [*(posterior_panel(fit, parameter) for parameter in CELLS), rates]
    identified = sum(_bounded(row_of(fit, p, "posterior")) for p in CELLS[:5])
    noise = row_of(fit, NOISE, "posterior")
    chart = Chart("identifiability", "Counts identify five parameters, but not the noise", panels)
    text = f"{identified} of 5 identified; noise {value(noise)}"
    return chart, text, identified == 5 and not np.isfinite(noise.lower)


def end_days():
    designs = {f"Days {', '.join(map(str, d))}": {"days": d} for d in ((3,), (1, 5), (1, 3, 5, 7))}
    designs["Days 1 to 7"] = {"days": tuple(range(1, 8))}
    designs["Time series"] = {"readout": "time_series", "wells": 192}
    fits, panels = [fitted(PROFILED, **design) for design in designs.values()], []
    for parameter in CELLS:
        found = [row_of(fit, parameter) for fit in fits]
        x, lower, upper = np.transpose([(row.estimate, row.lower, row.upper) for row in found])
        marks = [
            Mark("intervals", x, np.arange(len(fits)), lower, upper, colour=0),
            Mark("rule", [TRUTH[parameter.name]], colour=2, label="Truth"),
        ]
        panels.append(Panel(marks, parameter.label, Axis(parameter.unit, parameter.log)))
    counts = [
        sum(_bounded(row_of(fit, p, "maximum_likelihood")) for p in CELLS[:5]) for fit in fits
    ]
    text = "; ".join(f"{name}: {n} of 5" for name, n in zip(designs, counts, strict=True))
    chart = Chart(
        "end_days",
        "Fewer end days are less precise",
        panels,
        y=Axis(categories=tuple(designs)),
    )
    return (
        chart,
        f"{text}. Noise from the series: {value(row_of(fits[-1], NOISE))}",
        min(counts[2:]) == 5,
    )


def many_wells():
    design = {"wells": 768, "days": tuple(np.arange(1, 15) / 2)}
    errors = {"miscount_share": 0.1, "miscount_base": 5}
    first, plain = noise_profile(KNOWN, 0, "Exact counts", **design)
    second, miscounted = noise_profile(
        replace(KNOWN, miscounting=True), 1, "Miscounted", **design, **errors
    )
    marks = [
        first,
        second,
        Mark("rule", y=[1.96], style="dashed"),
        Mark("rule", [0.05], colour=2, label="Truth"),
    ]
    axes = Axis(NOISE.label, log=True), Axis("√(likelihood-ratio statistic)", limits=(0, 4))
    chart = Chart("many_wells", "What 43,008 wells say of the noise", [Panel(marks)], *axes)
    return chart, f"Noise {value(plain)}; miscounted, {value(miscounted)}", np.isfinite(plain.upper)


def event_times():
    fit = fitted(Options(), readout="events")
    rates = charts.over_time(fit, np.random.default_rng(1))[0].panels[0]
    panels = [replace(rates, x=DAY, y=Axis("Per cell and day")), posterior_panel(fit, NOISE)]
    noise = row_of(fit, NOISE, "posterior")
    chart = Chart("event_times", "Times of division and death identify the noise", panels)
    return chart, f"Noise {value(noise)}", noise.upper / noise.lower < 1.5


def markers():
    held = tuple(f"{parameter.name}={TRUTH[parameter.name]}" for parameter in (*RATES, SPEED))
    panels, found = [], []
    for shape in ("normal", "skewed"):
        fit = fitted(Options(hold=held, marker_noise=shape), readout="marker")
        x, y = np.exp(fit.draws(1500, np.random.default_rng(1))[:, :2].T)
        marks = [Mark("points", x, y, style="faint", label="Posterior draws")]
        marks.append(Mark("points", [0.05], [0.25], colour=2, symbol="square", label="Truth"))
        panels.append(Panel(marks, f"Noise taken as {shape}"))
        found.append(row_of(fit, NOISE, "posterior"))
    axes = Axis(NOISE.label, log=True), Axis(MARKER_SD.label, log=True)
    chart = Chart("markers", "A marker cannot part the cells' noise from its own", panels, *axes)
    text = f"Noise {value(found[0])}; with the skewness unknown, {value(found[1])}"
    return chart, text, not any(np.isfinite(row.lower) for row in found)


def velocities():
    rng = np.random.default_rng(1)
    options = replace(
        KNOWN, published=True, hold=("rate_sensitive_on=-0.3", "rate_resistant_on=0.1")
    )
    found = velocity.fit_shapes(
        best_model(simulate(Scenario(), rng, 1)[0], options, rng), options, rng
    )
    p, names = found.p[1:].clip(1e-4), velocity.ZEROED[1:]
    tests = [Mark("points", p, np.arange(14), colour=0), Mark("rule", [0.05], style="dashed")]
    x, days = np.linspace(0, 0.999, 50), np.linspace(0, 7, 36)
    a, b, c, d = found.x[:, :4].T[..., None]
    speeds = charts.shape_marks(found, x, a + (1 - x) * (b + c * x + d * x**2))
    panels = [
        Panel(
            tests,
            "Tests",
            Axis("p, or 0.0001 if less", log=True),
            Axis("Coefficients set to 0", categories=names),
        ),
        Panel(speeds, "Velocities that fit", Axis("Phenotype"), Axis("Per day")),
        Panel(
            charts.shape_marks(found, days, found.curves(days)[0]),
            "Their paths",
            DAY,
            Axis("Phenotype"),
        ),
    ]
    chart = Chart("velocities", "Many velocities fit, with similar paths", panels)
    return (
        chart,
        f"Rejected: {', '.join(found.rejected)}",
        {"ab", "abc", "abd"} <= set(found.rejected),
    )


def two_states():
    jumping, panels, worst, n = TwoState(), [], 0.0, np.arange(101)
    drifting = jumping.matching(0.05)
    styles = (
        {"colour": 0, "label": "Two states"},
        {"colour": 1, "style": "dashed", "label": "Continuous"},
    )
    for schedule, last in (
        ("continuous", 7),
        ("1 on 1 off", 14),
        ("2 on 2 off", 14),
        ("4 on 4 off", 14),
    ):
        days = np.arange(last + 1.0)
        means = [
            cells.count_distribution(jumping, days, schedule, founders=PLATE, most=400)
            @ np.arange(401),
            PLATE.mean * cells.population(drifting, days, schedule).growth,
        ]
        worst = max(worst, abs(means[0] / means[1] - 1).max())
        marks = [
            Mark("line", days, mean, **style) for mean, style in zip(means, styles, strict=True)
        ]
        panels.append(
            Panel(
                [charts.on_drug(cells.parse_schedule(schedule), last), *marks],
                f"Mean: {schedule}",
                DAY,
                COUNT,
            )
        )
    chances = [
        cells.count_distribution(model, [3, 7], founders=PLATE) for model in (jumping, drifting)
    ]
    for index, day in enumerate((3, 7)):
        marks = [
            Mark("line", n[:35], distribution[index, :35], **style)
            for distribution, style in zip(chances, styles, strict=True)
        ]
        panels.append(Panel(marks, f"On drug, day {day}", COUNT, Axis("Probability")))
    mean, variances = (
        chances[0][1] @ n,
        [distribution[1] @ (n - distribution[1] @ n) ** 2 for distribution in chances],
    )
    text = (
        f"Means agree to {worst:.0e}. On day 7: mean {mean:.4f}, variances {variances[0]:.2f} and "
        f"{variances[1]:.2f}, total variation {abs(chances[0][1] - chances[1][1]).sum() / 2:.3f}"
    )
    return (
        Chart("two_states", "Two-state and continuous cells have the same means", panels),
        text,
        worst < 1e-6,
    )


FINDINGS = (
    agreement,
    standard_design,
    end_days,
    many_wells,
    event_times,
    markers,
    velocities,
    two_states,
)


def _bounded(row):
    return np.isfinite([row.lower, row.upper]).all()
