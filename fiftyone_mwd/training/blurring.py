"""Blurred negatives: taking the animal out of a picture, and nothing else."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.drawing import Heatmap
from fiftyone_mwd.media.info import Picture
from fiftyone_mwd.media.stills import fitted

Outline = tuple[tuple[float, float], ...]
"""A polygon's corners as x, y in 0..1 of the upright picture."""

_WORKING_SIDE = 384
_FEATHER = (0.008, 0.03)  # the least and the most, as shares of the picture's longer side
_PROPOSAL_LEVEL, _PROPOSAL_MARGIN = 0.4, 0.04
_DECOY_TRIES = 60
_STEPS_IN_A_PATCH = 7


def outline_of(region: Sequence) -> Outline:
    """From a box (x, y, width, height) or a polygon's corners."""
    try:
        points = np.array(region, dtype=float)
    except (TypeError, ValueError):
        points = np.empty(0)
    if points.shape == (4,):
        x, y, width, height = points
        points = np.array([(x, y), (x + width, y), (x + width, y + height), (x, y + height)])
    if points.ndim != 2 or points.shape[1] != 2 or len(points) < 3 or not (np.abs(points - 0.5) <= 1).all():
        raise MwdError(
            f"A region is a box (x, y, width, height) or three or more points, all in 0..1, not {region!r}"
        )
    points = points.clip(0, 1)
    if not np.ptp(points, axis=0).all():
        raise MwdError(f"The region {region!r} covers none of the picture")
    return tuple((round(x, 5), round(y, 5)) for x, y in points.tolist())


def blur_out(picture: Picture, outlines: Sequence[Outline]) -> Picture:
    """Fills the regions with a blur of their surroundings.

    A blur of the animal itself would leave its shadow. The edge fades outwards only, so that all
    inside an outline is gone.
    """
    height, width = picture.shape[:2]
    size = fitted((width, height), min(_WORKING_SIDE, max(width, height)))
    weight = np.zeros(size[::-1], np.float32)
    for outline in outlines:
        inside = cv2.dilate(_mask([outline], size), np.ones((3, 3), np.uint8), iterations=2)
        feather = max(size) * float(np.clip(0.15 * np.sqrt(inside.sum()) / max(size), *_FEATHER))
        ramp = (1 - cv2.distanceTransform(1 - inside, cv2.DIST_L2, 3) / feather).clip(0, 1)
        weight = np.maximum(weight, ramp * ramp * (3 - 2 * ramp)).astype(np.float32)
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    fill = cv2.GaussianBlur(_spread_inwards(small, (weight < 1).astype(np.float32)), (0, 0), max(size) / 100)
    fill = cv2.resize(
        fill.clip(0, 255).round().astype(np.uint8), (width, height), interpolation=cv2.INTER_LINEAR
    )
    weight = cv2.resize(weight, (width, height), interpolation=cv2.INTER_LINEAR)
    return cv2.blendLinear(picture, fill, 1 - weight, weight)


def _spread_inwards(values: NDArray[np.float32], known: NDArray[np.float32]) -> NDArray[np.float32]:
    """Fills what is not `known` from ever coarser averages of what is."""
    if not known.any():
        return np.broadcast_to(np.median(values, (0, 1)), values.shape).astype(np.float32)
    if min(known.shape) <= 2:
        coarse = np.average(values.reshape(-1, 3), 0, known.ravel()).astype(np.float32)
    else:
        share = cv2.pyrDown(known)
        average = cv2.pyrDown(values * known[..., None]) / np.maximum(share, 1e-6)[..., None]
        coarse = cv2.resize(_spread_inwards(average, np.minimum(2 * share, 1)), known.shape[::-1])
    return values * known[..., None] + coarse * (1 - known[..., None])


def decoy_outlines(outlines: Sequence[Outline], seed: int) -> list[Outline]:
    """The same shapes moved off the animals, smaller where there is no room.

    Blurring these gives a positive with blurred patches, so that a patch says nothing about the label.
    """
    random, size = np.random.default_rng(seed), (128, 128)
    animals = cv2.dilate(_mask(outlines, size), np.ones((11, 11), np.uint8))
    decoys = []
    for outline in outlines:
        shape = np.array(outline) - np.min(outline, 0)
        for attempt in range(_DECOY_TRIES):
            scaled = shape * 0.95 ** max(0, attempt - _DECOY_TRIES // 3)
            moved = outline_of((scaled + random.uniform(0, 1 - scaled.max(0))).tolist())
            if not (_mask([moved], size) & animals).any():
                decoys.append(moved)
                break
    return decoys


def propose_outlines(heatmap: Heatmap) -> list[Outline]:
    """A generous outline around each warm spot. A person must check them, as a weak heatmap misleads."""
    side = 128
    heat = cv2.resize(heatmap.astype(np.float32), (side, side), interpolation=cv2.INTER_LINEAR)
    floor = float(np.median(heat)) if np.median(heat) < heat.max() / 2 else 0.0
    if heat.max() <= floor:
        return []
    reach = 2 * round(_PROPOSAL_MARGIN * side) + 1
    warm = (heat >= floor + _PROPOSAL_LEVEL * (heat.max() - floor)).astype(np.uint8)
    grown = cv2.dilate(warm, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach, reach)))
    contours, _ = cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hulls = (
        cv2.approxPolyDP(cv2.convexHull(contour), 0.7, closed=True)[:, 0] / (side - 1) for contour in contours
    )
    return [outline_of(hull.tolist()) for hull in hulls if len(hull) >= 3]


def groups_within(outlines: Sequence[Outline], members: NDArray[np.int16], groups: int) -> NDArray[np.bool_]:
    """The groups that lie inside the outlines at least half as much as any does. `members` is rows × columns."""
    rows, columns = members.shape
    fine = _mask(outlines, (columns * _STEPS_IN_A_PATCH, rows * _STEPS_IN_A_PATCH))
    inside = fine.reshape(rows, _STEPS_IN_A_PATCH, columns, _STEPS_IN_A_PATCH).mean((1, 3))
    sizes = np.bincount(members.ravel(), minlength=groups)
    shares = np.bincount(members.ravel(), inside.ravel(), groups) / np.maximum(sizes, 1)
    return shares >= shares.max() / 2


def _mask(outlines: Sequence[Outline], size: tuple[int, int]) -> NDArray[np.uint8]:
    mask = np.zeros(size[::-1], np.uint8)
    for outline in outlines:  # one at a time, or overlaps would cancel out
        cv2.fillPoly(mask, [np.rint(np.array(outline) * size - 0.5).astype(np.int32)], 1)
    return mask
