"""Finding pictures that are nearly the same, from tiny thumbnails."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from fiftyone_mwd.media.stills import resized
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.training.cache import PictureCache
from fiftyone_mwd.training.examples import Example

_SIDE = 32
_DETAIL_CORRELATION, _DUPLICATE_RMS, _IDENTICAL_LEVELS = 0.9, 8, 6
_ROWS_AT_ONCE = 1024


def thumbnails_of(examples: Sequence[Example], cache: Path, report: OnProgress) -> NDArray[np.uint8]:
    def shrink(pictures: np.ndarray) -> np.ndarray:
        return np.stack([resized(picture, (_SIDE, _SIDE)) for picture in pictures])

    thumbnails = PictureCache(
        cache / "thumbnails", (4 * _SIDE, 4 * _SIDE), shrink, stage="Looking for duplicates"
    )
    thumbnails.fill(examples, report)
    return np.array([thumbnails[example] for example in examples], np.uint8)


def near_duplicates(thumbnails: NDArray[np.uint8]) -> Iterator[tuple[int, int]]:
    """Pairs that share their colours and their detail. Colour alone would pair all pictures of open water."""
    greys = thumbnails.astype(np.float32).mean(3)
    detail = np.array([(grey - cv2.GaussianBlur(grey, (0, 0), 2)).ravel() for grey in greys])
    detail /= np.maximum(np.linalg.norm(detail, axis=1, keepdims=True), 1e-6)
    for start in range(0, len(detail), _ROWS_AT_ONCE):
        for one, alike in enumerate(
            detail[start : start + _ROWS_AT_ONCE] @ detail.T > _DETAIL_CORRELATION, start
        ):
            earlier = np.flatnonzero(alike[:one])
            differences = thumbnails[earlier].astype(np.float32) - thumbnails[one]
            for other in earlier[np.sqrt((differences**2).mean((1, 2, 3))) < _DUPLICATE_RMS]:
                yield int(other), one


def near_identical(one: NDArray[np.uint8], other: NDArray[np.uint8]) -> bool:
    """No spot differs, so not even a small animal has moved."""
    return int(cv2.absdiff(one, other).max()) <= _IDENTICAL_LEVELS
