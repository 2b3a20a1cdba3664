"""What a file says of itself, and what is known of it in the end."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from fiftyone_mwd.media.info import Capture


@dataclass(frozen=True)
class Original:
    media_id: str
    path: Path
    capture: Capture = field(default_factory=Capture)
    duration_seconds: float = 0
    frame_rate: float | None = None
    """None for a still."""
    seen_on: date | None = None
    """The catalogue's date."""


@dataclass(frozen=True)
class Deployment:
    """When and where one file was taken."""

    site: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    species: str | None = None
    start: date | None = None
    """A datetime if the time of day is known, with a zone if that is known."""
    speed: float = 1
    """Of a time-lapse: the true seconds in each second that it plays."""
    doubts: tuple[str, ...] = ()
    """What was assumed about the time, each as a phrase to follow the file's name."""

    def time_at(self, seconds: float) -> date | None:
        return later(self.start, seconds * self.speed) if isinstance(self.start, datetime) else self.start

    def day_at(self, seconds: float) -> date | None:
        time = self.time_at(seconds)
        return time.date() if isinstance(time, datetime) else time

    def iso_time(self, seconds: float) -> str | None:
        time = self.time_at(seconds)
        if isinstance(time, datetime):
            return time.isoformat(timespec="seconds")
        return time.isoformat() if time else None


def later(time: datetime, seconds: float) -> datetime:
    """True across a change to summer time. Rounded, or a frame's time could fall a hair short of its second."""
    step = timedelta(seconds=round(seconds, 3))
    return (time.astimezone(UTC) + step).astimezone(time.tzinfo) if time.tzinfo else time + step
