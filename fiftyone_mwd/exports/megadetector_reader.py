"""Reading another detector's MegaDetector batch JSON."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.files import MEGABYTE, read_json
from fiftyone_mwd.resolver.answers import Box

_LARGEST_BYTES = 256 * MEGABYTE
_OVERHANG = 0.1  # detectors let a box reach a little past the picture


class _Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False, str_strip_whitespace=True)


class Detection(_Part):
    category: str
    conf: Annotated[float, Field(ge=0, le=1)]
    bbox: Box
    frame_number: Annotated[int, Field(ge=0)] | None = None
    """From 0. MegaDetector counts decoded frames."""
    mwd_seconds: Annotated[float, Field(ge=0)] | None = None

    @field_validator("bbox")
    @classmethod
    def _within_the_picture(cls, box: Box) -> Box:
        x, y, width, height = box
        if min(x, y) < -_OVERHANG or min(width, height) < 0 or max(x + width, y + height) > 1 + _OVERHANG:
            raise ValueError("a box is x, y, width and height in 0..1, not in pixels")
        left, top = min(1.0, max(0.0, x)), min(1.0, max(0.0, y))
        return left, top, round(min(1, x + width) - left, 6), round(min(1, y + height) - top, 6)


class DetectorEntry(_Part):
    file: Annotated[str, Field(min_length=1)]
    detections: list[Detection] | None = None
    """None if the detector could not read the file."""
    frame_rate: float | None = None


class DetectorOutput(_Part):
    detection_categories: dict[str, str]
    images: list[DetectorEntry]


def read_megadetector(path: Path) -> DetectorOutput:
    try:
        batch = DetectorOutput.model_validate(read_json(path, _LARGEST_BYTES))
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "the whole file"
        raise MwdError(f"{path} is not MegaDetector batch JSON ({where}: {fault['msg']})") from None
    for entry in batch.images:
        for detection in entry.detections or ():
            if detection.category not in batch.detection_categories:
                raise MwdError(
                    f"{path}: {entry.file} has the category {detection.category!r}, "
                    "which is not among its detection_categories"
                )
    return batch
