"""What training learns from."""

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fiftyone_mwd.errors import MwdError, UnreadableMedia
from fiftyone_mwd.media.info import Picture, Size
from fiftyone_mwd.media.stills import read_still, resized
from fiftyone_mwd.tables.species_labels import SpeciesLabel as SpeciesLabel
from fiftyone_mwd.training.blurring import Outline, blur_out, decoy_outlines


@dataclass(frozen=True)
class Example:
    key: str
    """Equal only for the same pixels: caches go by it."""
    path: Path
    present: bool | None = False
    """Whether it shows any animal. None if that is unknown, and then it teaches species only."""
    recording: str | None = None
    source: str | None = None
    """For a blurred copy, the key of the picture that it was made from. Such copies serve training only."""
    animals: tuple[Outline, ...] = ()
    """For a blurred negative, what was taken out."""
    blur: tuple[Outline, ...] = ()
    """Blurred when the picture is read."""
    included_from: str | None = None
    """The other survey whose answer this is. It teaches, but says nothing of how well this survey is scored."""
    species: tuple[SpeciesLabel, ...] = ()
    """A species that is not among these was not asked about."""

    def picture(self, size: Size) -> Picture:
        try:
            picture = read_still(self.path, longest_side=2 * max(size), salvage=True)
        except UnreadableMedia as error:
            raise MwdError(f"{self.path}: {error}") from error
        return resized(blur_out(picture, self.blur) if self.blur else picture, size)


def with_verdicts(examples: Sequence[Example]) -> list[Example]:
    return [example for example in examples if example.present is not None]


def without_species(examples: Sequence[Example]) -> list[Example]:
    return [replace(example, species=()) for example in with_verdicts(examples)]


def blurred_key(source: str, outlines: Sequence[Outline]) -> str:
    return f"{source}~{hashlib.sha256(repr(list(outlines)).encode()).hexdigest()[:10]}"


def is_blurred_key(key: str) -> bool:
    return "~" in key


def with_decoys(examples: Sequence[Example]) -> list[Example]:
    """Adds, for each blurred negative, its source with as much blurred elsewhere and the animals left in."""
    by_key, decoys = {example.key: example for example in examples}, []
    for negative in examples:
        source = by_key.get(negative.source or "")
        outlines = decoy_outlines(negative.animals, zlib.crc32(negative.key.encode())) if source else []
        if source and outlines:
            decoys.append(
                replace(
                    source,
                    key=blurred_key(source.key, outlines),
                    source=source.key,
                    blur=tuple(outlines),
                    species=(),
                )
            )
    return [*examples, *decoys]
