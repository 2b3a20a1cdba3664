"""Finding what looks like an example, from the index alone.

A rough measure goes over every frame, as fast as a disk gives them. The best moments are then ranked with care.
"""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from fiftyone_mwd.media.content import frame_id, frame_of
from fiftyone_mwd.model.encoder import COMPONENTS, Descriptions
from fiftyone_mwd.model.head import Floats
from fiftyone_mwd.progress import OnProgress, counted, silent
from fiftyone_mwd.scoring.index import Index
from fiftyone_mwd.workers.pool import usable_cores

T = TypeVar("T")
Region = tuple[float, float, float, float]
"""x, y, width and height in 0..1."""

_SHORTLIST, _PICTURES_PER_TASK = 500, 1000
_SAMPLED_VIDEOS, _SAMPLED_FRAMES, _SAMPLED_PICTURES = 32, 16, 256
_FEEDBACK, _FEEDBACK_SHARPNESS = 8, 10
_SAME_MOMENT_SHARE, _SAME_MOMENT_SECONDS = 0.6, 3.0
_REPEAT_DISCOUNT, _DEEPEST_DISCOUNT = 0.9, 0.5
_OUTLINED_SHARE, _SCENERY_POWER = 0.75, 3


class Hit(NamedTuple):
    key: str
    """The media id of a picture or a frame."""
    likeness: float
    """At most 1. It orders one search's hits, and is no probability."""
    region: Region


class Lookalikes(NamedTuple):
    hits: list[Hit]
    searched: int
    """How many of the files are in the index."""


def patches_in(region: Region, grid: tuple[int, int]) -> Floats:
    """The share of each patch that lies in the region."""
    x, y, width, height = region

    def shares(start: float, length: float, count: int) -> np.ndarray:
        return np.diff((np.arange(count + 1) / count).clip(start, start + length)) * count

    return np.outer(shares(y, height, grid[0]), shares(x, width, grid[1])).astype(np.float32)


@dataclass(frozen=True)
class _Example:
    """Likeness is measured against the season's own variety, so what every frame has counts for little."""

    mean: Floats
    spread: Floats
    parts: Floats
    """A unit vector for each of its groups."""
    weights: Floats

    @classmethod
    def of(cls, picture: Descriptions, patches: Floats, season: NDArray[np.int8]) -> Self:
        groups = season.reshape(-1, COMPONENTS)
        mean, spread = groups.mean(0, dtype=np.float32), np.maximum(groups.std(0, dtype=np.float32), 1)
        areas = np.bincount(picture.members[0].ravel(), patches.ravel())
        parts = (picture.centres[0, np.flatnonzero(areas)] - mean) / spread
        weights = areas[areas > 0] * np.maximum(np.linalg.norm(parts, axis=1), 1e-6)
        return cls(mean, spread, _unit(parts), (weights / weights.sum()).astype(np.float32))

    def without_scenery(self, others: NDArray[np.int8]) -> Self:
        """A box takes in some seabed too, which would match every empty frame of a fixed camera."""
        constancy = np.median((self.directions(others) @ self.parts.T).max(1), axis=0)
        weights = self.weights * np.maximum(1 - constancy, 0.01) ** _SCENERY_POWER
        return replace(self, weights=weights / weights.sum())

    def directions(self, centres: NDArray[np.int8]) -> Floats:
        return _unit((centres - self.mean) / self.spread)

    def rough_likeness(self, centres: NDArray[np.int8]) -> Floats:
        """Of each picture. Only its most promising group is measured in full."""
        whole = _unit(self.weights @ self.parts)
        # A matrix product would copy all to floats, and start threads of its own beside ours.
        promise = np.einsum("pgc,c->pg", centres, whole / self.spread)
        return np.einsum(
            "pc,c->p", self.directions(centres[np.arange(len(centres)), promise.argmax(1)]), whole
        )

    def likeness(self, centres: NDArray[np.int8]) -> tuple[Floats, Floats]:
        """Of each picture, and of each of its groups. The best few pictures have as much say as the example."""
        groups = self.directions(centres)
        to_parts = groups @ self.parts.T
        own, of_groups = to_parts.max(1) @ self.weights, to_parts @ self.weights
        best = np.argsort(-own)[:_FEEDBACK]
        best = best[own[best] >= own.max() - abs(own.max()) / 2]  # a rare thing may have fewer true matches
        found = _unit(np.einsum("pg,pgc->pc", np.exp(_FEEDBACK_SHARPNESS * of_groups[best]), groups[best]))
        to_found = groups @ _unit(found.mean(0))
        return (own + to_found.max(1)) / 2, (of_groups + to_found) / 2


class _Curve(NamedTuple):
    """The rough likeness of a video's frames. A picture has no `seconds`."""

    top: float
    key: str
    seconds: np.ndarray | None = None
    likeness: Floats = np.empty(0, np.float32)


