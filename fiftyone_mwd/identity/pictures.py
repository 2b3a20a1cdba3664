"""Pictures of why a method decided as it did."""

from pathlib import Path

import cv2
import numpy as np

from fiftyone_mwd.identity import paper
from fiftyone_mwd.identity.cache import DescriptorCache
from fiftyone_mwd.identity.records import Candidate, Photo, Point, Region
from fiftyone_mwd.identity.subject import Subject
from fiftyone_mwd.media.info import Picture
from fiftyone_mwd.media.stills import read_still, resized

_HEIGHT, _MOST_LINES = 600, 40
_REGION_COLOUR, _LINE_COLOUR = (255, 220, 0), (255, 0, 140)
_HOG_ZOOM = 4


def match_picture(query: Photo, candidate: Candidate) -> Picture:
    """The two photos side by side, with their regions, and lines between corresponding points."""
    evidence = candidate.evidence
    left, right = _framed(query, evidence.query_region), _framed(candidate.photo, evidence.candidate_region)
    both = np.hstack([left, right])
    for mine, theirs in zip(evidence.query_points[:_MOST_LINES], evidence.candidate_points, strict=False):
        x, y = _pixel(theirs, right)
        ends = _pixel(mine, left), (x + left.shape[1], y)
        cv2.line(both, *ends, _LINE_COLOUR, 1, cv2.LINE_AA)
        for end in ends:
            cv2.circle(both, end, 4, _LINE_COLOUR, 1, cv2.LINE_AA)
    return both


def hog_picture(photo: Photo, *, cache: Path | None = None) -> Picture:
    """The upright crop that HOG sees, beside the gradients of each of its cells."""
    from skimage import feature

    crop = paper.hog_input(Subject(photo, DescriptorCache(cache)).animal.upright())
    _, cells = feature.hog(crop, visualize=True, **paper.HOG_SETTINGS)
    both = np.hstack([crop, (255 * np.sqrt(cells / max(cells.max(), 1e-6))).astype(np.uint8)])
    enlarged = cv2.resize(both, None, fx=_HOG_ZOOM, fy=_HOG_ZOOM, interpolation=cv2.INTER_NEAREST)
    return cv2.cvtColor(enlarged, cv2.COLOR_GRAY2RGB)


def _framed(photo: Photo, region: Region) -> Picture:
    picture = read_still(photo.path, longest_side=3 * _HEIGHT)
    picture = resized(picture, (max(1, round(picture.shape[1] * _HEIGHT / picture.shape[0])), _HEIGHT))
    x, y, width, height = region
    cv2.rectangle(
        picture, _pixel((x, y), picture), _pixel((x + width, y + height), picture), _REGION_COLOUR, 2
    )
    return picture


def _pixel(point: Point, picture: Picture) -> tuple[int, int]:
    return round(point[0] * (picture.shape[1] - 1)), round(point[1] * (picture.shape[0] - 1))
