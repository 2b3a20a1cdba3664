"""A dataset's samples and frames as plain documents.

`sample.save()` writes back stale values and is too slow for a season, so we set single fields in
bulk. All our use of FiftyOne's private collections is in this file.
"""

import json
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import fiftyone as fo
import numpy as np
from bson import Binary, ObjectId, json_util
from fiftyone.core.frame import Frame
from fiftyone.core.utils import deserialize_numpy_array, iter_batches, serialize_numpy_array
from pymongo import DeleteOne, InsertOne, UpdateOne, WriteConcern

Document = dict[str, Any]

_IDS_PER_QUERY = 20_000
_ANY_TEXT = {"$gt": ""}
_FRAME_BOOKKEEPING = {"_id", "_sample_id", "_dataset_id", "frame_number", "created_at", "last_modified_at"}


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def heatmap_document(heatmap: np.ndarray, tags: Sequence[str] = ()) -> Document:
    data = Binary(serialize_numpy_array(heatmap))
    return {"_id": ObjectId(), "_cls": "Heatmap", "tags": list(tags), "map": data, "range": [0.0, 255.0]}


def heatmap_array(document: Document) -> np.ndarray:
    return deserialize_numpy_array(document["map"])


def root_dataset(samples: fo.core.collections.SampleCollection) -> fo.Dataset:
    return samples._root_dataset


def dataset_id(dataset: fo.Dataset) -> ObjectId:
    return dataset._doc.id


def add_fields(dataset: fo.Dataset, fields: Mapping[str, fo.Field], *, frames: bool = False) -> None:
    """In one step. FiftyOne's public way reloads the dataset after each field."""
    if fields:
        (dataset._merge_frame_field_schema if frames else dataset._merge_sample_field_schema)(dict(fields))


def stages_of(view: fo.DatasetView) -> list[Document]:
    """As the App takes them."""
    return json.loads(json_util.dumps(view._serialize()))


def saved_views(dataset: fo.Dataset) -> list[Document]:
    """As they are stored, since a view that names a deleted field cannot be loaded."""
    parts = ("name", "description", "color", "view_stages")
    return [{part: view[part] for part in parts} for view in dataset._doc.get_saved_views()]


def add_saved_view(dataset: fo.Dataset, view: Document) -> None:
    dataset.save_view(view["name"], dataset.view(), description=view["description"], color=view["color"])
    stored = dataset._get_saved_view_doc(view["name"])
    stored.view_stages = view["view_stages"]
    stored.save()


