"""The head that tells species apart and counts them. All species share its hidden layer, so more cost little."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from fiftyone_mwd.model.encoder import Descriptions
from fiftyone_mwd.model.head import Floats

LEAST_DENSITY = 1e-7
_GROUPS_AT_ONCE = 512  # as floats they then stay in the processor's cache
_HIGHEST_LOGIT = 80.0  # its exponential still fits a float32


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
    """The mean of several small networks, its members. They give each group the number of animals to expect on it."""

    hidden: Floats
    """Units × inputs, with the units of all members one after another."""
    hidden_bias: Floats
    output: Floats
    """Members × species × a member's units."""
    output_bias: Floats
    """Members × species."""
    votes: Floats
    """Members × species: each member's share. One that never saw a species has none."""
    slope: Floats
    offset: Floats
    """With `slope`, turns the log of the number to expect into the logit of a species' probability."""
    is_counted: NDArray[np.bool_]

    def predict(self, described: Descriptions) -> SpeciesScores:
        totals = self.totals(described)
        crowding = (totals * self.votes).sum(1)
        # Members were calibrated one by one. The mean of their logs is on that scale, and the log of their mean is not.
        evidence = (np.log(totals) * self.votes).sum(1)
        counts = np.where(self.is_counted, crowding, np.float32(np.nan))
        return SpeciesScores(expit(evidence * self.slope + self.offset), counts, crowding)

    def totals(self, described: Descriptions) -> Floats:
        """Pictures × members × species: the number of animals to expect."""
        totals = [some.sum(3).transpose(2, 0, 1) for some in self._densities(described, slice(None))]
        return np.concatenate([np.empty((0, *self.votes.shape), np.float32), *totals])

    def densities(self, described: Descriptions, species_index: int) -> Floats:
        """Pictures × groups: the number of animals to expect on each."""
        votes = self.votes[:, species_index]
        parts = [np.tensordot(votes, some[:, 0], 1) for some in self._densities(described, [species_index])]
        return np.concatenate([np.empty((0, described.centres.shape[1]), np.float32), *parts])

    def heatmaps(self, described: Descriptions, species_index: int) -> Floats:
        """Pictures × rows × columns. The highest value of each is the picture's probability."""
        densities = self.densities(described, species_index)
        probabilities = self.predict(described).probabilities[:, [species_index]]
        # A group with a whole animal on it is as hot as one with ten.
        shares = -np.expm1(-densities)
        return described.spread(shares / shares.max(1, keepdims=True) * probabilities)

    def _densities(self, described: Descriptions, species: slice | list[int]) -> Iterator[Floats]:
        """Members × species × pictures × groups, for some pictures at a time."""
        output, bias = self.output[:, species], self.output_bias[:, species, None]
        members, _, units = output.shape
        step = max(1, _GROUPS_AT_ONCE // described.centres.shape[1])
        for start in range(0, len(described), step):
            inputs = inputs_of(described[start : start + step])
            hidden = self.hidden @ inputs.reshape(-1, inputs.shape[2]).T + self.hidden_bias[:, None]
            logits = output @ np.maximum(hidden, 0).reshape(members, units, -1) + bias
            softplus = np.log(1 + np.exp(np.minimum(logits, _HIGHEST_LOGIT)))  # thrice as fast as logaddexp
            yield (softplus + LEAST_DENSITY).reshape(*output.shape[:2], *inputs.shape[:2])


def inputs_of(described: Descriptions) -> Floats:
    """Pictures × groups × inputs: how a group looks, then its size and its scatter, which tell a shoal from a fish."""
    rows, columns = described.members.shape[1:]
    y, x = np.mgrid[:rows, :columns] / np.array([rows, columns])[:, None, None]
    sizes = np.maximum(described.gathered(np.ones((rows, columns))), 1)
    mean_x, mean_y, mean_square = (described.gathered(values) / sizes for values in (x, y, x**2 + y**2))
    scatter = np.sqrt(np.maximum(mean_square - mean_x**2 - mean_y**2, 0))
    return np.concatenate([described.centres, np.stack([np.log(sizes), scatter], 2)], 2, dtype=np.float32)
