"""The frames of a video that show something unlike all that a person has been shown, from the index alone."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from fiftyone_mwd.model.head import Floats, Head

ALIKE = 0.6
"""The cosine above which two groups of patches are taken to show the same kind of thing."""
_GROUPS_OF_A_FRAME, _SHOWN_AT_ONCE = 8, 16


class UnlikeFrame(NamedTuple):
    seconds: float
    group: int
    """The one of its groups that is new."""


def unlike_frames(
    frames: Iterable[tuple[np.ndarray, NDArray[np.int8]]],
    head: Head,
    threshold: float,
    *,
    within: Sequence[tuple[float, float]],
    shown_seconds: Collection[float],
    most: int,
    alike: float = ALIKE,
) -> list[UnlikeFrame]:
    """The most unlike first, until each animal in these spans is like something in a frame that is shown or chosen.

    `frames` gives times and centres, some at a time. An animal is a group that the `head` takes for one.
    """
    seconds, centres, rows, groups, shown = _animals_in(frames, head, threshold, within, shown_seconds)
    if not len(rows):
        return []
    animals, likeness = _unit(centres[rows, groups]), np.full(len(rows), -1, np.float32)

    def take_as_shown(pictures: NDArray[np.int8]) -> None:
        np.maximum(likeness, (animals @ _unit(pictures).T).max(1), out=likeness)

    for start in range(0, len(shown), _SHOWN_AT_ONCE):
        take_as_shown(shown[start : start + _SHOWN_AT_ONCE])
    chosen: list[UnlikeFrame] = []
    while len(chosen) < most and likeness[newest := int(likeness.argmin())] < alike:
        chosen.append(UnlikeFrame(float(seconds[rows[newest]]), int(groups[newest])))
        take_as_shown(centres[rows[newest]])
        likeness[rows == rows[newest]] = 1
    return chosen


def _animals_in(
    frames: Iterable[tuple[np.ndarray, NDArray[np.int8]]],
    head: Head,
    threshold: float,
    within: Sequence[tuple[float, float]],
    shown_seconds: Collection[float],
) -> tuple[np.ndarray, ...]:
    """The times and centres of the frames in the spans, each animal's frame and group, and the shown centres."""
    starts, ends = np.reshape(within, (-1, 2)).T
    wanted, parts, shown = np.round(list(shown_seconds), 3), [], []
    for seconds, centres in frames:
        is_shown = np.isin(seconds.round(3), wanted)
        inside = ((starts - 1e-6 <= seconds[:, None]) & (seconds[:, None] <= ends + 1e-6)).any(1) & ~is_shown
        parts.append((seconds[inside], centres[inside]))
        shown.append(centres[is_shown])
    if not parts:
        return (np.empty(0),) * 5
    seconds, centres = map(np.concatenate, zip(*parts, strict=True))
    logits = head.logits(centres)
    likeliest = np.argsort(-logits, 1, kind="stable")[:, :_GROUPS_OF_A_FRAME]
    rows, places = np.nonzero(np.take_along_axis(logits, likeliest, 1) >= logit(threshold))
    return seconds, centres, rows, likeliest[rows, places], np.concatenate(shown)


def _unit(centres: NDArray[np.int8]) -> Floats:
    vectors = centres.reshape(-1, centres.shape[-1]).astype(np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)
