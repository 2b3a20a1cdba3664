"""Which frames of a sighting are looked at, and the part of each that shows its animal."""

from collections.abc import Mapping

import numpy as np
from scipy import ndimage

from fiftyone_mwd.media.drawing import Heatmap
from fiftyone_mwd.media.info import Picture, Size

Corners = tuple[float, float, float, float]
"""Left, top, right and bottom in 0..1 of the upright picture."""

WHOLE: Corners = (0.0, 0.0, 1.0, 1.0)
_SHARE_OF_PEAK = 0.5
_MARGIN = 0.05
_FEWEST_PIXELS = 96
_FRAMES, _APART_SECONDS, _NEAR_SECONDS = 3, 0.9, 5.0


def crop_corners(heatmap: Heatmap, size: Size) -> Corners:
    """A square around the warm area that holds the peak, as far as the picture has room for one."""
    areas, _ = ndimage.label(heatmap >= _SHARE_OF_PEAK * heatmap.max(), np.ones((3, 3)))
    # A sure model gives several areas the highest value, and the one with most heat is the best seen.
    at_peak = np.unique(areas[heatmap == heatmap.max()])
    rows, columns = ndimage.find_objects(areas)[at_peak[ndimage.sum(heatmap, areas, at_peak).argmax()] - 1]
    edges = np.array([[columns.start, rows.start], [columns.stop, rows.stop]]) / heatmap.shape[::-1]
    side = max(((edges[1] - edges[0]) * size).max() * (1 + 2 * _MARGIN), _FEWEST_PIXELS)
    extent = np.minimum(side / np.array(size), 1)
    start = np.clip(edges.mean(0) - extent / 2, 0, 1 - extent)
    left, top, right, bottom = np.concatenate([start, start + extent]).tolist()
    return left, top, right, bottom


def cropped(picture: Picture, corners: Corners) -> Picture:
    size = np.array(picture.shape[1::-1])
    left, top = np.floor(corners[:2] * size).astype(int)
    right, bottom = np.ceil(corners[2:] * size).astype(int)
    return picture[top:bottom, left:right]


def overlap(one: Corners, other: Corners) -> float:
    """The area that they share, over the area that they cover."""
    both = np.array([one, other])
    shared = (both[:, 2:].min(0) - both[:, :2].max(0)).clip(0).prod()
    return float(shared / ((both[:, 2:] - both[:, :2]).prod(1).sum() - shared))


def best_frames(probabilities: Mapping[float, float], best_seconds: float) -> list[float]:
    """A sighting's best frame, then the likeliest of those near enough to show its animal in another pose.

    Frames are given by their time.
    """
    chosen = [best_seconds]
    for time in sorted(probabilities, key=lambda time: -probabilities[time]):
        is_near = abs(time - best_seconds) <= _NEAR_SECONDS
        if is_near and all(abs(time - other) >= _APART_SECONDS for other in chosen):
            chosen.append(time)
    return chosen[:_FRAMES]
