"""A synthetic season with something to search for."""

import numpy as np

import fiftyone_mwd as mwd
from tests.support import footage

ANIMAL_BOX = (0.53, 0.25, 0.19, 0.25)
ELSEWHERE = (0.25, 0.6)


def sort_season(folder, name, model):
    """The animal comes at 1 s and at 9 s in twice.mp4, at 1 s in once.mp4, and in two stills."""
    footage.write_video(folder / "twice.mp4", 300, animal={*range(30, 61), *range(270, 291)})
    footage.write_video(folder / "once.mp4", 90, animal=range(30, 61), seed=30)
    footage.write_video(folder / "water.mp4", 30, seed=50)
    footage.write_still(folder / "animal.jpg", footage.ANIMAL_AT, seed=1)
    footage.write_still(folder / "elsewhere.jpg", ELSEWHERE, seed=3)
    footage.write_still(folder / "water.jpg", seed=2)
    return mwd.sort(folder, name=name, model=model).scored


def moments(view):
    """Each one's file, and for a frame whether it is of the later visit."""
    names, times = view.values(["mwd_source_name", "mwd_seconds"])
    return [f"{name}{' later' * bool(at and at > 8)}" for name, at in zip(names, times, strict=True)]


def holds(box, point):
    start, size = np.reshape(box, (2, 2))
    return bool(((start <= point) & (point <= start + size)).all())
