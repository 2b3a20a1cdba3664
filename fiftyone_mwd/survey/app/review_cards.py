"""What the Review panel shows for a queue's entries."""

import base64
from collections.abc import Sequence
from itertools import chain, compress
from pathlib import Path

import numpy as np
from bson import ObjectId

from fiftyone_mwd.payloads import Card, Entry, Heatmaps, Side
from fiftyone_mwd.progress import silent
from fiftyone_mwd.survey.answers.holders import Holders
from fiftyone_mwd.survey.footage.connection import is_connected
from fiftyone_mwd.survey.footage.headers import read_headers
from fiftyone_mwd.survey.footage.moments import Moment, Subject, frame_moment, span_moment
from fiftyone_mwd.survey.footage.pictures import picture_paths
from fiftyone_mwd.survey.footage.pulling import pulled_samples, pulling
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.records import DETECTED, Image, Video
from fiftyone_mwd.survey.store.scores import MAIN_SCORES
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection
from fiftyone_mwd.survey.teaching.negatives import proposal_for
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import run_all

_NEIGHBOUR_SECONDS: dict[Side, float] = {"before": -0.4, "after": 0.4}


def subjects_of(survey: Survey, entries: Sequence[Entry]) -> list[Subject | None]:
    """None for an entry whose video has left the survey or cannot be read.

    A sample with a verdict on a sighting or a video goes on standing for that, and its card says so.
    """
    video_ids = [ObjectId(one["video"]) for one in entries if "video" in one]
    chosen = Selection(video_ids, [ObjectId(one["sample"]) for one in entries if "sample" in one])
    read_headers(survey, chosen)
    videos = {str(video.id): video for video in survey.videos.with_ids(chosen.videos, Q.READABLE)}
    holders = survey.images.with_ids(chosen.images, Q.ON_A_SPAN)
    sources = survey.videos.only().by_media_id(holder.source for holder in holders)
    spans = {
        str(holder.id): Moment(sources[holder.source].id, holder.seconds, said.scope, said.span)
        for holder in holders
        if holder.source in sources and (said := holder.answer)
    }

    def subject(entry: Entry) -> Subject | None:
        if "sample" in entry:
            return spans.get(entry["sample"]) or ObjectId(entry["sample"])
        if (video := videos.get(entry["video"])) is None:
            return None
        if "seconds" in entry:
            return Moment(video.id, float(entry["seconds"]))
        if "frame" in entry:
            return frame_moment(survey, video, int(entry["frame"]))
        return span_moment(survey, video, support=entry.get("support"))

    return list(map(subject, entries))


def entries_about(survey: Survey, entries: Sequence[Entry], sample_ids: Sequence[str]) -> list[int]:
    """The places of the entries that show these images, their negatives, or a stretch of video with one."""
    images = survey.images.with_ids(sample_ids)
    pictures = {image.media_id for image in images}
    kin = (survey.images.only().having(column, pictures) for column in (Image.media_id, Image.source))
    videos = survey.videos.only().by_media_id(image.source for image in images)
    ids = {str(sample.id) for sample in chain(*kin, videos.values())}
    near = {index: one for index, one in enumerate(entries) if one.get("sample", one.get("video")) in ids}

    def is_affected(subject: Subject | None) -> bool:
        if not isinstance(subject, Moment):
            return subject is not None
        start, end = (round(time, 6) for time in subject.span or (subject.seconds, subject.seconds))
        frames = (i for i in images if i.source in videos and videos[i.source].id == subject.video_id)
        return any(start <= round(frame.seconds, 6) <= end for frame in frames)

    return list(compress(near, map(is_affected, subjects_of(survey, list(near.values())))))


def cards_for(survey: Survey, entries: Sequence[Entry], *, blind: bool) -> list[Card]:
    """Pulls the frames that are needed. A `blind` card holds nothing of the model's opinion or an earlier verdict."""
    subjects = subjects_of(survey, entries)
    pulled = pulled_samples(survey, [subject for subject in subjects if isinstance(subject, Moment)])
    ids = [pulled[subject] if isinstance(subject, Moment) else subject for subject in subjects]
    table = survey.images.plus(MAIN_SCORES, MAIN_SCORES.heatmap, Image.regions, DETECTED)
    images = {image.id: image for image in table.with_ids(filter(None, ids))}
    paths, model = picture_paths(survey, list(images.values())), survey.model()
    holders, cards = Holders(survey, list(filter(None, subjects))), list[Card]()
    for entry, subject, sample_id in zip(entries, subjects, ids, strict=True):
        if subject is None or sample_id is None or (image := images.get(sample_id)) is None:
            cards.append({"name": "", "problem": "This is no longer in the survey, or cannot be read."})
            continue
        card: Card = {
            "sample": str(image.id),
            "name": image.name,
            "origin": image.origin,
            "seconds": image.seconds if image.origin == "frame" else None,
            "size": image.size,
            "path": shown_path(image, paths.get(image.id)),
            "problem": None if image.id in paths else image.error or "Its drive is not connected.",
            "scope": subject.scope if isinstance(subject, Moment) else "frame",
            "span": subject.span if isinstance(subject, Moment) else None,
        }
        if "alike" in entry:
            card["alike"] = entry["alike"]
        if not blind:
            card["verdict"] = said.label if (said := holders.answer_on(subject)) else None
            _add_opinion(card, image, model)
        cards.append(card)
    return cards


def shown_path(image: Image, path: Path | None) -> str | None:
    """Our preview, if browsers cannot show the picture itself."""
    has_a_preview = image.browser_ready is False and Path(image.shown or "").is_file()
    return (image.shown if has_a_preview else str(path)) if path else None


def _add_opinion(card: Card, image: Image, model: ActiveModel | None) -> None:
    scores = image.scores()
    card["regions"] = image.regions or image.outlines(DETECTED.name) or proposal_for(scores)
    if model and (heatmap := scores.heatmap) is not None:
        card |= {
            "probability": scores.probability,
            "model": model.model_id,
            "threshold": model.threshold,
            "stale": scores.probability_by(model) is None,
            "heatmap": encoded(heatmap[None]),
        }


def encoded(heatmaps: np.ndarray) -> Heatmaps:
    """Some heatmaps of one shape, for a panel."""
    _, rows, columns = heatmaps.shape
    return {"rows": rows, "columns": columns, "bytes": base64.b64encode(heatmaps.tobytes()).decode()}


def neighbours_of(survey: Survey, sample_id: str) -> dict[Side, str]:
    """Small pictures of the moments just before and after a frame. Movement gives a faint animal away."""
    frame = survey.images.get(sample_id)
    if frame is None or (video := survey.videos.first(Q.equal(Video.media_id, frame.source))) is None:
        return {}
    times = {side: frame.seconds + offset for side, offset in _NEIGHBOUR_SECONDS.items()}
    folder = survey.work.cache / "neighbours" / video.media_id
    pulls = {
        side: tasks.Pull(seconds, folder / f"{seconds:.3f}.jpg", longest_side=960)
        for side, seconds in times.items()
        if 0 <= seconds < video.duration
    }
    if not all(pull.destination.exists() for pull in pulls.values()) and is_connected(survey, video):
        list(run_all([(None, pulling(video, list(pulls.values())))], silent, "Pulling frames"))
    return {side: str(pull.destination) for side, pull in pulls.items() if pull.destination.exists()}
