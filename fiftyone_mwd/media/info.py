"""What a file's header says about it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Kind = Literal["video", "still"]
Picture = NDArray[np.uint8]
"""Upright RGB, height × width × 3."""
Size = tuple[int, int]
"""Width, height."""
ClockKind = Literal["local", "utc", "local or utc", "date"]
"""What a time without a zone is. Video containers call every clock UTC, and many cameras write local time there."""
ExtraTracks = Literal["telemetry", "other"]


@dataclass(frozen=True)
class Capture:
    """When and where. `time` is the camera's clock, and has a zone only if the file states one."""

    time: datetime | None = None
    latitude: float | None = None
    longitude: float | None = None
    clock_kind: ClockKind = "local"
    fix_is_void: bool = False
    satellite_time: datetime | None = None
    """Of the first frame, by a GPS track."""


@dataclass(frozen=True)
class MediaInfo:
    """`width` and `height` are those of the upright picture, with square pixels."""

    width: int
    height: int
    encoding: str
    browser_can_show: bool
    capture: Capture = field(default_factory=Capture)
    frame_rate: float | None = None
    seconds_from_header: float | None = None
    extra_tracks: ExtraTracks | None = None
    """What a video holds besides its main picture and its sound."""
    ends_inside_a_packet: bool = False


def frame_number(seconds: float, frame_rate: float) -> int:
    """The frame that the App's player shows at `seconds`, counted from 1."""
    return round(seconds * frame_rate) + 1
