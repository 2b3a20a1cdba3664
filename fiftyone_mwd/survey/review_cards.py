"""What the Review panel shows for a queue's entries."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from bson import ObjectId

from fiftyone_mwd.progress import silent
from fiftyone_mwd.survey import describing
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.frames import VIDEO_FACTS, size_of
from fiftyone_mwd.survey.holders import Holders, Subject
from fiftyone_mwd.survey.negatives import outlines_in, proposal_for
from fiftyone_mwd.survey.outcomes import label_of, scope_of, scored_by
from fiftyone_mwd.survey.outputs import Output
from fiftyone_mwd.survey.pictures import picture_paths
from fiftyone_mwd.survey.pulling import Moment, frame_moment, samples_for, span_moment
from fiftyone_mwd.survey.review_queues import Entry
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document, heatmap_array
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import WorkerPool

_FIELDS = F.OutputFields()
_NEIGHBOUR_SECONDS = 0.4


def subjects_of(survey: Survey, entries: Sequence[Entry]) -> list[Subject | None]:
    """None for an entry whose video has left the survey or cannot be read."""
    ids = [ObjectId(entry["video"]) for entry in entries if "video" in entry]
    if survey.videos:
        describing.describe(survey, survey.videos, ids, previews=False, report=silent)
    found = survey.videos.with_ids(ids, *VIDEO_FACTS) if survey.videos else []
    videos = {str(video["_id"]): video for video in found if video.get(F.BROWSER_READY) is not None}

    spans = _spans_held_by(survey, [entry["sample"] for entry in entries if "sample" in entry])

    def subject(entry: Entry) -> Subject | None:
        if "sample" in entry:
            return spans.get(entry["sample"]) or ObjectId(entry["sample"])
        if (video := videos.get(entry["video"])) is None:
            return None
        if "seconds" in entry:
            return Moment(video["_id"], float(entry["seconds"]))
        if "frame" in entry:
            return frame_moment(survey, video, int(entry["frame"]))
        return span_moment(survey, video, _FIELDS, entry.get("support"))

    return list(map(subject, entries))


def _spans_held_by(survey: Survey, ids: Sequence[str]) -> dict[str, Moment]:
    """In Review, a sample with a verdict on a sighting or a video goes on standing for that, and its card says so."""
    holders = [
        s for s in survey.images.with_ids(ids, F.VERDICT, F.SOURCE, F.SECONDS) if scope_of(s) != "frame"
    ]
    found = (
        survey.videos.having(F.MEDIA_ID, {s[F.SOURCE] for s in holders}, F.MEDIA_ID) if survey.videos else ()
    )
    videos = {video[F.MEDIA_ID]: video["_id"] for video in found}
    return {
        str(s["_id"]): Moment(
            videos[s[F.SOURCE]],
            s[F.SECONDS],
            scope_of(s),
            (s[F.VERDICT]["start_seconds"], s[F.VERDICT]["end_seconds"]),
        )
        for s in holders
        if s[F.SOURCE] in videos
    }


def cards_for(survey: Survey, entries: Sequence[Entry], *, blind: bool) -> list[dict[str, Any]]:
    """Pulls the frames that are needed. A `blind` card holds nothing of the model's opinion or an earlier verdict."""
    subjects = subjects_of(survey, entries)
    moments = [subject for subject in subjects if isinstance(subject, Moment)]
    pulled = dict(zip(moments, samples_for(survey, moments, require_pictures=False), strict=True))
    ids = [pulled[subject] if isinstance(subject, Moment) else subject for subject in subjects]
    describing.describe(survey, survey.images, list(filter(None, ids)), previews=True, report=silent)
    samples = {sample["_id"]: sample for sample in survey.images.with_ids(filter(None, ids))}
    paths, output = picture_paths(survey, list(samples.values())), survey.output()
    holders = Holders(survey, list(filter(None, subjects)))
    cards: list[dict[str, Any]] = []
    for subject, sample_id in zip(subjects, ids, strict=True):
        if subject is None or sample_id is None or (sample := samples.get(sample_id)) is None:
            cards.append({"name": "", "problem": "This is no longer in the survey, or cannot be read."})
            continue
        card = _plain_card(sample, paths.get(sample["_id"]))
        if isinstance(subject, Moment):
            card |= {"scope": subject.scope, "span": subject.span}
        verdict = label_of(holders.existing(subject) or {})
        cards.append(card if blind else card | {"verdict": verdict} | _opinion(sample, output))
    return cards


def _plain_card(sample: Document, path: Path | None) -> dict[str, Any]:
    preview = Path(sample[F.SHOWN]) if sample.get(F.SHOWN) and sample.get(F.BROWSER_READY) is False else None
    return {
        "sample": str(sample["_id"]),
        "name": sample.get(F.SOURCE_NAME) or Path(sample["filepath"]).name,
        "origin": sample.get(F.ORIGIN),
        "seconds": sample.get(F.SECONDS),
        "size": size_of(sample),
        "path": path and str(preview if preview and preview.exists() else path),
        "problem": None if path else sample.get(F.ERROR) or "Its drive is not connected.",
        "scope": "frame",
        "span": None,
    }


def _opinion(sample: Document, output: Output | None) -> dict[str, Any]:
    drawn = outlines_in(sample.get(F.REGIONS))
    opinion: dict[str, Any] = {
        "regions": drawn or outlines_in(sample.get(F.DETECTED)) or proposal_for(sample, _FIELDS)
    }
    if output and sample.get(_FIELDS.prob) is not None:
        opinion |= {
            "probability": sample[_FIELDS.prob],
            "model": output.model_id,
            "threshold": output.threshold,
            "stale": not scored_by(sample, _FIELDS, output),
            "heatmap": encoded(heatmap_array(sample[_FIELDS.heatmap])[None]),
        }
    return opinion


def encoded(heatmaps: np.ndarray) -> dict[str, Any]:
    """Some heatmaps of one shape, for a panel."""
    return {
        "rows": heatmaps.shape[1],
        "columns": heatmaps.shape[2],
        "bytes": base64.b64encode(heatmaps.tobytes()).decode(),
    }


def neighbours_of(survey: Survey, sample_id: str) -> dict[str, str]:
    """Small pictures of the moments just before and after a frame. Movement gives a faint animal away."""
    sample = survey.images.first({"_id": ObjectId(sample_id), F.ORIGIN: "frame"}, F.SOURCE, F.SECONDS)
    video = (
        survey.videos.first({F.MEDIA_ID: sample[F.SOURCE]}, *VIDEO_FACTS)
        if sample and survey.videos
        else None
    )
    if not (sample and video):
        return {}
    times = {
        "before": sample[F.SECONDS] - _NEIGHBOUR_SECONDS,
        "after": sample[F.SECONDS] + _NEIGHBOUR_SECONDS,
    }
    pulls = {
        side: tasks.Pull(
            seconds,
            survey.work.cache / "neighbours" / video[F.MEDIA_ID] / f"{seconds:.3f}.jpg",
            longest_side=960,
        )
        for side, seconds in times.items()
        if 0 <= seconds < video["metadata"]["duration"]
    }
    path = Path(video["filepath"])
    if not all(pull.destination.exists() for pull in pulls.values()) and survey.work.media_ids.holds(
        path, video[F.MEDIA_ID]
    ):
        with WorkerPool(1) as pool:
            list(
                pool.results(
                    [(None, (tasks.pull, (path, list(pulls.values()), not video.get(F.CLOCK_RESET))))]
                )
            )
    return {side: str(pull.destination) for side, pull in pulls.items() if pull.destination.exists()}
