"""Finding the animal in a picture, and the way that it lies."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from fiftyone_mwd.identity.patches import Patches

PatchMask = NDArray[np.bool_]
"""Which patches show the animal."""

_MOST_ON_EDGE = 0.3
_ROUNDS = 3


def animal_in_scene(patches: Patches) -> PatchMask | None:
    """The thing that draws the backbone's attention, or None in a close-up, where all of it counts."""
    features = patches.features.reshape(patches.attention.size, -1)
    # Attention is spotty. Sharing it among patches that look alike spreads it over the whole animal.
    likeness = np.exp((np.einsum("ic,jc->ij", features, features) - 1) / 0.1)
    interest = (likeness * np.log(patches.attention.ravel() + 1e-9)).sum(1) / likeness.sum(1)
    interest = interest.reshape(patches.attention.shape)
    seeds = interest > np.percentile(interest, [10, 95]).mean()
    outline = _main_part(_grown(patches, seeds, ~seeds) > 0.35, np.exp(interest))

    rim = outline & ~ndimage.binary_erosion(outline)
    on_edge = rim.sum() - rim[1:-1, 1:-1].sum()
    return outline if on_edge < _MOST_ON_EDGE * rim.sum() else None


def animal_in_close_up(patches: Patches) -> PatchMask:
    """What looks more like the middle of the picture than like its corners."""
    rows, columns = patches.attention.shape
    from_middle = np.hypot(*np.meshgrid(np.linspace(-1, 1, columns), np.linspace(-1, 1, rows)))
    return _main_part(_grown(patches, from_middle < 0.55, from_middle > 1.1, rounds=1) > 0.5, 2 - from_middle)


def long_axis(mask: NDArray[np.uint8]) -> float:
    """Degrees clockwise from up, 0..180: a shape alone does not tell the head from the tail."""
    moments = cv2.moments(mask, binaryImage=True)
    from_right = np.degrees(np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2)
    return float(from_right + 90) % 180


def _grown(
    patches: Patches, animal: PatchMask, rest: PatchMask, rounds: int = _ROUNDS
) -> NDArray[np.float32]:
    """Two-means from these seeds: 1 where a patch is typical of the animal, 0 where typical of the rest."""
    share = np.ones(animal.shape, np.float32)
    for _ in range(rounds):
        if not (animal.any() and rest.any()):
            break
        origin = patches.features[rest].mean(0)
        towards = patches.features[animal].mean(0) - origin
        share = ((patches.features - origin) * towards).sum(2) / max((towards**2).sum(), 1e-9)
        animal, rest = share > 0.5, share <= 0.5
    return share


def _main_part(outline: PatchMask, weights: NDArray[np.floating]) -> PatchMask:
    parts, count = ndimage.label(outline, np.ones((3, 3)))
    if count == 0:
        return np.ones_like(outline)
    heaviest = 1 + np.argmax(ndimage.sum_labels(weights, parts, range(1, count + 1)))
    return ndimage.binary_fill_holes(parts == heaviest)
