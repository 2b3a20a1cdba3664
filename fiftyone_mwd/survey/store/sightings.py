"""A stored sighting, and what people have drawn or changed in it, which outlasts every new threshold and model."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, Self

from bson import ObjectId

from fiftyone_mwd.media.info import frame_number
from fiftyone_mwd.survey.store.columns import Column, Document, Record, columns_of
from fiftyone_mwd.survey.store.labels import ANY_ANIMAL


class StoredSighting(Record):
    id = Column[ObjectId]("_id")
    label = Column[str | None]("label")
    model_label = Column[str | None]("model_label")
    support = Column[list[int]]("support")
    """The first and last frame number."""
    confidence = Column[float]("confidence")
    start_seconds = Column[float]("start_seconds")
    end_seconds = Column[float]("end_seconds")
    best_seconds = Column[float]("best_seconds")
    """A sighting that a person drew has none of these three."""
    kept_frames = Column[int | None]("kept_frames")
    species_key = Column[str | None]("mwd_species_key")
    is_superseded = Column[bool]("superseded", default=False)

    @classmethod
    def found(cls, label: str, **values: Any) -> Self:
        sighting = cls.new(id=ObjectId(), label=label, model_label=label, **values)
        sighting.document |= {"_cls": "TemporalDetection", "tags": []}
        return sighting

    @property
    def tags(self) -> list[str]:
        return self.stored("tags") or []

    @property
    def is_the_models(self) -> bool:
        return self.best_seconds is not None and not self.is_superseded

    def is_drawn(self, rate: float) -> bool:
        """By a person, or moved by one."""
        times = (self.start_seconds, self.end_seconds, self.best_seconds)
        return None in times or self.support != [frame_number(time, rate) for time in times[:2]]

    def is_relabelled(self, target: str | None) -> bool:
        return self.label not in ((self.model_label,) if self.model_label else (target, ANY_ANIMAL))

    def edits(self, target: str | None) -> Document:
        """A changed label, tags, and attributes of a person's own."""
        own = {k: v for k, v in self.document.items() if k not in _OURS and v not in (None, [], {})}
        return own | ({"label": self.label} if self.is_relabelled(target) else {})

    def holds(self, seconds: float) -> bool:
        return self.start_seconds <= seconds <= self.end_seconds

    def overlaps(self, support: Sequence[int]) -> bool:
        return self.support[0] <= support[1] and support[0] <= self.support[1]


_OURS = {"_cls", *(column.name for column in columns_of(StoredSighting))}


def sightings_in(labels: Document) -> list[StoredSighting]:
    return [StoredSighting(one) for one in labels.get("detections") or () if one.get("support")]


def sightings_document(sightings: Iterable[StoredSighting]) -> Document:
    return {"_cls": "TemporalDetections", "detections": [sighting.document for sighting in sightings]}


def made_by_people(
    sightings: Iterable[StoredSighting], rate: float, target: str | None
) -> list[StoredSighting]:
    return [one for one in sightings if one.is_drawn(rate) or one.edits(target)]


def with_edits(
    new: list[StoredSighting], old: Iterable[StoredSighting], rate: float, target: str | None
) -> list[StoredSighting]:
    """Edits pass to the new sightings at the same time. With none, or if two would meet, the old one stays."""
    theirs = made_by_people(old, rate, target)
    heirs = {one: [n for n in new if n.overlaps(one.support)] for one in theirs if not one.is_drawn(rate)}
    claims = Counter(chain(*heirs.values()))
    untimed = dict.fromkeys(("start_seconds", "end_seconds", "best_seconds"))
    kept = [StoredSighting(one.document | untimed) for one in theirs if one not in heirs]
    for one, its_heirs in heirs.items():
        if its_heirs and all(claims[heir] == 1 for heir in its_heirs):
            for heir in its_heirs:
                heir.document |= one.edits(target)
        else:
            one.is_superseded = True
            kept.append(one)
    return new + kept
