"""The starter's training, on synthetic photos."""

import csv

import cv2
import numpy as np
import torch

from fiftyone_mwd.model.encoder import COMPONENTS
from fiftyone_mwd.model.starter import OUTPUTS
from starter_training.cutouts import Cutout, drawn_fish
from starter_training.fitting import Lessons, Settings, fit_heads
from starter_training.photos import FOLDS, KINDS, SOURCES, Photo, read_photos
from starter_training.scenes import Scenes
from starter_training.train import logits_of


def test_only_training_splits_are_read(tmp_path):
    for source in (*SOURCES, "kelp-camera"):
        (tmp_path / source).mkdir()
        with (tmp_path / source / "labels.csv").open("w", newline="") as table:
            csv.writer(table).writerows(
                [("file", "split", "label"), ("a.png", "train", "empty"), ("absent.png", "test", "empty")]
            )
        cv2.imwrite(str(tmp_path / source / "a.png"), np.zeros((360, 360, 3), np.uint8))
    assert [photo.source for photo in read_photos(tmp_path)] == list(SOURCES)
    assert not {"kelp-camera", "clips", "whales"} & set(SOURCES)


def test_a_scene_shows_the_animals_of_its_own_fold_only():
    random, photos, cutouts = np.random.default_rng(0), [], []
    for fold in range(FOLDS):
        for kind in (0, fold + 1):
            animals = np.zeros((200, 300), np.uint8)
            animals[20:70, 30:110] = kind
            photos.append(
                Photo(
                    "sea-animals",
                    fold,
                    random.integers(255, size=(200, 300, 3), dtype=np.uint8),
                    animals,
                    kind,
                )
            )
            cutouts.append(Cutout(fold, kind, drawn_fish(random)))
    scenes, shown = Scenes(photos, cutouts, 100), {fold: set() for fold in range(FOLDS)}
    for number in range(len(scenes)):
        _, shares, fold = scenes[number]
        shown[fold] |= {KINDS[kind] for kind in np.flatnonzero(shares.any((0, 1)))} | {"fish"}  # drawn ones
    assert shown == {fold: {KINDS[fold], "fish"} for fold in range(FOLDS)}


def test_a_folds_head_learns_nothing_from_that_fold():
    """Whales are in every fold, and turtles in the first alone."""
    torch.manual_seed(0)
    centres, shares = torch.randn(300, 4, COMPONENTS) * 5, torch.zeros(300, 4, len(KINDS))
    folds, whales, turtles = torch.arange(300) % FOLDS, slice(1, None, 2), slice(0, None, 10)
    for scenes, kind in ((whales, KINDS.index("whales")), (turtles, KINDS.index("turtles"))):
        shares[scenes, 0, kind] = 1
        centres[scenes, 0, 60 * kind : 60 * kind + 60] += 20
    centres = centres.to(torch.int8)
    lessons = Lessons(centres, shares, shares.any(2), folds)
    heads = fit_heads(lessons, Settings(hidden=(16,), steps=200, batch=32, learning_rate=0.02))
    without, with_all = (logits_of(heads[n], centres.numpy()) > 0 for n in (0, -1))
    assert with_all[:, 0].tolist() == shares.any(2).any(1).tolist()
    assert without[whales, OUTPUTS.index("whales")].all()
    assert with_all[turtles, OUTPUTS.index("turtles")].all()
    assert not without[turtles, OUTPUTS.index("turtles")].any()
