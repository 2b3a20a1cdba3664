"""The `export` verb: any dataset or view, in a format that another tool reads."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.filesize import decimal as file_size

from fiftyone_mwd.deployments.sheet import DeploymentSheet, read_deployments
from fiftyone_mwd.errors import plural, some_of
from fiftyone_mwd.exports.clip_folder import write_clips
from fiftyone_mwd.exports.darwin_core import write_darwin_core
from fiftyone_mwd.exports.megadetector import write_megadetector
from fiftyone_mwd.exports.occurrences import Occurrences, is_confirmed, is_vouched_for
from fiftyone_mwd.exports.records import Written
from fiftyone_mwd.exports.report import write_report
from fiftyone_mwd.exports.sorted_folders import write_sorted
from fiftyone_mwd.exports.tables import write_csv
from fiftyone_mwd.exports.wildbook import write_wildbook
from fiftyone_mwd.files import new_target
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.describing import complete_headers
from fiftyone_mwd.survey.export_background import background
from fiftyone_mwd.survey.export_options import FORMATS, ExportOptions, Format, checked_options
from fiftyone_mwd.survey.export_records import SeasonReader
from fiftyone_mwd.survey.export_scope import FileInView, files_in
from fiftyone_mwd.survey.export_training import export_training
from fiftyone_mwd.survey.places import deployments_of, notes_on
from fiftyone_mwd.survey.scorers import Scorers
from fiftyone_mwd.survey.survey import Folder, Samples, Survey, as_collection
from fiftyone_mwd.survey.tags import collect_survey_tags, unsettled_sentence


@dataclass(frozen=True)
class ExportResult:
    format: str
    path: Path
    count: int
    """Of the format's own unit: rows, pictures, clips, occurrences, encounters or files."""
    notes: list[str]
    problems: list[str]
    """What should be in the export and is not, such as the clips of a video that is not connected."""
    bytes_saved: int | None = None
    """For clips: the space that giving up the originals with nothing more in them would free."""

    def __str__(self) -> str:
        unit = FORMATS[self.format].unit
        what = ("the results of " if unit == "file" else "") + plural(self.count, unit)
        sentences = [f"Exported {what} to {self.path}."]
        if self.problems:
            sentences.append(f"It is incomplete: {some_of(self.problems)}.")
        if self.bytes_saved:
            sentences.append(
                f"Keeping only the clips would save {file_size(self.bytes_saved)}; nothing was deleted."
            )
        return " ".join([*sentences, *self.notes])


def export(
    samples: Samples,
    format: Format,
    out: Folder,
    *,
    view: str | None = None,
    root: Folder | None = None,
    field: str = F.DEFAULT_FIELD,
    progress: OnProgress = silent,
    **options: Any,
) -> ExportResult:
    """Writes a new file or folder at `out`. `view` names a saved view, and `options` are those of `ExportOptions`.

    Files are named relative to `root`, by default the folder that holds all of the survey's footage.
    """
    chosen, collection = checked_options(format, options), as_collection(samples)
    sheet = read_deployments(_absolute(chosen.deployments)) if chosen.deployments else None
    survey, target = Survey.of(collection), _absolute(out)
    if field != F.DEFAULT_FIELD:
        survey.require_output(field)
    with new_target(target, folder=FORMATS[format].suffix is None) as draft:
        tags = collect_survey_tags(survey)
        files = files_in(survey, collection, view)
        complete_headers(survey, progress)
        deployments = deployments_of(survey, sheet, chosen.species)
        reader = SeasonReader(
            survey, files, F.OutputFields(field), _absolute(root) if root else None, deployments
        )
        written = _write(format, survey, files, reader, draft, chosen, deployments.sheet, field, progress)
    written.notes += filter(
        None, [reader.part, *notes_on(deployments, with_times=False), unsettled_sentence(tags.unsettled)]
    )
    if orphans := reader.answers_without_file:
        written.notes.append(
            f"Left out {plural(orphans, 'verdict')} on videos that are no longer in the survey."
        )
    return ExportResult(
        format, target, written.count, written.sentences, written.problems, written.bytes_saved
    )


def _write(
    format: Format,
    survey: Survey,
    files: list[FileInView],
    reader: SeasonReader,
    draft: Path,
    options: ExportOptions,
    sheet: DeploymentSheet,
    field: str,
    report: OnProgress,
) -> Written:
    season, occurrences = (
        reader.season(report),
        Occurrences(is_confirmed if options.confirmed_only else is_vouched_for),
    )
    match format:
        case "csv":
            return write_csv(season, draft, options.rows)
        case "sorted":
            return write_sorted(season, draft, all_frames=options.all_frames, why=options.why)
        case "clips":
            return write_clips(season, draft, pad_seconds=options.pad_seconds)
        case "megadetector":
            return write_megadetector(
                season, draft, thresholds=_thresholds(survey, files, F.OutputFields(field))
            )
        case "darwin-core":
            return write_darwin_core(
                season,
                draft,
                occurrences,
                decimals=options.position_decimals,
                identified_by=options.identified_by,
            )
        case "wildbook":
            return write_wildbook(season, draft, occurrences)
        case "report":
            survey.require_output(field)
            return write_report(
                season,
                draft,
                lambda: background(survey, field, reader.scorers.runs),
                pad_seconds=options.pad_seconds,
            )
        case "training":
            return export_training(
                survey,
                files,
                season,
                draft,
                shares=options.shares,
                seed=options.seed,
                sheet=sheet,
                report=report,
            )


def _thresholds(survey: Survey, files: list[FileInView], fields: F.OutputFields) -> dict[str, float]:
    """By the name of each model whose scores these files hold."""
    scorers, ids = Scorers(survey, fields), [file.sample_id for file in files]
    samples = (
        s
        for table in survey.tables
        for s in table.with_ids(ids, fields.prob, fields.run, fields.sighting_rule)
    )
    rules = [scorers.rule_for(sample) for sample in samples if sample.get(fields.prob) is not None]
    return {rule.model_name: rule.threshold for rule in rules} or {
        scorers.current.model_name: scorers.current.threshold
    }


def _absolute(path: Folder) -> Path:
    return Path(os.path.normpath(Path(path).expanduser().absolute()))
