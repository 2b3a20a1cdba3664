"""The table that `mwd sort --csv` writes: a row for each scored frame or still, and each failed file."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from fiftyone_mwd.survey.footage.ingesting import IngestResult
from fiftyone_mwd.survey.scoring.result import Problem
from fiftyone_mwd.survey.scoring.species_scores import SpeciesScores
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.records import File, Image
from fiftyone_mwd.survey.store.scores import ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.tables.sheets import path_as_text
from fiftyone_mwd.tables.writing import write_table

COLUMNS = ("file", "status", "error", "frame", "seconds", "probability", "peak_x", "peak_y")


def write_sort_csv(
    survey: Survey, ingested: IngestResult, problems: Sequence[Problem], fields: ScoreFields, out: Path
) -> None:
    unscored = {problem.path: problem.reason for problem in problems if problem.status != "partial"}
    facts = File.filepath, File.status, File.error, File.media_id, File.metadata, Image.seconds
    found = survey.files(Q.ALL, *facts, fields, *fields.of_species, within=ingested.selection())
    species = _SpeciesColumns(SpeciesScores(survey, fields))
    files = {str(file.id): file for file in found}

    def rows(path: Path) -> Iterator[tuple]:
        file = files.get(ingested.samples.get(path, ""))
        if file is None or file.path in unscored or file.scores(fields).probability is None:
            reason = unscored.get(file.path) if file else ingested.inaccessible[path]
            yield (
                "failed",
                reason or "the file went away before it was scored",
                *[None] * (5 + len(species.names)),
            )
        elif file.kind == "still":
            scores = file.scores(fields)
            yield (
                file.status,
                file.error,
                1,
                0.0,
                scores.probability,
                *(scores.peak or ()),
                *species.of(file)(0.0),
            )
        else:
            status, at = (file.status, file.error), species.of(file)
            for number, seconds, score, peak, _ in survey.videos.scored_frames(file.id, fields, peaks=True):
                yield *status, number, seconds, score, *peak, *at(seconds)

    paths = sorted([*ingested.samples, *ingested.inaccessible])
    names = {path: path_as_text(path.relative_to(ingested.folder).as_posix()) for path in paths}
    write_table(
        out, (*COLUMNS, *species.names), ((name, *row) for path, name in names.items() for row in rows(path))
    )


class _SpeciesColumns:
    """Each species' probability, and then the counts of those that the model counts."""

    def __init__(self, scores: SpeciesScores) -> None:
        self._scores, self._scored = scores, list(scores.scored.values())
        self.names = [f"p_{one.species.name}" for one in self._scored]
        self.names += [f"n_{one.species.name}" for one in self._scored if one.counts]

    def of(self, file: File) -> Callable[[float], Sequence[float | None]]:
        """Gives the cells for a frame's time."""
        blank, rows = [None] * len(self.names), {}
        if curves := self._scores.of(file):
            own = [one.curve(curves) for one in self._scored]
            columns = [curve.probabilities.tolist() for curve in own]
            columns += [
                c.counts.round(2).tolist() for c, one in zip(own, self._scored, strict=True) if one.counts
            ]
            rows = dict(zip(curves.seconds.tolist(), zip(*columns, strict=True), strict=True))
        return lambda seconds: rows.get(seconds, blank)
