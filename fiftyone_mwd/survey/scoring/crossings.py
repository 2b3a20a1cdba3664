"""Sightings are stored file by file, so one that runs on into the next chapter is stored twice."""

from collections import defaultdict
from itertools import pairwise

from fiftyone_mwd.resolver.timelines import longest_gap_between_files
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.records import Video
from fiftyone_mwd.survey.store.scores import ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection

_TIMES = ("support", "start_seconds", "end_seconds", "best_seconds", "superseded")


def count_crossings(
    survey: Survey, fields: ScoreFields, model: ActiveModel, within: Selection | None = None
) -> int:
    """How many of the model's stored sightings only continue one from the chapter before."""
    joined = survey.videos.distinct(Video.deployment, Q.at_least(Video.deployment_seconds, 1e-3))
    times = (f"{fields.sightings}.detections.{name}" for name in _TIMES)
    table = survey.videos.only(
        Video.filepath, Video.metadata, Video.deployment, Video.deployment_seconds, fields, *times
    )
    cameras = defaultdict(list)
    query = Q.among(Video.deployment, joined) & Q.scored_by(fields, model.model_id)
    for video in table.within(within, query) if joined else ():
        cameras[video.deployment, video.path.parent].append(video)
    in_order = (
        sorted(videos, key=lambda video: video.deployment_seconds or 0) for videos in cameras.values()
    )
    return sum(_crosses(*pair, fields) for videos in in_order for pair in pairwise(videos))


def _crosses(earlier: Video, later: Video, fields: ScoreFields) -> bool:
    scores, following = earlier.scores(fields), later.scores(fields).model_sightings
    if not (scores.model_sightings and following and scores.run and scores.sighting_rule):
        return False
    between = (later.deployment_seconds or 0) - (earlier.deployment_seconds or 0)
    apart = between + following[0].start_seconds - scores.model_sightings[-1].end_seconds
    stride = scores.run.every if scores.run.is_complete else None
    return apart <= longest_gap_between_files(scores.sighting_rule.gap_seconds, stride, earlier.frame_rate)
