"""Model folders: safetensors weights beside a JSON card. Reading one does not import torch."""

import hashlib
import json
import shutil
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError
from safetensors import SafetensorError, safe_open

from fiftyone_mwd.errors import MwdError, faults_of
from fiftyone_mwd.files import read_json, read_versioned_json, sha256_of, written_whole
from fiftyone_mwd.model.card import FORMAT_VERSION, ModelCard

if TYPE_CHECKING:
    from fiftyone_mwd.model.network import Localiser

CARD, WEIGHTS, EXAMPLES = "card.json", "model.safetensors", "examples.json"
_FIELDS_THAT_CHANGE_SCORES = {"backbone", "feature_blocks", "preprocessing", "pooling", "imagenet_classes"}


@dataclass(frozen=True)
class Model:
    card: ModelCard
    folder: Path

    @cached_property
    def id(self) -> str:
        """Equal for models that give the same scores, wherever they lie and whatever their threshold."""
        weights = self.folder / WEIGHTS
        status = weights.stat()
        settings = self.card.model_dump_json(include=_FIELDS_THAT_CHANGE_SCORES)
        weights_hash = _file_hash(weights, status.st_ino, status.st_ctime_ns)
        return hashlib.sha256(f"{weights_hash}{settings}".encode()).hexdigest()[:12]

    @property
    def examples(self) -> dict[str, list[str]]:
        return read_examples(self.folder)

    def network(self) -> "Localiser":
        from safetensors.torch import load_file

        from fiftyone_mwd.model.network import Localiser

        try:
            network = Localiser(self.card)
            network.load_state_dict(load_file(self.folder / WEIGHTS))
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
        with safe_open(folder / WEIGHTS, framework="numpy"):
            pass
    except ValidationError as error:
        raise MwdError(f"{folder / CARD} is not a valid model card ({faults_of(error)})") from None
    except SafetensorError as error:
        raise MwdError(f"{folder / WEIGHTS} is damaged ({error})") from None
    return Model(card, folder.absolute())


def read_examples(folder: Path) -> dict[str, list[str]]:
    """The media ids in each part of the split that a model was trained with."""
    listing = folder / EXAMPLES
    return read_json(listing) if listing.exists() else {}


def require_vacant(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise MwdError(f"{folder} exists already. Name a new or empty folder.")


def write_model(
    network: "Localiser", card: ModelCard, folder: Path, examples: dict[str, list[str]] | None = None
) -> Model:
    """`examples` names the media ids in each part of the split."""
    from safetensors.torch import save

    require_vacant(folder)
    with written_whole(folder.absolute(), tidy=True) as draft:
        draft.mkdir()
        weights = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
        (draft / WEIGHTS).write_bytes(save(weights))
        (draft / CARD).write_text(card.model_dump_json(indent=2) + "\n", encoding="utf-8")
        if examples:
            (draft / EXAMPLES).write_text(json.dumps(examples), encoding="utf-8")
    return Model(card, folder.absolute())


def copy_model(model: Model, folder: Path) -> None:
    with written_whole(folder, tidy=True) as draft:
        draft.mkdir()
        for name in (CARD, WEIGHTS, EXAMPLES):
            if (model.folder / name).exists():
                shutil.copyfile(model.folder / name, draft / name)


@lru_cache
def _file_hash(path: Path, *stamp: int) -> str:
    return sha256_of(path)
