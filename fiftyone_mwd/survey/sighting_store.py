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
from fiftyone_mwd.scoring.sightings import ScoredRun, find_sightings
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import frames
from fiftyone_mwd.survey.outcomes import scored_by
from fiftyone_mwd.survey.outputs import Output
from fiftyone_mwd.survey.places import output_for, stored_sheet
from fiftyone_mwd.survey.pulling import Moment, samples_for, save_pictures
from fiftyone_mwd.survey.sighting_edits import (
    ANY_ANIMAL,
    KEPT_FRAMES,
    MODEL_LABEL,
    stored_sightings,
    with_edits,
)
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.survey.tags import collect_tags_on
from fiftyone_mwd.training.queue import instructive_frames

_VIDEOS_AT_ONCE = 50


@dataclass(frozen=True)
class Curve:
    """A video's scored frames, and its sightings by `output`'s rule."""

    seconds: list[float]
    probabilities: list[float]
    output: Output
    sightings: list[ScoredRun]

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
    """What to store on the video. Tags on its old sightings become verdicts, and other edits stay."""
    old = _stored_sightings(survey, video, fields)
    if any(sighting.get("tags") for sighting in old):
        collect_tags_on(survey, videos=[video["_id"]])
        old = _stored_sightings(survey, video, fields)
    rate, target, threshold = frames.frame_rate(video), survey.target, curve.output.threshold
    label = ANY_ANIMAL if curve.output.is_starter else target or ANY_ANIMAL
    found = [
        {
            "_id": ObjectId(),
            "_cls": "TemporalDetection",
            "tags": [],
            "label": label,
            "support": [frame_number(sighting.start_seconds, rate), frame_number(sighting.end_seconds, rate)],
            "confidence": curve.probabilities[sighting.best],
            "start_seconds": sighting.start_seconds,
            "end_seconds": sighting.end_seconds,
            "best_seconds": curve.seconds[sighting.best],
            MODEL_LABEL: label,
            KEPT_FRAMES: sum(p >= threshold for p in curve.probabilities[sighting.first : sighting.last + 1]),
        }
        for sighting in curve.sightings
    ]
    detections = with_edits(found, old, rate, target)
    return {
        fields.sightings: {"_cls": "TemporalDetections", "detections": detections},
        fields.sighting_rule: curve.output.sighting_rule,
        fields.instructive: instructive_frames(
            np.array(curve.seconds), curve.probabilities, curve.output.most_doubtful
        ),
    }


def renew_sightings(survey: Survey, fields: F.OutputFields, output: Output, report: OnProgress) -> None:
    """In the videos that this model scored under another rule, which is written last, so that a rerun resumes."""
    sheet, done = stored_sheet(survey), 0
    facts = ("filepath", "metadata.frame_rate", fields.prob, fields.run, fields.sighting_rule)
    ids = [
        video["_id"]
        for video in (survey.videos.find({}, *facts) if survey.videos else ())
        if scored_by(video, fields, output)
        and video.get(fields.sighting_rule) != output_for(video, output, sheet).sighting_rule
    ]
    for some in iter_batches(ids, _VIDEOS_AT_ONCE):
        assert survey.videos
        report(Progress("Finding sightings", done, len(ids), "videos"))
        curves = [
            (video, _stored_curve(survey, video, fields, output_for(video, output, sheet)))
            for video in survey.videos.with_ids(some, *frames.VIDEO_FACTS)
        ]
        _renew_best_frames(survey, curves, fields)
        for video, curve in curves:
            survey.videos.update({video["_id"]: sighting_fields(survey, video, fields, curve)})
        done += len(some)


def _stored_sightings(survey: Survey, video: Document, fields: F.OutputFields) -> list[Document]:
    assert survey.videos
    return stored_sightings(survey.videos.first({"_id": video["_id"]}, fields.sightings) or {}, fields)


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
