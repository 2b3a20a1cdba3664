"""The known animals' photos, and the questions that can be put to them."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import get_args

import numpy as np

from fiftyone_mwd.errors import MwdError, UnreadableMedia
from fiftyone_mwd.identity import self_matching
from fiftyone_mwd.identity.cache import DescriptorCache
from fiftyone_mwd.identity.calibration import calibrated
from fiftyone_mwd.identity.calibration_store import stored_calibration
from fiftyone_mwd.identity.decisions import Calibration, RatioRule, Rule
from fiftyone_mwd.identity.fused import FusedMatcher
from fiftyone_mwd.identity.gallery import Gallery
from fiftyone_mwd.identity.matcher import Matcher, Similarities
from fiftyone_mwd.identity.metrics import RankingEvaluation
from fiftyone_mwd.identity.paper import HogMatcher, KeypointCountMatcher
from fiftyone_mwd.identity.records import (
    Candidate,
    Evidence,
    Identification,
    Method,
    Photo,
    RankedPhoto,
    Unreadable,
)
from fiftyone_mwd.identity.splits import Split
from fiftyone_mwd.identity.subject import Subject
from fiftyone_mwd.progress import OnProgress, counted, silent


class Catalogue:
    """Describes `photos`, or loads their descriptors from `cache` (by default, the user's cache folder).

    Photos without a name are ranked and grouped, but are never candidates. `acceptance` and
    `ratio_threshold` belong to the paper's methods; `calibration`, which skips calibrating, to ours.
    """

    def __init__(
        self,
        photos: Iterable[Photo],
        *,
        method: Method = "fused",
        cache: Path | None = None,
        acceptance: float = 0.8,
        ratio_threshold: float = 0.9,
        calibration: Calibration | None = None,
        on_progress: OnProgress = silent,
    ) -> None:
        _require_one_of("method", method, get_args(Method))
        for name, value in (("acceptance", acceptance), ("ratio_threshold", ratio_threshold)):
            if not 0 <= value <= 1:
                raise MwdError(f"{name} must be between 0 and 1, not {value}.")
        self.method = method
        self._given_rule: Rule | None = calibration if method == "fused" else RatioRule(ratio_threshold)
        self._gallery = Gallery(
            list(photos), _matcher(method, acceptance), DescriptorCache(cache), on_progress
        )

    @property
    def photos(self) -> tuple[Photo, ...]:
        return self._gallery.photos

    @property
    def individuals(self) -> tuple[str, ...]:
        return self._gallery.names

    @property
    def unreadable(self) -> tuple[Unreadable, ...]:
        return tuple(self._gallery.unreadable)

    @property
    def calibration(self) -> Calibration | None:
        """Made or loaded at first use. None for the paper's methods."""
        return self._rule if isinstance(self._rule, Calibration) else None

    def identify(self, query: Photo, *, top: int = 5) -> Identification:
        """Raises `UnreadableMedia` if the query cannot be read. The query's own name is never looked at."""
        if top < 1:
            raise MwdError(f"top must be at least 1, not {top}.")
        if not self.individuals:
            left_out = (
                f" {len(self.unreadable)} could not be read, such as {self.unreadable[0]}."
                if self.unreadable
                else ""
            )
            raise MwdError(
                f"The catalogue has no readable photo with a name, so nothing can be identified.{left_out}"
            )
        subject = Subject(query, self._gallery.cache)
        compared = self._gallery.compare(subject, self._gallery.named)
        if compared is None:
            return Identification(query, "unsure", 1.0, False, (), subject.region, subject.direction)
        places, similarities = compared
        ranking = self._rule.rank(similarities.cues[places], self._gallery.labels[places])
        candidates = tuple(
            Candidate(
                self.individuals[label],
                score,
                self.photos[place],
                self._evidence(subject, place, similarities),
            )
            for label, score, place in zip(
                ranking.labels[:top],
                ranking.scores.tolist(),
                places[ranking.best_photos].tolist(),
                strict=False,
            )
        )
        return Identification(
            query,
            ranking.decision,
            ranking.ratio,
            ranking.many,
            candidates,
            subject.region,
            subject.direction,
        )

    def identify_all(
        self, queries: Iterable[Photo], *, top: int = 5
    ) -> Iterator[Identification | Unreadable]:
        """One result for each query, in order."""
        for query in counted(queries, self._gallery.report, "Identifying", unit="photos"):
            try:
                yield self.identify(query, top=top)
            except UnreadableMedia as error:
                yield Unreadable(query, str(error))

    def rank_photos(self, query: Photo) -> list[RankedPhoto]:
        """Every photo, named or not, the most alike first; without the query and its copies."""
        compared = self._gallery.compare(Subject(query, self._gallery.cache), np.ones(len(self.photos), bool))
        if compared is None:
            return []
        places, similarities = compared
        scores = self._rule.photo_scores(similarities.cues[places])
        return [
            RankedPhoto(self.photos[places[i]], float(scores[i])) for i in np.argsort(-scores, kind="stable")
        ]

    def propose_groups(self) -> list[tuple[Photo, ...]]:
        """Every photo in one group of look-alikes, the largest group first. Names are ignored."""
        if self.method != "fused":
            raise MwdError(f"Only the method 'fused' can propose groups, not '{self.method}'.")
        return self_matching.propose_groups(self._gallery)

    def evaluate(self, *, folds: int = 5, split: Split = "occasion") -> RankingEvaluation:
        """K-fold cross-validation of the named photos. Photos taken together stay in one fold."""
        _require_one_of("split", split, get_args(Split))
        return self_matching.cross_validate(
            self._gallery, lambda probes: self._given_rule or calibrated(probes), folds, split
        )

    @cached_property
    def _rule(self) -> Rule:
        named = [photo for photo in self.photos if photo.individual]
        if self._given_rule or not named:
            return self._given_rule or Calibration()
        folder = self._gallery.cache.folder / "calibrations"
        return stored_calibration(folder, named, lambda: self_matching.calibrate(self._gallery))

    def _evidence(self, query: Subject, place: int, similarities: Similarities) -> Evidence:
        candidate = self._gallery.subjects[place]
        mine, theirs = similarities.pairs(place)
        return Evidence(query.region, candidate.region, query.in_photo(mine), candidate.in_photo(theirs))


def _matcher(method: Method, acceptance: float) -> Matcher:
    if method == "fused":
        return FusedMatcher()
    return HogMatcher() if method == "hog" else KeypointCountMatcher(method, acceptance)


def _require_one_of(name: str, value: str, allowed: tuple[str, ...]) -> None:
    if value not in allowed:
        raise MwdError(f"There is no {name} {value!r}. Choose one of: {', '.join(allowed)}.")
