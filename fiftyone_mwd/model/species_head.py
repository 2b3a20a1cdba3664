"""The head that tells species apart and counts them. All species share its hidden layer, so more cost little."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from fiftyone_mwd.model.encoder import Descriptions
from fiftyone_mwd.model.head import Floats

_GROUPS_AT_ONCE = 1024
LOG_DENSITY_RANGE = (-30.0, 8.0)


@dataclass(frozen=True)
class SpeciesScores:
    """Each array is pictures × species, in the order of the model's card."""

    probabilities: Floats
    counts: Floats
    """NaN for a species that was taught by names alone."""
    crowding: Floats
    """Higher where a picture is likelier to hold many. It is the count, where there is one."""


@dataclass(frozen=True)
class SpeciesHead:
    """Several small networks, its members. Each gives a group of patches the number of animals to expect on it."""

    hidden: Floats
    """Components × units, with the units of all members side by side."""
    hidden_bias: Floats
    output: Floats
    """Members × species × a member's units."""
    output_bias: Floats
    """Members × species."""
    votes: Floats
    """Members × species: each member's share. One that never saw a species has none."""
    slope: Floats
    offset: Floats
    """With `slope`, turns a species' evidence into the logit of its probability."""
    is_counted: NDArray[np.bool_]

    def predict(self, described: Descriptions) -> SpeciesScores:
        evidence = (self.evidence(described) * self.votes).sum(1)
        crowding = np.exp(evidence)
        counts = np.where(self.is_counted, crowding, np.float32(np.nan))
        return SpeciesScores(expit(evidence * self.slope + self.offset), counts, crowding)

    def evidence(self, described: Descriptions) -> Floats:
        """Pictures × members × species: the log of the number of animals to expect."""
        totals = [np.exp(some).sum(2).transpose(2, 0, 1) for some in self._log_densities(described)]
        return np.log(np.concatenate(totals)) if totals else np.empty((0, *self.votes.shape), np.float32)

    def densities(self, described: Descriptions, species_index: int) -> Floats:
        """Pictures × groups: the number of animals to expect on each."""
        votes = self.votes[:, species_index]
        parts = [np.tensordot(votes, some[:, species_index], 1).T for some in self._log_densities(described)]
        return np.exp(np.concatenate(parts)) if parts else np.empty(described.centres.shape[:2], np.float32)

    def heatmaps(self, described: Descriptions, species_index: int) -> Floats:
        """Pictures × rows × columns. The highest value of each is the picture's probability."""
        densities = self.densities(described, species_index)
        probabilities = self.predict(described).probabilities[:, species_index, None]
        return described.spread(densities / densities.max(1, keepdims=True) * probabilities)

    def _log_densities(self, described: Descriptions) -> Iterator[Floats]:
        """Members × species × groups × pictures, for some pictures at a time."""
        members, species, units = self.output.shape
        groups = described.centres.shape[1]
        step = max(1, _GROUPS_AT_ONCE // groups)
        for start in range(0, len(described), step):
            centres = described.centres[start : start + step].transpose(1, 0, 2).astype(np.float32, order="C")
            hidden = self.hidden.T @ centres.reshape(-1, centres.shape[2]).T + self.hidden_bias[:, None]
            logs = (
                self.output @ np.maximum(hidden, 0).reshape(members, units, -1) + self.output_bias[..., None]
            )
            yield logs.clip(*LOG_DENSITY_RANGE).reshape(members, species, groups, -1)
