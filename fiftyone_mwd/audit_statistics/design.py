"""Where an audit spends its answers: bands of score, and how many frames to draw from each."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fiftyone_mwd.scoring.sightings import HISTOGRAM_BINS

_CUTS_BELOW, _CUTS_ABOVE = (0.04, 0.12, 0.3, 0.6), (0.4, 0.8)
_FEWEST_OF_A_BAND = 4
_KEPT_SHARE = (0.09, 0.5)
_BLIND_SPOT = 0.05
"""Keeps the lowest band well sampled: only answers from it can show animals that the model is blind to."""


@dataclass(frozen=True)
class Band:
    """The frames with a probability from `low` up to `high`."""

    low: float
    high: float
    kept: bool
    frames: int


def band_edges(threshold: float) -> list[float]:
    """All but the threshold are whole hundredths, so that a histogram can count the bands."""
    cuts = [threshold * share for share in _CUTS_BELOW]
    cuts += [threshold + (1 - threshold) * share for share in _CUTS_ABOVE]
    rounded = (max(1, round(cut * HISTOGRAM_BINS)) / HISTOGRAM_BINS for cut in cuts)
    return sorted({0.0, *rounded, threshold, 1.0})


def band_indices(probabilities: ArrayLike, edges: Sequence[float]) -> NDArray[np.intp]:
    return np.searchsorted(edges[1:-1], np.asarray(probabilities, dtype=float), side="right")


def bands_of(edges: Sequence[float], threshold: float, frames: Sequence[int]) -> list[Band]:
    return [
        Band(low, high, low >= threshold, int(count))
        for (low, high), count in zip(pairwise(edges), frames, strict=True)
    ]


def allocate(bands: Sequence[Band], size: int) -> NDArray[np.int64]:
    """How many of `size` answers each band gets. Every band that has frames gets a few, however small the size."""
    frames, shares = np.array([band.frames for band in bands]), _shares(bands)
    size, fewest = min(size, int(frames.sum())), np.minimum(frames, _FEWEST_OF_A_BAND)
    low, high = 0.0, float((frames / np.where(frames, shares, 1)).max())
    for _ in range(50):  # what a small band cannot take goes to the others
        middle = (low + high) / 2
        low, high = (middle, high) if np.clip(shares * middle, fewest, frames).sum() < size else (low, middle)
    exact = np.clip(shares * high, fewest, frames)
    counts = np.floor(exact + 1e-6).astype(np.int64)
    counts[np.argsort(counts - exact)[: max(0, size - counts.sum())]] += 1
    return counts


def _shares(bands: Sequence[Band]) -> NDArray[np.float64]:
    """Neyman's rule on each side of the threshold, with the score as a rough guide to a band's variance."""
    frames, kept = np.array([band.frames for band in bands]), np.array([band.kept for band in bands])
    middles = np.array([(band.low + band.high) / 2 for band in bands])
    threshold = next(band.low for band in bands if band.kept)
    doubt = np.where(kept, (1 - middles) / (1 - threshold) + 0.3, (middles / threshold) ** 2 + _BLIND_SPOT)
    weights = frames * np.sqrt(doubt)
    kept_share = np.clip(2 * frames[kept].sum() / frames.sum(), *_KEPT_SHARE)
    sides = np.where(kept, weights[kept].sum() / kept_share, weights[~kept].sum() / (1 - kept_share))
    return weights / np.where(sides, sides, 1)


def draw_more(
    bands: Sequence[Band], size: int, drawn: Sequence[tuple[int, int]], random: np.random.Generator
) -> list[tuple[int, int]]:
    """The frames that bring `drawn` up to `size`, each as its band and its place in that band.

    The bands are shuffled into each other evenly, so that the first answers are a fair sample too.
    """
    picks = []
    for index, (band, wanted) in enumerate(zip(bands, allocate(bands, size).tolist(), strict=True)):
        taken = {place for other, place in drawn if other == index}
        count = max(0, wanted - len(taken)) if size > len(drawn) else 0
        places = random.choice(band.frames, len(taken) + count, replace=False).tolist() if count else []
        fresh = [place for place in places if place not in taken][:count]
        picks += [((turn + random.random()) / count, index, place) for turn, place in enumerate(fresh)]
    return [(index, place) for _, index, place in sorted(picks)]
