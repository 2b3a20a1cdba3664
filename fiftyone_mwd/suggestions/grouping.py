"""Crops that are so alike that a person can name them together."""

import numpy as np
from sklearn.cluster import AgglomerativeClustering

from fiftyone_mwd.model.head import Floats

LEAST_LIKENESS = 0.88
LARGEST_GROUP = 24
"""So many can be checked at a glance."""
_AT_ONCE = 3000  # clustering needs memory for every pair


def groups_of(vectors: Floats, suggested: np.ndarray) -> list[np.ndarray]:
    """The rows of each group of two or more, the largest first. Every two of a group are alike, and suggested alike."""
    groups = []
    for choice in np.unique(suggested):
        rows = np.flatnonzero(suggested == choice)
        for part in _in_parts(rows, _AT_ONCE) if len(rows) > 1 else ():
            clusters = AgglomerativeClustering(
                None, metric="cosine", linkage="complete", distance_threshold=1 - LEAST_LIKENESS
            ).fit_predict(vectors[part])
            for cluster in np.flatnonzero(np.bincount(clusters) > 1):
                groups += _in_parts(part[clusters == cluster], LARGEST_GROUP)
    return sorted(groups, key=lambda rows: (-len(rows), rows[0]))


def _in_parts(rows: np.ndarray, most: int) -> list[np.ndarray]:
    return np.array_split(rows, -(-len(rows) // most))
