"""Random studies, written in random layouts, spellings and containers, come back as they were."""

import csv
import math
import random
from datetime import date, timedelta

import pandas as pd
import pytest
import xlsxwriter

import preclin

ARMS = [
    "Vehicle",
    "Drug",
    "Treatment",
    "A + B",
    "Drug A, 10 mg/kg",
    "anti-PD-1",
    "Rx 5 µg",
    "G2",
    "None",
]
HEADERS = {
    "group": ["Group", "Arm", "Arms", "Trt", "Treatment", "drug", "group_name"],
    "animal": ["ID", "Mouse", "Mouse.ID", "MouseID", "Ear tag", "AnimalId", "subject", "Sample"],
    "day": ["Day", "Days", "Time", "Times", "DAY_OF_STUDY", "Days Post T0", "Treatment day"],
    "volume": [
        "Volume",
        "TV",
        "TumVol",
        "TUMOR_VOLUME",
        "size",
        "Value",
        "Observation",
        "Volume (mm³)",
    ],
}


def invent(chance):
    days = sorted(chance.sample(range(-2, 60), chance.randint(3, 9)))
    form, reused = chance.choice(["{}", "M{}", "10{}", "c-{}", "D{}", "T{}"]), chance.random() < 0.3
    study, number = {}, 0
    for arm in chance.sample(ARMS, chance.randint(2, 4)):
        number *= not reused
        for place in range(chance.randint(2, 5)):
            number += 1
            own = days[: chance.randint(2, len(days))] if place else days
            digits = chance.choice([1, 2])
            study[arm, form.format(number)] = {
                d: round(chance.uniform(20, 2500), digits) for d in own
            }
    return days, study


def long(chance, days, study, names, label):
    order = chance.sample(range(4), 4)
    rows = [[*animal, label(day), v] for animal, own in study.items() for day, v in own.items()]
    if chance.random() < 0.5:
        chance.shuffle(rows)
    return [[row[i] for i in order] for row in [list(names.values()), *rows]]


def in_rows(chance, days, study, names, label):
    rows, once, blank = (
        [[names["group"], names["animal"], *map(label, days)]],
        chance.random() < 0.5,
        chance.choice(["", "NA", "-"]),
    )
    previous = None
    for (arm, animal), own in study.items():
        if previous not in (None, arm) and once:
            rows += [["", "Mean", *[55.5] * len(days)], []]
        rows.append(
            ["" if once and arm == previous else arm, animal, *(own.get(d, blank) for d in days)]
        )
        previous = arm
    return rows


def in_blocks(chance, days, study, names, label):
    rows = []
    for arm in dict.fromkeys(arm for arm, _ in study):
        rows += [[arm], [names["animal"], *map(label, days)]]
        rows += [[a, *(own.get(d, "") for d in days)] for (g, a), own in study.items() if g == arm]
        rows += [["avg", *[55.5] * len(days)], ["sem", *["#DIV/0!"] * len(days)], []][
            : chance.randint(0, 3)
        ]
    return rows


def in_columns(chance, days, study, names, label):
    arms = [arm for arm, _ in study]
    if chance.random() < 0.5:
        arms = [arm if arm not in arms[:place] else "" for place, arm in enumerate(arms)]
    head = [["", *arms], [names["day"], *(animal for _, animal in study)]]
    return head + [[label(day), *(own.get(day, "") for own in study.values())] for day in days]


def save(chance, rows, folder):
    kind = chance.choice(["csv", "csv", "csv", "xlsx", "xls", "ods"])
    path = folder / f"study.{kind}"
    if kind == "csv":
        separator = chance.choice(",;\t")
        mark = "." if separator == "," else chance.choice(".,")
        rows = [
            [str(c).replace(".", mark) if isinstance(c, float) else c for c in row] for row in rows
        ]
        with path.open(
            "w", newline="", encoding=chance.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"])
        ) as file:
            csv.writer(file, delimiter=separator).writerows(rows)
    elif kind == "xls":
        import xlwt

        book = xlwt.Workbook()
        sheet = book.add_sheet("Data")
        for r, row in enumerate(rows):
            for c, cell in enumerate(row):
                sheet.write(r, c, cell)
        book.save(path)
    else:
        rows = [row + [""] * (max(map(len, rows)) - len(row)) for row in rows]
        pd.DataFrame(rows, dtype=object).to_excel(path, header=False, index=False)
    return path


@pytest.mark.parametrize("seed", range(150))
def test_a_random_study_comes_back(seed, tmp_path, rows):
    chance = random.Random(seed)
    days, study = invent(chance)
    case = chance.choice([str, str.upper, str.lower, " {} ".format])
    names = {role: case(chance.choice(choices)) for role, choices in HEADERS.items()}
    dated = chance.random() < 0.15
    label = chance.choice([int, int, "D{}".format, "Day {}".format, "{} days".format])
    if dated:
        label = lambda day: str(date(2024, 12, 10) + timedelta(day))  # noqa: E731
    table = chance.choice([long, in_rows, in_blocks, in_columns])(chance, days, study, names, label)
    margin = [""] * chance.choice([0, 0, 1])
    title = chance.choice(
        [[], [], [["Efficacy study 7"], []], [["Operator", "AB"], ["Animals", 32], []]]
    )
    path = save(chance, title + [margin + row for row in table], tmp_path)
    shift = days[0] * dated
    expected = [
        (*animal, day - shift, v) for animal, own in study.items() for day, v in own.items()
    ]
    assert rows(path) == sorted(expected)


