"""Our models as FiftyOne's `apply_model` and `compute_embeddings` take them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import fiftyone as fo
import numpy as np
from PIL import Image

from fiftyone_mwd.media.drawing import smooth_heatmap
from fiftyone_mwd.media.stills import resized, shrunk
from fiftyone_mwd.model import starter
from fiftyone_mwd.model.backends import Backend, choose_device
from fiftyone_mwd.model.encoder import Descriptions
from fiftyone_mwd.model.folder import Model
from fiftyone_mwd.scoring.records import as_bytes
from fiftyone_mwd.scoring.setup import plan_exact
from fiftyone_mwd.survey.store.scores import stored_probability


class FiftyOneModel(Model, fo.Model, fo.EmbeddingsMixin):
    """Labels a picture `present` or `low score`. The confidence is the probability of an animal, for either label."""

    media_type, ragged_batches, transforms, preprocess, config = "image", False, None, False, None
    has_embeddings = True

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(model.card, model.folder)

    def __reduce__(self) -> tuple[Any, ...]:
        """Worker processes get the plain model, and so need no FiftyOne."""
        return Model, (self.card, self.folder)

    @property
    def heatmaps(self) -> "HeatmapModel":
        """The same model, giving a heatmap in place of a label."""
        return HeatmapModel.of(self)

    def predict(self, picture: Any) -> fo.Label:
        return self.predict_all([picture])[0]

    def predict_all(self, pictures: Sequence[Any]) -> list[fo.Label]:
        probabilities = map(stored_probability, self._backend.predict(self._batch(pictures))[0])
        return [
            fo.Classification(label="present" if one >= self.card.threshold else "low score", confidence=one)
            for one in probabilities
        ]

    def embed(self, picture: Any) -> np.ndarray:
        return self.embed_all([picture])[0]

    def embed_all(self, pictures: Sequence[Any]) -> np.ndarray:
        """A unit vector for what lies at each heatmap's peak."""
        if self.encoder:
            return self.head.peak_embeddings(Descriptions(*self._backend.predict(self._batch(pictures))[2:]))
        return self._whole_network.peak_embeddings(self._batch(pictures))

    def _batch(self, pictures: Sequence[Any]) -> np.ndarray:
        images = (Image.fromarray(np.asarray(picture)).convert("RGB") for picture in pictures)
        return np.stack(
            [resized(shrunk(np.asarray(image), 2 * max(self.size)), self.size) for image in images]
        )

    @cached_property
    def _backend(self) -> Backend:
        return plan_exact(choose_device()).start(self)

    @cached_property
    def _whole_network(self) -> Any:
        return self.network()


class HeatmapModel(FiftyOneModel):
    def predict_all(self, pictures: Sequence[Any]) -> list[fo.Label]:
        heatmaps = as_bytes(self._backend.predict(self._batch(pictures))[1])
        sizes = ((shape[1], shape[0]) for shape in map(np.shape, pictures))
        return [fo.Heatmap(map=enlarged, range=[0, 255]) for enlarged in map(smooth_heatmap, heatmaps, sizes)]


def load_model(
    choice: starter.ModelChoice = starter.STARTER, *, animals: Sequence[str] | None = None
) -> FiftyOneModel:
    """`"starter"` or a model folder, for our verbs and FiftyOne's alike. `animals` narrows the starter."""
    return FiftyOneModel.of(starter.load_model(choice, animals=animals))
