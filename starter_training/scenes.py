"""Synthetic scenes: parts of real photos and drawn water, with cut-out animals and objects at a distance."""

import cv2
import numpy as np

from fiftyone_mwd.model.encoder import PATCH, SMALL
from starter_training.cutouts import Cutout, drawn_fish
from starter_training.photos import FOLDS, KINDS
from starter_training.water import HEIGHT, WIDTH, filmed, hazed, log_uniform, open_water, with_gear

RECIPES = {
    "animal photo": 0.33,
    "empty photo": 0.33,
    "ground": 0.105,
    "near animal": 0.035,
    "near object": 0.015,
    "far animal": 0.14,
    "far silhouette": 0.04,
    "far object": 0.005,
}
"""Far objects are rare, since they look like far animals, and a miss is worse than a false alarm."""
_LENGTHS = {"near": (45, 170), "far": (12, 45)}
"""In pixels."""
_WITH_ANIMALS = {"sea-animals": 0.42, "suim": 0.25, "aquarium": 0.15, "deepfish": 0.1, "deepfish-seq": 0.08}
_EMPTY = {"suim": 0.48, "sea-animals": 0.2, "deepfish": 0.15, "deepfish-seq": 0.04, "everyday": 0.13}
_GROUNDS = _EMPTY | {"suim": 0}
"""Animals pasted among SUIM's divers would teach that a fin or a far diver is one."""
_FISH = KINDS.index("fish") + 1
_FEWEST_PIXELS = 60
"""Of an animal, below which nobody could tell it from a speck."""


class Scenes:
    """A scene is made of one fold's photos, so that a fold can be held out. Its number settles all else."""

    def __init__(self, photos, cutouts, count):
        self._count, self._photos, self._cutouts = count, {}, {}
        for photo in photos:
            self._photos.setdefault((photo.fold, photo.is_empty), {}).setdefault(photo.source, []).append(
                photo
            )
        for cutout in cutouts:
            self._cutouts.setdefault((cutout.fold, bool(cutout.kind)), {}).setdefault(cutout.kind, []).append(
                cutout
            )

    def __len__(self):
        return self._count

    def __getitem__(self, number):
        """The picture, each kind's share of each patch in 0..255, and the fold."""
        random, fold = np.random.default_rng(number), number % FOLDS
        name = random.choice(list(RECIPES), p=list(RECIPES.values()))
        if name.endswith("photo"):
            is_empty = name == "empty photo"
            picture, animals = self._view(
                random, fold, _EMPTY if is_empty else _WITH_ANIMALS, is_empty=is_empty
            )
            is_plain = random.random() < 0.45
            picture = picture if is_plain or random.random() < 0.3 else self._veiled(picture, animals, random)
        else:
            picture, animals, is_plain = (
                self._ground(random, fold),
                np.zeros((HEIGHT, WIDTH), np.uint8),
                False,
            )
        if not is_plain and random.random() < 0.2:
            picture = with_gear(picture, random)
        distance, _, subject = name.partition(" ")
        if distance in _LENGTHS:
            cutout = (
                Cutout(fold, _FISH, drawn_fish(random))
                if subject == "silhouette"
                else _pick(random, self._cutouts[fold, subject == "animal"], {_FISH: 2})
            )
            _paste(picture, animals, cutout, log_uniform(random, *_LENGTHS[distance]), random)
        picture = np.clip(picture, 0, 255).astype(np.uint8) if is_plain else filmed(picture, random)
        return picture, _shares(animals), fold

    def _view(self, random, fold, sources, *, is_empty):
        """An empty view may also be the part of a photo in which its animals are not."""
        while True:
            is_plainly_empty = is_empty and random.random() < 0.9
            photo = _pick(random, self._photos[fold, is_plainly_empty], sources)
            height, width = photo.animals.shape
            share = 1 if random.random() < 0.3 else random.uniform(0.35, 1)
            h, w = (round(side * min(1, share * random.uniform(0.85, 1.2))) for side in (height, width))
            y, x = random.integers(height - h + 1), random.integers(width - w + 1)
            flip = random.choice([1, -1])
            picture, animals = (
                one[y : y + h, x : x + w][:, ::flip] for one in (photo.picture, photo.animals)
            )
            if is_empty:
                fits = not photo.animals[max(0, y - 15) : y + h + 15, max(0, x - 15) : x + w + 15].any()
            else:
                seen, whole = np.count_nonzero(animals), np.count_nonzero(photo.animals)
                fits = seen / animals.size * WIDTH * HEIGHT >= _FEWEST_PIXELS and seen >= 0.3 * whole
            if fits:
                picture = cv2.resize(
                    picture, SMALL, interpolation=cv2.INTER_AREA if w > WIDTH else cv2.INTER_LINEAR
                )
                return picture.astype(np.float32), cv2.resize(animals, SMALL, interpolation=cv2.INTER_NEAREST)

    @staticmethod
    def _veiled(picture, animals, random):
        """Hazed, unless that would hide the animal."""
        veiled = hazed(picture, random)
        return picture if animals.any() and veiled[animals > 0].std(0).max() < 4 else veiled

    def _ground(self, random, fold):
        if random.random() < 0.6:
            return open_water(random)
        picture, _ = self._view(random, fold, _GROUNDS, is_empty=True)
        return hazed(picture, random) if random.random() < 0.8 else picture


