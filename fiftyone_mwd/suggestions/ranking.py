"""How likely each choice is for a crop. The choices are the listed species, an unlisted animal, and no animal."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from fiftyone_mwd.model.head import Floats
from fiftyone_mwd.suggestions.grouping import groups_of
from fiftyone_mwd.suggestions.prompts import Prompts
from fiftyone_mwd.tables.labelled_files import Verdict

Choices = NDArray[np.bool_]

_SCALE, _LOOKALIKES_WEIGHT = 100, 15
_HEAD_START = 0.015
"""Of the listed species, in cosine similarity: a wrong "none of these" could cost an animal."""
_SHARPNESS, _PENALTY, _STEPS = 5, 0.03, 60
_MOST_EXAMPLES = _AT_ONCE = 2000


@dataclass(frozen=True)
class Said:
    """What people have said of a sighting."""

    verdict: Verdict | None = None
    species: tuple[bool | None, ...] = ()
    """Yes, no or not asked, for each listed species."""

    @property
    def is_settled(self) -> bool:
        return self.verdict in ("empty", "unusable") or any(self.species) or set(self.species) == {False}

    @property
    def teaches(self) -> bool:
        return self.verdict != "unusable" and bool(self.species) and not self.choices_left_open().all()

    def choices_left_open(self) -> Choices:
        if any(self.species):
            return np.array([*map(bool, self.species), False, False])
        return np.array([*(one is None for one in self.species), True, self.verdict != "present"])


@dataclass(frozen=True)
class Ranking:
    confidences: Floats
    """For each vector: of each species, and last of "none of these"."""
    groups: list[np.ndarray]
    examples: int


def rank(
    vectors: ArrayLike,
    prompts: Prompts,
    said: Sequence[Said] | None = None,
    further_examples: Sequence[tuple[Floats, Said]] = (),
) -> Ranking:
    """What people have settled is ranked from the names alone, or it would only echo them, and joins no group."""
    own = np.asarray(vectors, np.float32)
    said = said or [Said()] * len(own)
    stacked = np.vstack([own, *(vector for vector, _ in further_examples)])
    from_names = _logits_from_names(stacked, prompts)
    from_names += _LOOKALIKES_WEIGHT * _likeness_to_each_choice(stacked, softmax(from_names, 1))
    answers = enumerate([*said, *(one for _, one in further_examples)])
    examples = {row: one.choices_left_open() for row, one in answers if one.teaches}
    logits, unsettled = from_names[: len(own)].copy(), np.flatnonzero([not one.is_settled for one in said])
    if examples and len(unsettled):
        rows, allowed = list(examples), np.stack(list(examples.values()))
        logits[unsettled] += _corrections(own[unsettled], stacked[rows], from_names[rows], allowed)
    shares = softmax(logits, 1)
    confidences = np.column_stack([shares[:, :-2], shares[:, -2:].sum(1)])
    groups = groups_of(own[unsettled], confidences[unsettled].argmax(1))
    return Ranking(confidences, [unsettled[rows] for rows in groups], min(len(examples), _MOST_EXAMPLES))


def _logits_from_names(vectors: Floats, prompts: Prompts) -> Floats:
    others = [
        (vectors @ own.T).max(1, initial=-1) - _HEAD_START for own in (prompts.unlisted, prompts.scenes)
    ]
    return _SCALE * np.column_stack([vectors @ prompts.species.T, *others])


def _likeness_to_each_choice(vectors: Floats, shares: Floats) -> Floats:
    """The cosine with the mean of the other crops that seem to be of that choice. It tips near ties."""
    sums = shares.T @ vectors + vectors.mean(0)  # a choice without crops is like the average crop
    products = vectors @ sums.T
    squared_lengths = (sums**2).sum(1) - 2 * shares * products + shares**2
    return (products - shares) / np.sqrt(squared_lengths.clip(1e-6))


def _corrections(vectors: Floats, examples: Floats, from_names: Floats, allowed: Choices) -> Floats:
    """What people's answers add to the logits. `allowed` holds the choices that each example's answer leaves open.

    This is kernel logistic regression on top of the names, so an answer sways only the crops that resemble its own.
    """
    kept = _evenly_among_answers(allowed)
    examples, from_names, allowed = examples[kept], from_names[kept], allowed[kept]
    kernel = _kernel(examples, examples)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(allowed.shape)
        added = kernel @ weights
        logits = from_names + added
        left_open = np.where(allowed, logits, -np.inf)
        surprise = (logsumexp(logits, 1) - logsumexp(left_open, 1)).sum()
        slope = kernel @ (softmax(logits, 1) - softmax(left_open, 1) + _PENALTY * weights)
        return surprise + _PENALTY / 2 * (weights * added).sum(), slope.ravel()

    fitted = minimize(loss, np.zeros(allowed.size), jac=True, method="L-BFGS-B", options={"maxiter": _STEPS})
    weights = fitted.x.reshape(allowed.shape)
    parts = np.array_split(vectors, len(vectors) // _AT_ONCE + 1)
    return np.concatenate([_kernel(part, examples) @ weights for part in parts]).astype(np.float32)


def _kernel(vectors: Floats, examples: Floats) -> np.ndarray:
    return np.exp(_SHARPNESS * (vectors @ examples.T - 1), dtype=float)


def _evenly_among_answers(allowed: Choices) -> np.ndarray:
    """So that thousands of false alarms do not crowd out the few examples of a rare species."""
    answers = np.unique(allowed, axis=0, return_inverse=True)[1]
    turns = np.empty(len(allowed), int)
    for answer in range(answers.max() + 1):
        turns[answers == answer] = np.random.default_rng(0).permutation(np.sum(answers == answer))
    return np.argsort(turns, kind="stable")[:_MOST_EXAMPLES]
