"""Arrays computed once for each picture, and kept on disk."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from fiftyone_mwd.array_cache import ArrayCache, Arrays
from fiftyone_mwd.media.info import Picture, Size
from fiftyone_mwd.progress import OnProgress, Progress
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.workers.pool import usable_cores

_BATCH = 8


class PictureCache:
    """`compute` takes a batch of pictures at `size`, and gives an array for each."""

    def __init__(
        self, folder: Path, size: Size, compute: Callable[[np.ndarray], np.ndarray], *, stage: str
    ) -> None:
        self._stored, self.size, self._compute, self._stage = ArrayCache(folder), size, compute, stage

    def __getitem__(self, example: Example) -> np.ndarray:
        def compute_alone() -> Arrays:
            return {"values": self._compute(np.stack([example.picture(self.size)]))[0]}

        return self._stored.get(example.key, compute_alone)["values"]

    def __contains__(self, example: Example) -> bool:
        return example.key in self._stored

    def fill(self, examples: Sequence[Example], report: OnProgress) -> None:
        missing = list({example.key: example for example in examples if example not in self}.values())
        done = 0
        for batch, pictures in picture_batches(missing, self.size):
            for example, values in zip(batch, self._compute(pictures), strict=True):
                self._stored.write(example.key, {"values": values})
            done += len(batch)
            report(Progress(self._stage, done, len(missing), "pictures"))


def picture_batches(
    examples: Sequence[Example], size: Size, *, skip_unreadable: bool = False
) -> Iterator[tuple[list[Example], np.ndarray]]:
    """Reads each batch while the caller works on the one before."""
    with ThreadPoolExecutor(min(_BATCH, usable_cores())) as readers:

        def read(start: int) -> list[tuple[Example, Future[Picture]]]:
            return [
                (example, readers.submit(example.picture, size))
                for example in examples[start : start + _BATCH]
            ]

        coming = read(0)
        for start in range(_BATCH, len(examples) + _BATCH, _BATCH):
            batch, coming = coming, read(start)
            batch = [
                (example, picture)
                for example, picture in batch
                if not (skip_unreadable and picture.exception())
            ]
            if batch:
                yield [example for example, _ in batch], np.stack([picture.result() for _, picture in batch])