def find_lookalikes(
    index: Index,
    picture: Descriptions,
    patches: Floats,
    *,
    videos: Sequence[str],
    pictures: Sequence[str],
    count: int,
    own_key: str = "",
    report: OnProgress = silent,
) -> Lookalikes:
    """Those like the weighted `patches` of one `picture`, best first: `count` and some spare, if there are so many.

    The example's own moment is left out.
    """
    season = _sample_of(index, videos, pictures) or picture
    example, most = _Example.of(picture, patches, season.centres), max(_SHORTLIST, 2 * count)
    own_video = _sample_of(index, [own[0]], []) if (own := frame_of(own_key)) else None
    example = example.without_scenery((own_video or season).centres)
    searched = 0

    def of_video(key: str) -> list[_Curve]:
        blocks = [(seconds, example.rough_likeness(centres)) for seconds, centres in index.frames(key)]
        if not blocks:
            return []
        seconds, likeness = map(np.concatenate, zip(*blocks, strict=True))
        return [_Curve(float(likeness.max()), key, seconds, likeness)]

    def of_pictures(start: int) -> list[_Curve]:
        return [
            _Curve(likeness, key)
            for keys, some in index.pictures(pictures[start : start + _PICTURES_PER_TASK])
            for key, likeness in zip(keys, example.rough_likeness(some.centres).tolist(), strict=True)
        ]

    def curves(threads: ThreadPoolExecutor) -> Iterator[_Curve]:
        nonlocal searched
        lots = threads.map(of_pictures, range(0, len(pictures), _PICTURES_PER_TASK))
        for some in chain(lots, threads.map(of_video, videos)):
            searched += len(some)
            yield from some

    threads = ThreadPoolExecutor(2 * usable_cores())  # half of them wait for the disk
    try:
        seen = counted(curves(threads), report, "Searching", total=len(videos) + len(pictures))
        best = heapq.nlargest(most + 1, seen, key=lambda curve: curve.top)
    finally:
        threads.shutdown(cancel_futures=True)
    moments = heapq.merge(*(_moments(curve, own_key) for curve in best), reverse=True)
    return Lookalikes(_ranked(index, example, [key for _, key in islice(moments, most)]), searched)


def _sample_of(index: Index, videos: Sequence[str], pictures: Sequence[str]) -> Descriptions | None:
    """The same for the same season, so that a search can be repeated."""
    keys = list(_evenly(sorted(pictures), _SAMPLED_PICTURES))
    for video in _evenly(sorted(index.video_keys().intersection(videos)), _SAMPLED_VIDEOS):
        keys += (frame_id(video, at) for at in _evenly(index.seconds(video).tolist(), _SAMPLED_FRAMES))
    parts = [some for _, some in index.pictures(keys)]
    return Descriptions.joined(parts) if parts else None


def _evenly(items: Sequence[T], count: int) -> Sequence[T]:
    return items[:: len(items) // count + 1]


def _moments(curve: _Curve, own_key: str) -> Iterator[tuple[float, str]]:
    """The best frame of each stretch that stays alike, with a rank that falls for each one that a video gives."""
    if curve.seconds is None:
        yield from [(curve.top, curve.key)] * (curve.key != own_key)
        return
    seconds, left = curve.seconds, curve.likeness.copy()

    def take(frame: int) -> None:
        alike = left >= _SAME_MOMENT_SHARE * left[frame]
        alike[frame] = True
        times = seconds[alike]
        stretches = np.cumsum(np.diff(times, prepend=times[0]) > _SAME_MOMENT_SECONDS)
        first, last = times[stretches == stretches[alike[:frame].sum()]][[0, -1]]
        left[(first - _SAME_MOMENT_SECONDS <= seconds) & (seconds <= last + _SAME_MOMENT_SECONDS)] = -np.inf

    if (own := frame_of(own_key)) and own[0] == curve.key:
        take(int(np.abs(seconds - own[1]).argmin()))
    for earlier in range(len(seconds)):
        if left[frame := int(left.argmax())] == -np.inf:
            return
        yield _discounted(float(left[frame]), earlier), frame_id(curve.key, seconds[frame])
        take(frame)


def _discounted(likeness: float, earlier: int) -> float:
    return min(likeness, likeness * max(_REPEAT_DISCOUNT**earlier, _DEEPEST_DISCOUNT))


def _ranked(index: Index, example: _Example, shortlist: Sequence[str]) -> list[Hit]:
    if not (batches := list(index.pictures(shortlist))):
        return []
    keys, described = [key for some, _ in batches for key in some], Descriptions.joined(b for _, b in batches)
    likeness, of_groups = example.likeness(described.centres)
    maps, given, ranks = described.spread(of_groups), Counter[str](), {}
    for at in np.argsort(-likeness, kind="stable").tolist():
        file = (frame_of(keys[at]) or (keys[at],))[0]
        hit = Hit(keys[at], round(float(likeness[at]), 4), _outline(maps[at]))
        ranks[hit] = _discounted(hit.likeness, given[file])
        given[file] += 1
    return sorted(ranks, key=lambda hit: -ranks[hit])


def _outline(likeness: Floats) -> Region:
    """Round the patches that hang together and hold the most of the likeness."""
    top = likeness.max()
    blobs, _ = ndimage.label(likeness >= min(top, _OUTLINED_SHARE * top), np.ones((3, 3)))
    down, across = np.nonzero(blobs == np.bincount(blobs[likeness == top]).argmax())
    rows, columns = likeness.shape
    x, y = int(across.min()), int(down.min())
    return x / columns, y / rows, (int(across.max()) + 1 - x) / columns, (int(down.max()) + 1 - y) / rows


def _unit(vectors: np.ndarray) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)
