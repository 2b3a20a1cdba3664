"""Telling a re-saved, resized or quarter-turned copy from another photo of the same animal."""

import cv2
import numpy as np
from numpy.typing import NDArray

_SIDE = 32
_LEAST_CORRELATION = 0.99
_LARGEST_DIFFERENCE = 0.6  # in standard deviations


def fingerprint(grey: NDArray[np.uint8]) -> NDArray[np.float32]:
    small = cv2.resize(grey.astype(np.float32), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    return (small - small.mean()) / max(float(small.std()), 1e-3)


def copies_among(fingerprints: NDArray[np.float32], of: NDArray[np.float32]) -> NDArray[np.bool_]:
    copies = np.zeros(len(fingerprints), bool)
    for quarter_turns in range(4):
        turned = np.ascontiguousarray(np.rot90(of, quarter_turns))
        alike = np.flatnonzero(np.einsum("nij,ij->n", fingerprints, turned) > _LEAST_CORRELATION * _SIDE**2)
        # Two photos from a fixed camera correlate too, but differ sharply where the animal is.
        copies[alike] |= np.abs(fingerprints[alike] - turned).max((1, 2)) < _LARGEST_DIFFERENCE
    return copies
