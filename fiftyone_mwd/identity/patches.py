"""What a frozen DINOv2 sees in a picture."""

from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fiftyone_mwd.media.info import Picture
from fiftyone_mwd.media.stills import resized
from fiftyone_mwd.model.weights import DINOV2

_PATCH_PIXELS, _PATCHES = 14, 192
_SHORTEST, _LONGEST = 5, 38
_LOADING = Lock()


@dataclass(frozen=True)
class Patches:
    """Unit `features`, rows × columns × channels; the class token's `attention`, rows × columns."""

    features: NDArray[np.float32]
    attention: NDArray[np.float32]


def patches_of(picture: Picture, count: int = _PATCHES) -> Patches:
    """About `count` of them."""
    import torch

    with _LOADING:
        network = _network()
    height, width = picture.shape[:2]
    scale = np.sqrt(count / (height * width))
    rows, columns = (int(np.clip(round(side * scale), _SHORTEST, _LONGEST)) for side in (height, width))
    pixels = torch.from_numpy(resized(picture, (columns * _PATCH_PIXELS, rows * _PATCH_PIXELS))) / 255
    pixels = (pixels - torch.tensor(network.default_cfg["mean"])) / torch.tensor(network.default_cfg["std"])
    with torch.inference_mode():
        tokens = network._pos_embed(network.patch_embed(pixels.permute(2, 0, 1)[None]))
        tokens, last = network.blocks[:-1](tokens), network.blocks[-1]
        queries, keys, _ = (
            last.attn.qkv(last.norm1(tokens))[0].unflatten(1, (3, last.attn.num_heads, -1)).unbind(1)
        )
        attention = ((keys[1:] * queries[0]).sum(2) * last.attn.scale).softmax(0).mean(1)
        features = torch.nn.functional.normalize(network.norm(last(tokens))[0, 1:], dim=1)
    return Patches(features.numpy().reshape(rows, columns, -1), attention.numpy().reshape(rows, columns))


@cache
def _network() -> Any:
    from fiftyone_mwd.model.backbone import (
        load_backbone,  # brings in torch, which cached descriptors do without
    )

    return load_backbone(DINOV2, pretrained=True).eval()
