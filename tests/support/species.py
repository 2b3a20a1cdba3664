"""Synthetic pictures of several species: orange discs, white squares and red triangles."""

import csv

import cv2
import numpy as np
from PIL import Image

import fiftyone_mwd as mwd
from fiftyone_mwd.media.stills import resized
from fiftyone_mwd.model.backends import choose_device
from fiftyone_mwd.model.encoder import Descriptions
from fiftyone_mwd.model.folder import CARD, read_model
from fiftyone_mwd.scoring.setup import start_encoder
from tests.support.footage import scene

SHAPES = ("disc", "square", "triangle")
SMALL_SPECIES = {"size": (112, 84), "steps": 60}
_PLACES = [(x, y) for x in (0.17, 0.5, 0.83) for y in (0.27, 0.73)]


def shoal(seed, **counts):
    """A picture with up to six animals, as in `shoal(0, disc=2, square=1)`, and the points of each species."""
    picture, random = scene(seed=seed), np.random.default_rng(seed)
    size, radius = np.array(picture.shape[1::-1]), picture.shape[0] // 9
    places, points = iter(random.permutation(_PLACES) + random.uniform(-0.04, 0.04, (6, 2))), {}
    for name, count in counts.items():
        points[name] = tuple(tuple(next(places).round(3).tolist()) for _ in range(count))
        for x, y in (np.reshape(points[name], (-1, 2)) * size).astype(int).tolist():
            if name == "disc":
                cv2.circle(picture, (x, y), radius, (250, 140, 20), -1)
            elif name == "square":
                cv2.rectangle(
                    picture, (x - radius, y - radius), (x + radius, y + radius), (245, 245, 245), -1
                )
            else:
                corners = [(x, y - radius), (x - radius, y + radius), (x + radius, y + radius)]
                cv2.fillPoly(picture, [np.array(corners)], (220, 20, 40))
    return picture, points


def describe(model, pictures):
    backend = start_encoder(model.encoder, choose_device())
    return Descriptions(*backend.predict(np.stack([resized(picture, model.size) for picture in pictures])))


def write_species_table(folder, pictures=48, *, empties=True, points=False):
    """Discs with a count or with points, squares by name alone, and too few triangles to learn."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = [("file", "label", "species", "count", "x", "y")]
    for seed in range(pictures):
        discs, squares = (0, 1, 0, 2, 0, 3)[seed % 6], int(seed % 4 < 2)
        picture, where = shoal(3000 + seed, disc=discs, square=squares, triangle=int(seed in (1, 3)))
        Image.fromarray(picture).save(folder / (file := f"{seed}.png"))
        if points:
            rows += [(file, "", "disc", "", *point) for point in where["disc"]]
        elif discs:
            rows.append((file, "", "disc", discs))
        rows += [(file, "", name) for name in SHAPES[1:] if where[name]]
        if empties and not discs + squares:
            rows.append((file, "empty"))
    with (folder / "labels.csv").open("w", newline="") as lines:
        csv.writer(lines).writerows(rows)
    return folder / "labels.csv"


def write_species_model(folder):
    """It counts "disc", which is also the animal of `scene`, and knows "square" by name."""
    table = write_species_table(folder.with_name(f"{folder.name}-pictures"))
    card = mwd.train_from_labels(table, folder, settings=SMALL_SPECIES).model.card
    # At the trained thresholds, which favour recall, one square in twenty passes for a disc too.
    strict = tuple(one.model_copy(update={"threshold": 0.78}) for one in card.species)
    (folder / CARD).write_text(card.model_copy(update={"species": strict}).model_dump_json())
    return read_model(folder)
