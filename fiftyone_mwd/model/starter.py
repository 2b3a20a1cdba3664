"""The starter: an ImageNet classifier, read for its marine animals."""

import os
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.files import cache_folder
from fiftyone_mwd.model.card import ModelCard, Preprocessing
from fiftyone_mwd.model.folder import Model, read_model, write_model

STARTER = "starter"
ANIMALS: dict[str, tuple[int, ...]] = {
    "whales": (147, 148),  # grey whale, killer whale
    "sharks": (2, 3, 4),  # great white, tiger, hammerhead
    "rays": (5, 6),  # electric ray, stingray
    "turtles": (33, 34),  # loggerhead, leatherback
    "fish": (0, 1, *range(389, 398)),  # tench, goldfish, and barracouta to puffer
    "seals": (149, 150),  # dugong, sea lion
}
# The classifier often takes one large swimmer for another, so a group's score includes what it is mistaken for.
_MISTAKEN_FOR = {
    "whales": ("sharks", "rays", "seals"),
    "sharks": ("rays",),
    "rays": ("sharks", "fish"),
    "fish": ("sharks", "rays"),
}
_CARD = ModelCard(
    name=STARTER,
    backbone="resnet50.tv_in1k",
    preprocessing=Preprocessing(width=320, height=320),
    pooling="mean_then_softmax",
    imagenet_classes=tuple(sorted(index for classes in ANIMALS.values() for index in classes)),
    threshold=0.25,  # about 4% of the empties in SUIM's training split lie above it
    training={
        "data": "ImageNet-1k, by the torchvision authors; no marine training",
        "licence": "BSD-3-Clause",
    },
)

ModelChoice = Model | str | os.PathLike[str]


def load_model(choice: ModelChoice = STARTER, *, animals: Sequence[str] | None = None) -> Model:
    """`"starter"` or a model folder. `animals` narrows the starter to some of `ANIMALS`."""
    classes = _classes_of(animals) if animals else None
    if isinstance(choice, Model):
        model = choice
    else:
        model = _starter() if choice == STARTER else read_model(Path(choice).expanduser())
    if classes is None:
        return model
    if not model.card.imagenet_classes:
        raise MwdError(
            f"Only the starter can be narrowed to some animals, and {model.folder} is a trained model"
        )
    return Model(model.card.model_copy(update={"imagenet_classes": classes}), model.folder)


def write_starter(folder: str | os.PathLike[str], *, animals: Sequence[str] | None = None) -> Model:
    """Writes the starter as a model folder, for a machine that has no connection."""
    model = load_model(animals=animals)
    return write_model(model.network(), model.card, Path(folder))


def _classes_of(animals: Sequence[str]) -> tuple[int, ...]:
    classes: set[int] = set()
    for animal in [animals] if isinstance(animals, str) else animals:
        name = animal.strip().lower()
        name = name if name in ANIMALS else f"{name}s"
        if name not in ANIMALS:
            raise MwdError(f"The starter does not know {animal!r}. Choose from: {', '.join(ANIMALS)}.")
        classes.update(*(ANIMALS[group] for group in (name, *_MISTAKEN_FOR.get(name, ()))))
    return tuple(sorted(classes))


def _starter() -> Model:
    folder = cache_folder() / f"starter-{_CARD.backbone.replace('.', '-')}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            from fiftyone_mwd.model.network import pretrained_network

            write_model(pretrained_network(_CARD), _CARD, folder)
    return Model(_CARD, folder)
