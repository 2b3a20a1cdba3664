"""The encoder's network: frozen DINOv2, which merges alike patches on its way until a few groups are left.

Most of an underwater picture is water or reef that repeats itself, so merging spares two fifths of the work. What is
unlike its surroundings is merged last.
"""

import torch
from torch import Tensor, nn

from fiftyone_mwd.model.backbone import load_backbone
from fiftyone_mwd.model.encoder import BLOCKS, COMPONENTS, group_count
from fiftyone_mwd.model.network import Stem
from fiftyone_mwd.model.weights import DINOV2

_GROUPS_AFTER_BLOCK = {3: 7.0, 4: 5.8, 5: 4.75, 6: 3.8, 7: 3.05, 8: 2.45, 9: 1.9, 10: 1.4, 11: 1.0}
"""As multiples of the number that is left at the end."""


class EncoderNetwork(nn.Module):
    """Takes bytes, batch × height × width × RGB. Gives the two arrays of `Descriptions`."""

    mean: Tensor
    basis: Tensor

    def __init__(self, *, pretrained: bool = False, merges: bool = True) -> None:
        super().__init__()
        self.merges = merges
        self.stem, self.backbone = Stem(grey=False), load_backbone(DINOV2, pretrained=pretrained)
        channels = self.backbone.num_features * len(BLOCKS)
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("basis", torch.zeros(channels, COMPONENTS))

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        features, members = self.features(pictures)
        centres = ((features - self.mean) @ self.basis).round().clamp(-127, 127)
        return centres.to(torch.int8), members.to(torch.int16)

    def features(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Each group's features, and the group of each patch, as batch × rows × columns."""
        backbone = self.backbone
        rows, columns = (int(side) // backbone.patch_embed.patch_size[0] for side in pictures.shape[1:3])
        tokens = backbone._pos_embed(backbone.patch_embed(self.stem(pictures)))  # the class token comes first
        count, sizes, weights = rows * columns, torch.ones_like(tokens[:, 1:, 0]), None
        members = torch.arange(count, device=tokens.device).expand(len(pictures), -1)
        features: list[Tensor] = []
        for number, block in enumerate(backbone.blocks):
            tokens = tokens + block.ls1(block.attn(block.norm1(tokens), attn_mask=weights))
            wanted = round(group_count(rows * columns) * _GROUPS_AFTER_BLOCK.get(number, count))
            if self.merges and wanted < count:
                joins = _joined(tokens[:, 1:], count, wanted)
                shares = (joins[:, None] == torch.arange(wanted, device=joins.device)[:, None]) * sizes[
                    :, None
                ]
                count, sizes, members = wanted, shares.sum(2), joins.gather(1, members)
                shares = shares / sizes[..., None]
                tokens = torch.cat([tokens[:, :1], shares @ tokens[:, 1:]], 1)
                features = [shares @ earlier for earlier in features]
                # A group draws the attention that its patches would have drawn together.
                weights = nn.functional.pad(sizes.log(), (1, 0))[:, None, None]
            tokens = tokens + block.ls2(block.mlp(block.norm2(tokens)))
            if number in BLOCKS:
                features.append(backbone.norm(tokens[:, 1:]))
        return torch.cat(features, 2), members.reshape(-1, rows, columns)


def _joined(groups: Tensor, count: int, wanted: int) -> Tensor:
    """Each group's number once `wanted` are left. Of the even ones, those most like an odd one join it."""
    directions = nn.functional.normalize(groups, dim=2)
    likeness, nearest = (directions[:, ::2] @ directions[:, 1::2].transpose(1, 2)).max(2)
    leaves = likeness.argsort(1, descending=True).argsort(1) < count - wanted
    places = torch.arange(count, device=groups.device)
    leaves = leaves[:, places // 2] & (places % 2 == 0)
    homes = torch.where(leaves, 2 * nearest[:, places // 2] + 1, places)
    return ((~leaves).long().cumsum(1) - 1).gather(1, homes)
