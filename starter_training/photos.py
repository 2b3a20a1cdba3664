"""The real photos that the starter learns from: training splits only, and nothing of kelp-camera or the clips."""

import csv
import json
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import rows_of

SOURCES = ("sea-animals", "suim", "deepfish", "deepfish-seq", "aquarium", "everyday")
FOLDS = 5
LONGEST_SIDE = 480
KINDS = ("whales", "sharks", "rays", "turtles", "fish", "seals", "other", "vertebrate")
"""A map of animals holds 0 for none, and else the kind's place here, counted from 1."""
_LABELS = {
    "whales": "whale dolphin",
    "sharks": "sharks shark",
    "rays": "sea_rays stingray",
    "turtles": "turtle_tortoise",
    "fish": "fish puffers eel seahorse",
    "seals": "seal",
    "other": "crabs lobster shrimp octopus squid jelly_fish jellyfish otter penguin puffin",
    "vertebrate": "vertebrate",  # SUIM's "fish" include turtles and sharks
}
_KIND_OF = {label: KINDS.index(kind) + 1 for kind, labels in _LABELS.items() for label in labels.split()}
# What stays put counts as seabed, or a fixed camera would report it in every frame.
_SEABED = ("corals", "clams", "sea_urchins", "starfish", "empty")
_DEEPFISH_ROWS = slice(80, 280)  # of 360, between black bars
_LEFT_OUT = Path(__file__).with_name("left_out.csv")
"""Model-labelled: pictures that would teach something wrong, or give a test picture away."""


@dataclass
class Photo:
    source: str
    fold: int
    picture: np.ndarray
    animals: np.ndarray
    """The kind at each pixel. Where `kind` is set, it is filled in once the subject has been found."""
    kind: int = 0
    """Of a photo that has a label but no boxes."""
    boxes: list[tuple[int, int, int, int, int]] = field(default_factory=list)
    """Left, top, width and height in pixels, and the kind."""
    is_left_out: bool = False

    @property
    def is_empty(self):
        return not (self.kind or self.boxes)


def read_photos(data):
    with _LEFT_OUT.open(encoding="utf-8") as lines:
        left_out = {(row["source"], row["file"]) for row in csv.DictReader(lines)}
    return [
        _photo(source, row, (source, row["file"]) in left_out)
        for source in SOURCES
        for row in rows_of(data / source, "train")
        if row["present"] or row["label"] in (*_KIND_OF, *_SEABED)
    ]


def read_picture(path):
    picture = cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)
    scale = min(1, LONGEST_SIDE / max(picture.shape))
    return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _photo(source, row, is_left_out):
    picture = read_picture(row["path"])
    height, width = picture.shape[:2]
    rows = _DEEPFISH_ROWS if source.startswith("deepfish") else slice(0, height)
    fold = zlib.crc32((row.get("group") or row["file"]).encode()) % FOLDS  # a site lies in one fold
    animals = np.zeros((rows.stop - rows.start, width), np.uint8)
    photo = Photo(source, fold, picture[rows], animals, _KIND_OF.get(row["label"], 0), [], is_left_out)
    boxes = json.loads(row.get("boxes", "[]"))
    names = json.loads(row.get("species", "[]")) or ["vertebrate" if source == "suim" else "fish"] * len(
        boxes
    )
    for box, name in zip(boxes, names, strict=True):
        if kind := _KIND_OF.get(name):
            x, y, w, h = (round(value) for value in np.multiply(box, (width, height) * 2))
            y -= rows.start
            photo.boxes.append((x, y, w, h, kind))
            cv2.ellipse(animals, ((x + w / 2, y + h / 2), (w, h), 0), kind, -1)
    return photo
