"""Drawn footage for the demo: turtles with patterns of their own, among things that are not turtles."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import ExifTags, Image

from fiftyone_mwd.media.info import Picture

_SIZE, _RATE, _SECONDS = (640, 360), 20, 5
_DIVES, _STILLS, _INDIVIDUALS = 10, 24, 4
_SPRITE = 320
_FIRST_DAY = datetime(2024, 7, 1, 9)


def write_synthetic_survey(folder: Path) -> None:
    (folder / "stills").mkdir(parents=True)
    for dive in range(_DIVES):
        with av.open(str(folder / f"synthetic-dive-{dive + 1:02}.mp4"), "w") as output:
            output.metadata["creation_time"] = (_FIRST_DAY + timedelta(days=dive)).isoformat()
            stream = output.add_stream("libx264", _RATE, options={"preset": "veryfast", "g": str(_RATE)})
            stream.width, stream.height = _SIZE
            for picture in _dive(dive):
                output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
            output.mux(stream.encode(None))
    for index in range(_STILLS):
        random = np.random.default_rng(100 + index)
        picture = _seabed(random, (960, 640))
        if index % 2 == 0:
            _place(
                picture,
                _turtle(index // 2 % _INDIVIDUALS),
                random.uniform(0.4, 0.6, 2),
                random.uniform(0, 360),
                random.uniform(1.4, 1.8),
                1,
            )
        exif = Image.Exif()
        exif[ExifTags.IFD.Exif] = {
            ExifTags.Base.DateTimeOriginal: f"{_FIRST_DAY + timedelta(days=index // 2):%Y:%m:%d %H:%M:%S}"
        }
        Image.fromarray(_captioned(picture)).save(
            folder / "stills" / f"synthetic-{index + 1:02}.jpg", quality=92, exif=exif
        )


def _dive(number: int) -> Iterator[Picture]:
    """A turtle crosses in two dives of three, sometimes far off in the haze."""
    random = np.random.default_rng(number)
    seabed, turtle = _seabed(random, (_SIZE[0] + 100, _SIZE[1])), _turtle(number % _INDIVIDUALS)
    height, clearness = random.uniform(0.35, 0.65), 0.45 if number % 3 == 1 else 1
    for share in np.linspace(0, 1, _RATE * _SECONDS):
        picture = seabed[:, round(100 * share) :][:, : _SIZE[0]].copy()
        if number % 3 != 2:
            place = np.array([-0.7 + 2.4 * share, height + 0.05 * np.sin(7 * share)])
            _place(picture, turtle, place, -90 + 10 * np.cos(7 * share), 0.35 + 0.45 * clearness, clearness)
        yield _captioned(picture)


def _seabed(random: np.random.Generator, size: tuple[int, int]) -> Picture:
    width, height = size
    water = np.array([20, 105, 140]) + random.uniform(-20, 30, 3)
    depth = np.linspace(1.25, 0.7, height)[:, None, None]
    ripples = sum(
        cv2.resize(random.normal(0, 40 / cells**0.6, (cells, cells)), size, interpolation=cv2.INTER_CUBIC)
        for cells in (5, 20, 90)
    )
    picture = (water * depth + np.asarray(ripples)[..., None]).clip(0, 255).astype(np.uint8)
    for _ in range(random.integers(3, 9)):  # rocks
        centre = int(random.uniform(0, width)), int(random.uniform(0.75, 1) * height)
        axes = int(random.uniform(0.04, 0.14) * width), int(random.uniform(0.04, 0.13) * height)
        cv2.ellipse(
            picture,
            centre,
            axes,
            random.uniform(-30, 30),
            0,
            360,
            (water * random.uniform(0.35, 0.7)).tolist(),
            -1,
            cv2.LINE_AA,
        )
    if random.random() < 0.5:  # a buoy on its rope
        x, y = int(random.uniform(0.1, 0.9) * width), int(random.uniform(0.15, 0.4) * height)
        cv2.line(picture, (x, y), (x + 40, height), (170, 190, 180), 3, cv2.LINE_AA)
        cv2.circle(picture, (x, y), height // 12, (150, 140, 80), -1, cv2.LINE_AA)
    return cv2.GaussianBlur(picture, (0, 0), 1.5)


def _turtle(individual: int) -> np.ndarray:
    """RGBA, seen from above with the head at the top."""
    random, skin = np.random.default_rng(1000 + individual), (150, 150, 110, 255)
    sprite, shell = np.zeros((_SPRITE, _SPRITE, 4), np.uint8), np.zeros((_SPRITE, _SPRITE), np.uint8)
    limbs = [
        ((160, 45), (22, 34), 0),
        ((68, 112), (66, 18), -25),
        ((252, 112), (66, 18), 25),
        ((110, 262), (32, 14), -50),
        ((210, 262), (32, 14), 50),
    ]
    for centre, axes, angle in limbs:
        cv2.ellipse(sprite, centre, axes, angle, 0, 360, skin, -1)
    cv2.ellipse(shell, (160, 168), (78, 102), 0, 0, 360, 1, -1)
    centres, grid = random.uniform(60, 280, (45, 2)), np.moveaxis(np.indices(shell.shape), 0, 2)
    distances = np.linalg.norm(grid[:, :, None] - centres, axis=3)
    nearest = np.sort(distances, 2)
    mottling = cv2.resize(random.normal(0, 16, (48, 48)), shell.shape, interpolation=cv2.INTER_CUBIC)[
        ..., None
    ]
    scutes = np.array([115, 85, 45]) * random.uniform(0.55, 1.25, (45, 1))[distances.argmin(2)] + mottling
    scutes[nearest[..., 1] - nearest[..., 0] < 2.5] = (205, 195, 150)
    sprite[shell > 0] = np.dstack([scutes.clip(0, 255), np.full(shell.shape, 255)])[shell > 0]
    return sprite


def _place(
    picture: Picture, sprite: np.ndarray, at: np.ndarray, degrees: float, scale: float, clearness: float
) -> None:
    size = picture.shape[1::-1]
    transform = cv2.getRotationMatrix2D((_SPRITE / 2, _SPRITE / 2), degrees, scale)
    transform[:, 2] += at * size - _SPRITE / 2
    layer = cv2.warpAffine(sprite, transform, size)
    weight = layer[..., 3].astype(np.float32) * np.float32(clearness / 255)
    picture[:] = cv2.blendLinear(picture, np.ascontiguousarray(layer[..., :3]), 1 - weight, weight)


def _captioned(picture: Picture) -> Picture:
    return cv2.putText(
        picture, "SYNTHETIC", (8, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA
    )
