"""Frames, sightings and whole videos, each as the frame that stands for it."""

from collections.abc import Sequence
from dataclasses import dataclass

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from fiftyone_mwd.deployments.records import holds
from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.resolver.answers import Scope, Span
from fiftyone_mwd.survey.store.internals import is_clips, is_frames
from fiftyone_mwd.survey.store.records import Video
from fiftyone_mwd.survey.store.scores import MAIN_SCORES, ScoreFields
from fiftyone_mwd.survey.store.selection import narrowed, parts_in
from fiftyone_mwd.survey.store.survey import Survey


@dataclass(frozen=True)
class Moment:
    """A frame of a video; with a `span`, the best frame of a sighting or of the whole video."""

    video_id: ObjectId
    seconds: float
    scope: Scope = "frame"
    span: Span | None = None


Subject = ObjectId | Moment
"""The picture of a sample in the images dataset, or a frame, sighting or video."""


def moments_in(
    survey: Survey,
    collection: SampleCollection,
    fields: ScoreFields = MAIN_SCORES,
    *,
    frame_numbers: Sequence[int] | None = None,
    seconds: Sequence[float] | None = None,
) -> list[Moment]:
    videos = survey.videos.within(narrowed(collection))
    readable = {video.id: video for video in videos if video.is_readable}
    if videos and not readable:
        raise MwdError(f"{videos[0].path} cannot be read: {videos[0].error}")
    if frame_numbers is not None or seconds is not None:
        return [
            frame_moment(survey, video, number)
            for video in readable.values()
            for number in [*(frame_numbers or ()), *map(video.number_at, seconds or ())]
        ]
    if not (is_frames(collection) or is_clips(collection)):
        return [span_moment(survey, video, fields) for video in readable.values()]
    parts = [(readable[video_id], part) for video_id, part in parts_in(collection) if video_id in readable]
    if is_frames(collection):
        return [frame_moment(survey, video, part[0]) for video, part in parts]
    return [span_moment(survey, video, fields, part) for video, part in parts]


def frame_moment(survey: Survey, video: Video, number: int) -> Moment:
    """A frame that was scored keeps its exact time; any other has the player's."""
    if not 1 <= number <= video.frame_count + 1:
        raise MwdError(f"{video.path.name} has frames 1 to {video.frame_count}, not {number}")
    scored = survey.videos.scored_seconds(video.id, number)
    return Moment(video.id, video.seconds_of(number) if scored is None else scored)


def span_moment(
    survey: Survey, video: Video, fields: ScoreFields = MAIN_SCORES, support: Sequence[int] | None = None
) -> Moment:
    """The best frame between two frame numbers, or of the whole video."""
    first, last = support or (1, video.frame_count + 1)
    scored = survey.videos.scored_frames(video.id, fields, between=(first, last))
    counted = video.counted if video.has_loaded(Video.counted.name) else None
    likeliest = max(
        scored, key=lambda frame: (holds(counted, frame.seconds), frame.probability), default=None
    )
    best = likeliest.seconds if likeliest else video.seconds_of((first + last) // 2)
    times = [video.seconds_of(first), video.seconds_of(last), *(round(frame.seconds, 6) for frame in scored)]
    return Moment(video.id, best, "sighting" if support else "video", (min(times), max(times)))
