"""Fitting linear heads on frozen features, from labels that say whether, and seldom where."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

_BATCH = 128
_FIRST_POOLED_SHARE, _NARROWING_SHARE = 0.2, 0.7
_PICTURES_FOR_STATISTICS = 200
_TOTAL_VARIANCE = 768


@dataclass(frozen=True)
class HeadBank:
    """Several heads that were fitted side by side. `weights` is channels × heads."""

    weights: torch.Tensor
    biases: torch.Tensor

    def peak_logits(self, features: np.ndarray) -> NDArray[np.float32]:
        """Pictures × heads."""
        peaks = [(some.float() @ self.weights).amax(1) for some in torch.from_numpy(features).split(_BATCH)]
        return (torch.cat(peaks) + self.biases).numpy()


def fit_heads(
    features: np.ndarray,
    present: NDArray[np.bool_],
    sees: NDArray[np.bool_],
    penalties: Sequence[float],
    *,
    chances: NDArray[np.float64],
    steps: int,
    seed: int,
    may_be_animal: NDArray[np.bool_] | None = None,
    start_from: HeadBank | None = None,
    on_step: Callable[[int], None] = lambda step: None,
) -> HeadBank:
    """`features` is pictures × groups × channels. Each column of `sees` is a head, and says what it may learn from.

    A picture's logit is the mean of its best groups. Their number narrows to one over the steps, since the maximum
    alone would lock on to whatever group happened to lead at the start. `may_be_animal`, pictures × groups,
    rules groups out, so that a positive cannot be explained by a rope that all positives share.
    """
    random, groups = np.random.default_rng(seed), features.shape[1]
    drawn = random.permutation(len(present))[:_PICTURES_FOR_STATISTICS]
    some = torch.from_numpy(features[drawn]).flatten(0, 1).float()
    mean, spread = some.mean(0), (some.var(0).sum() / _TOTAL_VARIANCE).sqrt().clamp(min=1e-3)
    penalty = torch.tensor(penalties)
    allowed = np.ones(features.shape[:2], bool) if may_be_animal is None else may_be_animal
    weights, biases = torch.zeros(len(mean), len(penalty)), torch.zeros(len(penalty))
    if start_from:
        weights, biases = start_from.weights * spread, start_from.biases + mean @ start_from.weights
    # Each head's step size suits its penalty, which one optimiser can only do through a change of units.
    unit = 0.003 * penalty**-0.4
    scaled, biases = (weights / unit).requires_grad_(), biases.clone().requires_grad_()
    optimiser = torch.optim.Adam([{"params": [scaled], "lr": 1.0}, {"params": [biases], "lr": 0.02}])
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(1, 2 * (1 - step / steps)))
    for step in range(steps):
        batch, draws = np.unique(random.choice(len(present), _BATCH, p=chances), return_counts=True)
        weights = scaled * unit
        narrowing = 0 if start_from else max(0, 1 - step / steps / _NARROWING_SHARE)
        pooled = max(1, round((_FIRST_POOLED_SHARE * groups) ** narrowing)) if weights.any() else groups
        of_groups = (torch.from_numpy(features[batch]).float() @ weights - mean @ weights) / spread
        logits = _mean_of_best(of_groups, torch.from_numpy(allowed[batch, :, None]), pooled) + biases
        truth = torch.from_numpy(present[batch, None]).float()
        seen = torch.from_numpy(sees[batch] * draws[:, None]).float()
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
    final = (scaled * unit).detach() / spread
    return HeadBank(final, biases.detach() - mean @ final)


def _mean_of_best(of_groups: torch.Tensor, allowed: torch.Tensor, count: int) -> torch.Tensor:
    best = of_groups.masked_fill(~allowed, -torch.inf).topk(count, dim=1).values
    return best.nan_to_num(neginf=0).sum(1) / allowed.sum(1).clamp(max=count)


def calibration(logits: np.ndarray, present: np.ndarray) -> tuple[float, float]:
    """The penalty leaves logits near 0. This stretches them into probabilities, and never turns them round."""
    centre, spread = float(logits.mean()), max(float(logits.std()), 1e-6)
    fitted = LogisticRegression(C=3, class_weight="balanced").fit(
        (logits[:, None] - centre) / spread, present
    )
    slope = max(float(fitted.coef_[0, 0]), 0.5) / spread
    return slope, float(fitted.intercept_[0]) - slope * centre
