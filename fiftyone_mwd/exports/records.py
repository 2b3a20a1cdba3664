"""What the exports are written from: files, their scores and what people said of them."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from fiftyone_mwd.deployments.placing import Doubts
from fiftyone_mwd.deployments.records import Deployment
from fiftyone_mwd.deployments.stereo import Twin
from fiftyone_mwd.errors import plural
from fiftyone_mwd.media.drawing import Heatmap
from fiftyone_mwd.media.info import ExtraTracks, Kind, frame_number

Box = tuple[float, float, float, float]
"""x, y, width and height in 0..1 of the upright picture."""
Span = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Frame:
    """A still is its own frame 1, at 0 seconds."""

    number: int
    seconds: float
    probability: float | None = None
    peak: tuple[float, float] | None = None
    heatmap: Heatmap | None = None


@dataclass(frozen=True)
class Answer:
    """A person's word on a picture, and with a `span` on the sighting or video that it stands for."""

    label: str
    seconds: float = 0.0
    scope: str = "frame"
    span: Span | None = None
    elsewhere: bool = False
    """The animal is somewhere in the video, but maybe not in this picture."""
    by: str | None = None
    by_is_given: bool = False
    """The person chose that name; it is not the computer's login."""
    individual: str | None = None
    boxes: tuple[Box, ...] = ()

    @property
    def has_animal(self) -> bool:
        return self.label != "empty"


@dataclass(frozen=True)
class Claim:
    """A sign of an animal that a person left, and that is no standing verdict. It rules out absence all the same."""

    words: str
    span: Span | None = None
    """None if it may be anywhere in the file."""


@dataclass(frozen=True)
class Scorer:
    """The model and rule behind a file's scores."""

    name: str
    threshold: float
    gap_seconds: float
    doubt: str | None
    """Why its low scores in this file are no proof of absence, and what would change that."""
    is_audited: bool = False
    """An audit that this file was part of shows that it finds enough."""
    knows_the_species: bool = False
    stride: int | None = None


@dataclass(frozen=True)
class Run:
    """A stretch that the model calls present."""

    start_seconds: float
    end_seconds: float
    best_seconds: float
    probability: float | None


class Source(Protocol):
    """What is read only when an export asks for it."""

    def frames(self, *, heatmaps: bool = False, numbers: Iterable[int] | None = None) -> list[Frame]: ...

    def is_connected(self) -> bool:
        """Whether the original is at its path now."""

    def kept_picture(self, seconds: float) -> Path:
        """Where our own copy of a frame or still would be."""


@dataclass(frozen=True, kw_only=True)
class Footage:
    """A video or a still."""

    media_id: str
    kind: Kind
    path: Path
    names: tuple[str, ...]
    """The path of each copy, relative to the export's root, with /."""
    own_name: str
    """A relative path that no other file in the export has, even where case is ignored."""
    status: str
    """done, partial, failed or unscored."""
    source: Source
    error: str | None = None
    replaced: bool = False
    clock_was_reset: bool = False
    size_bytes: int | None = None
    duration_seconds: float = 0.0
    frame_rate: float | None = None
    extra_tracks: ExtraTracks | None = None
    place: Deployment = field(default_factory=Deployment)
    scorer: Scorer | None = None
    probability: float | None = None
    runs: tuple[Run, ...] = ()
    answers: tuple[Answer, ...] = ()
    """Oldest first."""
    claims: tuple[Claim, ...] = ()
    relabelled: tuple[Span, ...] = ()
    """Sightings to which a person gave another label than the survey's."""
    twins: Callable[[], Iterable[tuple[Twin, "Footage"]]] = tuple
    """The files in the view that another camera of its stereo rig took at the same time."""
    parts: tuple[tuple[int, int], ...] | None = None
    """The first and last frame number of each stretch in the view, in order, unless the whole file is."""

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def unread_reason(self) -> str | None:
        return None if self.status == "done" else self.error or "it has not been scored"

    def number_at(self, seconds: float) -> int:
        return frame_number(seconds, self.frame_rate) if self.frame_rate else 1

    def seconds_of(self, number: int) -> float:
        return round((number - 1) / self.frame_rate, 6) if self.frame_rate else 0.0

    def in_view(self, first: int, last: int | None = None) -> bool:
        """Whether any of these frames is."""
        if self.parts is None:
            return True
        index = bisect_left(self.parts, first, key=lambda part: part[1])
        return index < len(self.parts) and self.parts[index][0] <= (last or first)


@dataclass(frozen=True)
class Season:
    """`read` gives the files afresh each time, a few in memory at once."""

    name: str
    root: Path
    read: Callable[[], Iterable[Footage]]
    part: str | None = None
    """A sentence, if this is only a view of the survey."""


@dataclass
class Written:
    """What an export did. `problems` are things that should be in it and are not."""

    count: int = 0
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    bytes_saved: int | None = None
    time_doubts: Doubts = field(default_factory=Doubts)
    """About the files whose times were written."""
    low_scores: Counter[str] = field(default_factory=Counter)
    """How many files were not called empty, for each reason."""

    @property
    def sentences(self) -> list[str]:
        low = (
            f"Called low score, not empty, in {plural(count, 'file')}: {why}."
            for why, count in self.low_scores.items()
        )
        return [*self.notes, *low, *self.time_doubts.sentences()]
