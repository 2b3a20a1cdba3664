"""The half of a model that is taught: it scores each group of a described picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from fiftyone_mwd.model.encoder import Descriptions

Floats = NDArray[np.float32]
_GROUPS_AT_ONCE = 1024  # as floats they then stay in the processor's cache


@dataclass(frozen=True)
class Head:
    """Layers with ReLU between them. A group's logit is the highest of the last layer's outputs."""

    layers: tuple[tuple[Floats, Floats], ...]
    """Each has its weights, inputs × outputs, and its biases."""

    @classmethod
    def linear(cls, weights: Floats, bias: float) -> Self:
        return cls(((weights[:, None].astype(np.float32), np.array([bias], np.float32)),))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Self:
        return cls(tuple((arrays[f"{n}.weight"], arrays[f"{n}.bias"]) for n in range(len(arrays) // 2)))

    def as_arrays(self) -> dict[str, Floats]:
        return {
            f"{number}.{name}": np.ascontiguousarray(values, np.float32)
            for number, layer in enumerate(self.layers)
            for name, values in zip(("weight", "bias"), layer, strict=True)
        }

    def narrowed(self, outputs: Sequence[int]) -> Self:
        weights, biases = self.layers[-1]
        return replace(self, layers=(*self.layers[:-1], (weights[:, outputs], biases[list(outputs)])))

    def logits(self, centres: NDArray[np.int8]) -> Floats:
        """Pictures × groups."""
        groups = centres.reshape(-1, centres.shape[-1])
        logits = np.empty(len(groups), np.float32)
        for start in range(0, len(groups), _GROUPS_AT_ONCE):
            values = groups[start : start + _GROUPS_AT_ONCE].astype(np.float32)
            for number, (weights, biases) in enumerate(self.layers):
                values = (np.maximum(values, 0) if number else values) @ weights + biases
            logits[start : start + _GROUPS_AT_ONCE] = values.max(1)
        return logits.reshape(centres.shape[:-1])

    def probabilities(self, described: Descriptions) -> Floats:
        return expit(self.logits(described.centres).max(1))

    def predict(self, described: Descriptions) -> tuple[Floats, Floats]:
        """The probabilities, and a heatmap for each."""
        of_groups = expit(self.logits(described.centres))
        return of_groups.max(1), described.spread(of_groups)

    def peak_embeddings(self, described: Descriptions) -> Floats:
        """A unit vector for what lies at each heatmap's peak, so it is alike for pictures that puzzle alike."""
        peaks = self.logits(described.centres).argmax(1)
        vectors = described.centres[np.arange(len(peaks)), peaks].astype(np.float32)
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)
