"""Nearest neighbours among all of a catalogue's keypoints, through an inverted file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_DIMENSIONS = 64
_WHITENING = 0.35  # 0.5 would be full whitening, which raises noise too
_MOST_LISTS = 1024
_SAMPLE, _ROUNDS = 30_000, 4
_KEPT_PER_LIST = 8

Vectors = NDArray[np.float32]


@contextmanager
def _one_thread() -> Iterator[None]:
    """Thousands of small products gain little from threads, and on a busy machine each waits for them all."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@dataclass(frozen=True)
class Neighbours:
    """Query keypoints × neighbours, nearest first. A place that nothing filled has the photo -1."""

    distances: NDArray[np.float32]
    photos: NDArray[np.intp]
    keypoints: NDArray[np.intp]


class KeypointIndex:
    """Keypoints are filed under their nearest centre; a search reads only the lists nearest to it."""

    @_one_thread()
    def __init__(self, descriptors: Sequence[NDArray[np.uint8]]) -> None:
        import torch

        counts = [len(of_photo) for of_photo in descriptors]
        total = sum(counts)
        step = max(1, total // _SAMPLE)
        sample = np.concatenate([of_photo[::step] for of_photo in descriptors])
        self._mean, self._axes = _whitening(sample)
        self._centres = _centres(self._project(sample), min(_MOST_LISTS, round(1.5 * total**0.5)))

        vectors = np.empty((total, _DIMENSIONS), np.float16)
        lists = np.empty(total, np.int16)
        self._firsts = np.cumsum([0, *counts])
        for first, of_photo in zip(self._firsts, descriptors, strict=False):
            projected = self._project(of_photo)
            vectors[first : first + len(of_photo)] = torch.from_numpy(projected).half().numpy()
            lists[first : first + len(of_photo)] = _cosines(projected, self._centres).argmax(1)
        self._filed = np.argsort(lists, kind="stable")
        self._vectors = torch.from_numpy(vectors[self._filed])
        self._photos = np.repeat(np.arange(len(counts)), counts)[self._filed]
        self._starts = np.searchsorted(lists[self._filed], np.arange(len(self._centres) + 1))

    @_one_thread()
    def nearest(
        self, descriptors: NDArray[np.uint8], allowed: NDArray[np.bool_], *, count: int, lists: int
    ) -> Neighbours:
        """Each descriptor's `count` nearest keypoints of the `allowed` photos, in its nearest `lists`."""
        import torch

        vectors = self._project(descriptors)
        lists = min(lists, len(self._centres))
        wanted = torch.from_numpy(_cosines(vectors, self._centres)).topk(lists).indices.numpy().ravel()
        visits = np.argsort(wanted, kind="stable")
        bounds = np.searchsorted(wanted[visits], np.arange(len(self._centres) + 1))
        per_list = max(_KEPT_PER_LIST, -(-count // lists))
        cosines = np.zeros((len(wanted), per_list), np.float32)
        places = np.full((len(wanted), per_list), -1)
        for number in np.flatnonzero(np.diff(bounds)):
            visit = visits[bounds[number] : bounds[number + 1]]
            start, end = self._starts[number : number + 2]
            members = start + np.flatnonzero(allowed[self._photos[start:end]])
            filed = self._vectors.index_select(0, torch.from_numpy(members)).float()
            kept = min(per_list, len(members))
            best = (torch.from_numpy(vectors[visit // lists]) @ filed.T).topk(kept, sorted=False)
            cosines[visit, :kept] = best.values.numpy()
            places[visit, :kept] = members[best.indices.numpy()]

        shape = (len(vectors), lists * per_list)
        best = torch.from_numpy(cosines.reshape(shape)).topk(count)
        places = np.take_along_axis(places.reshape(shape), best.indices.numpy(), 1)
        filled = places >= 0
        photos, keypoints = np.full(places.shape, -1), np.zeros(places.shape, np.intp)
        photos[filled] = self._photos[places[filled]]
        keypoints[filled] = self._filed[places[filled]] - self._firsts[photos[filled]]
        return Neighbours(np.sqrt((2 - 2 * best.values.numpy()).clip(1e-6)), photos, keypoints)

    def _project(self, descriptors: NDArray[np.uint8]) -> Vectors:
        return _unit(_cosines(descriptors - self._mean, self._axes))


def _whitening(sample: NDArray[np.uint8]) -> tuple[Vectors, Vectors]:
    """The mean and the main axes, scaled so that what all of a species' keypoints share counts for less."""
    mean = (sample.sum(0) / max(1, len(sample))).astype(np.float32)
    centred = np.ascontiguousarray((sample - mean).T)
    variances, axes = np.linalg.eigh(_cosines(centred, centred) / max(1, len(sample)))
    scaled = axes[:, -_DIMENSIONS:] / (variances[-_DIMENSIONS:].clip(0) + 10) ** _WHITENING
    return mean, np.ascontiguousarray(scaled.T, np.float32)


def _centres(sample: Vectors, count: int) -> Vectors:
    """Spherical k-means. A few rounds are enough, as several lists are searched."""
    if len(sample) == 0:
        return np.zeros((1, _DIMENSIONS), np.float32)
    centres = np.random.default_rng(0).permutation(sample)[:count]
    for _ in range(_ROUNDS):
        np.add.at(centres, _cosines(sample, centres).argmax(1), sample)
        centres = _unit(centres)
    return centres


def _cosines(rows: Vectors, columns: Vectors) -> Vectors:
    import torch  # NumPy's own threads would fight PyTorch's for the cores

    return (torch.from_numpy(rows) @ torch.from_numpy(columns).T).numpy()


def _unit(vectors: Vectors) -> Vectors:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)
