"""Which photos were taken together, and so must not vouch for each other in a test."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from fiftyone_mwd.identity.records import Photo

Split = Literal["occasion", "date", "group", "photo"]
"""An occasion joins photos that share a date or a group."""


def occasions(photos: Sequence[Photo], split: Split = "occasion") -> NDArray[np.intp]:
    """A number for each photo, the same for photos taken together. A photo with neither stands alone."""
    fields = {"occasion": ("date", "group"), "date": ("date",), "group": ("group",), "photo": ()}[split]
    first: dict[tuple[str, object], int] = {}
    links = [
        (place, first.setdefault((field, value), place))
        for place, photo in enumerate(photos)
        for field in fields
        if (value := getattr(photo, field))
    ]
    return connected(len(photos), links)


def connected(count: int, links: Iterable[tuple[int, int]]) -> NDArray[np.intp]:
    """Numbers from 0, the same for items that a chain of links joins."""
    sets = DisjointSet(range(count))
    for one, other in links:
        sets.merge(one, other)
    return np.unique([sets[item] for item in range(count)], return_inverse=True)[1]


def assign_folds(occasion_of: NDArray[np.intp], folds: int) -> NDArray[np.intp]:
    """A fold for each photo. Occasions stay whole; the largest goes first, each to the smallest fold."""
    sizes, fold_sizes = np.bincount(occasion_of), np.zeros(folds, int)
    fold_of = np.zeros(len(sizes), np.intp)
    for occasion in np.argsort(-sizes, kind="stable"):
        fold_of[occasion] = fold_sizes.argmin()
        fold_sizes[fold_of[occasion]] += sizes[occasion]
    return fold_of[occasion_of]
