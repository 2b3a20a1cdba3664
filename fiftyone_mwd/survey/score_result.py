"""What a scoring run reports."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import fiftyone as fo
from bson import ObjectId

from fiftyone_mwd.errors import plural
from fiftyone_mwd.model.backends import BackendChoice
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.selection import Selection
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
        )


def tally(
    survey: Survey, chosen: Selection, fields: F.OutputFields, result: ScoreResult, offline: set[ObjectId]
) -> None:
    statuses: Counter[str] = Counter()
    wanted = ("filepath", F.STATUS, F.ERROR, F.ORIGIN, fields.prob, f"{fields.sightings}.detections._id")
    for table, ids in ((survey.videos, chosen.videos), (survey.images, chosen.images)):
        for sample in table.with_ids(ids, *wanted) if table else ():
            if sample.get(F.ORIGIN) in ("frame", "negative"):
                continue
            status = "offline" if sample["_id"] in offline else sample.get(F.STATUS) or "offline"
            statuses[status] += 1
            if status != "done":
                reason = (
                    "another file, or none, is at its path now" if status == "offline" else sample[F.ERROR]
                )
                result.problems.append(Problem(Path(sample["filepath"]), status, reason))
            sightings = len((sample.get(fields.sightings) or {}).get("detections", []))
            result.sightings += sightings
            result.videos_with_sightings += sightings > 0
            result.positive_stills += (
                table is survey.images and (sample.get(fields.prob) or 0) >= result.threshold
            )
    result.done, result.partial, result.failed, result.offline = (
        statuses[s] for s in ("done", "partial", "failed", "offline")
    )
