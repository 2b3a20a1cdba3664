"""From a video's scored frames to its sightings."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

DEFAULT_GAP_SECONDS = 2.0
HISTOGRAM_BINS = 100


@dataclass(frozen=True)
class ScoredRun:
    """`first`, `last` and `best` index the scored frames."""

    first: int
    last: int
    best: int
    start_seconds: float
    end_seconds: float


def stretches(seconds: ArrayLike) -> NDArray[np.float64]:
    """The start and end of the time that each scored frame stands for, which reaches halfway to its neighbours.

    The first starts at its own frame, and the last ends at its own.
    """
    times = np.asarray(seconds, dtype=float)
    edges = np.concatenate([times[:1], (times[:-1] + times[1:]) / 2, times[-1:]])
    return np.column_stack([edges[:-1], edges[1:]])


def find_sightings(
    seconds: ArrayLike,
    probabilities: ArrayLike,
    threshold: float,
    *,
    gap_seconds: float = DEFAULT_GAP_SECONDS,
) -> list[ScoredRun]:
    """Runs of frames at or above `threshold`, joined where at most `gap_seconds` lie between their stretches."""
    scores = np.asarray(probabilities, dtype=float)
    positive = np.flatnonzero(scores >= threshold)
    if not len(positive):
        return []
    starts, ends = stretches(seconds).T
    breaks = np.flatnonzero(starts[positive[1:]] - ends[positive[:-1]] > gap_seconds) + 1
    return [
        ScoredRun(
            first=int(run[0]),
            last=int(run[-1]),
            best=int(run[scores[run].argmax()]),
            start_seconds=round(float(starts[run[0]]), 6),
            end_seconds=round(float(ends[run[-1]]), 6),
        )
        for run in np.split(positive, breaks)
    ]


def histogram_bins(probabilities: ArrayLike) -> np.ndarray:
    """Bin k holds probabilities from k hundredths up to the next, exactly as a threshold there would cut."""
    millionths = np.rint(np.asarray(probabilities, dtype=float) * 1e6).astype(int)
    return np.minimum(millionths * HISTOGRAM_BINS // 10**6, HISTOGRAM_BINS - 1)


def probability_histogram(probabilities: ArrayLike, weights: np.ndarray | None = None) -> list[int]:
    return np.bincount(histogram_bins(probabilities), weights, HISTOGRAM_BINS).astype(int).tolist()
