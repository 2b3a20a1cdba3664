"""What a file says of itself, and what is known of it in the end."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from fiftyone_mwd.deployments.sheet import Facts
from fiftyone_mwd.media.info import Capture

Span = tuple[float, float]
NOTHING: Span = (-1.0, -1.0)
"""The span of a file of which nothing counts. It has no length, and holds no frame."""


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
    added_at: datetime = datetime.min
    own_facts: Facts | None = None
    """From the fields of the user's own that stand in for a sheet."""
    is_replaced: bool = False
    """Another file lies at its path now."""
    was_trimmed: bool = False
    """Its stored sightings are of a part of it only."""

    @property
    def is_video(self) -> bool:
        return self.frame_rate is not None


@dataclass(frozen=True)
class Deployment:
    """When and where one file was taken, and its place in its deployment."""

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
    name: str = ""
    """Of its deployment, and unique in the survey."""
    camera: int = 0
    """0, unless it is from a further camera that filmed at the same time."""
    offset_seconds: float = 0
    """Where the file starts on its deployment's timeline, which runs in true seconds."""
    effort_start_seconds: float = 0
    """Where the counted time starts on that timeline."""
    counted: Span | None = None
    """The part of the file that counts, in its own seconds. None is all of it, and `NOTHING` is none."""
    unless_proposed: Span | None = None
    """The part that would count if the proposed times on deck were wrong."""
    left_by_people: Span | None = None
    """The part that no person has called time on deck."""
    location: str | None = None
    status: str | None = None
    observer: str | None = None
    bait: str | None = None
    depth_m: float | None = None

    def counts(self, start_seconds: float, end_seconds: float | None = None) -> bool:
        """Whether this moment of the file does, or any of this stretch."""
        return holds(self.counted, start_seconds, end_seconds)

    def could_count(self, start_seconds: float, end_seconds: float | None = None) -> bool:
        """Whether it counts, or is left out by a proposal alone."""
        return holds(self.unless_proposed, start_seconds, end_seconds)

    def on_timeline(self, seconds: float) -> float:
        return self.offset_seconds + seconds * self.speed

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


def holds(span: Span | None, start_seconds: float, end_seconds: float | None = None) -> bool:
    """None holds everything."""
    return span is None or (start_seconds <= span[1] and span[0] <= (end_seconds or start_seconds))


def later(time: datetime, seconds: float) -> datetime:
    """True across a change to summer time. Rounded, or a frame's time could fall a hair short of its second."""
    step = timedelta(seconds=round(seconds, 3))
    return (time.astimezone(UTC) + step).astimezone(time.tzinfo) if time.tzinfo else time + step
