"""The default method's four cues: agreeing keypoints, overlaid pattern, upright shape and learned embedding."""

from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from fiftyone_mwd.identity.geometry import Agreement, agreement
from fiftyone_mwd.identity.index import KeypointIndex, Neighbours
from fiftyone_mwd.identity.keypoints import (
    Keypoints,
    crop_extent,
    frontal_keypoints,
    joined,
    tilted_keypoints,
)
from fiftyone_mwd.identity.matcher import NO_PAIRS, Pairs, Similarities
from fiftyone_mwd.identity.overlay import overlay_likeness, texture
from fiftyone_mwd.identity.paper import HogMatcher
from fiftyone_mwd.identity.subject import Grey, Subject

CUES = ("keypoints", "pattern", "shape", "embedding")
"""Each is scaled so that the best of the wrong photos gets about 1."""

_SEARCHED, _VERIFIED, _OVERLAID = 200, 64, 32
_NEIGHBOURS, _ORDINARY_NEIGHBOUR = 24, 6
_WORTHLESS_RATIO = 1.12
_CROWDING = 0.042  # a neighbour's distance falls with this power of the number of photos searched
_PATTERN_SCALE, _ABOVE_MEDIAN_SCALE = 50, 0.4


class FusedMatcher:
    def __init__(self) -> None:
        self._subjects: list[Subject] = []
        self._keypoints: list[Keypoints] = []
        self._shapes = HogMatcher()
        self._index: KeypointIndex | None = None

    def add(self, subject: Subject) -> None:
        keypoints = _frontal(subject)
        _texture(subject)
        self._shapes.add(subject)
        self._subjects.append(subject)
        self._keypoints.append(keypoints)
        self._index = None

    def compare(self, query: Subject, allowed: NDArray[np.bool_]) -> Similarities:
        agreements = self._agreements(query, allowed)
        supports = {place: found.support for place, found in agreements.items()}
        mine = _texture(query)
        overlays = {
            place: _PATTERN_SCALE * overlay_likeness(mine, _texture(self._subjects[place]), agreements[place])
            for place in sorted(supports, key=lambda place: -supports[place])[:_OVERLAID]
        }
        cosines = np.array([subject.embedding @ query.embedding for subject in self._subjects])
        cues = [
            np.sqrt(_for_all(supports, len(allowed))),
            np.sqrt(_for_all(overlays, len(allowed))),
            _above_median(self._shapes.compare(query, allowed).cues[:, 0], allowed, least_spread=0.2),
            _above_median(cosines, allowed, least_spread=0.02),
        ]

        def pairs(place: int) -> Pairs:
            if place not in agreements:
                return NO_PAIRS
            return (
                agreements[place].query_points / crop_extent(query.aspect),
                agreements[place].candidate_points / crop_extent(self._subjects[place].aspect),
            )

        return Similarities(np.column_stack(cues), pairs)

    def _agreements(self, query: Subject, allowed: NDArray[np.bool_]) -> dict[int, Agreement]:
        """Geometric verification of the photos that the query's keypoints vote for."""
        if self._index is None:
            self._index = KeypointIndex([keypoints.descriptors for keypoints in self._keypoints])
        keypoints = joined([_frontal(query), _tilted(query)])
        if allowed.sum() > 1.5 * _SEARCHED:
            # A quick search narrows a large catalogue, where chance matches would crowd out weak true ones.
            rough = self._index.nearest(keypoints.descriptors, allowed, count=_ORDINARY_NEIGHBOUR, lists=4)
            allowed = np.isin(np.arange(len(allowed)), _most_voted(rough, _SEARCHED))
        neighbours = self._index.nearest(keypoints.descriptors, allowed, count=_NEIGHBOURS, lists=8)
        # Matches stand out more easily among few photos. This keeps a score's meaning at any catalogue size.
        ratios = _ratios(neighbours) * (_SEARCHED / max(1, allowed.sum())) ** _CROWDING
        weights = (_WORTHLESS_RATIO - ratios).clip(0.01)
        agreements = {}
        for place in _most_voted(neighbours, _VERIFIED).tolist():
            matches = np.nonzero(neighbours.photos == place)
            agreements[place] = agreement(
                keypoints, self._keypoints[place], matches[0], neighbours.keypoints[matches], weights[matches]
            )
        return agreements


def _ratios(neighbours: Neighbours) -> NDArray[np.floating]:
    """Each match's distance over that of a neighbour far enough down to be another animal's."""
    return neighbours.distances / neighbours.distances[:, _ORDINARY_NEIGHBOUR - 1, None]


def _most_voted(neighbours: Neighbours, count: int) -> NDArray[np.intp]:
    filled = neighbours.photos >= 0
    votes = np.bincount(neighbours.photos[filled], (1 - _ratios(neighbours)[filled]).clip(0) ** 3)
    return np.argsort(-votes, kind="stable")[: min(count, np.count_nonzero(votes))]


def _for_all(measured: dict[int, float], count: int) -> NDArray[np.float64]:
    """Photos off the shortlist get its lowest value, so that the dense cues can still put them first."""
    values = np.full(count, min(measured.values(), default=0.0))
    values[list(measured)] = list(measured.values())
    return values


def _above_median(
    values: NDArray[np.floating], allowed: NDArray[np.bool_], least_spread: float
) -> NDArray[np.floating]:
    """How far each value stands above the catalogue's usual one."""
    spread = max(float(values[allowed].std()), least_spread)
    return _ABOVE_MEDIAN_SCALE * (values - np.median(values[allowed])).clip(0) / spread


def _frontal(subject: Subject) -> Keypoints:
    return Keypoints(**subject.cached("frontal", lambda: asdict(frontal_keypoints(*subject.masked_crop()))))


def _tilted(subject: Subject) -> Keypoints:
    return Keypoints(**subject.cached("tilted", lambda: asdict(tilted_keypoints(*subject.masked_crop()))))


def _texture(subject: Subject) -> Grey:
    return subject.cached("texture", lambda: {"grey": texture(*subject.masked_crop())})["grey"]
