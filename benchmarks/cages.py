"""Composite pictures: real ones with a drawn bait cage on a rope, as an object that positives share."""

import json
import zlib

import cv2
import numpy as np

from fiftyone_mwd.media.stills import read_still, write_jpeg

_WIDTH, _HEIGHT = 0.2, 0.22
_PLACES_TRIED = 40


def with_cage(row, folder):
    """The row with a copy of its picture, in which the cage hangs as clear of the animals as it can."""
    path = folder / f"{row['path'].stem}.jpg"
    if not path.exists():
        random, picture = (
            np.random.default_rng(zlib.crc32(path.name.encode())),
            read_still(row["path"]).copy(),
        )
        boxes = np.array(json.loads(row["boxes"])).reshape(-1, 4)
        size = np.array([_WIDTH, _HEIGHT]) * random.uniform(0.8, 1.2)
        places = random.uniform((0, 0.2), np.array([1, 0.8]) - size, (_PLACES_TRIED, 1, 2))
        shared = np.minimum(places + size, boxes[:, :2] + boxes[:, 2:]) - np.maximum(places, boxes[:, :2])
        corner = places[shared.clip(0).prod(2).sum(1).argmin(), 0]
        write_jpeg(_drawn(picture, corner, size, random), path, quality=95)
    return row | {"path": path}


def _drawn(picture, corner, size, random):
    scale, drawing = np.array(picture.shape[1::-1]), picture.copy()

    def line(start, end, colour, width):
        ends = (tuple(((corner + size * point) * scale).astype(int).tolist()) for point in (start, end))
        cv2.line(drawing, *ends, colour, max(1, round(width * scale[0])), cv2.LINE_AA)

    line((0.3, 0.6), (0.7, 0.65), (190, 130, 110), 0.07)  # the bait
    for share in np.linspace(0, 1, 7):
        line((share, 0), (share, 1), (200, 200, 190), 0.005)
        line((0, share), (1, share), (200, 200, 190), 0.005)
    line((0.5, 0), (0.5 + random.uniform(-1, 1), -5), (220, 190, 90), 0.012)
    return cv2.addWeighted(cv2.GaussianBlur(drawing, (0, 0), 0.6), 0.8, picture, 0.2, 0)
