"""What every method gives the catalogue."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fiftyone_mwd.identity.subject import Subject

Pairs = tuple[NDArray[np.floating], NDArray[np.floating]]
"""Corresponding points of the query and of a candidate, in 0..1 of their crops."""

NO_PAIRS: Pairs = (np.zeros((0, 2)), np.zeros((0, 2)))


@dataclass(frozen=True)
class Similarities:
    """`cues` is catalogue photos × kinds of evidence; higher is more alike. `pairs` takes a photo's place."""

    cues: NDArray[np.float64]
    pairs: Callable[[int], Pairs]


class Matcher(Protocol):
    def add(self, subject: Subject) -> None:
        """Describes the next photo of the catalogue. If it raises, nothing was added."""

    def compare(self, query: Subject, allowed: NDArray[np.bool_]) -> Similarities:
        """Only the rows of `allowed` photos mean anything, and there is at least one."""
