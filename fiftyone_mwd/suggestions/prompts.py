"""The phrases that a crop is compared with: for each listed species, and for what else a camera sees."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from sklearn.preprocessing import normalize

from fiftyone_mwd.model.head import Floats
from fiftyone_mwd.model.siglip import Siglip

_ANIMAL = "a photo of a {}, a marine animal."
_TEMPLATES = (_ANIMAL, "a photo of a {}.", "an underwater photo of a {}.", "{}")
_KINDS = (
    *("fish", "shark", "ray", "eel", "seahorse", "turtle", "sea snake", "crocodile", "whale", "dolphin"),
    *("seal", "dugong", "otter", "penguin", "seabird", "octopus", "squid", "cuttlefish", "crab", "lobster"),
    *("shrimp", "jellyfish", "starfish", "sea urchin", "sea cucumber", "sea snail", "nudibranch", "clam"),
    *("marine worm", "sea anemone"),
)
_SCENES = (
    *("empty blue water", "murky green water", "an empty sandy seabed", "rocks on the seabed"),
    *("a coral reef", "seaweed and kelp", "seagrass", "mangrove roots under water", "bubbles"),
    *("sunlight on the water surface", "particles drifting in dark water", "a scuba diver", "a person"),
    *("a bait cage on a pole", "a rope under water", "a shipwreck", "the deck of a boat"),
    "an underwater robot",
)
_AS_NEAR = 0.02
_UNFAMILIAR = 0.9
"""A name that is less like any kind than this is most often a fish's."""


class Names(NamedTuple):
    common: str
    scientific: str | None = None


@dataclass(frozen=True)
class Prompts:
    """Unit vectors."""

    species: Floats
    unlisted: Floats
    """Kinds of animal to which no listed species seems to belong."""
    scenes: Floats

    @classmethod
    def of(cls, listed: Sequence[Names], siglip: Siglip) -> Self:
        phrases = [phrases_for(names) for names in listed]
        kinds, scenes = list(map(_ANIMAL.format, _KINDS)), [f"a photo of {scene}." for scene in _SCENES]
        groups = [*phrases, kinds, scenes]
        vectors = siglip.text_vectors([phrase for group in groups for phrase in group])
        *of_species, of_kinds, of_scenes = np.split(vectors, np.cumsum(list(map(len, groups)))[:-1])
        # "Shark" must not compete with a listed shark, whose own name may be the less known.
        likeness = np.stack([own[0] for own in of_species]) @ of_kinds.T
        nearest = likeness.max(1, keepdims=True)
        is_listed = (likeness >= nearest - _AS_NEAR).any(0)
        is_listed[_KINDS.index("fish")] |= nearest.min() < _UNFAMILIAR
        return cls(normalize(np.stack([own.mean(0) for own in of_species])), of_kinds[~is_listed], of_scenes)


def phrases_for(names: Names) -> list[str]:
    common = " ".join(names.common.replace("_", " ").split())
    phrases = [template.format(common) for template in _TEMPLATES]
    return phrases + [f"a photo of a {common} ({names.scientific})."] * bool(names.scientific)
