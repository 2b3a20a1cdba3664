"""What a survey remembers about the model behind each output field."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from fiftyone_mwd.model.folder import Model
from fiftyone_mwd.model.starter import STARTER, load_model
from fiftyone_mwd.scoring.sightings import DEFAULT_GAP_SECONDS
from fiftyone_mwd.training.queue import EVEN_ODDS

DEFAULT_EVERY = 10


class Output(BaseModel, frozen=True):
    model_id: str
    model_name: str
    model_folder: str
    imagenet_classes: tuple[int, ...] = ()
    threshold: float
    every: int = DEFAULT_EVERY
    gap_seconds: float = DEFAULT_GAP_SECONDS

    @classmethod
    def of(cls, model: Model, earlier: Self | None) -> Self:
        """Keeps the earlier settings, except that a new model brings its own threshold."""
        same_model = earlier is not None and earlier.model_id == model.id
        return cls(
            model_id=model.id,
            model_name=model.card.name,
            model_folder=str(model.folder),
            imagenet_classes=model.card.imagenet_classes,
            threshold=earlier.threshold if earlier and same_model else model.card.threshold,
            every=earlier.every if earlier else DEFAULT_EVERY,
            gap_seconds=earlier.gap_seconds if earlier else DEFAULT_GAP_SECONDS,
        )

    @property
    def is_starter(self) -> bool:
        return bool(self.imagenet_classes)

    @property
    def most_doubtful(self) -> float:
        """Where an answer teaches the most. A trained model's threshold lies below this, for the sake of recall."""
        return self.threshold if self.is_starter else EVEN_ODDS

    @property
    def sighting_rule(self) -> str:
        return f"threshold={self.threshold}/gap={self.gap_seconds}"

    def load_model(self) -> Model:
        folder = Path(self.model_folder)
        model = load_model(STARTER if self.is_starter and not folder.exists() else folder)
        return Model(model.card.model_copy(update={"imagenet_classes": self.imagenet_classes}), model.folder)


def threshold_and_gap(sighting_rule: str) -> tuple[float, float]:
    threshold, gap_seconds = (float(part.partition("=")[2]) for part in sighting_rule.split("/"))
    return threshold, gap_seconds


@dataclass(frozen=True)
class RunKey:
    """Written to a file last, so that having it means being finished. Stills have no stride."""

    model_id: str
    precision: str
    every: int | None = None

    def __str__(self) -> str:
        return f"{self.model_id}/{self.precision}" + (f"/every={self.every}" if self.every else "")

    @classmethod
    def parse(cls, text: str) -> Self:
        model_id, precision, *stride = text.split("/")
        return cls(model_id, precision, int(stride[0].removeprefix("every=")) if stride else None)
