"""What a worker does with a submission. It calls what the command calls, and nothing else."""

import io
import zipfile
from contextlib import suppress
from dataclasses import replace

import numpy as np

from preclin.api.arms import Arms
from preclin.api.planning import planned
from preclin.api.run import analyse, read_study, simulate_columns
from preclin.api.settings import SettingsFile
from preclin.api.study import Study
from preclin.core.dataset import Dataset, Outline, ReadError
from preclin.core.display import Scale
from preclin.core.errors import InputError
from preclin.core.files import HeldFile
from preclin.core.options import DEFAULT_SEED, build
from preclin.core.progress import advance
from preclin.core.result import Result
from preclin.planning.scenarios import read_scenario
from preclin.report.figures import draw, draw_all
from preclin.report.files import pictures, result_files
from preclin.report.page import to_html
from preclin.report.stored import from_json
from preclin.report.workbook import data_file
from preclin.web.entries import as_text, filled_from, flags
from preclin.web.fields import form
from preclin.web.sheets import with_sheets
from preclin.web.submissions import SETTINGS, JobResult, Preview, Submission
from preclin.web.voice import PageVoice

# Options that are menus of a column's values, and the columns in which to look for those.
VALUES_OF = {
    "control": ("group", "population", "drug"),
    "combination": ("group",),
    "treated": ("drug",),
    "resistant": ("start",),
    "start_day": ("day",),
}
MOST_CHOICES = 400


def carry_out(submission: Submission, preview: Preview | None, form_address: str) -> JobResult:
    """`preview` is given if the same files have been shown before."""
    done = JobResult(preview)  # a problem is shown beside as much as is known by then
    result = outline = stored = None
    typed = submission.entered
    try:
        if SETTINGS in submission.attached:
            stored = SettingsFile.read(submission.attached[SETTINGS], submission.entry)
            done.filled = submission = filled_from(stored, submission)
        if submission.planning:
            result = _plan(submission, done)
        else:
            study = _read(submission, done)
            outline = study.dataset.outline
            result = _analysis(submission, study, done)
    except InputError as error:
        done.problem = (
            stored.with_lines(error.message, typed) if stored and done.filled else error.message
        )
        if isinstance(error, ReadError):
            outline, done.preview = error.outline, _outlined(error.outline)
    shown = done.preview or Preview()
    if outline and not submission.planning and (done.problem or not shown.sheets):
        messages = [*done.problems, *(note.text for note in shown.notes)]
        done.preview = shown = with_sheets(shown, outline, messages)
    if result is not None:
        voice = PageVoice(form(submission, shown), form_address)
        done.report, done.article = _drawn(result, voice)
        own = (table for table in result.tables if table.file)
        done.tables = {
            f"{t.key}.{t.file}": "Prism file" if t.file == "pzfx" else t.title for t in own
        }
        done.has_sizes = any(chart.x.of_size or chart.y.of_size for chart in result.charts)
        if (seed := result.provenance["seed"]) != DEFAULT_SEED:
            done.drawn = {"seed": seed}
    return done


def zipped_figures(stored: bytes, kind: str, scale: Scale | None, folder: str) -> bytes:
    """Drawn again from a result's JSON."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        drawn = pictures(from_json(stored).on_scale(scale).charts, folder, kind)()
        for name in sorted(drawn):
            archive.writestr(name, drawn[name])
    return content.getvalue()


def _drawn(result: Result, voice: PageVoice) -> tuple[dict[str, bytes], str]:
    """The files to download, and the report to show."""
    advance("Drawing the report", 0, 0)
    plain = result.worded(voice.plain)
    figures = draw_all(plain)
    page = to_html(result.worded(voice.linked), figures)
    return result_files(plain, figures), page.partition("<main>")[2].rpartition("</main>")[0]


def _read(submission: Submission, done: JobResult) -> Study:
    entry, files = submission.entry, list(submission.files)
    if not files:
        content = data_file(simulate_columns(entry, dict(entry.example)), ".csv")
        done.example = HeldFile(f"simulated_{entry.name}.csv", content)
        files = [done.example]
    advance("Reading the file", 0, 0)
    return read_study(files, entry.vocabularies, flags(submission.for_reading))


def _analysis(submission: Submission, study: Study, done: JobResult) -> Result | None:
    entry = submission.entry
    if done.preview is None:
        done.preview = _described(study.dataset)
        # These use the default options. What those cannot settle, the user's may.
        with suppress(InputError):
            done.preview.arms = tuple(
                Arms.of(entry, study.dataset, entry.options(), entry.display()).known
            )
        with suppress(InputError):
            chart = entry.analysis.preview(study.dataset)
            done.preview.title, done.preview.caption = chart.title, chart.caption
            done.preview.svg = "".join(draw(chart).partition("<svg")[1:])
            if control := entry.analysis.control:
                prepared = entry.analysis.prepare(study.dataset, entry.options())
                done.preview.control = control(prepared)
    if submission.only_read:
        options, display = (build(cls, flags(submission)) for cls in (entry.options, entry.display))
        arms = Arms.of(entry, study.dataset, options, display)
        entry.analysis.prepare(arms.put_into(study.dataset), options)
        return None
    advance("Fitting", 0, 0)
    return analyse(entry, study, flags(submission))


def _plan(submission: Submission, done: JobResult) -> Result | None:
    entry, attached = submission.entry, submission.attached
    done.preview = Preview()
    if "scenario" in attached:
        stored = read_scenario(attached["scenario"], entry.name, entry.scenario)
        done.preview.defaults = stored.values
    chosen = flags(submission)
    if "pilot" in chosen:
        chosen["pilot"] = read_study(chosen["pilot"], entry.vocabularies, chosen)
        done.preview = replace(_described(chosen["pilot"].dataset), defaults=done.preview.defaults)
    if submission.only_read:
        return None
    with planned(entry, {**chosen, "resume": False}) as result:
        return result


def _outlined(outline: Outline) -> Preview:
    sheets = outline.sheets if len(outline.sheets) > 1 else ()
    return Preview(outline.headers, outline.chosen, menus={"sheet": sheets})


def _described(dataset: Dataset) -> Preview:
    preview = _outlined(dataset.outline)
    menus = {option: _values(dataset, roles) for option, roles in VALUES_OF.items()}
    measures = [role for role in ("body_weight",) if role in dataset]
    measures += [header for header in dataset.outline.headers if header not in measures]
    menus |= {**preview.menus, "value": tuple(measures)}
    menus |= dict.fromkeys(("balance", "strata"), tuple(dataset.others))
    return replace(preview, understood=dataset.understood, notes=dataset.notes, menus=menus)


def _values(dataset: Dataset, roles: tuple[str, ...]) -> tuple[str, ...]:
    column = next((dataset[role] for role in roles if role in dataset), np.array([]))
    if column.dtype != object:
        column = np.unique(column[np.isfinite(column)])
    values = tuple(as_text(value) for value in dict.fromkeys(column.tolist()) if value != "")
    return values if len(values) <= MOST_CHOICES else ()
