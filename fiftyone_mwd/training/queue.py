"""Ranking unreviewed frames by how much their answer would teach.

A model's probabilities take animals to be as common as empty frames. In a season they are rare, so nearly all that it
doubts is empty, and a person's answer is really open only among far higher scores. The queue draws from both places.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit

EVEN_ODDS = 0.5
_EMPTIES_TO_AN_ANIMAL = 50
_PICKS_TO_A_DOUBTFUL_ONE = 4
_FRAMES_PER_VIDEO, _DOUBTFUL_PER_VIDEO = 8, 5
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
    value_if_rare: float | None = None
    """Its value around `doubtful_if_rare`. By default the same."""


def value_of(probability: ArrayLike, doubtful: float, disagreement: ArrayLike = 0.0) -> NDArray[np.float64]:
    """1 at the most `doubtful` probability, falling slowly enough to keep sure frames in order.

    Half of the frame's `disagreement` with its neighbours is added.
    """
    logits = logit(np.clip(np.asarray(probability, dtype=float), 1e-6, 1 - 1e-6))
    return 1 / (1 + np.abs(logits - logit(doubtful))) + np.divide(disagreement, 2)


def doubtful_if_rare(doubtful: float) -> float:
    """The score at which a frame is as likely to hold an animal as not, in mostly empty footage."""
    return float(expit(logit(doubtful) + np.log(_EMPTIES_TO_AN_ANIMAL)))


def both_values(
    probability: ArrayLike, doubtful: float, disagreement: ArrayLike = 0.0
) -> NDArray[np.float64]:
    """Two rows: around `doubtful`, and around `doubtful_if_rare`."""
    return np.array(
        [value_of(probability, at, disagreement) for at in (doubtful, doubtful_if_rare(doubtful))]
    )


def best_by_either(values: NDArray[np.float64]) -> NDArray[np.intp]:
    """The columns of `both_values`, taking the best of each row in turn."""
    places = np.argsort(-values, axis=1, kind="stable").argsort(1)
    return np.argsort(places.min(0), kind="stable")


def disagreements(
    scores: np.ndarray, threshold: float, weights: NDArray[np.intp] | None = None
) -> np.ndarray:
    """Animals do not blink in and out, so a frame on the other side of the threshold from its neighbours is suspect.

    From 0 to 1. A frame that stands for several, by its weight, is its own nearest neighbour.
    """
    weights = np.ones(len(scores), int) if weights is None else np.maximum(weights, 1)
    called, kernel = np.repeat(scores >= threshold, weights).astype(float), [1, 1, 0, 1, 1]
    if len(called) <= 2:
        return np.zeros(len(scores))
    around = np.convolve(called, kernel)[2:-2] / np.convolve(np.ones(len(called)), kernel)[2:-2]
    return np.abs(called - around)[weights.cumsum() - (weights + 1) // 2]


def worth_of_video(probabilities: np.ndarray, doubtful: float) -> float:
    """The value of its best frame."""
    return float(both_values(probabilities, doubtful, disagreements(probabilities, doubtful)).max())


def instructive_frames(
    seconds: NDArray[np.float64],
    probabilities: ArrayLike,
    threshold: float,
    weights: NDArray[np.intp] | None = None,
) -> list[dict[str, float]]:
    """A video's few best frames around either point of doubt, apart in time."""
    scores = np.asarray(probabilities, dtype=float)
    disagreement = disagreements(scores, threshold, weights)
    values = both_values(scores, threshold, disagreement)
    chosen: list[dict[str, float]] = []
    while len(chosen) < _FRAMES_PER_VIDEO and values.max() > 0:
        best = int(values[int(len(chosen) >= _DOUBTFUL_PER_VIDEO)].argmax())
        chosen.append(
            {
                "seconds": float(seconds[best]),
                "probability": round(float(scores[best]), 6),
                "disagreement": float(disagreement[best]),
            }
        )
        values[:, np.abs(seconds - seconds[best]) < _SAME_MOMENT_SECONDS / 2] = 0
    return chosen


def rank(candidates: Sequence[QueueCandidate], count: int, answers: Sequence[bool] = ()) -> list[int]:
    """Indices, best first. Each pick lowers the value of those like it, so the queue spreads across videos.

    `answers` says which answers so far were present. While most were, more likely animals would teach little.
    """
    picks_to_a_doubtful_one = 1 if 2 * sum(answers) > len(answers) else _PICKS_TO_A_DOUBTFUL_ONE
    pairs = [(c.value, c.value if c.value_if_rare is None else c.value_if_rare) for c in candidates]
    values = np.array(pairs, dtype=float).reshape(-1, 2).T
    considered = best_by_either(values)[:_MOST_CONSIDERED]
    pool = [candidates[index] for index in considered]
    values, seconds = values[:, considered], np.array([c.seconds for c in pool])
    recordings, videos = _numbered([c.recording for c in pool]), _numbered([c.video for c in pool])
    length = next((len(c.peak_embedding) for c in pool if c.peak_embedding is not None), 1)
    embeddings = np.array(
        [np.zeros(length) if c.peak_embedding is None else c.peak_embedding for c in pool], np.float32
    )
    novelty, spread, picks = np.ones(len(pool)), np.ones(len(pool)), []
    for turn in range(min(count, len(pool))):
        pick = int((values[min(1, turn % picks_to_a_doubtful_one)] * (0.01 + novelty * spread)).argmax())
        picks.append(int(considered[pick]))
        moment = (videos == videos[pick]) * np.exp(-np.abs(seconds - seconds[pick]) / _SAME_MOMENT_SECONDS)
        novelty = np.minimum(novelty, 1 - np.maximum(moment, (embeddings @ embeddings[pick]).clip(0, 1) ** 2))
        spread[recordings == recordings[pick]] *= 1 - _SAME_RECORDING
        values[:, pick] = -1
    return picks


def _numbered(names: Sequence[str | None]) -> NDArray[np.int64]:
    """Equal numbers for equal names. None equals nothing."""
    first: dict[str, int] = {}
    return np.array(
        [index if name is None else first.setdefault(name, index) for index, name in enumerate(names)]
    )
