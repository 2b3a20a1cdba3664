"""A file with its scores and what people said of it: all that its calls follow from."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from fiftyone_mwd.deployments.records import Deployment
from fiftyone_mwd.deployments.stereo import Twin
from fiftyone_mwd.media.drawing import Heatmap
from fiftyone_mwd.media.info import ExtraTracks, Kind, frame_number
from fiftyone_mwd.resolver.answers import Answer, Claim, Span
from fiftyone_mwd.resolver.species_list import Species


class Frame(NamedTuple):
    """A still is its own frame 1, at 0 seconds."""

    number: int
    seconds: float
    probability: float | None = None
    peak: tuple[float, float] | None = None
    heatmap: Heatmap | None = None
    animals: float | None = None
    """How many the model counts, of a species that it can count."""


class Suggested(NamedTuple):
    """A guess at the species in one frame, from the names alone. It is no answer, and makes no sighting."""

    seconds: float
    species: Species
    confidence: float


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
    """None for a still, and for a video that was only scanned."""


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
    """done, scanned, partial, failed or unscored."""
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
    has_every_run: bool = False
    """They were found in all of its frames, counted or not, so the frames often need not be read."""
    answers: tuple[Answer, ...] = ()
    """Oldest first."""
    claims: tuple[Claim, ...] = ()
    relabelled: tuple[Span, ...] = ()
    """Sightings to which a person gave another label than the survey's."""
    twins: Callable[[], Iterable[tuple[Twin, "Footage"]]] = tuple
    """The files in the view that another camera of its stereo rig took at the same time."""
    parts: tuple[tuple[int, int], ...] | None = None
    """The first and last frame number of each stretch in the view, in order, unless the whole file is."""
    deployment_is_cut: bool = False
    """The view leaves out other files of its deployment."""
    species: Callable[[], Mapping[Species, "Footage"]] = dict
    """The same file for each species that the survey asks about, with that one's answers, scores and claims."""
    suggestions: tuple[Suggested, ...] = ()
    crowding: tuple[np.ndarray, np.ndarray] | None = None
    """Of one species: each scored frame's seconds, and a figure that grows with how many it holds."""
    is_counted: bool = False
    """That figure is the model's count."""

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def unread_reason(self) -> str | None:
        return None if self.status in ("done", "scanned") else self.error or "it has not been scored"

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
