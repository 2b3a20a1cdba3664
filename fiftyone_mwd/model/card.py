"""The JSON card that says how to use a model's weights, and where they came from."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from fiftyone_mwd.model.encoder import PATCH

FORMAT_VERSION = 2
INDEPENDENT_VALIDATION = "validation_is_independent"
"""In a card's `training`: its validation pictures had no part in choosing its threshold."""
BORROWS_STARTER = "borrows_starter"
"""In a card's `training`: its head for any animal is the starter's, as too few pictures were empty."""


class Preprocessing(BaseModel):
    """The upright picture is resized to this without keeping its aspect ratio."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    width: int = Field(ge=28, le=2048)
    height: int = Field(ge=28, le=2048)
    colour: Literal["rgb", "grey"] = "rgb"

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height


class SpeciesCard(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    name: str
    threshold: float = Field(gt=0, lt=1)
    counts: bool = False
    """Whether it was taught counts or points, and so gives a count."""
    points: bool = False
    """Whether the counter knows it, which takes points on several pictures."""
    present: int = 0
    absent: int = 0
    """With `present`: the numbers of training pictures."""
    validation: dict[str, Any] | None = None
    """None if no validation picture shows the species."""
    validation_is_independent: bool = False
    """It was validated on pictures with and without the species, which had no part in choosing the threshold."""


class ModelCard(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format_version: int = FORMAT_VERSION
    name: str
    backbone: str = Field(pattern=r"^[a-z0-9_]+(\.[a-z0-9_]+)?$")
    """A timm name. The pattern keeps a card from pointing timm at a hub."""
    feature_blocks: tuple[int, ...] = ()
    """Of a transformer: the blocks whose outputs the head reads, side by side. By default the last."""
    preprocessing: Preprocessing
    pooling: Literal["max", "mean_then_softmax"]
    imagenet_classes: tuple[int, ...] = ()
    """With `mean_then_softmax`: the classes whose probabilities are summed."""
    outputs: tuple[str, ...] = ()
    """Of a model that is an encoder and a head: what each of the head's outputs finds."""
    animals: tuple[str, ...] = ()
    """Of the starter: the outputs that count."""
    threshold: float = Field(gt=0, lt=1)
    target: str | None = None
    parent: str | None = None
    training: dict[str, Any] | None = None
    metrics: dict[str, Any] | None = None
    species: tuple[SpeciesCard, ...] = ()
    """Those that have a head, in the order of its outputs."""
    unlearnt_species: dict[str, str] = {}
    """What each of the others still needs, such as "2 more pictures with it"."""

    @property
    def is_starter(self) -> bool:
        return bool(self.animals or self.imagenet_classes)

    @property
    def validation_is_independent(self) -> bool:
        return bool((self.training or {}).get(INDEPENDENT_VALIDATION))

    @property
    def species_of_counter(self) -> list[str]:
        return [species.name for species in self.species if species.points]

    @model_validator(mode="after")
    def _classes_fit_pooling(self) -> Self:
        if (self.pooling == "mean_then_softmax") != bool(self.imagenet_classes):
            raise ValueError("imagenet_classes go with the pooling mean_then_softmax, and only with it")
        if not all(0 <= index < 1000 for index in self.imagenet_classes):
            raise ValueError("imagenet_classes must lie in 0..999")
        if not set(self.animals) <= set(self.outputs):
            raise ValueError("animals must be among the outputs")
        if self.species and not self.outputs:
            raise ValueError("species go with an encoder's outputs")
        if len({species.name for species in self.species}) < len(self.species):
            raise ValueError("a species is listed twice")
        if self.outputs and any(side % PATCH for side in self.preprocessing.size):
            raise ValueError(f"an encoder's width and height must be multiples of {PATCH}")
        return self
