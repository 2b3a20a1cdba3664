"""What goes into scoring and what comes out."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from fiftyone_mwd.media.content import Identity
from fiftyone_mwd.media.info import Kind

Status = Literal["done", "partial", "failed"]

MAX_SCORED_FRAMES = 100_000
"""In one video. FiftyOne's frame queries fail at 100 MB a video."""


def too_many_frames(every: int) -> str:
    return f"scoring every {every} would give more than {MAX_SCORED_FRAMES:,} frames; raise --every"


@dataclass(frozen=True)
class ScoringJob:
    key: str
    path: Path
    kind: Kind
    seconds_from_header: float = 0
    expected_frames: int = 1
    browser_can_show: bool = True
    preview: Path | None = None
    """Where to leave a JPEG of a still that browsers cannot show."""
    is_original: bool = True
    """Its key is then its media id, which a picture that we made does not have."""
    identity: Identity | None = None
    """Tells an original by its pictures, where its bytes may have changed since it got that id."""


@dataclass(frozen=True)
class FileScores:
    """One entry for each scored frame; one in all for a still; none for a failed file."""

    key: str
    status: Status
    error: str | None = None
    may_recover: bool = False
    clock_was_reset: bool = False
    seconds: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    probabilities: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))
    heatmaps: NDArray[np.uint8] = field(default_factory=lambda: np.empty((0, 1, 1), np.uint8))
    peaks: NDArray[np.float32] = field(default_factory=lambda: np.empty((0, 2), np.float32))
    """x and y, in 0..1 of the upright picture."""


Batch = tuple[int, list[FileScores]]
"""How many pictures were scored, and the files that this finished."""


def as_bytes(heatmaps: NDArray[np.float32]) -> NDArray[np.uint8]:
    return np.rint(heatmaps * 255).astype(np.uint8)


def peaks_of(heatmaps: NDArray[np.float32]) -> NDArray[np.float32]:
    count, rows, columns = heatmaps.shape
    row, column = np.divmod(heatmaps.reshape(count, -1).argmax(1), columns)
    return np.stack([(column + 0.5) / columns, (row + 0.5) / rows], 1).astype(np.float32)