def _paste(picture, animals, cutout, length, random):
    """One, or a few of the same."""
    clarity, least_contrast = log_uniform(random, 0.12, 1), 4 + 60 / length
    for _ in range(1 if random.random() < 0.7 or length > 60 else random.integers(2, 8)):
        colours, opacity = _placed(
            cutout.pixels, length * random.uniform(0.8, 1.2), _calm_place(picture, length, random), random
        )
        x, y, w, h = cv2.boundingRect((opacity > 0.02).astype(np.uint8))
        colours, opacity, ground, kinds = (
            one[y : y + h, x : x + w] for one in (colours, opacity, picture, animals)
        )
        if not opacity.size:
            continue
        water = ground.mean((0, 1))
        tint = ((water + 5) / (water.max() + 5)) ** random.uniform(0.3, 1)
        light = (water.max() + 20) / 150 * log_uniform(random, 0.15, 2)
        change = (np.minimum(colours * tint * light, 255) - water) * opacity[..., None]
        # However far off, it stands out a little from what lies behind it.
        contrast = np.sqrt((change**2).sum() / (3 * opacity.sum())) + 1e-3
        clear = min(max(clarity, (least_contrast + ground.std((0, 1)).mean()) / contrast), 1.5)
        ground += (cv2.GaussianBlur(ground, None, 3) - ground) * opacity[..., None] * (1 - min(clear, 1))
        ground += (water - ground) * opacity[..., None] * min(clear, 1) + change * clear
        kinds[opacity > 0.5 * opacity.max()] = cutout.kind


def _pick(random, shelves, weights):
    """Shelves that have no weight count once if they are kinds, and not at all if they are sources."""
    odds = np.array([weights.get(name, float(isinstance(name, int))) for name in shelves])
    shelf = list(shelves.values())[random.choice(len(shelves), p=odds / odds.sum())]
    return shelf[random.integers(len(shelf))]


def _calm_place(picture, length, random):
    """The calmest of a few, since clutter would hide what is small."""
    places, reach = (random.uniform(0.04, 0.96, (5, 2)) * SMALL).astype(int), round(length * 0.7)
    clutter = [
        picture[max(0, y - reach) : y + reach, max(0, x - reach) : x + reach, 1].std() for x, y in places
    ]
    return places[np.argmin(np.maximum(clutter, 5))]


def _placed(pixels, length, place, random):
    """The colours and opacity of a cut-out that is shrunk, turned and blurred, as large as the frame."""
    scale = length / max(pixels.shape[:2]) * np.array([random.uniform(0.7, 1), random.uniform(0.85, 1.3)])
    size = np.maximum(np.rint(scale * pixels.shape[1::-1]), 3).astype(int)
    pixels = cv2.resize(pixels[:, :: random.choice([1, -1])], size.tolist(), interpolation=cv2.INTER_AREA)
    angle = random.normal(0, 20) if random.random() < 0.75 else random.uniform(0, 360)
    move = cv2.getRotationMatrix2D((size / 2).tolist(), angle, 1)
    move[:, 2] += place - size / 2
    blur = log_uniform(random, 0.4, 0.7 + length / 40)
    colours = cv2.warpAffine(pixels[..., :3], move, SMALL, borderMode=cv2.BORDER_REPLICATE)
    opacity = cv2.warpAffine(pixels[..., 3], move, SMALL).astype(np.float32) / 255
    return cv2.GaussianBlur(colours, None, blur), cv2.GaussianBlur(opacity, None, blur)


def _shares(animals):
    shares = np.zeros((HEIGHT // PATCH, WIDTH // PATCH, len(KINDS)), np.uint8)
    for kind in np.flatnonzero(np.bincount(animals.ravel())[1:]):
        mask = (animals == kind + 1) * np.uint8(255)
        shares[..., kind] = cv2.resize(mask, shares.shape[1::-1], interpolation=cv2.INTER_AREA)
    return shares
