"""The localising network: backbone → 1×1 convolution → heatmap → pooling → probability."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fiftyone_mwd.model.backbone import is_transformer, load_backbone, load_published_weights
from fiftyone_mwd.model.card import ModelCard

_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_LUMA = (0.299, 0.587, 0.114)


def _per_channel(values: tuple[float, ...]) -> Tensor:
    return torch.tensor(values).view(1, -1, 1, 1)


class Stem(nn.Module):
    """From bytes to the backbone's input. Grey pictures pass a trainable 1×1 convolution to three channels."""

    mean: Tensor
    std: Tensor
    luma: Tensor

    def __init__(self, *, grey: bool) -> None:
        super().__init__()
        self.register_buffer("mean", _per_channel(_IMAGENET_MEAN) * 255, persistent=False)
        self.register_buffer("std", _per_channel(_IMAGENET_STD) * 255, persistent=False)
        self.register_buffer("luma", _per_channel(_LUMA) / 255, persistent=False)
        self.from_grey = nn.Conv2d(1, 3, 1) if grey else None
        if self.from_grey is not None:
            # It starts as ImageNet's normalisation, which is what the backbone was trained on.
            self.from_grey.load_state_dict(
                {"weight": (255 / self.std).view(3, 1, 1, 1), "bias": (-self.mean / self.std).view(3)}
            )

    def forward(self, pictures: Tensor) -> Tensor:
        values = pictures.permute(0, 3, 1, 2).to(self.mean.dtype)
        if self.from_grey is None:
            return (values - self.mean) / self.std
        return self.from_grey(nn.functional.conv2d(values, self.luma))


class MaximumHead(nn.Module):
    """The probability is the heatmap's maximum, so the answer always has a place."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.project = nn.Conv2d(channels, 1, 1)

    def logits(self, features: Tensor) -> Tensor:
        return self.project(features)[:, 0]

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        heatmaps = self.logits(features).sigmoid()
        return heatmaps.amax((1, 2)), heatmaps


class ImageNetHead(nn.Module):
    """Pools first, as the classifier was trained to, and sums the probabilities of some classes.

    The heatmap is those classes' activation, each weighted by how likely it is, and scaled so that
    its maximum is the probability.
    """

    classes: Tensor

    def __init__(self, channels: int, classes: tuple[int, ...]) -> None:
        super().__init__()
        self.classifier = nn.Linear(channels, 1000)
        self.register_buffer("classes", torch.tensor(classes), persistent=False)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.classifier(features.mean((2, 3)))
        probabilities = logits.softmax(1)[:, self.classes].sum(1).clamp(max=1)
        kernels = logits[:, self.classes].softmax(1) @ self.classifier.weight[self.classes]
        activation = (features * kernels[:, :, None, None]).sum(1)
        # Open water excites these classes a little everywhere; what stands out above it is the animal.
        activation = activation - activation.mean((1, 2), keepdim=True)
        scaled = activation.relu() / activation.amax((1, 2), keepdim=True).clamp(min=1e-6)
        return probabilities, scaled * probabilities[:, None, None]


class Localiser(nn.Module):
    """Takes bytes, batch × height × width × RGB. Gives probabilities and heatmaps, both in 0..1."""

    def __init__(self, card: ModelCard, *, pretrained: bool = False) -> None:
        super().__init__()
        self.stem = Stem(grey=card.preprocessing.colour == "grey")
        self._is_transformer = is_transformer(card.backbone)
        self.backbone = load_backbone(card.backbone, pretrained=pretrained)
        self._blocks = list(card.feature_blocks or [-1]) if self._is_transformer else []
        channels = self.backbone.num_features * max(1, len(self._blocks))
        self.head = (
            MaximumHead(channels) if card.pooling == "max" else ImageNetHead(channels, card.imagenet_classes)
        )

    def features(self, pictures: Tensor) -> Tensor:
        if not self._is_transformer:
            return self.backbone.forward_features(self.stem(pictures))
        grids = self.backbone.forward_intermediates(
            self.stem(pictures), self._blocks, norm=True, intermediates_only=True
        )
        return torch.cat(grids, 1)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        return self.head(self.features(pictures).float())

    @torch.inference_mode()
    def peak_embeddings(self, pictures: np.ndarray) -> np.ndarray:
        features = self.features(torch.from_numpy(pictures))
        peaks = self.head(features)[1].flatten(1).argmax(1)
        return nn.functional.normalize(features.flatten(2)[torch.arange(len(peaks)), :, peaks]).numpy()


def pretrained_network(card: ModelCard) -> Localiser:
    """The card's network with the published backbone, and the published classifier if it has that head."""
    network = Localiser(card, pretrained=True)
    if isinstance(network.head, ImageNetHead):
        load_published_weights(network.head.classifier, card.backbone, prefix="fc.")
    return network.eval()


class _Pointwise(nn.Module):
    """A linear layer on tokens, as a 1×1 convolution."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(linear.weight.detach()[:, :, None, None]), linear.bias

    def forward(self, tokens: Tensor) -> Tensor:
        row = tokens.unsqueeze(1).permute(0, 3, 1, 2)
        return nn.functional.conv2d(row, self.weight, self.bias).permute(0, 2, 3, 1).squeeze(1)


def prepared_for_openvino(network: Any, size: tuple[int, int]) -> nn.Module:
    """The same sums, for pictures of this width and height only."""
    if hasattr(network.backbone, "pos_embed"):
        # OpenVINO would resample the positions a little differently.
        network.backbone.set_input_size(size[::-1])
    # On many CPUs its int8 is fast for convolutions, and slower than float32 for linear layers.
    for name, layer in list(network.backbone.named_modules()):
        if isinstance(layer, nn.Linear):
            network.backbone.set_submodule(name, _Pointwise(layer))
    return network
