"""Capture time and position, from EXIF and from video containers."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from PIL import ExifTags, Image

from fiftyone_mwd.media.info import Capture

_ISO_6709 = re.compile(r"([+-]\d{1,2}(?:\.\d+)?)([+-]\d{1,3}(?:\.\d+)?)(?:[+-/]|$)")
_UNSET_CLOCK_YEAR = 1980  # and earlier: what cameras write after losing power


def from_exif(exif: Image.Exif) -> Capture:
    details, gps = exif.get_ifd(ExifTags.IFD.Exif), exif.get_ifd(ExifTags.IFD.GPSInfo)
    taken = str(details.get(ExifTags.Base.DateTimeOriginal, "")).strip("\0 ").replace(":", "-", 2)
    offset = str(details.get(ExifTags.Base.OffsetTimeOriginal, "")).strip("\0 :")
    latitude = _degrees(gps.get(ExifTags.GPS.GPSLatitude), gps.get(ExifTags.GPS.GPSLatitudeRef) == "S")
    longitude = _degrees(gps.get(ExifTags.GPS.GPSLongitude), gps.get(ExifTags.GPS.GPSLongitudeRef) == "W")
    return _capture(_time(taken + offset) or _time(taken), latitude, longitude)


def from_container(tags: Mapping[str, str]) -> Capture:
    tags = {name.lower(): value for name, value in tags.items()}
    # Action cameras write their local clock and call it UTC, so the Z is not believed.
    clock = (tags.get("creation_time") or tags.get("date") or "").removesuffix("Z")
    time = _time(tags.get("com.apple.quicktime.creationdate", "")) or _time(clock)
    place = _ISO_6709.match(tags.get("com.apple.quicktime.location.iso6709") or tags.get("location", ""))
    return _capture(time, float(place[1]), float(place[2])) if place else Capture(time)


def _time(text: str) -> datetime | None:
    with suppress(ValueError):
        time = datetime.fromisoformat(text)
        if time.year > _UNSET_CLOCK_YEAR:
            return time
    return None


def _degrees(parts: Any, negative: bool) -> float | None:
    with suppress(TypeError, ValueError, ZeroDivisionError):
        degrees, minutes, seconds = map(float, parts)
        return (degrees + minutes / 60 + seconds / 3600) * (-1 if negative else 1)
    return None


def _capture(time: datetime | None, latitude: float | None, longitude: float | None) -> Capture:
    # Under water there is no satellite fix, and cameras then write 0, 0.
    if latitude is None or longitude is None or latitude == longitude == 0:
        return Capture(time)
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        return Capture(time)
    return Capture(time, latitude, longitude)
