"""The places where the App's tagger leaves tags, and taking them away again."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Literal

from bson import ObjectId
from fiftyone.core.frame import Frame as LoadedFrame
from pymongo import UpdateOne

from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.columns import Document
from fiftyone_mwd.survey.store.records import File, Image
from fiftyone_mwd.survey.store.scores import MAIN_SCORES, ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.video_table import VideoTable

TagKind = Literal["picture", "video", "sighting", "frame"]
_ANY_TEXT = {"$gt": ""}


@dataclass(frozen=True, eq=False)
class StoredTag:
    name: str
    """In capitals."""
    kind: TagKind
    sample: File
    fields: ScoreFields = MAIN_SCORES
    """Whose sighting or heatmap it is on."""
    support: tuple[int, ...] = ()
    """The first and last frame number of a sighting or a frame."""
    _collection: str = ""
    _where: tuple[tuple[str, ObjectId], ...] = ()
    _path: str = "tags"


def tags_on_images(survey: Survey, names: Collection[str], query: Q.Query) -> Iterator[StoredTag]:
    labels = [Image.verdict.name, *(fields.heatmap for fields in survey.score_fields())]
    paths = {"tags": None} | {f"{label}.tags": label for label in labels}
    tagged = Q.any_of(Q.among(path, _spellings(names)) for path in paths)
    for image in survey.images.only(Image.source, Image.seconds, *paths).find(query & tagged):
        for path, label in paths.items():
            for name in _among(names, image.stored(label) or {} if label else image.document):
                yield StoredTag(name, "picture", image, _where=(("_id", image.id),), _path=path)


def tags_in_videos(survey: Survey, names: Collection[str], query: Q.Query) -> Iterator[StoredTag]:
    if not survey.videos.exists:
        return
    frames, outputs, spellings = survey.videos.frames, survey.score_fields(), _spellings(names)
    parts = defaultdict(list)
    for fields in outputs:
        path = f"{fields.heatmap}.tags"
        for frame in frames.find({path: _ANY_TEXT}, ["_sample_id", "frame_number", path]):
            parts[frame["_sample_id"]].append((fields, frames.name, frame, frame[fields.heatmap], path))
    for view, part in _tagged_in_views(survey.videos, spellings):
        parts[part["_sample_id"]].append((MAIN_SCORES, view, part, part, "tags"))
    paths = ["tags", *(f"{fields.sightings}.detections.tags" for fields in outputs)]
    tagged = Q.any_of(Q.among(path, spellings) for path in paths)
    videos = survey.videos.plus("tags", *(fields.sightings for fields in outputs))
    for video in videos.find(query & Q.READABLE & (tagged | Q.among("_id", parts))):
        own = (("_id", video.id),)
        yield from (StoredTag(name, "video", video, _where=own) for name in _among(names, video.document))
        for fields in outputs:
            listed = f"{fields.sightings}.detections"
            for one in video.scores(fields).sightings:
                place = tuple(one.support), "", (*own, (f"{listed}._id", one.id)), f"{listed}.$.tags"
                for name in _among(names, one.document):
                    yield StoredTag(name, "sighting", video, fields, *place)
        for fields, collection, part, holder, path in parts[video.id]:
            kind: TagKind = "sighting" if part.get("support") else "frame"
            support = tuple(part.get("support") or [part["frame_number"]] * 2)
            for name in _among(names, holder):
                yield StoredTag(name, kind, video, fields, support, collection, (("_id", part["_id"]),), path)


def remove_tags(survey: Survey, tags: Iterable[StoredTag]) -> None:
    steps = defaultdict(list)
    for tag in tags:
        step = dict(tag._where), {"$pullAll": {tag._path: _spellings([tag.name])}}
        steps[tag._collection or tag.sample.kind].append(step)
    for table in survey.tables:
        table.modify(steps.pop(table.record.kind, []))
    for collection, own in steps.items():
        survey.images.samples.database[collection].bulk_write([UpdateOne(*step) for step in own])
        LoadedFrame._reload_docs(collection, frame_ids=[where["_id"] for where, _ in own])


def index_frame_tags(videos: VideoTable, label: str) -> None:
    """Covers tagged labels only, so it costs nothing to keep and finds them at once."""
    videos.frames.create_index(f"{label}.tags", partialFilterExpression={f"{label}.tags": _ANY_TEXT})


def _tagged_in_views(videos: VideoTable, spellings: list[str]) -> Iterator[tuple[str, Document]]:
    """FiftyOne keeps the samples of clips and frames views in passing datasets, whose tags never reach the video."""
    database = videos.samples.database
    passing = {"persistent": False, "sample_collection_name": {"$regex": r"^(clips|frames)\."}}
    for record in database.datasets.find(passing, ["sample_collection_name", "created_at"]):
        view = database[record["sample_collection_name"]]
        first = view.find_one({}, ["_sample_id"])
        if first and videos.only().get(first["_sample_id"]):
            view.create_index("tags", name="mwd_tags", partialFilterExpression={"tags": _ANY_TEXT})
            # A view starts with copies of its videos' tags, and those are not about its clips or frames.
            made = {"$max": ["$created_at", record["created_at"]]}
            edited = {"$expr": {"$gt": ["$last_modified_at", made]}}
            where = {"tags": {"$in": spellings, **_ANY_TEXT}, **edited}
            for part in view.find(where, ["_sample_id", "tags", "support", "frame_number"]):
                yield view.name, part


def _spellings(names: Iterable[str]) -> list[str]:
    return ["".join(letters) for name in names for letters in product(*zip(name, name.lower(), strict=True))]


def _among(names: Collection[str], tagged: Document) -> list[str]:
    return sorted({tag.upper() for tag in tagged.get("tags") or ()}.intersection(names))
