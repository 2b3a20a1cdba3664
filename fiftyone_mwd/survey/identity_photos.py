"""A survey's pictures as the engine's photos, and the settings that it last matched them with."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from bson import ObjectId
from pydantic import BaseModel

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.identity import Calibration, Catalogue, Photo, Region
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey import describing
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import identity_fields as ID
from fiftyone_mwd.survey.pictures import PICTURE_FACTS, picture_paths
from fiftyone_mwd.survey.places import days_of
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document

_FACTS = (
    *(*PICTURE_FACTS, F.ERROR, F.RECORDING),
    *(ID.INDIVIDUAL, ID.NOT_SAME, ID.REGION, ID.DIRECTION, ID.ENCOUNTER, ID.RUN),
)
_STORE_KEY = "matching"


class MatchSettings(BaseModel, frozen=True):
    method: str = "fused"
    acceptance: float = 0.8
    ratio_threshold: float = 0.9
    region_field: str | None = None
    calibration: Calibration | None = None

    @classmethod
    def last_used(cls, survey: Survey) -> Self:
        return cls.model_validate(survey.store.get(_STORE_KEY) or {})

    def remember(self, survey: Survey) -> None:
        survey.store.set(_STORE_KEY, self.model_dump(mode="json"))

    def catalogue(self, survey: Survey, photos: Iterable[Photo], report: OnProgress = silent) -> Catalogue:
        return Catalogue(
            photos,
            method=self.method,  # type: ignore[arg-type]  # it checks the name itself
            cache=descriptor_folder(survey),
            acceptance=self.acceptance,
            ratio_threshold=self.ratio_threshold,
            calibration=self.calibration,
            on_progress=report,
        )


@dataclass
class Photos:
    """By sample id. `problems` names the samples that have no picture to read."""

    photos: dict[ObjectId, Photo] = field(default_factory=dict)
    samples: dict[ObjectId, Document] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def descriptor_folder(survey: Survey) -> Path:
    return survey.work.cache / "identity"


def named_ids(survey: Survey) -> list[ObjectId]:
    return sorted(sample["_id"] for sample in survey.images.find(ID.NAMED, "_id"))


def photos_of(
    survey: Survey, ids: Sequence[ObjectId], region_field: str | None, report: OnProgress = silent
) -> Photos:
    describing.describe(survey, survey.images, ids, previews=True, report=report)
    samples = survey.images.with_ids(ids, *_FACTS, *filter(None, [region_field]))
    paths, found = picture_paths(survey, samples, report), Photos()
    days = days_of(survey, paths)
    for sample in samples:
        key = sample["_id"]
        if key not in paths:
            found.problems.append(f"{sample['filepath']}: {sample.get(F.ERROR) or 'it is not there now'}")
            continue
        found.samples[key] = sample
        found.photos[key] = Photo(
            sample[F.MEDIA_ID],
            paths[key],
            sample.get(ID.INDIVIDUAL) or None,
            days[key],
            ID.encounter_of(sample),
            tuple(sample.get(ID.REGION) or ()) or _box_in(sample.get(region_field or "")),
            sample.get(ID.DIRECTION),
        )
    return found


def require_boxes(survey: Survey, name: str | None) -> None:
    kind = getattr(survey.images.dataset.get_field_schema().get(name), "document_type", None)
    if name is not None and getattr(kind, "__name__", None) not in ("Detection", "Detections"):
        raise MwdError(f"{survey.images.dataset.name} has no field of detections named {name!r}.")


def _box_in(label: Document | None) -> Region | None:
    """The largest box."""
    detections = label.get("detections", [label]) if label else []
    boxes = [tuple(one["bounding_box"]) for one in detections or () if one.get("bounding_box")]
    return max((box for box in boxes if box[2] > 0 < box[3]), key=lambda box: box[2] * box[3], default=None)
