"""The monitor's forecast on real studies, cut off at each visit, against the reading that followed.

The forecast's constants were set on one half of the studies (`tune`); the tables are of the other.
"""

from dataclasses import fields, replace

import numpy as np
import pandas as pd
from scipy import optimize, special

import preclin
from preclin.analyses.monitor.estimate import estimate, forecast
from preclin.analyses.monitor.options import Options
from preclin.analyses.monitor.prepare import prepare
from validation._tables import DATA, print_table

LIMITS = list(zip((500, 1000, 1500, 2000), (5, 10, 15, 20), strict=True))  # mm³, and percent
UNITS = {"volume": "mm³", "body_weight": "%"}
NEAR = {"volume": 0.8, "body_weight": 0.75}  # of the limit, from which the naive rule lists a mouse
LAST_DAY = 100
ENOUGH = 300  # mice that reached a limit, to judge the chances by: they come in clusters
BANDS = (0, 0.01, 0.05, 0.2, 0.4, 0.6, 0.8, 1)


def _table(name, **columns):
    table = pd.read_csv(DATA / name, sep="\t" if name.endswith("txt") else ",")
    return pd.DataFrame({role: table[header] for role, header in columns.items()})


def sources(tuning):
    """Tables by name. No study is in both halves."""
    maeve = {"group": "group_name", "animal": "animalID", "day": "DAY_OF_STUDY"}
    maeve |= {"volume": "TUMOR_VOLUME", "body_weight": "BODY_WEIGHT"}
    untreated = {"animal": "ID", "day": "Time", "volume": "Observation"}
    pdxe = _table(
        "public/pdxe_curves.txt",
        **{"model": "Model", "group": "Treatment", "animal": "Treatment", "day": "Days Post T0"},
        **{"volume": "Volume (mm3)", "body_weight": "body weight (g)"},
    )
    pdxe = pdxe[pd.factorize(pdxe.model)[0] % 2 == tuning]
    if tuning:
        return {
            "PDXE": pdxe,
            "maeve": _table("growth/vismodegib.csv", **maeve),
            "DRAP": [DATA / f"public/six_arms_{name}.csv" for name in ("volume", "weight")],
            "tumr": DATA / "public/melanoma_with_zeros.csv",
            "CR1197": DATA / "public/combination_CR1197.csv",
            "SNU-81": DATA / "public/combination_SNU-81.csv",
            "Breast": _table("public/untreated_breast.txt", **untreated),
            "Lung": _table("public/untreated_lung.txt", **untreated),
        }
    effects = pd.read_csv(DATA / "public/real_effects.csv").rename(columns={"study": "model"})
    return {
        "PDXE, 95 models": pdxe,
        "Palbociclib": _table("growth/palb_temo_01.csv", **maeve),
        "GDC-0084": _table("growth/gdc0084_temo_01.csv", **maeve),
        "Trial of 27 PDX": _table(
            "public/trial_27_pdx.csv",
            **{"model": "Model", "group": "Trt", "animal": "Mouse.ID.2"},
            **{"day": "Day", "volume": "TV"},
        ),
        "20 syngeneic experiments": _table(
            "public/twenty_experiments.csv",
            **{"experiment": "experiment", "group": "treatment", "animal": "unique.mouse.id"},
            **{"day": "days.from.injection", "volume": "tumor.volume"},
        ),
        "33 other studies": effects[~effects.model.str.match("GA|six_arms|CR1197|SNU")],
    }


def mornings(source, every=1):
    """The study as it stood on each day, and by role each row's next reading and its day."""
    whole = preclin.read(source, "growth").dataset
    table = pd.DataFrame({role: whole[role] for role in whole.columns if "fate" not in role})
    mouse = table.groupby([r for r in ("experiment", "model", "group", "animal") if r in table])
    following = {}
    for role in UNITS.keys() & set(table):
        read = table.dropna(subset=role).groupby(mouse.ngroup())
        following[role] = read[[role, "day"]].shift(-1).reindex(table.index).to_numpy()
    for day in np.unique(table.day[table.day <= LAST_DAY])[1::every]:
        kept = (table.day <= day).to_numpy()
        columns = {role: whole[role][kept] for role in table}
        study = prepare(replace(whole, columns=columns), Options())
        yield day, study, {role: rows[kept] for role, rows in following.items()}


def forecasts(name, source, every=1):
    """A row for each mouse that was under a limit at a visit, and was read again."""
    for day, study, following in mornings(source, every):
        for size, loss in LIMITS:
            outlook = estimate(study, Options(size_limit=size, weight_loss=loss))
            for role, check in outlook.checks.items():
                last, curves = check.curves.last, check.curves
                (value, when), level = following[role][curves.row[last]].T, check.level[last]
                if role == "body_weight":
                    value = np.round(100 - (100 - level) * value / curves.value[last], 9)
                found = {
                    "source": name,
                    "role": role,
                    "limit": check.limit,
                    "chance": check.chance,
                    "naive": level >= NEAR[role] * check.limit,
                    "share": level / check.limit,
                    "reached": value >= check.limit,
                    "days_off": abs(when - check.next_day),
                    "slip": check.slip[last],
                }
                kept = (curves.last_day == day) & np.isfinite(value + check.chance) & ~check.over
                yield pd.DataFrame(found)[kept]


