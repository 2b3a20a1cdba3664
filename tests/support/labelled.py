"""Synthetic labelled stills."""

import numpy as np

from tests.support import footage

SMALL_QUICK = {"size": (112, 84), "steps": 20}


def write_class_folders(folder, count=16, *, first_seed=100):
    """Half with the animal, each somewhere else."""
    for seed in range(first_seed, first_seed + count):
        place = tuple(np.random.default_rng(seed).uniform(0.2, 0.8, 2)) if seed % 2 else None
        footage.write_still(folder / ("present" if place else "empty") / f"{seed}.jpg", place, seed=seed)
    return folder
