"""Proposals for a person who counts: the frames to look at, and a point on each animal."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.info import Picture
from fiftyone_mwd.model.encoder import Descriptions
from fiftyone_mwd.model.folder import Model

Point = tuple[float, float]


def frames_likeliest_to_hold_most(seconds: ArrayLike, counts: ArrayLike, n: int = 5) -> list[int]:
    """Indices of up to `n` frames from different moments, the likeliest first. `counts` may be `crowding`."""
    times, left = np.asarray(seconds, float), np.nan_to_num(np.asarray(counts, float))
    picks: list[int] = []
    gap = min(10.0, float(np.ptp(times)) / (4 * n)) if len(times) else 0
    for _ in range(min(n, len(times))):
        picks.append(int(left.argmax()))
        left = np.where(np.abs(times - times[picks[-1]]) <= gap, left / 2, left)
        left[picks] = -np.inf
    return picks


def propose_points(
    model: Model, picture: Picture, described: Descriptions, species_index: int | None = None
) -> list[Point]:
    """x and y in 0..1 for each animal of a species of the card, or of any kind. `described` is of this one picture."""
    if model.encoder is None:
        raise MwdError("Points need a model that keeps an index, such as the starter or one trained by quick")
    if species_index is None or model.species_head is None:
        heat, threshold = model.head.predict(described)[1][0], model.card.threshold
    else:
        heat = model.species_head.heatmaps(described, species_index)[0]
        threshold = model.card.species[species_index].threshold
    blobs, count = ndimage.label(heat >= max(threshold, heat.max() / 2))
    centres = ndimage.center_of_mass(heat, blobs, range(1, count + 1))
    return [(float(x + 0.5) / heat.shape[1], float(y + 0.5) / heat.shape[0]) for y, x in centres]
