"""Capture time and position, from EXIF and from video containers."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image

from fiftyone_mwd.media.discovery import chapter_of
from fiftyone_mwd.media.info import Capture, ClockKind

_ISO_6709 = re.compile(r"([+-]\d{1,2}(?:\.\d+)?)([+-]\d{1,3}(?:\.\d+)?)(?:[+-/]|$)")
_UNSET_CLOCK_YEAR = 1980  # and earlier: what cameras write after losing power
_EXIF_CLOCKS = (
    (ExifTags.Base.DateTimeOriginal, ExifTags.Base.OffsetTimeOriginal),
    (ExifTags.Base.DateTimeDigitized, ExifTags.Base.OffsetTimeDigitized),
)
_DAY_SECONDS, _ZONE_STEP_SECONDS = 86_400, 900
_TIMECODE_SLACK_SECONDS = 120  # at 29.97 frames a second, a timecode falls 86 s behind in a day


def from_exif(exif: Image.Exif) -> Capture:
    details, gps = exif.get_ifd(ExifTags.IFD.Exif), exif.get_ifd(ExifTags.IFD.GPSInfo)
    for time_tag, offset_tag in _EXIF_CLOCKS:
        taken = _text(details.get(time_tag)).replace(":", "-", 2)
        if time := _time(taken + _text(details.get(offset_tag))) or _time(taken):
            break
    # Without a fix, a camera repeats its last position and marks it void.
    void = _text(gps.get(ExifTags.GPS.GPSStatus)) == "V" or _text(gps.get(ExifTags.GPS.GPSMeasureMode)) in (
        "0",
        "1",
    )
    latitude = _degrees(gps.get(ExifTags.GPS.GPSLatitude), _text(gps.get(ExifTags.GPS.GPSLatitudeRef)), "NS")
    longitude = _degrees(
        gps.get(ExifTags.GPS.GPSLongitude), _text(gps.get(ExifTags.GPS.GPSLongitudeRef)), "EW"
    )
    kind: ClockKind = "date" if time and ":" not in taken else "local"
    return (
        Capture(time, clock_kind=kind, fix_is_void=True)
        if void
        else _capture(time, kind, latitude, longitude)
    )


def from_container(path: Path, tags: Mapping[str, str]) -> Capture:
    tags = {name.lower(): value for name, value in tags.items()}
    place = _ISO_6709.match(tags.get("com.apple.quicktime.location.iso6709") or tags.get("location", ""))
    latitude, longitude = (float(place[1]), float(place[2])) if place else (None, None)
    return _capture(*_video_clock(path, tags), latitude, longitude)


def _video_clock(path: Path, tags: Mapping[str, str]) -> tuple[datetime | None, ClockKind]:
    """The Z after a container's time is believed only where something else in the file bears it out."""
    if time := _time(tags.get("com.apple.quicktime.creationdate", "")):
        return time, "local"
    text = tags.get("creation_time") or tags.get("date") or ""
    time = _time(text.removesuffix("Z"))
    if time is None or not text.endswith("Z"):
        return time, "date" if time and ":" not in text else "local"
    if any(
        name.startswith(("com.android.", "com.samsung.android.", "com.apple.quicktime.make")) for name in tags
    ):
        local = _time(time.isoformat() + tags.get("com.samsung.android.utc_offset", ""))
        return _from_utc(time, local.utcoffset() if local else None)
    hours = _hours_to_timecode(time, tags.get("timecode", ""))
    # A later chapter's timecode has run on from the first one's time, which could pass for a small zone.
    renamed_gopro = chapter_of(path) is None and "firmware" in tags
    if hours is None or not (
        chapter_of(path) == 1 or (renamed_gopro and not 0 < hours < 3 and hours % 0.5 == 0)
    ):
        return time, "local or utc"
    if hours == 0:
        return time, "local"
    # A timecode has no date, so it cannot tell New Zealand from Samoa, or Kiribati from Hawaii.
    return _from_utc(time, None if 12 <= hours <= 14 else timedelta(hours=hours - 24 * (hours > 14)))


def _from_utc(time: datetime, offset: timedelta | None) -> tuple[datetime, ClockKind]:
    return (
        (time, "utc") if offset is None else (time.replace(tzinfo=UTC).astimezone(timezone(offset)), "local")
    )


def _hours_to_timecode(time: datetime, timecode: str) -> float | None:
    """A GoPro's timecode is the local time of day. None unless it is a whole time zone ahead of `time`."""
    parts = re.match(r"(\d\d):(\d\d):(\d\d)", timecode)
    if parts is None or parts[0] == "00:00:00":  # as editors write it
        return None
    hours, minutes, seconds = map(int, parts.groups())
    ahead = 3600 * (hours - time.hour) + 60 * (minutes - time.minute) + seconds - time.second
    zone = round(ahead / _ZONE_STEP_SECONDS) * _ZONE_STEP_SECONDS
    return zone % _DAY_SECONDS / 3600 if abs(ahead - zone) <= _TIMECODE_SLACK_SECONDS else None


def _text(value: object) -> str:
    return str(value or "").strip("\0 :").upper()


def _time(text: str) -> datetime | None:
    with suppress(ValueError):
        time = datetime.fromisoformat(text)
        if time.year > _UNSET_CLOCK_YEAR:
            return time
    return None


def _degrees(parts: Any, side: str, sides: str) -> float | None:
    """None without a side, as the sign is then unknown."""
    with suppress(TypeError, ValueError, ZeroDivisionError, IndexError):
        degrees, minutes, seconds = map(float, parts)
        return (degrees + minutes / 60 + seconds / 3600) * (1, -1)[sides.index(side[0])]
    return None


def _capture(
    time: datetime | None, kind: ClockKind, latitude: float | None, longitude: float | None
) -> Capture:
    # Under water there is no satellite fix, and cameras then write 0, 0.
    if latitude is None or longitude is None or latitude == longitude == 0:
        return Capture(time, clock_kind=kind)
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        return Capture(time, clock_kind=kind)
    return Capture(time, latitude, longitude, kind)
