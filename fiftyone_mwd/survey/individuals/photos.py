"""A survey's pictures as the engine's photos, and the settings that it last matched them with."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import fiftyone as fo
from bson import ObjectId
from pydantic import BaseModel

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.identity import Calibration, Catalogue, PartBox, Photo
from fiftyone_mwd.identity.cache import FORMAT
from fiftyone_mwd.identity.part_teaching import PartBoxes, part_name
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey.footage.pictures import picture_paths
from fiftyone_mwd.survey.footage.places import days_of
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.labels import labelled_boxes_in
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.survey import Survey

_KEY = "matching"


class MatchSettings(BaseModel, frozen=True):
    method: str = "fused"
    acceptance: float = 0.8
    ratio_threshold: float = 0.9
    region_field: str | None = None
    part: str | None = None
    part_field: str | None = None
    calibration: Calibration | None = None
    format: int = 1
    """Of the descriptors that the calibration was made with."""

    @classmethod
    def last_used(cls, survey: Survey) -> Self:
        stored = survey.read(_KEY, cls) or cls()
        return stored if stored.format == FORMAT else stored.model_copy(update={"calibration": None})

    def remember(self, survey: Survey) -> None:
        survey.write(_KEY, self.model_copy(update={"format": FORMAT}))

    def catalogue(self, survey: Survey, photos: Iterable[Photo], report: OnProgress = silent) -> Catalogue:
        return Catalogue(
            photos,
            method=self.method,  # type: ignore[arg-type]  # it checks the name itself
            cache=survey.work.descriptors,
            acceptance=self.acceptance,
            ratio_threshold=self.ratio_threshold,
            calibration=self.calibration,
            part=self.part,
            part_boxes=self.part_boxes(survey),
            on_progress=report,
        )

    def part_boxes(self, survey: Survey) -> PartBoxes | None:
        if not self.part_field:
            return None
        images = list(survey.images.plus(self.part_field).find(Q.REAL & Q.has(self.part_field)))
        paths, boxed = picture_paths(survey, images), {}
        for image in (image for image in images if image.id in paths):
            drawn = labelled_boxes_in(image.stored(self.part_field))
            if boxes := [PartBox.within_photo(part_name(label), box, image.path) for label, box in drawn]:
                boxed[Photo(image.media_id, paths[image.id])] = boxes
        return boxed

    def photos(self, survey: Survey, ids: Iterable[ObjectId], report: OnProgress = silent) -> "Photos":
        images = survey.images.plus(*filter(None, [self.region_field])).with_ids(ids)
        paths, days, found = picture_paths(survey, images, report), days_of(survey, images), Photos()
        for image in images:
            if image.id not in paths:
                found.problems.append(f"{image.path}: {image.error or 'it is not there now'}")
                continue
            boxes = image.boxes(self.region_field) if self.region_field else []
            largest = max((b for b in boxes if min(b[2:]) > 0), key=lambda b: b[2] * b[3], default=None)
            name, path, day = image.individual or None, paths[image.id], days[image.id]
            group = image.encounter or (image.recording if image.recording != image.media_id else None)
            region = image.animal_region or largest
            photo = Photo(image.media_id, path, name, day, group, region, image.direction)
            found.images[image.id], found.photos[image.id] = image, photo
        return found

    def named_photos(self, survey: Survey, report: OnProgress) -> "Photos":
        return self.photos(survey, sorted(survey.images.ids(Q.NAMED)), report)


@dataclass
class Photos:
    """By sample id. `problems` names the samples that have no picture to read."""

    photos: dict[ObjectId, Photo] = field(default_factory=dict)
    images: dict[ObjectId, Image] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def given_place(image: Image) -> str:
    """A person's region and direction, as text to compare."""
    return str((image.animal_region and list(image.animal_region), image.direction))


def catalogue_key(survey: Survey) -> str:
    """Changes when an individual comes or goes, but not with each photo."""
    return hashlib.sha256(json.dumps(survey.images.names()).encode()).hexdigest()[:12]


def require_part_boxes(survey: Survey, settings: MatchSettings) -> None:
    """Only a new run insists. Later, a survey whose boxes were deleted is matched without them."""
    require_boxes(survey, settings.part_field)
    if settings.part_field and not settings.part_boxes(survey):
        raise MwdError(f"No picture that can be read has a labelled box in {settings.part_field!r}.")


def require_boxes(survey: Survey, name: str | None) -> None:
    if name and survey.images.label_type(name) not in (fo.Detection, fo.Detections):
        raise MwdError(f"{survey.images.dataset.name} has no field of detections named {name!r}.")
