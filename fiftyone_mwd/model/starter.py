"""The starter: a head for the standard encoder, which comes with this package and needs no labels."""

import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock
from safetensors.numpy import load_file

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.files import cache_folder
from fiftyone_mwd.model.encoder import BASIS, SHIPPED, Encoder
from fiftyone_mwd.model.folder import Model, indexed_card, read_model, write_model
from fiftyone_mwd.model.head import Head
from fiftyone_mwd.model.imagenet_starter import IMAGENET_CARD, classes_of

STARTER = "starter"
ANIMALS = ("whales", "sharks", "rays", "turtles", "fish", "seals")
OUTPUTS = ("any animal", *ANIMALS)
HEAD = SHIPPED / "starter.safetensors"
_FACTS = {
    "name": STARTER,
    "outputs": OUTPUTS,
    "animals": OUTPUTS,
    "threshold": 0.5,  # training sets the head's biases to suit it
    "training": {
        "data": "Training splits of public photos, and synthetic scenes made from them",
        "sources": {
            "Sea Animals Image Dataset": "photos from Flickr; no licence stated",
            "SUIM": "Islam et al. 2020; labels derived from their masks; on the authors' terms",
            "DeepFish": "Saleh et al. 2020; boxes from a Roboflow export; CC BY 4.0",
            "Aquarium": "Roboflow; CC BY 4.0",
            "COCO": "Lin et al. 2014; photos from Flickr, each under its own licence",
        },
        "encoder": "DINOv2, Oquab et al. 2023; Apache-2.0",
    },
}

ModelChoice = Model | str | os.PathLike[str]


def load_model(choice: ModelChoice = STARTER, *, animals: Sequence[str] | None = None) -> Model:
    """`"starter"` or a model folder. `animals` narrows the starter to some of `ANIMALS`."""
    groups = _groups_among(animals or ())
    if isinstance(choice, Model):
        model = choice
    else:
        model = _starter() if choice == STARTER else read_model(Path(choice).expanduser())
    return narrowed(model, groups) if groups else model


def narrowed(model: Model, animals: Sequence[str]) -> Model:
    """Either starter for these groups, whatever it was narrowed to before. No groups means every animal."""
    card, groups = model.card, _groups_among(animals)
    if not card.is_starter:
        raise MwdError(
            f"Only the starter can be narrowed to some animals, and {model.folder} is a trained model"
        )
    if card.imagenet_classes:
        card = card.model_copy(update={"imagenet_classes": classes_of(groups or ANIMALS)})
    else:
        card = card.model_copy(update={"animals": groups or card.outputs})
    return Model(card, model.folder)


def write_starter(folder: str | os.PathLike[str], *, animals: Sequence[str] | None = None) -> Model:
    """Writes the starter as a model folder, for a machine that has no connection."""
    model = load_model(animals=animals)
    assert model.encoder
    return write_model((model.encoder, shipped_head()), model.card, Path(folder))


def imagenet_starter() -> Model:
    def write(folder: Path) -> Model:
        from fiftyone_mwd.model.network import pretrained_network

        return write_model(pretrained_network(IMAGENET_CARD), IMAGENET_CARD, folder)

    return Model(IMAGENET_CARD, _in_cache(IMAGENET_CARD.backbone.replace(".", "-"), write))


def _starter() -> Model:
    def write(folder: Path) -> Model:
        encoder = Encoder.standard()
        return write_model((encoder, shipped_head()), indexed_card(encoder, **_FACTS), folder)

    contents = HEAD.read_bytes() + BASIS.read_bytes() + repr(_FACTS).encode()
    return read_model(_in_cache(hashlib.sha256(contents).hexdigest()[:12], write))


def shipped_head() -> Head:
    return Head.from_arrays(load_file(HEAD))


def _in_cache(name: str, write: Callable[[Path], Model]) -> Path:
    folder = cache_folder() / f"starter-{name}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            write(folder)
    return folder


def _groups_among(animals: Sequence[str]) -> tuple[str, ...]:
    """In one order, so that the same groups make the same model."""
    groups = set()
    for animal in [animals] if isinstance(animals, str) else animals:
        name = animal.strip().lower()
        name = name if name in ANIMALS else f"{name}s"
        if name not in ANIMALS:
            raise MwdError(f"The starter does not know {animal!r}. Choose from: {', '.join(ANIMALS)}.")
        groups.add(name)
    return tuple(name for name in ANIMALS if name in groups)
