"""Laying one photo over another where their keypoints agree, to see whether the whole pattern does."""

import cv2
import numpy as np
from numpy.typing import NDArray

from fiftyone_mwd.identity.geometry import Agreement, Floats
from fiftyone_mwd.identity.keypoints import BLANK, COARSE_SIDE, FINE_SIDE, level
from fiftyone_mwd.identity.subject import Grey

_WINDOW = 112
_KEYPOINT_PIXELS = 4.5  # the window is zoomed until the agreeing keypoints are this large
_FINE_PER_COARSE = FINE_SIDE / COARSE_SIDE
_GRID = np.dstack(np.meshgrid(np.arange(_WINDOW), np.arange(_WINDOW))).astype(np.float32)
_NEAR_MIDDLE = np.exp(-((_GRID - _WINDOW / 2) ** 2).sum(2) / (2 * 35**2))


def texture(crop: Grey, mask: Grey) -> Grey:
    grey, mask = level(crop, mask, FINE_SIDE)
    return np.where(mask, grey, np.uint8(BLANK))


def overlay_likeness(query: Grey, candidate: Grey, found: Agreement) -> float:
    """0 for unrelated textures; more, the wider the area in which their edges run the same way."""
    step = np.clip(found.keypoint_size / _KEYPOINT_PIXELS, 1 / _FINE_PER_COARSE, 1.3)
    mine = _window(query, found.query_centre, step * np.linalg.pinv(found.linear))
    theirs = _window(candidate, found.candidate_centre, step * np.eye(2))

    follower = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    follower.setFinestScale(1)
    follower.setPatchSize(10)
    follower.setPatchStride(5)
    # Smoothed, the flow follows a curved body but cannot bend one pattern into another.
    flow = cv2.GaussianBlur(follower.calc(theirs, mine, None), (0, 0), 5)
    mine = cv2.remap(mine, _GRID + flow, None, cv2.INTER_LINEAR, borderValue=BLANK)

    alike = cv2.blur((_edge_directions(mine) * _edge_directions(theirs)).sum(0), (21, 21)).clip(0)
    return float(np.sqrt((_NEAR_MIDDLE * np.square(np.square(alike))).mean()))


def _window(grey: Grey, centre: Floats, axes: Floats) -> Grey:
    centre, axes = centre * _FINE_PER_COARSE, axes * _FINE_PER_COARSE
    if abs(np.linalg.det(axes)) > 1.5**2:
        grey = cv2.GaussianBlur(grey, (0, 0), 1.1)  # shrinking would alias
    warp = np.column_stack([axes, centre - axes.sum(1) * _WINDOW / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(grey, warp, (_WINDOW, _WINDOW), flags=flags, borderValue=BLANK)


def _edge_directions(grey: Grey) -> NDArray[np.float32]:
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1)
    across, down = cv2.Sobel(smooth, cv2.CV_32F, 1, 0), cv2.Sobel(smooth, cv2.CV_32F, 0, 1)
    return np.stack([across, down]) / (cv2.magnitude(across, down) + 30)
