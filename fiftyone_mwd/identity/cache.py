"""Descriptors on disk, so that each photo is described once."""

import hashlib
import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fiftyone_mwd.files import cache_folder, written_whole
from fiftyone_mwd.identity.records import Photo

FORMAT = 1
"""Raise this with any change to how a photo is described or scored."""

Arrays = dict[str, NDArray[Any]]


def photo_key(photo: Photo) -> str:
    return digest([photo.id, photo.region, photo.direction])


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]


class DescriptorCache:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = (folder or cache_folder() / "identity") / f"v{FORMAT}"

    def get(self, photo: Photo, part: str, describe: Callable[[], Arrays]) -> Arrays:
        """The stored arrays. If they are missing or damaged, `describe` makes them again."""
        path = self.folder / part / f"{photo_key(photo)}.npz"
        try:
            with path.open("rb") as file:
                return dict(np.load(file, allow_pickle=False))
        except (FileNotFoundError, EOFError, ValueError, zipfile.BadZipFile):
            arrays = describe()
        with written_whole(path) as draft:
            np.savez(draft, allow_pickle=False, **arrays)
        return arrays
