"""A dataset's samples as records. `sample.save()` writes back stale values and is too slow for a season."""

import copy
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Generic, Self, TypeAlias, TypeVar

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.utils import iter_batches
from pymongo import UpdateOne, WriteConcern

from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.columns import Column, Document, T, columns_of, now
from fiftyone_mwd.survey.store.internals import dataset_id
from fiftyone_mwd.survey.store.records import File, Video
from fiftyone_mwd.survey.store.scores import ScoreFields

R = TypeVar("R", bound=File)
IDS_PER_QUERY = 20_000
Extra: TypeAlias = Column[Any] | str | ScoreFields


@dataclass(frozen=True)
class Selection:
    videos: list[ObjectId]
    images: list[ObjectId]

    def ids_in(self, table: "Table[Any]") -> list[ObjectId]:
        return self.videos if table.record is Video else self.images


class Table(Generic[R]):
    """Reads each record's light fields, unless `only` or `plus` say otherwise. Without a dataset, it is empty."""

    def __init__(self, dataset: fo.Dataset | None, record: type[R]) -> None:
        self.exists, self.record = dataset is not None, record
        self.dataset: fo.Dataset = dataset
        self.samples: Any = None if dataset is None else dataset._sample_collection
        self._fields = [column.name for column in columns_of(*record.__mro__) if not column.heavy]

    def only(self, *fields: Extra) -> Self:
        """`ScoreFields` stand for a model's small fields."""
        table = copy.copy(self)
        names = (one.light if isinstance(one, ScoreFields) else [Q.path_of(one)] for one in fields)
        table._fields = list(dict.fromkeys(chain(["_id"], *names)))
        return table

    def plus(self, *fields: Extra) -> Self:
        return self.only(*self._fields, *fields)

    def find(self, query: Q.Query = Q.ALL, **options: Any) -> Iterator[R]:
        record, loaded = self.record, frozenset(name.partition(".")[0] for name in self._fields)
        found = self.samples.find(query.where, self._fields, **options) if self.exists else ()
        return (record(document, loaded) for document in found)

    def ranked(self, query: Q.Query, by: str, *, highest_first: bool = True, limit: int = 0) -> Iterator[R]:
        return self.find(query, sort=[(by, -1 if highest_first else 1)], limit=limit)

    def first(self, query: Q.Query = Q.ALL) -> R | None:
        return next(self.find(query, limit=1), None)

    def get(self, sample_id: str | ObjectId) -> R | None:
        return self.first(Q.equal("_id", ObjectId(sample_id)))

    def having(self, name: Q.Name, values: Iterable[object], query: Q.Query = Q.ALL) -> Iterator[R]:
        """The samples with one of these values, however many those are."""
        for some in iter_batches(values, IDS_PER_QUERY):
            yield from self.find(Q.among(name, some) & query)

    def with_ids(self, ids: Iterable[str | ObjectId], query: Q.Query = Q.ALL) -> list[R]:
        """In the order of `ids`."""
        wanted = dict.fromkeys(one if isinstance(one, ObjectId) else ObjectId(one) for one in ids)
        found = {sample.id: sample for sample in self.having("_id", wanted, query)}
        return [found[sample_id] for sample_id in wanted if sample_id in found]

    def within(self, chosen: Selection | None, query: Q.Query = Q.ALL) -> list[R]:
        """None stands for the whole survey."""
        return list(self.find(query)) if chosen is None else self.with_ids(chosen.ids_in(self), query)

    def label_type(self, name: str) -> type | None:
        return getattr(self.dataset.get_field_schema().get(name), "document_type", None)

    def by_media_id(self, media_ids: Iterable[str]) -> dict[str, R]:
        return {one.media_id: one for one in self.plus(File.media_id).having(File.media_id, set(media_ids))}

    def ids(self, query: Q.Query = Q.ALL) -> list[ObjectId]:
        return [one["_id"] for one in self.samples.find(query.where, ["_id"])] if self.exists else []

    def count(self, query: Q.Query = Q.ALL) -> int:
        return self.samples.count_documents(query.where) if self.exists else 0

    def distinct(self, name: Q.Name, query: Q.Query = Q.ALL) -> list[Any]:
        return self.samples.distinct(Q.path_of(name), query.where) if self.exists else []

    def insert(self, records: Sequence[R]) -> None:
        """Gives an id to those that have none, and returns once they are on disk."""
        if not records:
            return
        shared = {"_dataset_id": dataset_id(self.dataset), "_media_type": self.dataset.media_type}
        shared |= dict.fromkeys(("created_at", "last_modified_at"), now())
        for record in records:
            own = {name: value for name, value in record.document.items() if value is not None}
            own.setdefault("_rand", random.uniform(0.999, 1))
            record.document = {"_id": ObjectId(), "tags": []} | shared | own
            record.previous.clear()
        journalled(self.samples).insert_many([record.document for record in records])

    def save(self, records: Iterable[R], *, durably: bool = False) -> None:
        """Writes the fields that have changed, each sample's in one step."""
        changed = [record for record in records if record.previous]
        steps = [({"_id": r.id}, {"$set": {name: r.document[name] for name in r.previous}}) for r in changed]
        self.modify(steps, durably=durably)
        for record in changed:
            record.loaded = record.loaded and record.loaded | record.previous.keys()
            record.previous.clear()

    def set(self, column: Column[T], values: Mapping[ObjectId, T], fields: ScoreFields | None = None) -> None:
        """One field of samples that have not been read. With `fields`, it is one of a model's."""
        records = [self.record({"_id": sample_id}, frozenset()) for sample_id in values]
        for record in records:
            column.__set__(record.scores(fields) if fields else record, values[record.id])
        self.save(records)

    def delete(self, ids: Iterable[ObjectId]) -> None:
        if samples := self.only().with_ids(ids):
            self.dataset.delete_samples([str(sample.id) for sample in samples])

    def modify(self, steps: Sequence[tuple[Document, Document]], *, durably: bool = False) -> None:
        """Applies update operators. `durably` returns only once they would survive a crash of the database."""
        if not steps:
            return
        stamp = {"last_modified_at": now()}
        updates = [UpdateOne(where, step | {"$set": step.get("$set", {}) | stamp}) for where, step in steps]
        (journalled(self.samples) if durably else self.samples).bulk_write(updates)
        # Samples that the caller holds must not keep old values, or saving them would write those back.
        fo.Sample._reload_docs(self.samples.name, sample_ids=[where["_id"] for where, _ in steps], hard=True)


def journalled(collection: Any) -> Any:
    return collection.with_options(write_concern=WriteConcern(j=True))
