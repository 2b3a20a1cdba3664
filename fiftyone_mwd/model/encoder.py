"""The half of a model that no round changes: it describes a picture in about 8 KB. Naming one needs no torch."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.files import cache_folder, sha256_of, written_whole
from fiftyone_mwd.media.info import Size
from fiftyone_mwd.model.weights import DINOV2, pretrained_weights

if TYPE_CHECKING:
    from fiftyone_mwd.model.encoder_network import EncoderNetwork

SHIPPED = Path(__file__).with_name("shipped")
BASIS = SHIPPED / "basis.safetensors"
PATCH, COMPONENTS = 14, 256
BLOCKS = (8, 11)  # the last knows best what a thing is, and the ninth where it is
SMALL, LARGE = (266, 196), (518, 378)
_GROUPS, _PATCHES = 32, 266


@dataclass(frozen=True)
class Descriptions:
    """Of some pictures. Patches that look alike form a group, and each group has a vector."""

    centres: NDArray[np.int8]
    """Pictures × groups × components. Distances between them are true to the network's own features."""
    members: NDArray[np.int16]
    """Pictures × rows × columns: the group of each patch."""

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*((part.centres, part.members) for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.centres)

    def __getitem__(self, pictures: Any) -> "Descriptions":
        """Takes a slice, a mask or a list of indices."""
        return Descriptions(self.centres[pictures], self.members[pictures])

    def spread(self, values: np.ndarray) -> np.ndarray:
        """From a value for each group to one for each patch."""
        return values[np.arange(len(self))[:, None, None], self.members]

    def gathered(self, values: np.ndarray) -> np.ndarray:
        """From a value for each patch to the sum for each group."""
        pictures, groups = self.centres.shape[:2]
        homes = self.members + groups * np.arange(pictures)[:, None, None]
        sums = np.bincount(homes.ravel(), np.broadcast_to(values, homes.shape).ravel(), pictures * groups)
        return sums.reshape(pictures, groups)


def group_count(patches: int) -> int:
    return min(patches, max(_GROUPS, round(patches * _GROUPS / _PATCHES)))


@dataclass(frozen=True)
class Encoder:
    weights: Path
    size: Size
    merges: bool = True
    """If not, each patch is a group of its own. That is slower and far bigger, and serves counting."""

    @classmethod
    def standard(cls, size: Size = SMALL) -> Self:
        """DINOv2's published weights, downloaded on first use, with the basis that comes with this package."""
        weights = cache_folder() / f"encoder-{sha256_of(BASIS)[:12]}.safetensors"
        if not weights.exists():
            backbone = {
                f"backbone.{name}": one for name, one in load_file(pretrained_weights(DINOV2)).items()
            }
            with written_whole(weights, tidy=True) as draft:
                draft.write_bytes(save(backbone | load_file(BASIS)))
        return cls(weights, size)

    @property
    def for_counting(self) -> "Encoder":
        """Unmerged, and with twice the detail up to the large size."""
        width, height = (max(side, min(2 * side, most)) for side, most in zip(self.size, LARGE, strict=True))
        return Encoder(self.weights, (width, height), merges=False)

    @cached_property
    def id(self) -> str:
        """Equal for encoders whose descriptions can lie in one index."""
        status = self.weights.stat()
        values = _values_hash(self.weights, status.st_ino, status.st_ctime_ns)
        return f"{values}-{self.size[0]}x{self.size[1]}{'' if self.merges else '-patches'}"

    @property
    def grid(self) -> tuple[int, int]:
        """The rows and columns of patches."""
        return self.size[1] // PATCH, self.size[0] // PATCH

    @property
    def bytes_per_picture(self) -> int:
        patches = self.grid[0] * self.grid[1]
        return (group_count(patches) if self.merges else patches) * COMPONENTS + 2 * patches

    def network(self) -> "EncoderNetwork":
        from safetensors.torch import load_file as load_tensors

        from fiftyone_mwd.model.encoder_network import EncoderNetwork

        network = EncoderNetwork(merges=self.merges)
        try:
            network.load_state_dict(load_tensors(self.weights))
        except RuntimeError as error:
            raise MwdError(f"{self.weights} does not hold an encoder: {str(error)[:300]}") from error
        return network.eval()


@lru_cache
def _values_hash(weights: Path, *stamp: int) -> str:
    """Not of the file, since another release of safetensors may lay it out differently, and orphan an index."""
    digest = hashlib.sha256()
    for _, values in sorted(load_file(weights).items()):
        digest.update(values.data)
    return digest.hexdigest()[:12]
