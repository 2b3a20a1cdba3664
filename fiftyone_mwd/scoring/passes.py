"""Passes over a job, the most useful first: a scan, a closer look, and the rest."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logit

from fiftyone_mwd.model.encoder import Descriptions
from fiftyone_mwd.scoring.records import FileScores
from fiftyone_mwd.scoring.sightings import find_sightings

FRAMES_WORTH_A_SCAN = 600
"""A smaller job is over in a minute, and goes straight to the last pass."""
_DOUBT_LOGITS, _STANDING_OUT_LOGITS = 1.1, 1.0
_DOUBTFUL_SHARE, _FEWEST_DOUBTFUL = 0.03, 3


def nearest(seconds: ArrayLike, times: ArrayLike) -> NDArray[np.intp]:
    """For each of `times`, the scored frame that stands for it."""
    scored = np.asarray(seconds, dtype=float)
    return np.searchsorted((scored[:-1] + scored[1:]) / 2, np.asarray(times, dtype=float))


def closer_look(
    seconds: ArrayLike,
    probabilities: ArrayLike,
    stride: NDArray[np.float64],
    threshold: float,
    gap_seconds: float,
) -> list[float]:
    """The unscored times of `stride` just outside each sighting, and around the doubtful frames."""
    scored, scores = np.asarray(seconds, dtype=float), np.asarray(probabilities, dtype=float)
    is_sighted = np.zeros(len(scored), bool)
    gaps = np.zeros(len(scored) + 1, bool)  # gap n lies before frame n
    for run in find_sightings(scored, scores, threshold, gap_seconds=gap_seconds):
        gaps[[run.first, run.last + 1]] = True
        is_sighted[max(0, run.first - 1) : run.last + 2] = True
    doubtful = _doubtful(scores, threshold, is_sighted)
    gaps[doubtful] = gaps[doubtful + 1] = True
    is_new = np.abs(scored[nearest(scored, stride)] - stride) > 0.002
    return stride[gaps[np.searchsorted(scored, stride)] & is_new].tolist()


def _doubtful(scores: np.ndarray, threshold: float, is_sighted: np.ndarray) -> NDArray[np.intp]:
    """A few frames that fall just short, and stand out from the video's background.

    Each stretch of them gets its best frame before any gets a second, so that one long one cannot crowd out the others.
    """
    logits = logit(scores.clip(1e-6, 1 - 1e-6))
    lowest = max(logit(threshold) - _DOUBT_LOGITS, np.quantile(logits, 0.25) + _STANDING_OUT_LOGITS)
    frames = np.flatnonzero((logits >= lowest) & ~is_sighted)
    stretches = np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
    turns = np.concatenate([(-logits[stretch]).argsort().argsort() for stretch in stretches])
    most = max(_FEWEST_DOUBTFUL, round(_DOUBTFUL_SHARE * len(scores)))
    return frames[np.lexsort((-logits[frames], turns))[:most]]


def joined(earlier: FileScores, later: FileScores) -> FileScores:
    """The frames of two passes over one video, in order."""
    parts = [earlier, later] if len(later.seconds) else [earlier]
    seconds, order = np.unique(np.concatenate([part.seconds for part in parts]), return_index=True)
    error, described = later.error or earlier.error, [part.described for part in parts if part.described]
    return replace(
        later,
        status="partial" if error else "done",
        error=error,
        clock_was_reset=earlier.clock_was_reset or later.clock_was_reset,
        seconds=seconds,
        probabilities=np.concatenate([part.probabilities for part in parts])[order],
        heatmaps=np.concatenate([part.heatmaps for part in parts])[order],
        peaks=np.concatenate([part.peaks for part in parts])[order],
        described=Descriptions.joined(described)[order] if described else None,
    )
