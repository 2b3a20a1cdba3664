"""The starter of earlier releases: an ImageNet classifier, read for its marine animals. Its surveys keep it."""

from collections.abc import Iterable

from fiftyone_mwd.model.card import ModelCard, Preprocessing

IMAGENET_STARTER = "ImageNet starter"
CLASSES: dict[str, tuple[int, ...]] = {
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


def classes_of(groups: Iterable[str]) -> tuple[int, ...]:
    alike = {other for group in groups for other in (group, *_MISTAKEN_FOR.get(group, ()))}
    return tuple(sorted(index for group in alike for index in CLASSES[group]))


IMAGENET_CARD = ModelCard(
    name=IMAGENET_STARTER,
    backbone="resnet50.tv_in1k",
    preprocessing=Preprocessing(width=320, height=320),
    pooling="mean_then_softmax",
    imagenet_classes=classes_of(CLASSES),
    threshold=0.25,  # about 4% of the empties in SUIM's training split lie above it
    training={
        "data": "ImageNet-1k, by the torchvision authors; no marine training",
        "licence": "BSD-3-Clause",
    },
)
