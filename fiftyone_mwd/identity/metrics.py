"""Scoring answers against known names: accuracy, the ROC sweep and the confusion matrix."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from fiftyone_mwd.identity.records import Decision, Identification

MANY = "MANY"


@dataclass(frozen=True)
class Share:
    count: int
    total: int

    @property
    def value(self) -> float:
        return self.count / self.total if self.total else float("nan")

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval."""
        from scipy.stats import binomtest

        if self.total == 0:
            return 0.0, 1.0
        low, high = binomtest(self.count, self.total).proportion_ci(method="wilson")
        return float(low), float(high)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.value:.1%} ({100 * low:.0f}–{100 * high:.0f})" if self.total else "no cases"


@dataclass(frozen=True)
class Trial:
    """One photo of `truth`. If not `known`, the catalogue that it met had no photo of that individual."""

    truth: str | None
    known: bool
    ranking: tuple[str, ...]
    decision: Decision
    ratio: float
    many: bool

    def within(self, rank: int) -> bool:
        return self.truth in self.ranking[:rank]


@dataclass(frozen=True)
class RocPoint:
    """The paper's four outcomes where a ratio up to `threshold` is accepted. MANY is a false negative."""

    threshold: float
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    @property
    def true_positive_rate(self) -> float:
        return self.true_positives / max(1, self.true_positives + self.false_negatives)

    @property
    def false_positive_rate(self) -> float:
        return self.false_positives / max(1, self.false_positives + self.true_negatives)


@dataclass(frozen=True)
class Confusion:
    """A row for each true individual. The columns are the same individuals, then MANY."""

    individuals: tuple[str, ...]
    counts: tuple[tuple[int, ...], ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.individuals, MANY)


@dataclass(frozen=True)
class RankingEvaluation:
    trials: tuple[Trial, ...]

    @classmethod
    def of(cls, answers: Iterable[Identification], known: Collection[str]) -> "RankingEvaluation":
        """From answers to queries whose `individual` is the truth, and the names in the catalogue."""
        return cls(
            tuple(
                Trial(
                    answer.query.individual,
                    answer.query.individual in known,
                    tuple(candidate.individual for candidate in answer.candidates),
                    answer.decision,
                    answer.ratio,
                    answer.many,
                )
                for answer in answers
            )
        )

    def top(self, rank: int) -> Share:
        """Photos of known individuals whose name is among the first `rank`."""
        return _share(trial.within(rank) for trial in self.trials if trial.known)

    def top_1_over_individuals(self) -> float:
        """Each individual counts alike, however many photos it has."""
        hits = defaultdict(list)
        for trial in self.trials:
            if trial.known:
                hits[trial.truth].append(trial.within(1))
        return float(np.mean([np.mean(of_one) for of_one in hits.values()])) if hits else float("nan")

    def named_rightly(self) -> Share:
        return _share(trial.decision == "match" and trial.within(1) for trial in self.trials if trial.known)

    def named_wrongly(self) -> Share:
        return _share(
            trial.decision == "match" and not trial.within(1) for trial in self.trials if trial.known
        )

    def called(self, decision: Decision, *, known: bool) -> Share:
        """The share of known individuals' photos, or of strangers', that got this decision."""
        return _share(trial.decision == decision for trial in self.trials if trial.known == known)

    def roc(self, *, steps: int = 100) -> tuple[RocPoint, ...]:
        points = []
        for threshold in (step / steps for step in range(steps + 1)):
            outcomes = Counter(
                (trial.many or trial.within(1), not trial.many and trial.ratio <= threshold)
                for trial in self.trials
            )
            cells = (True, True), (False, True), (True, False), (False, False)
            points.append(RocPoint(threshold, *(outcomes[cell] for cell in cells)))
        return tuple(points)

    def confusion(self) -> Confusion:
        """Known individuals' photos by the nearest individual, whatever the ratio."""
        pairs = Counter(
            (str(trial.truth), None if trial.many else trial.ranking[0])
            for trial in self.trials
            if trial.known
        )
        names = tuple(sorted({name for pair in pairs for name in pair if name is not None}))
        return Confusion(
            names, tuple(tuple(pairs[row, column] for column in (*names, None)) for row in names)
        )


def _share(outcomes: Iterable[bool]) -> Share:
    listed = list(outcomes)
    return Share(sum(listed), len(listed))
