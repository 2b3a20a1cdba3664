"""A video's stored frame scores, and the samples for frames pulled out of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
from bson import ObjectId

from fiftyone_mwd.media.drawing import smooth_heatmap
from fiftyone_mwd.media.info import Size, frame_number
from fiftyone_mwd.scoring.records import FileScores
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.outputs import RunKey
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document, Table, heatmap_array, heatmap_document

VIDEO_FACTS = (
    *("filepath", "metadata", F.MEDIA_ID, F.STATUS, F.ERROR, F.REPLACED, F.BROWSER_READY, F.CLOCK_RESET),
    *(F.SOURCE_NAME, F.RECORDING, F.CAPTURED_AT, F.UTC_OFFSET, F.LOCATION, F.THUMBNAIL, F.EXTRA_TRACKS),
)


def frame_id(source: str, seconds: float) -> str:
    """A frame is a media id and a time."""
    return f"{source}@{seconds:.6f}"


def frame_rate(video: Document) -> float:
    return video["metadata"]["frame_rate"]


def size_of(sample: Document) -> Size:
    metadata = sample["metadata"]
    return metadata.get("frame_width") or metadata["width"], metadata.get("frame_height") or metadata[
        "height"
    ]


def stored_probability(probability: float) -> float:
    """Rounded once, so that what is compared with a threshold is what the user sees."""
    return round(float(probability), 6)


def one_per_player_frame(scores: FileScores, rate: float) -> FileScores:
    """In variable-rate video two frames can share a frame number. The likelier one stays."""
    best: dict[int, int] = {}
    for index, seconds in enumerate(scores.seconds):
        number = frame_number(seconds, rate)
        if number not in best or scores.probabilities[index] > scores.probabilities[best[number]]:
            best[number] = index
    kept = [best[number] for number in sorted(best)]
    return replace(
        scores,
        seconds=scores.seconds[kept],
        probabilities=scores.probabilities[kept],
        heatmaps=scores.heatmaps[kept],
        peaks=scores.peaks[kept],
    )


def picture_fields(
    scores: FileScores,
    index: int,
    fields: F.OutputFields,
    *,
    size: Size | None = None,
    tags: Sequence[str] = (),
) -> Document:
    """With `size`, the heatmap is enlarged for an image. Frames keep the network's small grid."""
    heatmap = scores.heatmaps[index]
    return {
        fields.prob: stored_probability(scores.probabilities[index]),
        fields.heatmap: heatmap_document(smooth_heatmap(heatmap, size) if size else heatmap, tags),
        fields.peak: [round(float(part), 4) for part in scores.peaks[index]],
    }


def write_frames(videos: Table, video: Document, scores: FileScores, fields: F.OutputFields) -> None:
    """Replaces a video's frame scores. Tags on the old heatmaps move to the nearest new ones."""
    tags: dict[int, list[str]] = {}
    tagged = {f"{fields.heatmap}.tags.0": {"$exists": True}}
    for old in (
        videos.frames_of(video["_id"], tagged, F.SECONDS, fields.heatmap) if len(scores.seconds) else ()
    ):
        nearest = int(np.abs(scores.seconds - old[F.SECONDS]).argmin())
        tags[nearest] = list(dict.fromkeys([*tags.get(nearest, []), *old[fields.heatmap]["tags"]]))
    frames = {
        frame_number(seconds, frame_rate(video)): picture_fields(
            scores, index, fields, tags=tags.get(index, ())
        )
        | {F.SECONDS: seconds}
        for index, seconds in enumerate(scores.seconds.tolist())
    }
    owned = (fields.prob, fields.heatmap, fields.peak)
    videos.replace_frame_fields(video["_id"], frames, owned=owned, shared=F.SECONDS)


def read_frames(videos: Table, video: Document, fields: F.OutputFields, times: Sequence[float]) -> FileScores:
    """Of the frames at those times, the ones that were scored."""
    numbers = [frame_number(seconds, frame_rate(video)) for seconds in times]
    at = {"frame_number": {"$in": numbers}, F.SECONDS: {"$in": times}}
    wanted = (F.SECONDS, fields.prob, fields.heatmap, fields.peak)
    frames = list(videos.frames_of(video["_id"], {fields.prob: {"$ne": None}, **at}, *wanted))
    return FileScores(
        video[F.MEDIA_ID],
        video[F.STATUS],
        video.get(F.ERROR),
        clock_was_reset=bool(video.get(F.CLOCK_RESET)),
        seconds=np.array([frame[F.SECONDS] for frame in frames]),
        probabilities=np.array([frame[fields.prob] for frame in frames], np.float32),
        heatmaps=np.array([heatmap_array(frame[fields.heatmap]) for frame in frames], np.uint8),
        peaks=np.array([frame[fields.peak] for frame in frames], np.float32),
    )


def frame_sample(survey: Survey, video: Document, seconds: float) -> Document:
    """The images dataset's document for a frame whose JPEG is in the work folder."""
    width, height = size_of(video)
    captured = video.get(F.CAPTURED_AT)
    return {
        "filepath": str(survey.work.frame(video[F.MEDIA_ID], seconds)),
        "metadata": {"_cls": "ImageMetadata", "mime_type": "image/jpeg", "width": width, "height": height},
        F.MEDIA_ID: frame_id(video[F.MEDIA_ID], seconds),
        F.ORIGIN: "frame",
        F.SOURCE: video[F.MEDIA_ID],
        F.SOURCE_NAME: Path(video["filepath"]).name,
        F.SECONDS: seconds,
        F.FRAME_NUMBER: frame_number(seconds, frame_rate(video)),
        F.BROWSER_READY: True,
        F.RECORDING: video.get(F.RECORDING),
        F.CAPTURED_AT: captured and captured + timedelta(seconds=seconds),
        F.UTC_OFFSET: video.get(F.UTC_OFFSET),
        F.LOCATION: video.get(F.LOCATION) and video[F.LOCATION] | {"_id": ObjectId()},
    }


def scored_frame_fields(
    video: Document, scores: FileScores, index: int, fields: F.OutputFields, run: RunKey
) -> Document:
    own_run = {F.STATUS: "done", fields.run: str(replace(run, every=None))}
    return picture_fields(scores, index, fields, size=size_of(video)) | own_run


def keep_heatmap_tags(change: Document, sample: Document, fields: F.OutputFields) -> Document:
    """A new heatmap's label takes over the old one's id and tags by changing only its map."""
    if not (sample.get(fields.heatmap) and change.get(fields.heatmap)):
        return change
    rest = {name: value for name, value in change.items() if name != fields.heatmap}
    return rest | {f"{fields.heatmap}.map": change[fields.heatmap]["map"]}


def add_missing_frame_samples(
    survey: Survey, video: Document, values: Mapping[float, Document]
) -> dict[float, ObjectId]:
    """The sample for each time. One that is new starts with its `values`."""
    times = {frame_id(video[F.MEDIA_ID], seconds): seconds for seconds in values}
    with survey.work.briefly("frames"):
        existing = sorted(
            survey.images.having(F.MEDIA_ID, times, F.MEDIA_ID),
            key=lambda sample: sample["_id"],
            reverse=True,
        )
        ids = {times[sample[F.MEDIA_ID]]: sample["_id"] for sample in existing}
        missing = [seconds for seconds in values if seconds not in ids]
        added = survey.images.insert(
            [frame_sample(survey, video, seconds) | values[seconds] for seconds in missing]
        )
    return ids | dict(zip(missing, added, strict=True))
