"""Arrays that are slow to compute, kept on disk. All of it can be computed again."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from fiftyone_mwd.files import written_whole

Arrays = dict[str, NDArray[Any]]


class ArrayCache:
    """A file of named arrays for each key. Readers see a whole entry or none, whatever befalls its writers."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __contains__(self, key: str) -> bool:
        return self._file(key).exists()

    def read(self, key: str) -> Arrays | None:
        """None if the entry is missing or damaged."""
        try:
            return load_file(self._file(key))
        except (FileNotFoundError, SafetensorError):
            return None

    def write(self, key: str, arrays: Arrays) -> None:
        # safetensors stores an array's memory as it lies, which would scramble a slice or a transpose.
        content = save({name: np.asarray(values, order="C") for name, values in arrays.items()})
        with written_whole(self._file(key)) as draft:
            draft.write_bytes(content)

    def get(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        """The stored arrays, or else those of `compute`, which are then stored."""
        arrays = self.read(key)
        if arrays is None:
            arrays = compute()
            self.write(key, arrays)
        return arrays

    def lock(self, key: str) -> FileLock:
        """For adding to an entry, so that no writer undoes another's addition."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / f"{key}.lock")

    def _file(self, key: str) -> Path:
        return self.folder / f"{key}.safetensors"
