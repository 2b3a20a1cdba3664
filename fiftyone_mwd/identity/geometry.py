"""Which keypoint matches between two photos agree on how one maps to the other."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fiftyone_mwd.identity.keypoints import Keypoints

_MOST_MATCHES = 120
_SAME_PLACE_PIXELS = 2
_SLACK_PIXELS, _SLACK_SHARE = 0.7, 0.25
_REACH = 14  # in keypoint sizes; an animal is curved and bends, so only neighbours must agree

Floats = NDArray[np.floating]


@dataclass(frozen=True)
class Agreement:
    """The best group of agreeing matches, the heaviest first, and the affine map that they share.

    `linear` takes an offset from `query_centre` to one from `candidate_centre`.
    """

    support: float
    query_points: Floats
    candidate_points: Floats
    query_centre: Floats
    candidate_centre: Floats
    linear: Floats
    keypoint_size: float


def agreement(
    query: Keypoints, candidate: Keypoints, mine: NDArray[np.intp], theirs: NDArray[np.intp], weights: Floats
) -> Agreement:
    """Takes at least one match, as places in the two sets of keypoints, with positive weights."""
    kept = np.argsort(-weights, kind="stable")
    kept = kept[_first_in_each_place(candidate.points[theirs[kept]])]
    kept = kept[_first_in_each_place(query.points[mine[kept]])][:_MOST_MATCHES]
    mine, theirs, weights = mine[kept], theirs[kept], weights[kept]
    here, there = query.points[mine], candidate.points[theirs]
    sizes = np.sqrt(np.abs(np.linalg.det(candidate.frames[theirs])))

    # Each match implies a whole map, so every one can be tried: no random sampling is needed.
    maps = candidate.frames[theirs] @ np.linalg.inv(query.frames[mine])
    offsets = there[None] - there[:, None]
    errors = _lengths((here[None] - here[:, None]) @ maps.transpose(0, 2, 1) - offsets)
    distances = _lengths(offsets)
    predicts = (errors < _SLACK_PIXELS + _SLACK_SHARE * distances) & (distances < _REACH * sizes[:, None])
    agrees = predicts & predicts.T
    backing = (agrees * weights).sum(1)
    seed = int(backing.argmax())
    in_pairs = max(0, weights @ (backing - weights)) + 0.1 * weights[0] ** 2

    group = agrees[seed]
    shares = weights[group] / weights[group].sum()
    here, there, size = here[group], there[group], float(shares @ sizes[group])
    centre_here, centre_there = shares @ here, shares @ there
    spread_here, spread_there = here - centre_here, there - centre_there
    # Two or three points do not fix an affine map, so it is drawn towards the seed's own.
    pull = 4 * size**2 / len(here)
    linear = ((spread_there.T * shares) @ spread_here + pull * maps[seed]) @ np.linalg.inv(
        (spread_here.T * shares) @ spread_here + pull * np.eye(2)
    )
    support = float(np.sqrt(backing[seed] * np.sqrt(in_pairs)))
    return Agreement(support, here, there, centre_here, centre_there, linear, size)


def _first_in_each_place(points: Floats) -> NDArray[np.intp]:
    """A spot that several views and orientations found is still one piece of evidence."""
    cells = (points // _SAME_PLACE_PIXELS).astype(np.int64)
    return np.sort(np.unique(cells[:, 0] * 2**20 + cells[:, 1], return_index=True)[1])


def _lengths(offsets: Floats) -> Floats:
    return np.sqrt(offsets[..., 0] ** 2 + offsets[..., 1] ** 2)
