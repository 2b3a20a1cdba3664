"""Fitting the members of a species head side by side, from names, counts and points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from fiftyone_mwd.model.encoder import Descriptions
from fiftyone_mwd.model.species_head import LOG_DENSITY_RANGE, SpeciesHead
from fiftyone_mwd.training.examples import Example

_UNITS, _BATCH = 48, 64


@dataclass(frozen=True)
class SpeciesTruth:
    """Each array is pictures × species."""

    is_asked: NDArray[np.bool_]
    is_present: NDArray[np.bool_]
    counts: NDArray[np.float32]
    """NaN where unknown."""

    @classmethod
    def of(cls, examples: Sequence[Example], names: Sequence[str]) -> Self:
        shape, column_of = (len(examples), len(names)), {name: at for at, name in enumerate(names)}
        truth = cls(np.zeros(shape, bool), np.zeros(shape, bool), np.full(shape, np.nan, np.float32))
        for row, example in enumerate(examples):
            for label in example.species:
                if (column := column_of.get(label.species)) is not None:
                    truth.is_asked[row, column], truth.is_present[row, column] = True, label.is_present
                    truth.counts[row, column] = np.nan if label.known_count is None else label.known_count
        return truth


def fit_members(
    described: Descriptions,
    examples: Sequence[Example],
    names: Sequence[str],
    sees: NDArray[np.bool_],
    *,
    steps: int,
    seed: int,
    on_step: Callable[[int], None],
) -> SpeciesHead:
    """`sees`, pictures × members, says what each may learn from. The head is not yet calibrated."""
    truth, members, species = SpeciesTruth.of(examples, names), sees.shape[1], len(names)
    random, generator = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
    spread = float(described.centres[:200].std())
    hidden = torch.randn(described.centres.shape[2], members * _UNITS, generator=generator) * 0.02
    weights = [hidden, torch.zeros(members * _UNITS), torch.zeros(members, species, _UNITS)]
    weights.append(torch.full((members, species), -4.0))
    optimiser = torch.optim.AdamW([one.requires_grad_() for one in weights], 3e-3, weight_decay=0.1)
    for step in range(steps):
        batch = random.integers(len(examples), size=_BATCH)
        units = (torch.from_numpy(described.centres[batch]) / spread @ hidden + weights[1]).relu()
        logs = torch.einsum("pgmu,msu->pgms", units.unflatten(2, (members, _UNITS)), weights[2]) + weights[3]
        expected = logs.clamp(*LOG_DENSITY_RANGE).exp().sum(1)
        counts = torch.from_numpy(truth.counts[batch, None])
        losses = torch.where(
            counts.isnan(), -(-(-expected).expm1()).log(), expected - counts.nan_to_num() * expected.log()
        )
        optimiser.zero_grad()
        (losses * torch.from_numpy(truth.is_asked[batch, None] & sees[batch, :, None])).mean().backward()
        optimiser.step()
        on_step(step + 1)
    arrays = [one.detach().numpy() for one in weights]
    ones = np.ones(species, np.float32)
    votes = np.full((members, species), 1 / members, np.float32)
    return SpeciesHead(arrays[0] / spread, arrays[1], arrays[2], arrays[3], votes, ones, 0 * ones, ones < 0)
