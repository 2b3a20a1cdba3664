"""Fitting the members of a species head side by side, from names, counts and points."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from fiftyone_mwd.model.encoder import COMPONENTS, Descriptions
from fiftyone_mwd.model.species_head import LEAST_DENSITY, SpeciesHead, inputs_of
from fiftyone_mwd.training.species_truth import SpeciesTruth, on_patches

_UNITS = 48
_RATE, _BIAS_RATE, _DECAY, _WARM_UP_STEPS = 5e-3, 2.5e-2, 0.3, 10
_DROPPED_SHARE = 0.1
_PRESENCE_WEIGHT, _SHARED_WEIGHT, _SHAPE_WEIGHT = 3, 2, 1
_PRESENCE_MARGIN = 3  # one animal is then clearly present, so presence does not inflate counts
_GROUPS_FOR_STATISTICS = 20_000


def fit_members(
    described: Descriptions,
    truth: SpeciesTruth,
    sees: NDArray[np.bool_],
    *,
    steps: int,
    batch_size: int,
    seed: int,
    on_step: Callable[[int], None],
) -> SpeciesHead:
    """`sees`, pictures × members, says what each may learn from. The head is not yet calibrated."""
    members, species, groups = sees.shape[1], truth.counts.shape[1], described.centres.shape[1]
    random = np.random.default_rng(seed)
    mean, scale = _scaling(
        inputs_of(described[random.permutation(len(sees))[: 1 + _GROUPS_FOR_STATISTICS // groups]])
    )
    hidden = _parameter(random.normal(0, 0.02, (members * _UNITS, len(mean))))
    # The last output is added to each species that has points, so what one teaches of animals in general serves
    # the others. Names alone would make it fire on scenery.
    sharing = torch.zeros(species, 1)
    sharing[sorted({column for _, column in truth.points})] = _SHARED_WEIGHT
    outputs = _parameter(random.normal(0, 0.02, (members, species + 1, _UNITS)))
    hidden_bias = _parameter(np.zeros(members * _UNITS))
    output_bias = _parameter(np.full((members, species), -1 - np.log(groups)))
    descend = _descent([hidden, outputs], [hidden_bias, output_bias], steps)
    on_groups, chances = _points_on_groups(described, truth), _chances_of(truth)

    def output() -> Tensor:
        return outputs[:, :-1] + sharing * outputs[:, -1:]

    for step in range(steps):
        batch = random.choice(len(sees), batch_size, p=chances)
        is_kept = random.random((batch_size, 1, len(mean))) > _DROPPED_SHARE
        kept = is_kept / np.float32(1 - _DROPPED_SHARE)
        inputs = torch.from_numpy((inputs_of(described[batch]) - mean) * (scale * kept)).flatten(0, 1)
        units = torch.addmm(hidden_bias[:, None], hidden, inputs.T).relu().unflatten(0, (members, _UNITS))
        densities = (
            functional.softplus(torch.baddbmm(output_bias[..., None], output(), units)) + LEAST_DENSITY
        )
        losses = _losses(densities.unflatten(2, (batch_size, groups)), truth, on_groups, batch)
        descend((losses * torch.from_numpy(sees[batch].T[:, None] & truth.is_asked[batch].T)).mean())
        on_step(step + 1)
    weights = hidden.detach().numpy() * scale
    return SpeciesHead(
        hidden=weights,
        hidden_bias=hidden_bias.detach().numpy() - weights @ mean,
        output=output().detach().numpy(),
        output_bias=output_bias.detach().numpy(),
        votes=np.full((members, species), 1 / members, np.float32),
        slope=np.ones(species, np.float32),
        offset=np.zeros(species, np.float32),
        is_counted=np.zeros(species, bool),
    )


def _losses(densities: Tensor, truth: SpeciesTruth, on_groups: np.ndarray, batch: np.ndarray) -> Tensor:
    """Members × species × pictures. Animals fall on groups as a Poisson process, of which a label tells more or less.

    A name tells that there is at least one, a count how many, and points also where.
    """
    counts, is_present = torch.from_numpy(truth.counts[batch].T), torch.from_numpy(truth.is_present[batch].T)
    totals, known = densities.sum(3), counts.nan_to_num()
    logs, points = totals.log(), torch.from_numpy(on_groups[batch]).float().transpose(0, 1)
    of_name = -(-(-totals).expm1()).log()
    of_count = totals - known * logs
    of_places = points.sum(2) * logs - (points * densities.log()).sum(3) if truth.points else 0
    # The root keeps one shoal from outweighing many lone animals.
    poisson = torch.where(counts.isnan(), of_name, (of_count + of_places) / known.clamp(min=1).sqrt())
    presence = logs + _PRESENCE_MARGIN
    return poisson + _PRESENCE_WEIGHT * functional.softplus(torch.where(is_present, -presence, presence))


def _points_on_groups(described: Descriptions, truth: SpeciesTruth) -> np.ndarray:
    """Pictures × species × groups."""
    on_groups = np.zeros((*truth.counts.shape, described.centres.shape[1]), np.int16)
    for (picture, species), points in truth.points.items():
        one = described[picture : picture + 1]
        on_groups[picture, species] = one.gathered(on_patches(points, one.members.shape[1:]))[0]
    return on_groups


def _scaling(inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each input's mean, and a factor that lifts the faint components halfway to the strong ones."""
    values = inputs.reshape(-1, inputs.shape[-1]).astype(np.float32)
    spread = values.std(0).clip(min=1e-2)
    scale = _SHAPE_WEIGHT / spread
    scale[:COMPONENTS] = 1 / np.sqrt(spread[:COMPONENTS] * spread[:COMPONENTS].mean())
    return values.mean(0), scale


def _chances_of(truth: SpeciesTruth) -> np.ndarray:
    """Half of the draws go to all pictures alike, and half to each species alike, so that a rare one is met."""
    by_species = (truth.is_present / truth.is_present.sum(0).clip(min=1)).mean(1)
    chances = by_species + 1 / len(by_species)
    return chances / chances.sum()


def _descent(weights: Iterable[Tensor], biases: Iterable[Tensor], steps: int) -> Callable[[Tensor], None]:
    """A function that takes one of the steps, down the gradient of a loss."""
    sets: list[dict[str, Any]] = [
        {"params": weights},
        {"params": biases, "lr": _BIAS_RATE, "weight_decay": 0},
    ]
    optimiser = torch.optim.AdamW(sets, _RATE, weight_decay=_DECAY)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(1, (step + 1) / _WARM_UP_STEPS, 2 * (1 - step / steps))
    )

    def descend(loss: Tensor) -> None:
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()

    return descend


def _parameter(values: np.ndarray) -> Tensor:
    return torch.tensor(values, dtype=torch.float32, requires_grad=True)
