"""Fitting the 1×1 convolution on frozen features, from labels that say only whether, not where."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from scipy.special import expit

from fiftyone_mwd.model.folder import WEIGHTS, Model

Features = NDArray[np.float16]
"""Rows × columns × channels."""

_BATCH = 64
_FIRST_POOLED_SHARE, _LAST_POOLED_PATCHES, _NARROWING_SHARE = 0.1, 2, 0.7
_PICTURES_FOR_STATISTICS = 200


@dataclass(frozen=True)
class Head:
    weight: NDArray[np.float32]
    bias: float

    @classmethod
    def of(cls, model: Model) -> Self:
        with safe_open(model.folder / WEIGHTS, framework="numpy") as weights:
            return cls(
                weights.get_tensor("head.project.weight").ravel(),
                float(weights.get_tensor("head.project.bias")[0]),
            )

    def heatmap(self, features: Features) -> NDArray[np.float32]:
        return self.heatmap_and_embedding(features)[0]

    def heatmap_and_embedding(self, features: Features) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The embedding is a unit vector for what lies at the peak, so it is alike for pictures that puzzle alike."""
        patches = patches_of(features)
        logits = (patches * torch.from_numpy(self.weight)).sum(1) + self.bias
        embedding = torch.nn.functional.normalize(
            patches[logits.topk(min(3, len(logits))).indices].mean(0), dim=0
        )
        return expit(logits.numpy()).reshape(features.shape[:2]), embedding.numpy()


@dataclass(frozen=True)
class HeadBank:
    """Several heads that were fitted side by side. `weights` is channels × heads."""

    weights: torch.Tensor
    biases: torch.Tensor

    def peak_logits(self, features: Features) -> NDArray[np.float32]:
        return ((patches_of(features) @ self.weights).amax(0) + self.biases).numpy()


def patches_of(features: Features) -> torch.Tensor:
    return torch.from_numpy(features).flatten(0, 1).float()


def fit_heads(
    features_of: Callable[[int], Features],
    present: NDArray[np.bool_],
    sees: NDArray[np.bool_],
    penalties: Sequence[float],
    *,
    chances: NDArray[np.float64],
    steps: int,
    seed: int,
    start_from: HeadBank | None = None,
    on_step: Callable[[int], None] = lambda step: None,
) -> HeadBank:
    """Fits one head for each column of `sees`, which says which pictures it may learn from.

    Reading the features is the cost, so cross-validation comes nearly free. A picture's logit is the mean of
    its best patches. Their number narrows over the steps, since the maximum alone would lock on to
    whatever patch happened to lead at the start.
    """
    random = np.random.default_rng(seed)
    drawn = random.permutation(len(present))[:_PICTURES_FOR_STATISTICS]
    some = torch.cat([patches_of(features_of(index))[index % 7 :: 7] for index in drawn])
    mean, spread = some.mean(0), some.std(0).clamp(min=1e-3)
    penalty = torch.tensor(penalties)
    weights, biases = torch.zeros(len(mean), len(penalty)), torch.zeros(len(penalty))
    if start_from:
        weights, biases = start_from.weights * spread[:, None], start_from.biases + mean @ start_from.weights
    # Each head's step size suits its penalty, which one optimiser can only do through a change of units.
    unit = 0.003 * penalty**-0.4
    scaled, biases = (weights / unit).requires_grad_(), biases.clone().requires_grad_()
    optimiser = torch.optim.Adam([{"params": [scaled], "lr": 1.0}, {"params": [biases], "lr": 0.02}])
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(1, 2 * (1 - step / steps)))
    for step in range(steps):
        batch, weights = random.choice(len(present), _BATCH, p=chances), scaled * unit
        narrowing = 0 if start_from else max(0, 1 - step / steps / _NARROWING_SHARE)
        on_raw_features = weights.detach() / spread[:, None]
        pooled = torch.stack(
            [_best_patches(features_of(index), on_raw_features, narrowing) for index in batch]
        )
        logits = ((pooled - mean) / spread * weights.T).sum(2) + biases
        truth, seen = torch.from_numpy(present[batch, None]).float(), torch.from_numpy(sees[batch]).float()
        losses = torch.nn.functional.binary_cross_entropy_with_logits(
            logits, truth.expand_as(logits), reduction="none"
        )
        optimiser.zero_grad()
        (
            (losses * seen).sum(0) / seen.sum(0).clamp(min=1) + penalty * weights.square().sum(0)
        ).sum().backward()
        optimiser.step()
        schedule.step()
        on_step(step + 1)
    final = (scaled * unit).detach() / spread[:, None]
    return HeadBank(final, biases.detach() - mean @ final)


def _best_patches(features: Features, weights: torch.Tensor, narrowing: float) -> torch.Tensor:
    """For each head, the mean of the patches that it scores highest; of all while it has no opinion."""
    patches = patches_of(features)
    if not weights.any():
        return patches.mean(0).expand(weights.shape[1], -1)
    count = max(_LAST_POOLED_PATCHES, round((_FIRST_POOLED_SHARE * len(patches)) ** narrowing))
    best = (weights.T @ patches.T).topk(min(count, len(patches))).indices
    return torch.nn.functional.embedding_bag(best, patches, mode="mean")
