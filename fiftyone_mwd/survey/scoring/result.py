"""What a scoring run reports."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import fiftyone as fo
from bson import ObjectId

from fiftyone_mwd.errors import plural
from fiftyone_mwd.model.backends import BackendChoice
from fiftyone_mwd.survey.scoring.crossings import count_crossings
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.records import File
from fiftyone_mwd.survey.store.scores import ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection


@dataclass(frozen=True)
class Problem:
    path: Path
    status: str
    reason: str


@dataclass
class ScoreResult:
    """The counts are of files, those finished by an earlier run included."""

    videos: fo.Dataset | None
    images: fo.Dataset
    model_name: str
    threshold: float
    done: int = 0
    partial: int = 0
    failed: int = 0
    offline: int = 0
    """Not at their path now, so left as they were."""
    problems: list[Problem] = field(default_factory=list)
    sightings: int = 0
    videos_with_sightings: int = 0
    positive_stills: int = 0
    """These three count only what this model scored."""
    species: Counter[str] = field(default_factory=Counter)
    """In how many files the model sees each."""
    stale: int = 0
    """Files of the whole survey that hold another model's scores."""
    scanned: int = 0
    """Videos that still lack some of every Nth frame."""
    files_scored: int = 0
    frames_scored: int = 0
    scoring_seconds: float = 0
    backend: BackendChoice | None = None
    """None if nothing was left to score."""
    advice: str | None = None

    @classmethod
    def of(cls, survey: Survey, model: ActiveModel) -> Self:
        videos, images = survey.videos.dataset, survey.images.dataset
        return cls(videos, images, model.model_name, model.threshold, advice=model.advice)

    @property
    def read(self) -> int:
        """The files that have scores."""
        return self.done + self.scanned + self.partial

    def __str__(self) -> str:
        counts = {
            "done": self.done,
            "scanned": self.scanned,
            "partial": self.partial,
            "failed": self.failed,
            "not connected": self.offline,
        }
        files = ", ".join(f"{count:,} {status}" for status, count in counts.items() if count) or "none"
        return f"Files: {files}. {self.findings}"

    @property
    def findings(self) -> str:
        sentences = [
            f"At or above {self.threshold:g} by {self.model_name}: {plural(self.sightings, 'sighting')} in "
            f"{plural(self.videos_with_sightings, 'video')}, and {plural(self.positive_stills, 'still')}."
        ]
        if self.species:
            seen = (f"{name} in {plural(count, 'file')}" for name, count in self.species.most_common())
            sentences.append(f"It sees {', '.join(seen)}.")
        if self.stale:
            sentences.append(f"Another model's scores, in {plural(self.stale, 'file')}, are not counted.")
        if self.scanned:
            sentences.append(
                "No scanned video is called empty until a run without the option scan completes it."
            )
        return " ".join(filter(None, [*sentences, self.advice]))


def tally(
    survey: Survey,
    chosen: Selection,
    fields: ScoreFields,
    result: ScoreResult,
    model: ActiveModel,
    passed_over: Mapping[ObjectId, str | None],
) -> None:
    statuses: Counter[str] = Counter()
    facts = (File.filepath, File.status, File.error, fields.prob, fields.run, fields.sightings)
    for file in survey.files(
        Q.ORIGINALS, *facts, fields.species_found, fields.species_sightings, within=chosen
    ):
        status, reason, scores = file.status, file.error or "", file.scores(fields)
        if fault := passed_over.get(file.id):
            status, reason = "failed", f"{fault}; its earlier scores are kept"
        elif file.id in passed_over or status is None:
            status, reason = "offline", "another file, or none, is at its path now"
        elif file.was_read_to_end:
            status = "scanned" if scores.run and not scores.run.is_complete else "done"
        statuses[status] += 1
        if status not in ("done", "scanned"):
            result.problems.append(Problem(file.path, status, reason))
        if (probability := scores.probability_by(model)) is None:
            continue
        sighted = (str(one.label) for one in scores.species_sightings if one.is_the_models)
        result.species.update({*scores.species_found, *sighted})
        if file.kind == "still":
            result.positive_stills += probability >= result.threshold
        elif sightings := scores.model_sightings:
            result.sightings += len(sightings)
            result.videos_with_sightings += 1
    result.sightings -= count_crossings(survey, fields, model, chosen)
    stale = Q.ORIGINALS & Q.scored_by_another(fields, model.model_id)
    result.stale = sum(table.count(stale) for table in survey.tables)
    for status, count in statuses.items():
        setattr(result, status, count)