# Sheets and columns that real workbooks have beside the readings.
VOLUME_SHEETS = [
    "Sheet1",
    "Data",
    "TV",
    "Tumour volume",
    "Tumors",
    "Raw data",
    "Calipers",
    "Efficacy",
]
WEIGHT_SHEETS = ["Sheet2", "BW", "Body weight", "Weights", "Data (2)"]
TITLES = [
    "Study 24-031",
    "HCT116 tumour volume study",
    "Tumour growth and body weight",
    "MC38 in B6",
]
EXTRAS = {
    "Sex": lambda n: "FM"[n % 2],
    "Cage": lambda n: n // 3 + 1,
    "Operator": lambda n: ["AB", "CD"][n % 2],
    "Strain": lambda n: "NSG",
    "Notes": lambda n: ["", "", "scab"][n % 3],
    "DOB": lambda n: f"2024-10-0{n % 2 + 1}",
    "Age (weeks)": lambda n: 7 + n % 2,
    "Protocol": lambda n: "24-7",
}


def grow(chance):
    days = [0, *sorted(chance.sample(range(2, 30), chance.randint(3, 7)))]
    form, volumes, weights = chance.choice(["10{}", "M{}", "{}", "c-{}"]), {}, {}
    for arm in [
        "Vehicle",
        *chance.sample(["Drug", "Cisplatin", "XR-17 10 mg/kg"], chance.randint(1, 3)),
    ]:
        rate = 0.11 if arm == "Vehicle" else chance.uniform(-0.03, 0.1)
        for place in range(chance.randint(3, 6)):
            mouse, size = (arm, form.format(len(volumes) + 1)), chance.uniform(80, 200)
            own = days[: chance.randint(3, len(days))] if place else days
            volumes[mouse] = {
                d: round(size * math.exp(rate * d + chance.gauss(0, 0.1)), 1) for d in own
            }
            weights[mouse] = {d: round(chance.uniform(19, 24), 1) for d in own}
    return days, volumes, weights


def with_extras(chance, rows, names, study):
    """Columns that say something of each mouse, if the table has a column of them."""
    if names["animal"] not in rows[0]:
        return rows
    place, headers = (
        rows[0].index(names["animal"]),
        chance.sample(list(EXTRAS), chance.randint(0, 3)),
    )
    number = {animal: n for n, (_, animal) in enumerate(study)}
    extended = [[*headers, *rows[0]]]
    for row in rows[1:]:
        mouse = number.get(row[place]) if row else None
        extended.append([*("" if mouse is None else EXTRAS[h](mouse) for h in headers), *row])
    return extended


def workbook_of(chance, days, volumes, weights):
    names = {role: chance.choice(choices) for role, choices in HEADERS.items()}
    label = chance.choice([int, "D{}".format, "Day {}".format])
    layout = chance.choice([long, in_rows, in_blocks, in_columns])
    title = [[chance.choice(TITLES)], []][: chance.randint(0, 2)]
    if layout is in_blocks:
        title = title and [title[0], []]

    def sheet(study, value):
        rows = layout(chance, days, study, names | {"volume": value}, label)
        return title + with_extras(chance, rows, names, study)

    sheets = {chance.choice(VOLUME_SHEETS): sheet(volumes, names["volume"])}
    if chance.random() < 0.3:  # a sheet for each arm
        arms = dict.fromkeys(arm for arm, _ in volumes)
        own = {arm: {m: v for m, v in volumes.items() if m[0] == arm} for arm in arms}
        sheets = {arm.replace("/", " "): sheet(own[arm], names["volume"]) for arm in arms}
    elif layout is not long and chance.random() < 0.4:
        ratios = {
            m: {d: round(v / own[0], 3) for d, v in own.items()} for m, own in volumes.items()
        }
        below = [[], [chance.choice(["Relative tumour volume", "Fold change", "RTV", "Ratios"])]]
        next(iter(sheets.values())).extend(below + layout(chance, days, ratios, names, label))
    weighed = chance.random() < 0.6
    if weighed:
        sheets[chance.choice(WEIGHT_SHEETS)] = sheet(weights, chance.choice(["BW", "Weight (g)"]))
    if chance.random() < 0.4:
        means = [
            [arm, *(round(chance.uniform(99, 999), 1) for _ in days)]
            for arm in dict(volumes.keys())
        ]
        sheets[chance.choice(["Summary", "Graph", "Sheet3"])] = [
            ["Group", *map(label, days)],
            *means,
        ]
    if chance.random() < 0.3:
        sheets["Notes"] = [
            ["Cells implanted", "2025-01-07"],
            ["Dosing", "daily"],
            ["Cells", 5000000],
        ]
    order = chance.sample(list(sheets), len(sheets))
    return {name: sheets[name] for name in order}, weighed


def outcome(seed, folder):
    chance = random.Random(seed)
    days, volumes, weights = grow(chance)
    sheets, weighed = workbook_of(chance, days, volumes, weights)
    with xlsxwriter.Workbook(folder / "study.xlsx") as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    try:
        table = preclin.read(folder / "study.xlsx").table
    except preclin.InputError as error:
        placed = error.outline.cell_of(error.message)
        return "refused" if placed else f"refused without a place: {error}"
    columns = [
        "group",
        "animal",
        "day",
        "volume",
        *(["body_weight"] if "body_weight" in table else []),
    ]
    expected = [
        (*mouse, day, volume, *([weights[mouse][day]] if weighed else []))
        for mouse, own in volumes.items()
        for day, volume in own.items()
    ]
    exact = sorted(table.filter(columns).itertuples(index=False, name=None)) == sorted(expected)
    return "read" if exact and not {"model", "experiment", "tumor"} & set(table) else "misread"


def test_random_workbooks_are_read_exactly_or_refused(tmp_path):
    outcomes = {seed: outcome(seed, tmp_path) for seed in range(200)}
    assert not {seed: o for seed, o in outcomes.items() if o not in ("read", "refused")}
    assert list(outcomes.values()).count("read") >= 0.95 * len(outcomes)
