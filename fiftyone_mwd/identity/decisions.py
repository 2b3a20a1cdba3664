"""From cues to a ranking of individuals and an answer: the paper's rule, and ours."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fiftyone_mwd.identity.records import Decision

Scores = NDArray[np.float64]
Labels = NDArray[np.intp]
"""A number for each photo's individual."""

_TIE_TOLERANCE = 0.01
_POOLING_POWER = 6
_ENOUGH_RIVALS, _USUAL_RIVAL = 5, 1.2


@dataclass(frozen=True)
class Ranking:
    """Individuals best first, each with its score and the place of its best photo."""

    labels: Labels
    scores: Scores
    best_photos: NDArray[np.intp]
    ratio: float
    decision: Decision
    many: bool = False


class Rule(Protocol):
    def photo_scores(self, cues: Scores) -> Scores: ...

    def rank(self, cues: Scores, labels: Labels) -> Ranking:
        """Takes at least one photo."""


@dataclass(frozen=True)
class RatioRule:
    """The paper's: the nearest photo is accepted if it is clearly nearer than the second nearest photo."""

    threshold: float

    def photo_scores(self, cues: Scores) -> Scores:
        return cues[:, 0]

    def rank(self, cues: Scores, labels: Labels) -> Ranking:
        scores = self.photo_scores(cues)
        order = np.argsort(-scores, kind="stable")
        # Distances give best ÷ second and counts second ÷ best: either way, the smaller over the larger.
        two = np.abs(scores[order[:2]])
        ratio = float(two.min() / two.max()) if two.max() > 0 else 1.0
        many = len(two) == 2 and ratio >= 1 - _TIE_TOLERANCE
        best = order[np.sort(np.unique(labels[order], return_index=True)[1])]
        decision: Decision = "match" if ratio <= self.threshold and not many else "unsure"
        return Ranking(labels[best], scores[best], best, ratio, decision, many)


@dataclass(frozen=True)
class Calibration:
    """Ours. A match leads the second-best individual by over `match_lead`; under `new_below` is new.

    `weights` follow `fused.CUES`. The counts are of the trials behind the values: 0 means defaults.
    """

    weights: tuple[float, ...] = (0.35, 0.55, 0.05, 0.05)
    match_lead: float = 0.8
    new_below: float = 0.8
    known_trials: int = 0
    stranger_trials: int = 0

    def photo_scores(self, cues: Scores) -> Scores:
        return (cues * self.weights).sum(1) ** 2

    def rank(self, cues: Scores, labels: Labels) -> Ranking:
        ranked, scores, best_photos = pooled(self.photo_scores(cues), labels)
        decision: Decision = "unsure"
        if lead(scores) > self.match_lead:
            decision = "match"
        elif scores[0] < self.new_below:
            decision = "new"
        ratio = 1 - lead(scores) / scores[0] if lead(scores) > 0 else 1.0
        return Ranking(ranked, scores, best_photos, float(ratio), decision)


def pooled(photo_scores: Scores, labels: Labels) -> tuple[Labels, Scores, NDArray[np.intp]]:
    """Individuals best first, their scores, and their best photos.

    Every photo adds to its individual, but less the further down it comes, so that many poor
    photos do not outweigh one good one.
    """
    order = np.lexsort((-photo_scores, labels))
    present, firsts, counts = np.unique(labels[order], return_index=True, return_counts=True)
    ranks = 1 + np.arange(len(order)) - np.repeat(firsts, counts)
    scores = np.add.reduceat(photo_scores[order] ** _POOLING_POWER / ranks, firsts) ** (1 / _POOLING_POWER)
    best_first = np.argsort(-scores, kind="stable")
    return present[best_first], scores[best_first], order[firsts][best_first]


def lead(scores: Scores) -> float:
    """The best individual over the second. Leading a handful proves little, so a usual rival joins them."""
    rivals = scores[1:] if len(scores) > _ENOUGH_RIVALS else np.append(scores[1:], _USUAL_RIVAL)
    return float(scores[0] - rivals.max())
