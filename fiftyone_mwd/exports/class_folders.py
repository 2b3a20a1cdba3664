"""The `training` format: split / class / recording / picture."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.exports.pictures import in_workers, save_plain_jpeg
from fiftyone_mwd.exports.records import MANIFEST, Written
from fiftyone_mwd.progress import OnProgress, counted
from fiftyone_mwd.tables.labelled_files import NOT_ASKED, UNLISTED
from fiftyone_mwd.tables.sheets import path_as_text
from fiftyone_mwd.tables.species_labels import SpeciesLabel
from fiftyone_mwd.tables.writing import table

_COLUMNS = ("file", "label", "split", "group", "origin", "original", "media_id", "seconds", "reviewer")
_SPECIES_COLUMNS = ("species", "count", "x", "y", UNLISTED)
_WITHOUT_A_CLASS = "species-only"


@dataclass(frozen=True)
class TrainingPicture:
    path: Path
    label: str | None
    """None if all that is known of it is that it lacks some species."""
    split: str
    group: int
    """Pictures that share a recording, or look nearly the same, share this."""
    origin: str
    """still, frame or negative."""
    original: str
    media_id: str
    seconds: float | None
    reviewer: str | None
    species: tuple[SpeciesLabel, ...] = ()


def write_class_folders(pictures: Sequence[TrainingPicture], folder: Path, report: OnProgress) -> Written:
    names = [
        f"{_class_folder(one)}/group-{one.group:05d}/{one.origin}-{number:06d}.jpg"
        for number, one in enumerate(pictures, 1)
    ]
    named = list(zip(pictures, names, strict=True))
    jobs = ((one, (save_plain_jpeg, (one.path, folder / name))) for one, name in named)
    for one, _, error in counted(in_workers(jobs), report, "Copying", total=len(names), unit="pictures"):
        if error:
            raise MwdError(f"{one.path}: {error}")
    labels = [label for one in pictures for label in one.species]
    asked, seen = {label.species for label in labels}, {label.species for label in labels if label.is_present}
    with table(folder / MANIFEST, _COLUMNS + (_SPECIES_COLUMNS if asked else ())) as write:
        for one, name in named:
            origin = (one.origin, path_as_text(one.original), one.media_id, one.seconds, one.reviewer)
            for animals in _species_cells(one, asked, seen) if asked else [[]]:
                write([name, one.label, one.split, f"group-{one.group:05d}", *origin, *animals])
    return Written(len(pictures))


def _class_folder(picture: TrainingPicture) -> str:
    """Inside a split, any further folder would be read as a class."""
    return f"{picture.split}/{picture.label}" if picture.label else _WITHOUT_A_CLASS


def _species_cells(
    picture: TrainingPicture, asked: Collection[str], seen: Collection[str]
) -> Iterator[Sequence[object]]:
    """A table's file lacks the species that it does not list, unless its rows say that those were not asked about."""
    labels = picture.species
    others = "absent" if len(labels) == len(asked) else NOT_ASKED
    # A species that is in no picture would not be in the table at all, and a row without a label needs a species.
    is_short = others == "absent" and picture.label is not None
    listed = [one for one in labels if one.is_present or not is_short or one.species not in seen]
    for label in listed:
        if label.points:
            yield from ([label.species, None, x, y, others] for x, y in label.points)
        else:
            yield [label.species, label.known_count, None, None, others]
    if not listed:
        yield [None, None, None, None, others]
