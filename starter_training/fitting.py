"""Fits the head. One for each fold, which never sees that fold, is fitted beside the one that sees them all."""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch.nn.functional import dropout, max_pool2d, one_hot, softplus
from torch.utils.data import DataLoader

from fiftyone_mwd.model.encoder import COMPONENTS
from fiftyone_mwd.model.head import Head
from fiftyone_mwd.model.starter import OUTPUTS
from fiftyone_mwd.workers.pool import usable_cores
from starter_training.photos import FOLDS, KINDS

_COUNTS_FOR = {
    "sharks": ("sharks", "fish"),
    "rays": ("rays", "fish"),
    "vertebrate": ("fish",),
}


@dataclass(frozen=True)
class Settings:
    hidden: tuple[int, ...] = (512,)
    steps: int = 1000
    batch: int = 512
    learning_rate: float = 3e-3
    weight_decay: float = 2
    noise: float = 0.6
    dropout: float = 0.2
    place_weight: float = 1
    """Of the loss on each group, which puts the heatmap on the animal."""
    unseen: float = 0.05
    """The share of animals that are taken to be too well hidden to learn from."""
    rival_weight: float = 0.15
    """Of other kinds of animal. It is low, so that an animal too faint to name counts for every likely kind."""


@dataclass(frozen=True)
class Lessons:
    """For each scene, and each of its groups."""

    centres: torch.Tensor
    shares: torch.Tensor
    """Of the group, how much each kind covers."""
    is_near: torch.Tensor
    """Whether the group touches an animal or its surroundings."""
    folds: torch.Tensor


@torch.no_grad()
def lessons_from(scenes, network):
    device, parts = network.mean.device, []
    for batch in DataLoader(scenes, batch_size=128, num_workers=usable_cores() - 1):
        pictures, shares, folds = (one.to(device) for one in batch)
        centres, members = network(pictures)
        members, shares = one_hot(members.flatten(1).long(), centres.shape[1]).float().mT, shares / 255
        near = max_pool2d(shares.sum(3), 3, 1, 1).flatten(1)[..., None]
        of_groups = members @ shares.flatten(1, 2) / members.sum(2, keepdim=True)
        parts.append((centres, of_groups, (members @ near)[..., 0] > 0, folds))
    return Lessons(*map(torch.cat, zip(*parts, strict=True)))


def fit_heads(lessons, settings):
    """A head for each held-out fold, and last the one that learnt from all."""
    torch.manual_seed(0)
    device, count = lessons.centres.device, FOLDS + 1
    spread = lessons.centres[:2000].float().std((0, 1))
    scale = (spread * spread.mean()).rsqrt()  # half way to whitening
    layers = [
        (torch.randn(count, m, n, device=device) / m**0.5, torch.zeros(count, 1, n, device=device))
        for m, n in pairwise((COMPONENTS, *settings.hidden, len(OUTPUTS)))
    ]
    values = [one.requires_grad_() for layer in layers for one in layer]
    optimiser = torch.optim.AdamW(values, weight_decay=settings.weight_decay)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, settings.learning_rate, settings.steps, pct_start=0.1
    )
    counts = [[name in (OUTPUTS[0], *_COUNTS_FOR.get(kind, [kind])) for name in OUTPUTS] for kind in KINDS]
    counts = torch.tensor(counts, device=device).float()
    for chosen in torch.randint(len(lessons.folds), (settings.steps, settings.batch), device=device):
        groups = lessons.centres[chosen] * scale
        logits = (groups + settings.noise * torch.randn_like(groups)).flatten(0, 1).expand(count, -1, -1)
        for number, (weights, biases) in enumerate(layers):
            logits = biases.baddbmm(dropout(logits.relu(), settings.dropout) if number else logits, weights)
        losses = _losses(
            logits.unflatten(1, groups.shape[:2]),
            lessons.shares[chosen] @ counts,
            lessons.is_near[chosen],
            settings,
        )
        optimiser.zero_grad()
        (losses * (lessons.folds[chosen] != torch.arange(count, device=device)[:, None])).mean().backward()
        optimiser.step()
        schedule.step()
    layers[0] = (layers[0][0] * scale[:, None], layers[0][1])
    return [
        Head(tuple((w[n].numpy(force=True), b[n, 0].numpy(force=True)) for w, b in layers))
        for n in range(count)
    ]


def _losses(logits, shares, is_near, settings):
    """Heads × scenes. `logits` are heads × scenes × groups × outputs, and `shares` lack the heads."""
    most = shares.amax(1, keepdim=True)
    is_shown, has_animal = most[:, 0] > 0, most[:, 0, :1] > 0
    on_animal = logits.masked_fill(shares < 0.25 * most, -30).amax(2)
    alarm = softplus(logits.amax(2)) * torch.where(has_animal, settings.rival_weight, 1)
    found = torch.where(
        is_shown, -(settings.unseen + (1 - settings.unseen) * on_animal.sigmoid()).log(), alarm
    )
    inside, outside = shares > 0.6, ~is_near[..., None] & has_animal[:, None]
    placed = sum(
        (softplus(sign * logits) * where).sum(2) / where.sum(1).clamp(min=1)
        for sign, where in ((-1, inside), (1, outside))
    )
    losses = found + settings.place_weight * placed
    return losses[..., 0] + losses[..., 1:].mean(2)
