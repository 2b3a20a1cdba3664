"""Where a fixed camera's time in the water starts and ends, judged from the index alone.

Time is only ever cut from the two ends, only where that end shows the deck, and only for a camera whose view stays
the same in between. In any doubt, nothing is.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy.special import expit

from fiftyone_mwd.model.encoder import Descriptions

WEIGHTS = Path(__file__).parents[1] / "model" / "shipped" / "above_water.safetensors"
SURELY_ABOVE_WATER = 0.9
_FEWEST_ABOVE_WATER, _FEWEST_UNDER_WATER = 2, 5
_MOST_ABOVE_WATER_BETWEEN = 0.05
"""A camera at the surface goes in and out."""
_VIEWS = 12
_SAME_VIEW = 0.45
"""As `_unlikeness`. Unrelated pictures are about 0.6 apart."""
_LONGEST_DESCENT_SECONDS = 300
_ENDS_SECONDS, _STEP_BETWEEN_SECONDS = 1800, 30
_PICTURES_AT_ONCE = 500

Seconds = NDArray[np.float64]


def worth_a_look(seconds: Seconds, first: float, last: float) -> NDArray[np.intp]:
    """Indices of a frame a second near either end of a timeline, and of a few between."""
    is_near = np.minimum(seconds - first, last - seconds) < _ENDS_SECONDS
    steps = np.where(is_near, np.floor(seconds + 1e-3), seconds - seconds % _STEP_BETWEEN_SECONDS)
    return np.unique(steps, return_index=True)[1]


def time_in_the_water(seconds: Seconds, described: Descriptions) -> tuple[float | None, float | None]:
    """The first and the last second to count. Each is None if nothing should be cut there."""
    is_above = above_water(described) >= SURELY_ABOVE_WATER
    under = np.flatnonzero(~is_above)
    if is_above.sum() < _FEWEST_ABOVE_WATER or len(under) < _FEWEST_UNDER_WATER:
        return None, None
    middle = np.quantile(seconds[under[[0, -1]]], np.linspace(0.25, 0.75, _VIEWS))
    views = np.unique(under[np.searchsorted(seconds[under], middle)])
    apart = np.array([_unlikeness(described, described[[view]]) for view in views])
    if len(views) < 2 or np.median(apart[:, views][np.triu_indices(len(views), 1)]) > _SAME_VIEW:
        return None, None
    at_the_site = np.flatnonzero(~is_above & (apart.min(0) <= _SAME_VIEW))
    first, last = at_the_site[[0, -1]]
    if is_above[first:last].mean() > _MOST_ABOVE_WATER_BETWEEN:
        return None, None
    longest = min(_LONGEST_DESCENT_SECONDS, (seconds[last] - seconds[first]) / 2)
    start = _edge(seconds[: first + 1], is_above[: first + 1], longest)
    return start, _edge(seconds[last:][::-1], is_above[last:][::-1], longest)


def _edge(seconds: Seconds, is_above: NDArray[np.bool_], longest_descent: float) -> float | None:
    """These run from one end of the timeline to the first frame at the site."""
    under_water = np.cumsum(np.abs(np.diff(seconds, append=seconds[-1])) * ~is_above)
    on_deck = np.flatnonzero(is_above & (under_water <= longest_descent))
    if len(on_deck) < _FEWEST_ABOVE_WATER:
        return None
    # What is too long for a descent may be a view of its own, and then only the deck is cut.
    return float(seconds[-1 if under_water[-1] <= longest_descent else on_deck[-1] + 1])


def above_water(described: Descriptions) -> NDArray[np.float32]:
    """The probability of an everyday scene, such as a deck. A picture of an animal at the surface is none."""
    fitted = _fitted()
    return expit(whole_pictures(described) @ fitted["weights"] + fitted["bias"])


def whole_pictures(described: Descriptions) -> NDArray[np.float32]:
    """The mean over each picture's patches."""
    members = described.members.reshape(len(described), -1)
    sizes = np.array([np.bincount(own, minlength=described.centres.shape[1]) for own in members], np.float32)
    return np.einsum("pg,pgc->pc", sizes / members.shape[1], described.centres)


def _unlikeness(described: Descriptions, view: Descriptions) -> NDArray[np.float32]:
    """Of each picture to one view: the cosine distance of the same patch in both, as a median, so fish may pass."""
    parts, directions = [], _unit(view.centres[0])
    for start in range(0, len(described), _PICTURES_AT_ONCE):
        some = described[start : start + _PICTURES_AT_ONCE]
        likeness = _unit(some.centres) @ directions.T
        of_patches = likeness[np.arange(len(some))[:, None, None], some.members, view.members]
        parts.append(1 - np.median(of_patches, axis=(1, 2)))
    return np.concatenate(parts)


def _unit(centres: NDArray[np.int8]) -> NDArray[np.float32]:
    vectors = centres.astype(np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1)


@cache
def _fitted() -> dict[str, NDArray[np.float32]]:
    return load_file(WEIGHTS)
