"""The networks that describe pictures, for scoring, training and identifying alike."""

from typing import Any

import timm
from safetensors.torch import load_file
from torch import nn

from fiftyone_mwd.model.weights import pretrained_weights


def is_transformer(timm_name: str) -> bool:
    return timm_name.startswith("vit_")


def load_backbone(timm_name: str, *, pretrained: bool) -> Any:
    """Without its classifier, and for pictures of any size."""
    options = {"dynamic_img_size": True} if is_transformer(timm_name) else {}
    backbone = timm.create_model(timm_name, num_classes=0, **options)
    if timm_name.startswith("vgg"):
        backbone.pre_logits = nn.Identity()  # the top, which holds most of VGG's weights
    if pretrained:
        load_published_weights(backbone, timm_name)
    return backbone


def load_published_weights(layers: nn.Module, timm_name: str, *, prefix: str = "") -> None:
    """`prefix` is where these layers lie in the published network."""
    weights = load_file(pretrained_weights(timm_name))
    layers.load_state_dict(
        {name: weights[prefix + name] for name in layers.state_dict() if prefix + name in weights},
        strict=True,
    )