def _rates(listed, reached):
    """Hits, false alarms, and the share of those listed that did reach the limit."""
    shares = listed[reached].mean(), listed[~reached].mean(), reached[listed].mean()
    return [f"{100 * share:.{1 if share < 0.1 else 0}f}" for share in shares]


def _row(label, rows):
    listed = rows.chance >= Options().listed_from(rows.role.iloc[0])
    # The naive rule again, with its threshold chosen after the fact to list as many mice.
    matched = rows.share.rank(ascending=False, method="first") <= listed.sum()
    rates = [*_rates(listed, rows.reached), *_rates(rows.naive, rows.reached)[:2]]
    return [
        label,
        f"{len(rows):,}",
        rows.reached.sum(),
        round(rows.chance.sum()),
        *rates,
        _rates(matched, rows.reached)[0],
    ]


def run(quick, workers, out):
    chosen = {name: s for name, s in sources(False).items() if not (quick and "PDXE" in name)}
    found = pd.concat([f for pair in chosen.items() for f in forecasts(*pair, 4 if quick else 1)])
    found, missed = found.reset_index(drop=True), []
    columns = ["Forecasts", "Reached", "Expected", "Hits", "False alarms", "Listed that reached"]
    columns += ["Naive hits", "Naive false alarms", "Naive hits, listing as many"]
    for role, rows in found.groupby("role", sort=False):
        parts = [(f"{limit:,g} {UNITS[role]}", own) for limit, own in rows.groupby("limit")]
        parts += [*rows.groupby("source", sort=False), ("All", rows)]
        print_table([role, *columns], [_row(*part) for part in parts if part[1].reached.any()])
        bands = rows.groupby(pd.cut(rows.chance, BANDS, include_lowest=True), observed=True)
        means = [(len(b), 100 * b.chance.mean(), 100 * b.reached.mean()) for _, b in bands]
        table = [[f"{n:,}", f"{said:.1f}", f"{seen:.1f}"] for n, said, seen in means]
        print_table(["Forecasts", "Mean chance, %", "Reached, %"], table)
        once = rows[rows.limit == rows.limit.max()]
        print(
            f"The next visit's day was right in {(once.days_off == 0).mean():.0%}, and within a day in "
            f"{(once.days_off <= 1).mean():.0%}. {once.slip.mean():.2%} of readings were called slips.\n"
        )
        if rows.reached.sum() >= ENOUGH and not 0.8 < rows.chance.sum() / rows.reached.sum() < 1.25:
            missed.append(f"monitor: the chances of {role} do not add up to what happened")
    return missed


def tune(role):
    """The constants with the least log loss on the other half. A large source counts for less."""
    start = forecast.SIZE if role == "volume" else forecast.WEIGHT
    cases = []
    for name, source in sources(True).items():
        own = [
            case for m in mornings(source, 3 if name == "PDXE" else 1) for case in _cases(role, *m)
        ]
        cases += [(sum(kept.sum() for *_, kept in own) ** -0.5, *case) for case in own]
    free = [f.name for f in fields(start) if f.name != "power" or role == "volume"]

    def loss(logs):
        tuning, total = replace(start, **dict(zip(free, np.exp(logs), strict=True))), 0
        for weight, given, above, kept in cases:
            chance = forecast.chance_above(*given, tuning)[kept].clip(1e-6, 1 - 1e-6)
            total -= weight * np.nansum(special.xlogy(1, np.where(above[kept], chance, 1 - chance)))
        return total

    logs = np.log([getattr(start, name) for name in free])
    best = optimize.minimize(loss, logs, method="L-BFGS-B", options={"maxiter": 20})
    return loss(logs), best.fun, dict(zip(free, np.exp(best.x).round(3).tolist(), strict=True))


def _cases(role, day, study, following):
    if check := estimate(study, Options()).checks.get(role):
        curves, (sizes, losses) = check.curves, np.array(LIMITS).T[:, :, None]
        value, now = following[role][curves.row[curves.last], 0], curves.value[curves.last]
        bounds = sizes + 0 * now if role == "volume" else curves.value[:, 0] * (1 - losses / 100)
        under = now < bounds if role == "volume" else now > bounds
        peers = study.arm[curves.mouse], study.study[curves.mouse]
        given = (
            curves.day,
            np.where(check.slip, np.nan, curves.value),
            *peers,
            check.next_day,
            bounds,
        )
        yield given, value >= bounds, under & np.isfinite(value) & (curves.last_day == day)