class Table:
    def __init__(self, dataset: fo.Dataset) -> None:
        self.dataset = dataset
        self.samples = dataset._sample_collection
        self._journalled = self.samples.with_options(write_concern=WriteConcern(j=True))

    @property
    def frames(self) -> Any:
        return self.dataset._frame_collection

    def find(self, where: Mapping[str, Any], *fields: str) -> Iterator[Document]:
        return self.samples.find(where, list(fields) or None)

    def first(self, where: Mapping[str, Any], *fields: str) -> Document | None:
        return self.samples.find_one(where, list(fields) or None)

    def count(self, where: Mapping[str, Any]) -> int:
        return self.samples.count_documents(where)

    def having(self, key: str, values: Iterable[Any], *fields: str) -> Iterator[Document]:
        """The samples whose `key` is among `values`, however many those are."""
        for some in iter_batches(values, _IDS_PER_QUERY):
            yield from self.find({key: {"$in": list(some)}}, *fields)

    def with_ids(self, ids: Iterable[str | ObjectId], *fields: str) -> list[Document]:
        """In the order of `ids`."""
        wanted = list(dict.fromkeys(map(ObjectId, ids)))
        found = {sample["_id"]: sample for sample in self.having("_id", wanted, *fields)}
        return [found[sample_id] for sample_id in wanted if sample_id in found]

    def insert(self, samples: Sequence[Document]) -> list[ObjectId]:
        stamp = now()
        shared = {"_dataset_id": dataset_id(self.dataset), "_media_type": self.dataset.media_type}
        documents: list[Document] = [
            {"_id": ObjectId(), "_rand": random.uniform(0.999, 1), "tags": [], **shared}
            | {"created_at": stamp, "last_modified_at": stamp}
            | {name: value for name, value in sample.items() if value is not None}
            for sample in samples
        ]
        if documents:
            self._journalled.bulk_write([InsertOne(document) for document in documents])
        return [document["_id"] for document in documents]

    def update(self, changes: Mapping[ObjectId, Document], *, durably: bool = False) -> None:
        """Sets fields, each sample in one step. None clears a field."""
        self.modify(
            [({"_id": sample_id}, {"$set": change}) for sample_id, change in changes.items() if change],
            durably=durably,
        )

    def modify(self, steps: Sequence[tuple[Document, Document]], *, durably: bool = False) -> int:
        """Applies MongoDB update operators to the first match of each filter, and counts the matches.

        `durably` returns only once the change would survive a crash of the database.
        """
        if not steps:
            return 0
        stamp = {"last_modified_at": now()}
        operations = [
            UpdateOne(where, change | {"$set": change.get("$set", {}) | stamp}) for where, change in steps
        ]
        matched = (self._journalled if durably else self.samples).bulk_write(operations).matched_count
        self._refresh_loaded_samples([where["_id"] for where, _ in steps if "_id" in where])
        return matched

    def update_where(self, where: Document, change: Document) -> None:
        self.update({sample["_id"]: change for sample in self.find(where, "_id")})

    def frames_of(self, sample_id: ObjectId, where: Mapping[str, Any], *fields: str) -> Iterator[Document]:
        return self.frames.find({"_sample_id": sample_id, **where}, list(fields) or None).sort("frame_number")

    def insert_frames(self, frames: Sequence[Document]) -> None:
        self.frames.insert_many([frame | {"_dataset_id": dataset_id(self.dataset)} for frame in frames])

    def index_frame_tags(self, label: str) -> None:
        """Covers tagged labels only, so it costs nothing to keep and finds them at once."""
        self.frames.create_index(f"{label}.tags", partialFilterExpression={f"{label}.tags": _ANY_TEXT})

    def frames_with_tags(self, label: str, *fields: str) -> Iterator[Document]:
        return self.frames.find({f"{label}.tags": _ANY_TEXT}, ["_sample_id", f"{label}.tags", *fields])

    def tagged_in_views(self, tags: Sequence[str]) -> Iterator[Document]:
        """The samples of clips and frames views that have one of these tags. `view` names each one's collection.

        FiftyOne keeps such samples in passing datasets, from which their own tags never reach the video.
        """
        database = self.samples.database
        passing = {"persistent": False, "sample_collection_name": {"$regex": r"^(clips|frames)\."}}
        for record in database.datasets.find(passing, ["sample_collection_name", "created_at"]):
            view = database[record["sample_collection_name"]]
            first = view.find_one({}, ["_sample_id"])
            if first and self.first({"_id": first["_sample_id"]}, "_id"):
                view.create_index("tags", name="mwd_tags", partialFilterExpression={"tags": _ANY_TEXT})
                # A view starts with copies of its videos' tags, and those are not about its clips or frames.
                edited = {
                    "$expr": {"$gt": ["$last_modified_at", {"$max": ["$created_at", record["created_at"]]}]}
                }
                found = view.find(
                    {"tags": {"$in": list(tags), **_ANY_TEXT}, **edited},
                    ["_sample_id", "tags", "support", "frame_number"],
                )
                yield from (sample | {"view": view.name} for sample in found)

    def untag_in_view(self, view: str, samples: Sequence[Document], tags: Sequence[str]) -> None:
        for some in iter_batches([sample["_id"] for sample in samples], _IDS_PER_QUERY):
            self.samples.database[view].update_many(
                {"_id": {"$in": list(some)}}, {"$pullAll": {"tags": list(tags)}}
            )

    def untag_frames(self, frames: Sequence[Document], label: str, tags: Sequence[str]) -> None:
        ids = [frame["_id"] for frame in frames]
        self.frames.update_many({"_id": {"$in": ids}}, {"$pullAll": {f"{label}.tags": list(tags)}})
        Frame._reload_docs(self.dataset._frame_collection_name, frame_ids=ids)

    def replace_frame_fields(
        self, sample_id: ObjectId, frames: Mapping[int, Document], *, owned: Sequence[str], shared: str
    ) -> None:
        """Afterwards only `frames` have the `owned` fields. Other fields, and frames that have any, stay."""
        stamp = now()
        where = {"_sample_id": sample_id}
        operations: list[Any] = []
        existing = set()
        for old in self.frames.find(where):
            existing.add(old["frame_number"])
            if old["frame_number"] not in frames and old.get(owned[0]) is not None:
                others = {name for name, value in old.items() if value is not None} - {*owned, shared}
                if others <= _FRAME_BOOKKEEPING:
                    operations.append(DeleteOne({"_id": old["_id"]}))
                else:
                    operations.append(UpdateOne({"_id": old["_id"]}, {"$unset": dict.fromkeys(owned)}))
        born = {"_dataset_id": dataset_id(self.dataset), "created_at": stamp}
        for number, values in frames.items():
            key, values = {**where, "frame_number": number}, {**values, "last_modified_at": stamp}
            operations.append(
                UpdateOne(key, {"$set": values}) if number in existing else InsertOne(key | born | values)
            )
        if operations:
            # Or a database that restarts unnoticed could lose the frames, and keep the run key written after them.
            self.frames.with_options(write_concern=WriteConcern(j=True)).bulk_write(operations, ordered=False)
        Frame._sync_docs_for_sample(
            self.dataset._frame_collection_name,
            sample_id,
            lambda: self.frames.distinct("frame_number", where),
            hard=True,
        )

    def _refresh_loaded_samples(self, ids: Sequence[ObjectId]) -> None:
        """Samples that the caller holds must not keep old values, or saving them would write those back."""
        fo.Sample._reload_docs(self.dataset._sample_collection_name, sample_ids=ids, hard=True)
