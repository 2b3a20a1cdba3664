"""The table that `mwd sort --csv` writes: a row for each scored frame or still, and each failed file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.ingesting import IngestResult
from fiftyone_mwd.survey.score_result import Problem
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.tables.sheets import path_as_text
from fiftyone_mwd.tables.writing import write_table

COLUMNS = ("file", "status", "error", "frame", "seconds", "probability", "peak_x", "peak_y")


def write_sort_csv(
    survey: Survey, ingested: IngestResult, problems: Sequence[Problem], fields: F.OutputFields, target: Path
) -> None:
    rows = (
        [path_as_text(path.relative_to(ingested.folder).as_posix()), *values]
        for path, *values in _rows(survey, ingested, problems, fields)
    )
    write_table(target, COLUMNS, rows)


def _rows(
    survey: Survey, ingested: IngestResult, problems: Sequence[Problem], fields: F.OutputFields
) -> Iterator[list]:
    unscored = {str(problem.path): problem.reason for problem in problems if problem.status != "partial"}
    wanted = ("filepath", F.STATUS, F.ERROR, fields.prob, fields.peak)
    samples = {
        str(s["_id"]): (table, s)
        for table in survey.tables
        for s in table.with_ids(ingested.samples.values(), *wanted)
    }
    blank = [None] * 5
    for path in sorted([*ingested.samples, *ingested.inaccessible]):
        if path in ingested.inaccessible:
            yield [path, "failed", ingested.inaccessible[path], *blank]
            continue
        table, sample = samples[ingested.samples[path]]
        head = [path, sample.get(F.STATUS), sample.get(F.ERROR)]
        if sample["filepath"] in unscored or sample.get(fields.prob) is None:
            yield [
                path,
                "failed",
                unscored.get(sample["filepath"]) or "the file went away before it was scored",
                *blank,
            ]
        elif table is survey.images:
            yield [*head, 1, 0.0, sample[fields.prob], *sample[fields.peak]]
        else:
            scored = {fields.prob: {"$ne": None}}
            for frame in table.frames_of(
                sample["_id"], scored, "frame_number", F.SECONDS, fields.prob, fields.peak
            ):
                yield [
                    *head,
                    frame["frame_number"],
                    frame[F.SECONDS],
                    frame[fields.prob],
                    *frame[fields.peak],
                ]
