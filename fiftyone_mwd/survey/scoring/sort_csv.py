"""The table that `mwd sort --csv` writes: a row for each scored frame or still, and each failed file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from fiftyone_mwd.survey.footage.ingesting import IngestResult
from fiftyone_mwd.survey.scoring.result import Problem
from fiftyone_mwd.survey.store.records import File
from fiftyone_mwd.survey.store.scores import ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.tables.sheets import path_as_text
from fiftyone_mwd.tables.writing import write_table

COLUMNS = ("file", "status", "error", "frame", "seconds", "probability", "peak_x", "peak_y")


def write_sort_csv(
    survey: Survey,
    ingested: IngestResult,
    problems: Sequence[Problem],
    fields: ScoreFields,
    destination: Path,
) -> None:
    unscored = {problem.path: problem.reason for problem in problems if problem.status != "partial"}
    tables = (table.only(File.filepath, File.status, File.error, fields) for table in survey.tables)
    files = {str(file.id): file for table in tables for file in table.with_ids(ingested.samples.values())}

    def rows(path: Path) -> Iterator[tuple]:
        file = files.get(ingested.samples.get(path, ""))
        if file is None or file.path in unscored or file.scores(fields).probability is None:
            reason = unscored.get(file.path) if file else ingested.inaccessible[path]
            yield "failed", reason or "the file went away before it was scored", *[None] * 5
        elif file.kind == "still":
            yield file.status, file.error, 1, 0.0, file.scores(fields).probability, *file.scores(fields).peak
        else:
            status, frames = (
                (file.status, file.error),
                survey.videos.scored_frames(file.id, fields, peaks=True),
            )
            yield from (
                (*status, frame.number, frame.seconds, frame.probability, *frame.peak) for frame in frames
            )

    names = {
        p: path_as_text(p.relative_to(ingested.folder).as_posix())
        for p in (*ingested.samples, *ingested.inaccessible)
    }
    write_table(destination, COLUMNS, ((names[path], *row) for path in sorted(names) for row in rows(path)))
