"""Where FN and FP tags lie, and what each says."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from bson import ObjectId

from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import frames
from fiftyone_mwd.survey.holders import Subject
from fiftyone_mwd.survey.pulling import Moment, frame_moment, span_moment
from fiftyone_mwd.survey.sighting_edits import stored_sightings
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.tables.labelled_files import Verdict

MEANING: dict[str, Verdict] = {"FN": "present", "FP": "empty"}
Kind = Literal["picture", "video", "sighting", "frame"]

_SPELLINGS = [first + second for tag in MEANING for first in "Ff" for second in (tag[1], tag[1].lower())]
_TAGGED = {"$in": _SPELLINGS}


@dataclass(frozen=True, eq=False)
class Tag:
    name: str
    """FN or FP."""
    kind: Kind
    subject: Subject
    sample: Document
    """The image or the video."""
    path: str
    """Of the list of tags, in the sample or its frame."""
    part: Document | None = None
    """The sighting or the frame."""

    @property
    def support(self) -> list[int] | None:
        """The first and last frame number."""
        return (self.part.get("support") or [self.part["frame_number"]] * 2) if self.part else None


def find_tags(
    survey: Survey, images: Document | None = None, videos: Sequence[ObjectId] | None = None
) -> list[Tag]:
    """On the images that match a filter, and in some videos. By default everywhere."""
    outputs = [F.OutputFields(field) for field in survey.outputs()]
    paths = ["tags", f"{F.VERDICT}.tags", *(f"{fields.heatmap}.tags" for fields in outputs)]
    where = {"$and": [images or {}, {"$or": [{path: _TAGGED} for path in paths]}]}
    found = [
        Tag(name, "picture", sample["_id"], sample, path)
        for sample in survey.images.find(where, F.SOURCE, F.SECONDS, *paths)
        for path in paths
        for name in _names(
            ((sample.get(path.partition(".")[0]) or {}) if "." in path else sample).get("tags")
        )
    ]
    return found + list(_in_videos(survey, outputs, videos))


def remove_tags(survey: Survey, tags: Iterable[Tag]) -> None:
    steps: dict[bool, list[tuple[Document, Document]]] = {True: [], False: []}
    on_frames, in_views = defaultdict(list), defaultdict(list)
    for tag in tags:
        spellings = tuple(spelling for spelling in _SPELLINGS if spelling.upper() == tag.name)
        where = {"_id": tag.sample["_id"]}
        if tag.part and tag.part.get("view"):
            in_views[tag.part["view"], spellings].append(tag.part)
            continue
        if tag.part and tag.kind == "frame":
            on_frames[tag.path, spellings].append(tag.part)
            continue
        where |= {tag.path.replace("$.tags", "_id"): tag.part["_id"]} if tag.part else {}
        steps[tag.kind == "picture"].append((where, {"$pullAll": {tag.path: spellings}}))
    survey.images.modify(steps[True])
    if survey.videos:
        survey.videos.modify(steps[False])
        for (view, spellings), tagged in in_views.items():
            survey.videos.untag_in_view(view, tagged, spellings)
        for (path, spellings), tagged in on_frames.items():
            survey.videos.untag_frames(tagged, path.removesuffix(".tags"), spellings)


def _in_videos(
    survey: Survey, outputs: list[F.OutputFields], ids: Sequence[ObjectId] | None
) -> Iterator[Tag]:
    if survey.videos is None or ids == []:
        return
    tagged_frames = defaultdict(list)
    for fields in outputs:
        for frame in survey.videos.frames_with_tags(fields.heatmap, "frame_number", F.SECONDS):
            if _names(frame[fields.heatmap]["tags"]):
                tagged_frames[frame["_sample_id"]].append((fields, frame))
    in_views = defaultdict(list)
    for part in survey.videos.tagged_in_views(_SPELLINGS):
        in_views[part["_sample_id"]].append(part)
    on_sightings = [{f"{fields.sightings}.detections.tags": _TAGGED} for fields in outputs]
    where: Document = {
        "$or": [{"tags": _TAGGED}, {"_id": {"$in": [*tagged_frames, *in_views]}}, *on_sightings]
    }
    where |= {F.BROWSER_READY: {"$ne": None}} | ({} if ids is None else {"_id": {"$in": list(ids)}})
    for video in survey.videos.find(
        where, *frames.VIDEO_FACTS, "tags", *(fields.sightings for fields in outputs)
    ):
        for name in _names(video.get("tags")):
            yield Tag(name, "video", span_moment(survey, video, F.OutputFields()), video, "tags")
        for fields in outputs:
            for one in stored_sightings(video, fields):
                for name in _names(one.get("tags")):
                    moment = span_moment(survey, video, fields, one["support"])
                    yield Tag(name, "sighting", moment, video, f"{fields.sightings}.detections.$.tags", one)
        for part in in_views[video["_id"]]:
            kind: Kind = "sighting" if part.get("support") else "frame"
            moment = (
                span_moment(survey, video, F.OutputFields(), part["support"])
                if kind == "sighting"
                else frame_moment(survey, video, part["frame_number"])
            )
            yield from (
                Tag(name, kind, moment, video, f"{F.OutputFields().heatmap}.tags", part)
                for name in _names(part["tags"])
            )
        for fields, frame in tagged_frames[video["_id"]]:
            for name in _names(frame[fields.heatmap]["tags"]):
                yield Tag(
                    name,
                    "frame",
                    Moment(video["_id"], frame[F.SECONDS]),
                    video,
                    f"{fields.heatmap}.tags",
                    frame,
                )


def _names(tags: Iterable[str] | None) -> list[str]:
    return sorted({tag.upper() for tag in tags or ()} & MEANING.keys())
