"""The values that lie in FiftyOne's labels, and how each is read and written."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

import fiftyone as fo
import numpy as np
from bson import ObjectId
from fiftyone.core.utils import deserialize_numpy_array, serialize_numpy_array
from pydantic import BaseModel

from fiftyone_mwd.media.info import Size
from fiftyone_mwd.resolver.answers import Answer, Box, Point, Scope
from fiftyone_mwd.survey.store.columns import Document
from fiftyone_mwd.training.blurring import Outline, outline_of

ANY_ANIMAL = "animal"
_WHOLE_PICTURE = [0, 0, 1, 1]
SpeciesPoints = tuple[tuple[str, tuple[Point, ...]], ...]


@dataclass(frozen=True)
class Animal:
    """A box on a picture. One without a size is a point, and None leaves its place open."""

    box: Box | None = None
    species: str | None = None
    individual: str | None = None
    view: str | None = None
    direction: float | None = None
    is_main: bool = False


class Negative(BaseModel, frozen=True):
    """A picture's blurred copy, as the picture records it. Its sample is made from this."""

    sample_id: str
    media_id: str
    outlines: tuple[Outline, ...]
    size: Size
    accepted_by: str | None = None
    accepted_at: datetime | None = None
    accepted_via: str | None = None


class Suggestion(BaseModel, frozen=True):
    """A model's guess at the species in a picture, from the names alone. It is never an answer."""

    label: str
    """The species' name, for the App to show."""
    species: str | None = None
    """Its key, or None for none of those listed."""
    confidence: float
    others: tuple[tuple[str, float], ...] = ()
    group: int | None = None
    """Shared by pictures that look alike."""


class Match(BaseModel, frozen=True):
    """A candidate is a photo, and its label that photo's name."""

    label: str
    score: float
    photo: str
    region: list[float]
    query_points: list[float]
    points: list[float]
    part: str | None = None
    query_region: list[float] | None = None


class Matches(BaseModel, frozen=True):
    """By `catalogue` and `given`, the names and the region that they were made with, a panel tells their age."""

    classifications: list[Match] = []
    region: list[float] | None = None
    direction: float | None = None
    many: bool = False
    catalogue: str | None = None
    given: str | None = None


def matches_document(matches: Matches) -> Document:
    candidates = [fo.Classification(**one.model_dump()) for one in matches.classifications]
    return fo.Classifications(**matches.model_dump() | {"classifications": candidates}).to_dict()


def answer_in(verdict: Document, seconds: float) -> Answer:
    scope: Scope = verdict.get("scope") or "frame"
    return Answer(
        verdict["label"],
        seconds,
        scope,
        span=None if scope == "frame" else (verdict["start_seconds"], verdict["end_seconds"]),
        elsewhere=bool(verdict.get("elsewhere")),
        by=verdict.get("by"),
        by_is_given=bool(verdict.get("by_is_given")),
        at=verdict.get("at") or datetime.min,
        via=verdict.get("via"),
    )


def verdict_values(answer: Answer) -> Document:
    values = {name: getattr(answer, name) for name in ("label", "by", "by_is_given", "at", "via", "scope")}
    values |= dict(zip(("start_seconds", "end_seconds"), answer.span or (), strict=False))
    return values | ({"elsewhere": True} if answer.elsewhere else {})


def verdict_document(answer: Answer) -> Document:
    return fo.Classification(**verdict_values(answer)).to_dict()


def suggestion_document(suggestion: Suggestion) -> Document:
    return fo.Classification(**suggestion.model_dump(mode="json")).to_dict()


def points_in(labels: Document) -> SpeciesPoints:
    return tuple((one["label"], tuple(map(tuple, one["points"]))) for one in labels.get("keypoints") or ())


def points_document(points: SpeciesPoints) -> Document:
    return fo.Keypoints(
        keypoints=[fo.Keypoint(label=name, points=list(own)) for name, own in points]
    ).to_dict()


def animals_in(labels: Document) -> tuple[Animal, ...]:
    return tuple(
        Animal(
            None if one.get("bounding_box") in (None, [], _WHOLE_PICTURE) else tuple(one["bounding_box"]),
            None if one.get("label") == ANY_ANIMAL else one.get("label"),
            individual=one.get("individual"),
            view=one.get("view"),
            direction=one.get("direction"),
            is_main=bool(one.get("is_main")),
        )
        for one in labels.get("detections") or ()
    )


def animals_document(animals: Iterable[Animal]) -> Document:
    boxes = [
        fo.Detection(
            label=one.species or ANY_ANIMAL,
            bounding_box=list(one.box or _WHOLE_PICTURE),
            **{name: getattr(one, name) for name in ("individual", "view", "direction", "is_main")},
        )
        for one in animals
    ]
    return fo.Detections(detections=boxes).to_dict()


def boxes_in(labels: Document | None) -> list[Box]:
    """From a stored Detection or Detections."""
    listed = (labels.get("detections") or [labels]) if labels else []
    return [tuple(one["bounding_box"]) for one in listed if one.get("bounding_box")]


def labelled_boxes_in(labels: Document | None) -> list[tuple[str, Box]]:
    """Those of a stored Detection or Detections that have a label."""
    listed = (labels.get("detections") or [labels]) if labels else []
    return [(one["label"], box) for one in listed if one.get("label") for box in boxes_in(one)]


def outlines_in(labels: Document | None) -> tuple[Outline, ...]:
    """From a stored Detection, Polyline or list of either."""
    lines = (labels.get("polylines") or [labels]) if labels else []
    shapes = (shape for line in lines for shape in line.get("points") or ())
    return tuple(map(outline_of, (*boxes_in(labels), *shapes)))


def outlines_document(outlines: Iterable[Outline]) -> Document:
    shapes = [fo.Polyline(label=ANY_ANIMAL, points=[list(outline)], closed=True) for outline in outlines]
    return fo.Polylines(polylines=shapes).to_dict()


def position_in(location: Document) -> tuple[float, float] | None:
    """Latitude and longitude."""
    return tuple(location["point"]["coordinates"][::-1]) if location.get("point") else None


def location_document(position: tuple[float, float]) -> Document:
    return fo.GeoLocation(point=list(position[::-1])).to_dict()


def heatmap_in(label: Document) -> np.ndarray:
    return deserialize_numpy_array(label["map"])


def heatmap_maps(heatmaps: np.ndarray) -> list[bytes]:
    """As FiftyOne stores each one's array. A season has millions, and they share their header."""
    header = (
        zlib.decompress(serialize_numpy_array(heatmaps[0]))[: -heatmaps[0].nbytes] if len(heatmaps) else b""
    )
    # A small window spares most of the time that setting up to compress takes.
    return [zlib.compress(header + heatmap.tobytes(), wbits=9) for heatmap in heatmaps]


def heatmap_document(stored_map: bytes, tags: Sequence[str] = ()) -> Document:
    """By hand, since `fo.Heatmap` takes longer to make than to store."""
    return {
        "_id": ObjectId(),
        "_cls": "Heatmap",
        "tags": list(tags),
        "map": stored_map,
        "range": [0.0, 255.0],
    }
