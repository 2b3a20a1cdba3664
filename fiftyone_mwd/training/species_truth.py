"""What examples say of species, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fiftyone_mwd.tables.species_labels import Point
from fiftyone_mwd.training.examples import Example


@dataclass(frozen=True)
class SpeciesTruth:
    """Each array is pictures × species."""

    is_asked: NDArray[np.bool_]
    is_present: NDArray[np.bool_]
    counts: NDArray[np.float32]
    """NaN where unknown."""
    points: dict[tuple[int, int], tuple[Point, ...]]
    """By picture and species."""

    @classmethod
    def of(cls, examples: Sequence[Example], names: Sequence[str]) -> Self:
        shape, column_of = (len(examples), len(names)), {name: at for at, name in enumerate(names)}
        truth = cls(np.zeros(shape, bool), np.zeros(shape, bool), np.full(shape, np.nan, np.float32), {})
        for row, example in enumerate(examples):
            for label in example.species:
                if (column := column_of.get(label.species)) is not None:
                    truth.is_asked[row, column], truth.is_present[row, column] = True, label.is_present
                    truth.counts[row, column] = np.nan if label.known_count is None else label.known_count
                    if label.is_present and label.points:
                        truth.points[row, column] = label.points
        return truth


def on_patches(points: Sequence[Point], grid: tuple[int, int]) -> NDArray[np.float32]:
    """Rows × columns: how many of the points lie on each patch."""
    x, y = np.clip(points, 0, 1).T
    return np.histogram2d(y, x, grid, [(0, 1), (0, 1)])[0].astype(np.float32)
