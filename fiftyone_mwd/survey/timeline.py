"""What the Timeline panel shows of one video."""

from typing import Any

import numpy as np
from bson import ObjectId

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.outcomes import label_of, scope_of, scored_by
from fiftyone_mwd.survey.outputs import threshold_and_gap
from fiftyone_mwd.survey.review_cards import encoded
from fiftyone_mwd.survey.sighting_edits import is_the_models, stored_sightings
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Table, heatmap_array

_FIELDS = F.OutputFields()
_SCORED = {_FIELDS.prob: {"$ne": None}}


def timeline(survey: Survey, video_id: str) -> dict[str, Any]:
    video = _videos(survey).first({"_id": ObjectId(video_id)})
    if video is None or video.get(F.BROWSER_READY) is None or video.get(F.STATUS) == "failed":
        raise MwdError(
            f"This video cannot be read: {video[F.ERROR]}"
            if video and video.get(F.ERROR)
            else "Score this video first."
        )
    frames = list(_videos(survey).frames_of(video["_id"], _SCORED, "frame_number", F.SECONDS, _FIELDS.prob))
    output, rule = survey.output(), video.get(_FIELDS.sighting_rule)
    rate = video["metadata"]["frame_rate"]
    return {
        "rate": rate,
        "last_frame": video["metadata"]["total_frame_count"],
        "frames": [frame["frame_number"] for frame in frames],
        "seconds": [frame[F.SECONDS] for frame in frames],
        "probabilities": [frame[_FIELDS.prob] for frame in frames],
        "threshold": threshold_and_gap(rule)[0] if rule else None,
        "stale": bool(frames and output and not scored_by(video, _FIELDS, output)),
        "sightings": [
            {
                "support": one["support"],
                "best_seconds": one["best_seconds"] if is_the_models(one) else (one["support"][0] - 1) / rate,
            }
            for one in stored_sightings(video, _FIELDS)
        ],
        "verdicts": verdicts_on(survey, video_id),
    }


def verdicts_on(survey: Survey, video_id: str) -> list[dict[str, Any]]:
    video = _videos(survey).first({"_id": ObjectId(video_id)}, F.MEDIA_ID) or {}
    return [
        {
            "label": label_of(sample),
            "scope": scope_of(sample),
            "start": sample[F.VERDICT].get("start_seconds", sample[F.SECONDS]),
            "end": sample[F.VERDICT].get("end_seconds", sample[F.SECONDS]),
        }
        for sample in survey.images.find(
            {**F.REVIEWED, F.SOURCE: video.get(F.MEDIA_ID, "")}, F.VERDICT, F.SECONDS
        )
    ]


def heatmaps_between(
    survey: Survey, video_id: str, first_frame: int, last_frame: int
) -> dict[str, Any] | None:
    """The scored frames' small maps. The panel blends between them, so no other frame needs one."""
    within = {**_SCORED, "frame_number": {"$gte": first_frame, "$lte": last_frame}}
    maps = [
        heatmap_array(f[_FIELDS.heatmap])
        for f in _videos(survey).frames_of(ObjectId(video_id), within, _FIELDS.heatmap)
    ]
    return encoded(np.array(maps)) if maps else None


def _videos(survey: Survey) -> Table:
    if survey.videos is None:
        raise MwdError("The timeline is for videos. Open one.")
    return survey.videos
