"""The animal in one photo: where it is, how it lies, and the crops that descriptors are made from."""

from collections.abc import Callable
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from fiftyone_mwd.array_cache import Arrays
from fiftyone_mwd.errors import UnreadableMedia
from fiftyone_mwd.identity import finding
from fiftyone_mwd.identity.cache import DescriptorCache
from fiftyone_mwd.identity.copies import fingerprint
from fiftyone_mwd.identity.patches import patches_of
from fiftyone_mwd.identity.records import WHOLE_PHOTO, Photo, Point, Region
from fiftyone_mwd.media.info import Picture
from fiftyone_mwd.media.stills import read_still, shrunk

Grey = NDArray[np.uint8]

_PHOTO_SIDE, _CROP_SIDE = 2048, 800


class Subject:
    """Reads the photo only when something is missing from the cache."""

    def __init__(self, photo: Photo, cache: DescriptorCache) -> None:
        self.photo = photo
        self._cache = cache
        found = self.cached("animal", self._find)
        x, y, width, height = found["region"].tolist()
        self.region: Region = (x, y, width, height)
        self.direction = float(found["direction"])
        self.embedding: NDArray[np.float32] = found["embedding"]
        self.fingerprint: NDArray[np.float32] = found["fingerprint"]
        self.aspect = float(found["aspect"])
        self._outline, self._in_scene = found["outline"], bool(found["in_scene"])

    def cached(self, part: str, describe: Callable[[], Arrays]) -> Arrays:
        return self._cache.get(self.photo, part, describe)

    def forget_pixels(self) -> None:
        self.__dict__.pop("_picture", None)

    def crop(self) -> Grey:
        return shrunk(cv2.cvtColor(cut(self._picture, self.region), cv2.COLOR_RGB2GRAY), _CROP_SIDE)

    def masked_crop(self) -> tuple[Grey, Grey]:
        """The crop, and where in it keypoints may lie."""
        crop = self.crop()
        return crop, _mask(self._outline, crop) if self._in_scene else np.ones_like(crop)

    def upright(self) -> Grey:
        """The animal alone, turned so that its direction is up."""
        crop = self.crop()
        rows, columns = np.nonzero(_mask(self._outline, crop))
        turn = cv2.getRotationMatrix2D((0, 0), self.direction, 1)
        turned = cv2.transform(np.column_stack([columns, rows]).astype(np.float32)[None], turn)[0]
        turn[:, 2] = -turned.min(0)
        size = (np.ptp(turned, axis=0).round().astype(int) + 1).tolist()
        return cv2.warpAffine(crop, turn, size, borderMode=cv2.BORDER_REPLICATE)

    def in_photo(self, points: NDArray[np.floating]) -> tuple[Point, ...]:
        """From 0..1 of the crop to 0..1 of the photo."""
        moved = (points * self.region[2:] + self.region[:2]).clip(0, 1)
        return tuple((x, y) for x, y in moved.tolist())

    @cached_property
    def _picture(self) -> Picture:
        try:
            return read_still(self.photo.path, longest_side=_PHOTO_SIDE)
        except OSError as error:
            raise UnreadableMedia(error.strerror or str(error)) from error

    def _find(self) -> Arrays:
        region = self.photo.region or WHOLE_PHOTO
        patches = patches_of(cut(self._picture, region))
        in_scene = None if self.photo.region else finding.animal_in_scene(patches)
        outline = finding.animal_in_close_up(patches) if in_scene is None else in_scene
        embedding = patches.features[outline].mean(0)
        if in_scene is not None:
            rows, columns = outline.shape
            x, y, width, height = cv2.boundingRect(outline.astype(np.uint8))
            region = (x / columns, y / rows, width / columns, height / rows)
            outline = outline[y : y + height, x : x + width]
        crop, direction = shrunk(cut(self._picture, region), _CROP_SIDE), self.photo.direction
        return {
            "region": np.array(region),
            "direction": np.array(
                finding.long_axis(_mask(outline, crop)) if direction is None else direction
            ),
            "aspect": np.array(crop.shape[1] / crop.shape[0]),
            "outline": outline,
            "in_scene": np.array(in_scene is not None),
            "embedding": embedding / np.linalg.norm(embedding),
            "fingerprint": fingerprint(cv2.cvtColor(self._picture, cv2.COLOR_RGB2GRAY)),
        }


def cut(picture: Picture, region: Region) -> Picture:
    height, width = picture.shape[:2]
    left, top = min(round(region[0] * width), width - 1), min(round(region[1] * height), height - 1)
    return picture[
        top : top + max(1, round(region[3] * height)), left : left + max(1, round(region[2] * width))
    ]


def _mask(outline: finding.PatchMask, crop: Grey) -> Grey:
    share = cv2.resize(outline.astype(np.float32), crop.shape[1::-1])
    return (share >= share.max() / 2).astype(np.uint8)
