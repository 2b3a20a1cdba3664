"""Model folders: a JSON card beside a whole network's weights, or an encoder's and a head's. None imports torch."""

import hashlib
import json
import shutil
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from fiftyone_mwd.errors import MwdError, faults_of
from fiftyone_mwd.files import read_json, read_versioned_json, sha256_of, written_whole
from fiftyone_mwd.media.info import Size
from fiftyone_mwd.model.card import FORMAT_VERSION, ModelCard, Preprocessing
from fiftyone_mwd.model.encoder import BLOCKS, COMPONENTS, Descriptions, Encoder
from fiftyone_mwd.model.head import Head
from fiftyone_mwd.model.species_head import SpeciesHead
from fiftyone_mwd.model.weights import DINOV2

if TYPE_CHECKING:
    from fiftyone_mwd.model.network import Localiser

CARD, WEIGHTS, EXAMPLES = "card.json", "model.safetensors", "examples.json"
ENCODER, SPECIES, COUNTER = "encoder.safetensors", "species.safetensors", "counter.safetensors"
_FIELDS_THAT_CHANGE_SCORES = {"backbone", "feature_blocks", "preprocessing", "pooling", "imagenet_classes"}


@dataclass(frozen=True)
class Model:
    card: ModelCard
    folder: Path

    @cached_property
    def id(self) -> str:
        """Equal for models that give the same scores, wherever they lie and whatever their threshold."""
        settings = self.card.model_dump_json(include=_FIELDS_THAT_CHANGE_SCORES)
        settings += f"{self.encoder.id}{self.card.animals}" if self.encoder else ""
        if self.card.species:
            settings += f"{_hash_of(self.folder / SPECIES)}{[one.name for one in self.card.species]}"
        return hashlib.sha256(f"{_hash_of(self.folder / WEIGHTS)}{settings}".encode()).hexdigest()[:12]

    @property
    def size(self) -> Size:
        return self.card.preprocessing.size

    @cached_property
    def encoder(self) -> Encoder | None:
        """None for a whole network, which keeps no index."""
        return Encoder(self.folder / ENCODER, self.size) if self.card.outputs else None

    @cached_property
    def head(self) -> Head:
        card = self.card
        try:
            head = Head.from_arrays(load_file(self.folder / WEIGHTS))
            head = head.narrowed([card.outputs.index(name) for name in card.animals or card.outputs])
            head.logits(np.zeros((1, 1, COMPONENTS), np.int8))
        except (LookupError, ValueError) as error:
            raise MwdError(f"The weights in {self.folder} do not fit its card: {error}") from error
        return head

    @cached_property
    def species_head(self) -> SpeciesHead | None:
        return self._species_head_in(SPECIES, len(self.card.species))

    @cached_property
    def counter(self) -> SpeciesHead | None:
        """For the card's `species_of_counter`, on what `encoder.for_counting` describes."""
        return self._species_head_in(COUNTER, len(self.card.species_of_counter))

    def _species_head_in(self, name: str, species: int) -> SpeciesHead | None:
        if not species:
            return None
        try:
            head = SpeciesHead(**load_file(self.folder / name))
            blank = Descriptions(np.zeros((1, 1, COMPONENTS), np.int8), np.zeros((1, 1, 1), np.int16))
            head.predict(blank).probabilities.reshape(species)
        except (TypeError, ValueError) as error:
            raise MwdError(f"The weights in {self.folder / name} do not fit their card: {error}") from error
        return head

    @property
    def examples(self) -> dict[str, list[str]]:
        return read_examples(self.folder)

    def network(self) -> "Localiser":
        from safetensors.torch import load_file as load_tensors

        from fiftyone_mwd.model.network import Localiser

        try:
            network = Localiser(self.card)
            network.load_state_dict(load_tensors(self.folder / WEIGHTS))
        except RuntimeError as error:
            raise MwdError(f"The weights in {self.folder} do not fit its card: {str(error)[:300]}") from error
        return network.eval()


def read_model(folder: Path) -> Model:
    for name in (CARD, WEIGHTS):
        if not (folder / name).is_file():
            raise MwdError(f"{folder} is not a model folder: it has no {name}")
    try:
        card = ModelCard.model_validate(
            read_versioned_json(folder / CARD, kind="model", latest=FORMAT_VERSION)
        )
    except ValidationError as error:
        raise MwdError(f"{folder / CARD} is not a valid model card ({faults_of(error)})") from None
    for name in weights_of(card):
        try:
            safe_open(folder / name, framework="numpy")
        except (FileNotFoundError, SafetensorError) as error:
            raise MwdError(f"{folder / name} is damaged or missing ({error})") from None
    return Model(card, folder.absolute())


def weights_of(card: ModelCard) -> tuple[str, ...]:
    needed = {WEIGHTS: True, ENCODER: card.outputs, SPECIES: card.species, COUNTER: card.species_of_counter}
    return tuple(name for name, is_needed in needed.items() if is_needed)


def read_examples(folder: Path) -> dict[str, list[str]]:
    """The media ids in each part of the split that a model was trained with."""
    listing = folder / EXAMPLES
    return read_json(listing) if listing.exists() else {}


def require_vacant(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise MwdError(f"{folder} exists already. Name a new or empty folder.")


def indexed_card(encoder: Encoder, **facts: Any) -> ModelCard:
    preprocessing = Preprocessing(width=encoder.size[0], height=encoder.size[1])
    return ModelCard(
        backbone=DINOV2, feature_blocks=BLOCKS, preprocessing=preprocessing, pooling="max", **facts
    )


def write_model(
    network: "Localiser | tuple[Encoder, Head]",
    card: ModelCard,
    folder: Path,
    examples: dict[str, list[str]] | None = None,
    *,
    species: SpeciesHead | None = None,
    counter: SpeciesHead | None = None,
) -> Model:
    """`examples` names the media ids in each part of the split."""
    require_vacant(folder)
    with written_whole(folder.absolute(), tidy=True) as draft:
        draft.mkdir()
        if isinstance(network, tuple):
            shutil.copyfile(network[0].weights, draft / ENCODER)
            weights = network[1].as_arrays()
        else:
            weights = {name: value.cpu().contiguous().numpy() for name, value in network.state_dict().items()}
        (draft / WEIGHTS).write_bytes(save(weights))
        for file, head in ((SPECIES, species), (COUNTER, counter)):
            if head:
                arrays = {name: np.ascontiguousarray(values) for name, values in vars(head).items()}
                (draft / file).write_bytes(save(arrays))
        (draft / CARD).write_text(card.model_dump_json(indent=2) + "\n", encoding="utf-8")
        if examples:
            (draft / EXAMPLES).write_text(json.dumps(examples), encoding="utf-8")
    return Model(card, folder.absolute())


def copy_model(model: Model, folder: Path) -> None:
    with written_whole(folder, tidy=True) as draft:
        draft.mkdir()
        for name in (CARD, EXAMPLES, *weights_of(model.card)):
            if (model.folder / name).exists():
                shutil.copyfile(model.folder / name, draft / name)


def _hash_of(path: Path) -> str:
    status = path.stat()
    return _file_hash(path, status.st_ino, status.st_ctime_ns)


@lru_cache
def _file_hash(path: Path, *stamp: int) -> str:
    return sha256_of(path)
