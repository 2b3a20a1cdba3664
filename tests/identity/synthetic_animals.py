"""Synthetic turtles: an oval shell of random scutes, with a head and flippers, on plain water."""

import datetime
from functools import cache

import cv2
import numpy as np
from scipy.spatial import KDTree

from fiftyone_mwd.identity import Photo
from fiftyone_mwd.media.content import media_id
from fiftyone_mwd.media.stills import write_jpeg

SIZE = (640, 480)
_SIDE = 320


@cache
def _body(animal):
    """Head up, in the middle of a square."""
    random = np.random.default_rng(animal)
    pixels = np.dstack(np.meshgrid(np.arange(_SIDE), np.arange(_SIDE)))
    distances, scutes = KDTree(random.uniform(0, _SIDE, (170, 2))).query(pixels, k=2)
    shade = random.uniform(40, 130, 170)[scutes[..., 0]]
    shade[distances[..., 1] - distances[..., 0] < 2.5] = 230
    outline = np.zeros((_SIDE, _SIDE), np.float32)
    for centre, axes, angle in (
        ((160, 175), (85, 125), 0),
        ((160, 40), (24, 34), 0),
        ((75, 110), (36, 14), -30),
        ((245, 110), (36, 14), 30),
    ):
        cv2.ellipse(outline, centre, axes, angle, 0, 360, 1, -1)
    return (shade[..., None] * (1, 0.8, 0.5)).astype(np.float32), outline


def placement(direction=0, centre=(320, 240), scale=1.0):
    """The affine map from the body to the picture."""
    warp = cv2.getRotationMatrix2D((_SIDE / 2, _SIDE / 2), -direction, scale)
    warp[:, 2] += np.subtract(centre, _SIDE / 2)
    return warp


def shell_box(**pose):
    """For a direction that is a multiple of 90°."""
    corners = cv2.transform(np.float32([[[75, 50], [245, 300]]]), placement(**pose))[0] / SIZE
    return (*corners.min(0).tolist(), *np.ptp(corners, axis=0).tolist())


def scene(animal, **pose):
    body, outline = (cv2.warpAffine(layer, placement(**pose), SIZE) for layer in _body(animal))
    water = np.linspace((40, 140, 170), (20, 80, 120), SIZE[1])[:, None]
    picture = body * outline[..., None] + water * (1 - outline[..., None])
    noise = np.random.default_rng(animal).normal(0, 2, picture.shape)
    return (picture + noise).clip(0, 255).astype(np.uint8)


def saved(picture, path, **fields):
    write_jpeg(picture, path)
    return Photo(media_id(path), path, **fields)


def photo_of(animal, folder, *, day=1, **pose):
    path = folder / f"animal-{animal}-day-{day}.jpg"
    return saved(scene(animal, **pose), path, individual=f"animal {animal}", date=datetime.date(2024, 6, day))


def write_catalogue(folder, animals, days=(1,)):
    """A table that names each animal `animal N`, beside its photos."""
    photos = [
        photo_of(animal, folder, day=day, direction=70 * (day - 1)) for animal in animals for day in days
    ]
    rows = [f"{photo.path.name},{photo.individual},{photo.date}" for photo in photos]
    (folder / "names.csv").write_text("\n".join(["file,label,date", *rows]))
    return folder / "names.csv"
