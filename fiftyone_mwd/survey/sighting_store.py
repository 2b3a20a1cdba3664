"""Writing a video's sightings, and finding them again from its stored scores when the threshold changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from bson import ObjectId
from fiftyone.core.utils import iter_batches

from fiftyone_mwd.media.info import frame_number
from fiftyone_mwd.progress import OnProgress, Progress
from fiftyone_mwd.scoring.sightings import Sighting, find_sightings
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import frames
from fiftyone_mwd.survey.outputs import Output
from fiftyone_mwd.survey.pulling import Moment, samples_for, save_pictures
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.survey.tags import collect_video_tags
from fiftyone_mwd.training.queue import instructive_frames

_VIDEOS_AT_ONCE = 50


@dataclass(frozen=True)
class Curve:
    """A video's scored frames, and its sightings by `output`'s rule."""

    seconds: list[float]
    probabilities: list[float]
    output: Output
    sightings: list[Sighting]

    @classmethod
    def of(cls, seconds: list[float], probabilities: list[float], output: Output) -> Self:
        found = find_sightings(seconds, probabilities, output.threshold, gap_seconds=output.gap_seconds)
        return cls(seconds, probabilities, output, found)

    @cached_property
    def top(self) -> int:
        return self.probabilities.index(max(self.probabilities))

    @property
    def best_seconds(self) -> list[float]:
        """Of each sighting's best frame, or else of the video's."""
        return [self.seconds[index] for index in [one.best for one in self.sightings] or [self.top]]


def sighting_fields(survey: Survey, video: Document, fields: F.OutputFields, curve: Curve) -> Document:
    """What to store on the video. Tags on its old sightings become verdicts, or move to the new ones."""
    old = _stored_sightings(survey, video, fields)
    if any(sighting.get("tags") for sighting in old):
        collect_video_tags(survey, [video["_id"]])
        old = _stored_sightings(survey, video, fields)
    rate, label, detections = frames.frame_rate(video), survey.target or "animal", []
    for sighting in curve.sightings:
        first, last = frame_number(sighting.start_seconds, rate), frame_number(sighting.end_seconds, rate)
        overlapping = [other for other in old if other["support"][0] <= last and first <= other["support"][1]]
        detections.append(
            {
                "_id": ObjectId(),
                "_cls": "TemporalDetection",
                "tags": sorted({tag for other in overlapping for tag in other.get("tags") or []}),
                "label": label,
                "support": [first, last],
                "confidence": curve.probabilities[sighting.best],
                "start_seconds": sighting.start_seconds,
                "end_seconds": sighting.end_seconds,
                "best_seconds": curve.seconds[sighting.best],
            }
        )
    return {
        fields.sightings: {"_cls": "TemporalDetections", "detections": detections},
        fields.sighting_rule: curve.output.sighting_rule,
        fields.instructive: instructive_frames(
            np.array(curve.seconds), curve.probabilities, curve.output.most_doubtful
        ),
    }


def renew_sightings(
    survey: Survey, ids: Sequence[ObjectId], fields: F.OutputFields, output: Output, report: OnProgress
) -> None:
    """A video's rule is written after its best frames, so whatever is interrupted is done again."""
    done = 0
    for some in iter_batches(ids, _VIDEOS_AT_ONCE):
        assert survey.videos
        report(Progress("Finding sightings", done, len(ids), "videos"))
        curves = [
            (video, _stored_curve(survey, video, fields, output))
            for video in survey.videos.with_ids(some, *frames.VIDEO_FACTS)
        ]
        _renew_best_frames(survey, curves, fields)
        for video, curve in curves:
            survey.videos.update({video["_id"]: sighting_fields(survey, video, fields, curve)})
        done += len(some)


def _stored_sightings(survey: Survey, video: Document, fields: F.OutputFields) -> list[Document]:
    assert survey.videos
    stored = survey.videos.first({"_id": video["_id"]}, fields.sightings) or {}
    return (stored.get(fields.sightings) or {}).get("detections", [])


def _stored_curve(survey: Survey, video: Document, fields: F.OutputFields, output: Output) -> Curve:
    assert survey.videos
    scored = list(survey.videos.frames_of(video["_id"], {fields.prob: {"$ne": None}}, F.SECONDS, fields.prob))
    return Curve.of([frame[F.SECONDS] for frame in scored], [frame[fields.prob] for frame in scored], output)


def _renew_best_frames(
    survey: Survey, curves: Sequence[tuple[Document, Curve]], fields: F.OutputFields
) -> None:
    """A new best frame of a video that is not connected has no picture, and gets no sample."""

    def pulled() -> list[Document]:
        where = {F.SOURCE: {"$in": [video[F.MEDIA_ID] for video, _ in curves]}, F.ORIGIN: "frame"}
        return list(survey.images.find(where, F.MEDIA_ID, fields.best))

    save_pictures(survey, [(video, curve.best_seconds) for video, curve in curves])
    best = {
        frames.frame_id(video[F.MEDIA_ID], seconds): Moment(video["_id"], seconds)
        for video, curve in curves
        for seconds in curve.best_seconds
        if survey.work.frame(video[F.MEDIA_ID], seconds).exists()
    }
    known = {sample[F.MEDIA_ID] for sample in pulled()}
    samples_for(survey, [best[key] for key in best if key not in known], require_pictures=False)
    flags = ((sample, sample[F.MEDIA_ID] in best) for sample in pulled())
    survey.images.update(
        {sample["_id"]: {fields.best: flag} for sample, flag in flags if sample.get(fields.best) != flag},
        durably=True,
    )
