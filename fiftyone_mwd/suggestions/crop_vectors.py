"""A vector for each crop, computed once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from fiftyone_mwd.array_cache import ArrayCache
from fiftyone_mwd.errors import UnreadableMedia
from fiftyone_mwd.media.info import Picture
from fiftyone_mwd.media.stills import read_still
from fiftyone_mwd.model.head import Floats
from fiftyone_mwd.model.siglip import NAME, Siglip, network_input
from fiftyone_mwd.suggestions.crops import Corners, cropped, overlap

_SAME_CROP = 0.6
"""Each round moves the heatmaps a little, which is no reason to look at a season's pictures again."""


@dataclass(frozen=True)
class Crop:
    media_id: str
    corners: Corners


class CropVectors:
    def __init__(self, cache: Path, siglip: Siglip) -> None:
        self._cache, self._siglip = ArrayCache(cache / NAME), siglip

    def kept(self, crop: Crop, *, of_any_part: bool = False) -> Floats | None:
        """`of_any_part` accepts an earlier crop of another part of the picture."""
        entry = self._cache.read(crop.media_id)
        if entry and (of_any_part or overlap(tuple(entry["corners"]), crop.corners) >= _SAME_CROP):
            return entry["vector"].astype(np.float32)
        return None

    def compute(self, pictures: Iterable[tuple[Crop, Path]]) -> Iterator[Crop]:
        """Yields each crop once its vector is on disk. Pictures that cannot be read are passed over."""
        readable = _inputs(pictures)
        while batch := dict(islice(readable, self._siglip.batch_size)):
            for crop, vector in zip(batch, self._siglip.picture_vectors(list(batch.values())), strict=True):
                arrays = {"corners": np.array(crop.corners), "vector": vector.astype(np.float16)}
                self._cache.write(crop.media_id, arrays)
            yield from batch


def _inputs(pictures: Iterable[tuple[Crop, Path]]) -> Iterator[tuple[Crop, Picture]]:
    for crop, path in pictures:
        try:
            picture = read_still(path, salvage=True)
        except (UnreadableMedia, OSError):
            continue
        yield crop, network_input(cropped(picture, crop.corners))
