"""A GoPro's GPS track: where the camera went under, and the true time of its first frame."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from telemetrik.parser import get_gpmf_boxes

from fiftyone_mwd.media.container import open_video, telemetry_tracks
from fiftyone_mwd.media.info import Capture

_PACKETS_READ = 24  # a track has one a second, and on a hard disk each costs a seek
_LOWEST_FIX, _WORST_DILUTION = 2, 10
_GPS9 = np.dtype([("values", ">i4", 7), ("dilution", ">u2"), ("fix", ">u2")])
_GPS9_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)
_CLOCK_SLACK = timedelta(seconds=3)


class Fix(NamedTuple):
    latitude: float
    longitude: float
    time: datetime


def with_gps(path: Path, capture: Capture) -> Capture:
    """The track outranks the header's position, which may be that of an earlier recording."""
    readings: list[tuple[float, Fix | None]] = []
    with suppress(av.FFmpegError):  # what was read of a damaged file still serves
        readings.extend(_readings(path))
    fixes = [(seconds, fix) for seconds, fix in readings if fix]
    if not fixes:
        return capture
    since_first = readings[readings.index(fixes[0]) :]
    unbroken = [fix for _, fix in takewhile(lambda reading: reading[1], since_first) if fix]
    # Water stops the signal, so the last fix before it is lost is the nearest to the site.
    place = unbroken[-1] if len(unbroken) < len(since_first) else unbroken[0]
    starts = [fix.time - timedelta(seconds=seconds) for seconds, fix in fixes]
    runs_true = len(starts) > 1 and max(starts) - min(starts) <= _CLOCK_SLACK  # a time-lapse does not
    start = starts[0] if runs_true else None
    return replace(capture, latitude=place.latitude, longitude=place.longitude, satellite_time=start)


def _readings(path: Path) -> Iterator[tuple[float, Fix | None]]:
    container, _ = open_video(path)
    with container:
        for track in [one for one in telemetry_tracks(container) if one.duration][:1]:
            for stream in container.streams:
                if stream is not track:
                    stream.discard = av.stream.Discard.all
            # Most are near the start, where the camera is still in the air.
            places = (np.linspace(0, 1, _PACKETS_READ, endpoint=False) ** 2 * (track.duration or 0)).astype(
                int
            )
            read = set()
            for ticks in places.tolist():
                container.seek(ticks, stream=track)
                packet = next(container.demux(track))
                if packet.size and packet.pts is not None and packet.pts not in read:
                    read.add(packet.pts)
                    yield float(packet.pts * packet.time_base), fix_in(bytes(packet))


def fix_in(packet: bytes) -> Fix | None:
    """The first of a second's positions, if the receiver was sure of it."""
    data = io.BytesIO(packet)

    def value(offset: int, size: int, key: str) -> bytes:
        found = get_gpmf_boxes(data, offset, size, ["STRM", key])[:1]
        return b"".join(packet[box.offset + 8 :][: box.struct_size * box.repeat] for box in found)

    with suppress(ValueError, IndexError, OverflowError, ZeroDivisionError):
        for stream in get_gpmf_boxes(data, 0, len(packet), ["DEVC", "STRM"]):
            fix = _fix_of(partial(value, stream.offset, stream.size))
            if (
                fix
                and abs(fix.latitude) <= 90
                and abs(fix.longitude) <= 180
                and (fix.latitude or fix.longitude)
            ):
                return fix
    return None


def _fix_of(value: Callable[[str], bytes]) -> Fix | None:
    """HERO11 and later write GPS9, and earlier ones GPS5."""
    if not (samples := value("GPS9") or value("GPS5")):
        return None
    scales = np.frombuffer(value("SCAL"), ">i4").tolist()
    numbers = [
        one / scales[at] for at, one in enumerate(np.frombuffer(samples, ">i4", len(scales[:7])).tolist())
    ]
    if value("GPS9"):
        first = np.frombuffer(samples, _GPS9, 1)[0]
        kind, dilution = first["fix"], first["dilution"] / scales[7]
        time = _GPS9_EPOCH + timedelta(days=numbers[5], seconds=numbers[6])
    else:
        kind, dilution = int.from_bytes(value("GPSF")), int.from_bytes(value("GPSP")) / 100
        time = datetime.strptime(value("GPSU").decode(), "%y%m%d%H%M%S.%f").replace(tzinfo=UTC)
    return Fix(numbers[0], numbers[1], time) if kind >= _LOWEST_FIX and dilution <= _WORST_DILUTION else None
