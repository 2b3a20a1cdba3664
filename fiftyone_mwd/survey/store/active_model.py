"""What a survey remembers about the model behind each field of scores."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

from pydantic import BaseModel, model_validator

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.model.folder import Model, read_examples, read_model
from fiftyone_mwd.model.imagenet_starter import IMAGENET_STARTER
from fiftyone_mwd.model.starter import STARTER, imagenet_starter, load_model
from fiftyone_mwd.scoring.records import Pass
from fiftyone_mwd.scoring.sightings import DEFAULT_GAP_SECONDS
from fiftyone_mwd.survey.store.columns import now
from fiftyone_mwd.training.queue import EVEN_ODDS

DEFAULT_EVERY = 10


class SightingRule(NamedTuple):
    threshold: float
    gap_seconds: float

    def __str__(self) -> str:
        return f"threshold={self.threshold}/gap={self.gap_seconds}"

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(*(float(part.partition("=")[2]) for part in text.split("/")))


class HeadOfSpecies(BaseModel, frozen=True):
    key: str
    threshold: float
    counts: bool
    threshold_set_at: datetime | None = None


class ActiveModel(BaseModel, frozen=True):
    model_id: str
    model_name: str
    model_folder: str
    imagenet_classes: tuple[int, ...] = ()
    animals: tuple[str, ...] = ()
    encoder_id: str | None = None
    threshold: float
    every: int = DEFAULT_EVERY
    gap_seconds: float = DEFAULT_GAP_SECONDS
    in_use_since: datetime | None = None
    threshold_set_at: datetime | None = None
    """When a person last chose it. Pictures that were reviewed by then may have swayed the choice."""
    species: tuple[HeadOfSpecies, ...] = ()
    """In the order of its card."""

    @model_validator(mode="before")
    @classmethod
    def _tell_the_starters_apart(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """Earlier releases stored theirs under the name that today's has."""
        is_earlier = stored.get("imagenet_classes") and stored.get("model_name") == STARTER
        return stored | {"model_name": IMAGENET_STARTER} if is_earlier else stored

    @classmethod
    def of(cls, model: Model, current: Self | None, remembered: Self | None = None) -> Self:
        """Keeps the current settings. A model brings its own threshold, or the one that it last had here."""
        return cls(
            model_id=model.id,
            model_name=model.card.name,
            model_folder=str(model.folder),
            imagenet_classes=model.card.imagenet_classes,
            animals=model.card.animals,
            encoder_id=model.encoder.id if model.encoder else None,
            threshold=remembered.threshold if remembered else model.card.threshold,
            every=current.every if current else DEFAULT_EVERY,
            gap_seconds=current.gap_seconds if current else DEFAULT_GAP_SECONDS,
            in_use_since=remembered.in_use_since if remembered else now(),
            species=remembered.species if remembered else (),
            threshold_set_at=remembered.threshold_set_at if remembered else None,
        )

    @property
    def is_starter(self) -> bool:
        return bool(self.animals or self.imagenet_classes)

    @property
    def advice(self) -> str | None:
        if not self.imagenet_classes:
            return None
        return f"A newer starter finds more small and faint animals: to score with it, sort with --model {STARTER}."

    @property
    def most_doubtful(self) -> float:
        """Where an answer teaches the most. A trained model's threshold lies below this, for the sake of recall."""
        return self.threshold if self.is_starter else EVEN_ODDS

    @property
    def sighting_rule(self) -> SightingRule:
        return SightingRule(self.threshold, self.gap_seconds)

    def shaped_by(self) -> frozenset[str]:
        """The media ids of the pictures that trained it or chose its threshold."""
        folder = Path(self.model_folder)
        parts, used = read_examples(folder) if self.model_folder else {}, ["train", "thinned", "held_out"]
        if parts.get("validation") and not read_model(folder).card.validation_is_independent:
            used.append("validation")
        return frozenset(key for part in used for key in parts.get(part, ()))

    def load(self) -> Model:
        folder = Path(self.model_folder)
        if not self.model_folder:
            raise MwdError(f"These files were scored by {self.model_name}. Name a model to score them with.")
        if folder.exists() or not self.is_starter:
            model = load_model(folder)
        else:
            model = imagenet_starter() if self.imagenet_classes else load_model(STARTER)
        narrowing = {"imagenet_classes": self.imagenet_classes, "animals": self.animals}
        return Model(model.card.model_copy(update=narrowing), model.folder)


@dataclass(frozen=True)
class RunKey:
    """Written to a file last, so that having it means that its pass is finished. Stills have no stride."""

    model_id: str
    precision: str
    every: int | None = None
    last_pass: Pass = "rest"

    def __str__(self) -> str:
        stride = f"/every={self.every}" if self.every else ""
        return f"{self.model_id}/{self.precision}{stride}" + (
            "" if self.is_complete else f"/pass={self.last_pass}"
        )

    @property
    def is_complete(self) -> bool:
        """Every Nth frame has been scored."""
        return self.last_pass == "rest"

    @classmethod
    @cache
    def parse(cls, text: str) -> Self:
        model_id, precision, *rest = text.split("/")
        parts = dict(part.split("=") for part in rest)
        every = int(parts["every"]) if "every" in parts else None
        return cls(model_id, precision, every, cast(Pass, parts.get("pass", "rest")))
