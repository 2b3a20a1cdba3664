"""The table that `mwd sort --csv` writes: a row for each scored frame or still, and each failed file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from fiftyone_mwd.survey.footage.ingesting import IngestResult
from fiftyone_mwd.survey.scoring.result import Problem
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.records import File
from fiftyone_mwd.survey.store.scores import ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.tables.sheets import path_as_text
from fiftyone_mwd.tables.writing import write_table

COLUMNS = ("file", "status", "error", "frame", "seconds", "probability", "peak_x", "peak_y")


def write_sort_csv(
    survey: Survey, ingested: IngestResult, problems: Sequence[Problem], fields: ScoreFields, out: Path
) -> None:
    unscored = {problem.path: problem.reason for problem in problems if problem.status != "partial"}
    found = survey.files(Q.ALL, File.filepath, File.status, File.error, fields, within=ingested.selection())
    files = {str(file.id): file for file in found}

    def rows(path: Path) -> Iterator[tuple]:
        file = files.get(ingested.samples.get(path, ""))
        if file is None or file.path in unscored or file.scores(fields).probability is None:
            reason = unscored.get(file.path) if file else ingested.inaccessible[path]
            yield "failed", reason or "the file went away before it was scored", *[None] * 5
        elif file.kind == "still":
            scores = file.scores(fields)
            yield file.status, file.error, 1, 0.0, scores.probability, *(scores.peak or ())
        else:
            status = file.status, file.error
            for number, seconds, score, peak, _ in survey.videos.scored_frames(file.id, fields, peaks=True):
                yield *status, number, seconds, score, *peak

    paths = sorted([*ingested.samples, *ingested.inaccessible])
    names = {path: path_as_text(path.relative_to(ingested.folder).as_posix()) for path in paths}
    write_table(out, COLUMNS, ((name, *row) for path, name in names.items() for row in rows(path)))
