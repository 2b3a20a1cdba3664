"""What a scoring run reports."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import fiftyone as fo
from bson import ObjectId

from fiftyone_mwd.errors import plural
from fiftyone_mwd.model.backends import BackendChoice
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.outcomes import scored_by, scored_by_another
from fiftyone_mwd.survey.outputs import Output
from fiftyone_mwd.survey.selection import Selection
from fiftyone_mwd.survey.sighting_edits import model_sightings
from fiftyone_mwd.survey.survey import Survey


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
    stale: int = 0
    """Files of the whole survey that hold another model's scores."""
    files_scored: int = 0
    frames_scored: int = 0
    scoring_seconds: float = 0
    backend: BackendChoice | None = None
    """None if nothing was left to score."""

    def __str__(self) -> str:
        counts = {
            "done": self.done,
            "partial": self.partial,
            "failed": self.failed,
            "not connected": self.offline,
        }
        files = ", ".join(f"{count:,} {status}" for status, count in counts.items() if count) or "none"
        return f"Files: {files}. {self.findings}"

    @property
    def findings(self) -> str:
        return (
            f"At or above {self.threshold:g} by {self.model_name}: {plural(self.sightings, 'sighting')} in "
            f"{plural(self.videos_with_sightings, 'video')}, and {plural(self.positive_stills, 'still')}."
        ) + (
            f" Another model's scores, in {plural(self.stale, 'file')}, are not counted."
            if self.stale
            else ""
        )


def tally(
    survey: Survey,
    chosen: Selection,
    fields: F.OutputFields,
    result: ScoreResult,
    output: Output,
    passed_over: Mapping[ObjectId, str | None],
) -> None:
    statuses: Counter[str] = Counter()
    wanted = ("filepath", F.STATUS, F.ERROR, F.ORIGIN, fields.prob, fields.run, fields.sightings)
    for table, ids in ((survey.videos, chosen.videos), (survey.images, chosen.images)):
        for sample in table.with_ids(ids, *wanted) if table else ():
            if sample.get(F.ORIGIN) in ("frame", "negative"):
                continue
            status, reason = sample.get(F.STATUS), sample.get(F.ERROR) or ""
            if fault := passed_over.get(sample["_id"]):
                status, reason = "failed", f"{fault}; its earlier scores are kept"
            elif sample["_id"] in passed_over or status is None:
                status, reason = "offline", "another file, or none, is at its path now"
            statuses[status] += 1
            if status != "done":
                result.problems.append(Problem(Path(sample["filepath"]), status, reason))
            if scored_by(sample, fields, output):
                sightings = len(model_sightings(sample, fields))
                result.sightings += sightings
                result.videos_with_sightings += sightings > 0
                result.positive_stills += table is survey.images and sample[fields.prob] >= result.threshold
    result.stale = sum(
        table.count({**F.ORIGINALS, **scored_by_another(fields, output)}) for table in survey.tables
    )
    result.done, result.partial, result.failed, result.offline = (
        statuses[s] for s in ("done", "partial", "failed", "offline")
    )
