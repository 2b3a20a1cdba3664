"""Ranking unreviewed frames by how much their answer would teach."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fiftyone_mwd.array_cache import ArrayCache, Arrays

EVEN_ODDS = 0.5
_FRAMES_PER_VIDEO = 5
_SAME_MOMENT_SECONDS = 3.0
_SAME_RECORDING = 0.3
_MOST_CONSIDERED = 5000


@dataclass(frozen=True)
class QueueCandidate:
    value: float
    recording: str | None = None
    video: str | None = None
    seconds: float = 0.0
    peak_embedding: NDArray[np.float32] | None = None
    """A unit vector for what lies at the heatmap's peak."""


class PeakEmbeddings:
    """One model's peak embedding of each picture, by media id. They share an entry, as a queue reads them all."""

    def __init__(self, cache_folder: Path, model_id: str) -> None:
        self._cache, self._model_id = ArrayCache(cache_folder / "peak-embeddings"), model_id

    def read(self) -> dict[str, np.ndarray]:
        stored = self._cache.read(self._model_id)
        if stored is None:
            return {}
        return dict(zip(json.loads(stored["media_ids"].tobytes()), stored["embeddings"], strict=True))

    def add(self, embeddings: Mapping[str, np.ndarray]) -> None:
        if not embeddings:
            return
        with self._cache.lock(self._model_id):
            merged = {**self.read(), **embeddings}
            arrays: Arrays = {
                "media_ids": np.frombuffer(json.dumps(list(merged)).encode(), np.uint8),
                "embeddings": np.array(list(merged.values()), np.float16),
            }
            self._cache.write(self._model_id, arrays)


def value_of(probability: float, doubtful: float, disagreement: float = 0.0) -> float:
    """1 at the most `doubtful` probability, falling slowly enough to keep sure frames in order.

    Half of the frame's `disagreement` with its neighbours is added.
    """
    probability = min(max(probability, 1e-6), 1 - 1e-6)
    return (
        1 / (1 + abs(math.log(probability / (1 - probability) * (1 - doubtful) / doubtful)))
        + disagreement / 2
    )


def instructive_frames(
    seconds: NDArray[np.float64], probabilities: ArrayLike, threshold: float
) -> list[dict[str, float]]:
    """A video's few best frames, apart in time.

    Animals do not blink in and out, so a frame on the other side of the threshold from its neighbours is
    probably an error. That is its `disagreement`, from 0 to 1.
    """
    scores = np.asarray(probabilities, dtype=float)
    called = (scores >= threshold).astype(float)
    neighbours = np.ones(len(called))
    around = np.convolve(called, [1, 1, 0, 1, 1])[2:-2] / np.maximum(
        np.convolve(neighbours, [1, 1, 0, 1, 1])[2:-2], 1
    )
    disagreement = np.abs(called - around) if len(called) > 2 else np.zeros(len(called))
    values = np.array(
        [
            value_of(score, threshold, share)
            for score, share in zip(scores.tolist(), disagreement.tolist(), strict=True)
        ]
    )
    chosen: list[dict[str, float]] = []
    while len(chosen) < _FRAMES_PER_VIDEO and values.max() > 0:
        best = int(values.argmax())
        chosen.append(
            {
                "seconds": float(seconds[best]),
                "probability": round(float(scores[best]), 6),
                "disagreement": float(disagreement[best]),
            }
        )
        values[np.abs(seconds - seconds[best]) < _SAME_MOMENT_SECONDS / 2] = 0
    return chosen


def rank(candidates: Sequence[QueueCandidate], count: int) -> list[int]:
    """Indices, best first. Each pick lowers the value of those like it, so the queue spreads across videos."""
    considered = np.argsort([-candidate.value for candidate in candidates], kind="stable")[:_MOST_CONSIDERED]
    pool = [candidates[index] for index in considered]
    values, seconds = np.array([c.value for c in pool], dtype=float), np.array([c.seconds for c in pool])
    recordings, videos = _numbered([c.recording for c in pool]), _numbered([c.video for c in pool])
    length = next((len(c.peak_embedding) for c in pool if c.peak_embedding is not None), 1)
    embeddings = np.array(
        [np.zeros(length) if c.peak_embedding is None else c.peak_embedding for c in pool], np.float32
    )
    novelty, spread, picks = np.ones(len(pool)), np.ones(len(pool)), []
    for _ in range(min(count, len(pool))):
        pick = int((values * (0.01 + novelty * spread)).argmax())
        picks.append(int(considered[pick]))
        moment = (videos == videos[pick]) * np.exp(-np.abs(seconds - seconds[pick]) / _SAME_MOMENT_SECONDS)
        novelty = np.minimum(novelty, 1 - np.maximum(moment, (embeddings @ embeddings[pick]).clip(0, 1) ** 2))
        spread[recordings == recordings[pick]] *= 1 - _SAME_RECORDING
        values[pick] = -1
    return picks


def _numbered(names: Sequence[str | None]) -> NDArray[np.int64]:
    """Equal numbers for equal names. None equals nothing."""
    first: dict[str, int] = {}
    return np.array(
        [index if name is None else first.setdefault(name, index) for index, name in enumerate(names)]
    )
