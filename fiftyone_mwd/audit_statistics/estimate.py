"""From an audit's answers to recall and false alarms, with 95% intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fiftyone_mwd.audit_statistics.design import Band, allocate

TargetOf = Literal["all", "present"]
PAPERS_TARGET = 0.001

_DRAWS = 4000
_TAILS = (0.025, 0.975)
_BENEFIT_OF_DOUBT = 0.6
"""Answers added against each bound. With no miss found, the bound is then about the rule of three."""
_GROWTH = 1.15


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{percent(self.value)} (95% interval {percent(self.low)} to {percent(self.high)})"


@dataclass(frozen=True)
class Estimate:
    """A figure is None where no answer could be counted for it."""

    recall: Interval | None
    false_alarm_rate: Interval | None
    """Of the empty frames."""
    missed_of_all: Interval
    """The paper's false-negative rate, which divides by all frames."""

    def missed(self, of: TargetOf) -> Interval | None:
        if of == "all":
            return self.missed_of_all
        recall = self.recall
        return recall and Interval(1 - recall.value, 1 - recall.high, 1 - recall.low)

    def meets(self, target: float, of: TargetOf) -> bool | None:
        """None while the interval holds the target."""
        missed = self.missed(of)
        return None if missed is None or missed.low <= target < missed.high else missed.high <= target


def percent(share: float) -> str:
    """With more places near either end, so that a rare event is not rounded away."""
    edge = min(share, 1 - share)
    return f"{share:.{max(1, -math.floor(math.log10(edge)) - 1) if edge > 1e-9 else 0}%}"


def estimate(bands: Sequence[Band], answers: ArrayLike, present: ArrayLike) -> Estimate | None:
    """`answers` and `present` count by band. None until every band that has frames has an answer.

    Each bound is a quantile of the unanswered frames' beta-binomial distribution. A band whose answers all
    agree would seem certain, so on each side of the threshold part of an answer that goes against the bound is
    added to the band where it counts most.
    """
    frames, kept = np.array([band.frames for band in bands]), np.array([band.kept for band in bands])
    used = frames > 0
    frames, kept = frames[used], kept[used]
    asked, found = np.asarray(answers, dtype=float)[used], np.asarray(present, dtype=float)[used]
    if not asked.all():
        return None
    unanswered = np.rint(frames - asked).astype(np.int64)
    random = np.random.default_rng(0)  # the same answers always give the same interval

    def simulated(added_present: NDArray[np.bool_]) -> NDArray[np.float64]:
        sway, doubt = unanswered / asked * abs(added_present - found / asked), np.zeros(len(frames))
        for side in (kept, ~kept):
            if side.any():
                doubt[np.where(side, sway, -1).argmax()] = _BENEFIT_OF_DOUBT
        yes, no = found + doubt * added_present, asked - found + doubt * ~added_present
        rates = random.beta(np.maximum(yes, 1e-9), np.maximum(no, 1e-9), (_DRAWS, len(frames)))
        return _error_rates(found + random.binomial(unanswered, rates), frames, kept)

    values = _error_rates(frames * found / asked, frames, kept)
    lows = np.minimum(np.quantile(simulated(kept), _TAILS[0], axis=1), values)
    highs = np.maximum(np.quantile(simulated(~kept), _TAILS[1], axis=1), values)
    missed, false_alarms, of_all = (
        Interval(*map(float, row)) for row in zip(values, lows, highs, strict=True)
    )
    recall = Interval(1 - missed.value, 1 - missed.high, 1 - missed.low)
    return Estimate(recall if found.any() else None, false_alarms if (asked - found).any() else None, of_all)


def _error_rates(
    positives: NDArray[np.float64], frames: NDArray[np.int64], kept: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Missed of those present, kept of those empty, and missed of all."""
    found, missed = positives[..., kept].sum(-1), positives[..., ~kept].sum(-1)
    present, empty = np.maximum(found + missed, 1e-9), np.maximum(frames.sum() - found - missed, 1e-9)
    return np.array([missed / present, (frames[kept].sum() - found) / empty, missed / frames.sum()])


@lru_cache(maxsize=8)  # a panel asks again and again
def answers_to_settle(
    bands: tuple[Band, ...], answers: tuple[int, ...], present: tuple[int, ...], target: float, of: TargetOf
) -> int | None:
    """How many more answers would put the interval on one side of `target`, if they go as those so far did."""
    asked = np.asarray(answers)
    so_far = estimate(bands, asked, present)
    if so_far is None or so_far.missed(of) is None:
        return None
    rates, everything = np.asarray(present) / np.maximum(asked, 1), sum(band.frames for band in bands)
    size, planned, foreseen = int(asked.sum()), asked, so_far
    while size < everything and foreseen.meets(target, of) is None:
        size = math.ceil(size * _GROWTH)
        planned = np.maximum(allocate(bands, size), asked)
        foreseen = estimate(bands, planned, rates * planned) or foreseen
    return int(planned.sum() - asked.sum())
