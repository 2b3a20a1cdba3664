"""The `training` format: split / class / recording / picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.exports.pictures import in_workers, save_plain_jpeg
from fiftyone_mwd.exports.records import MANIFEST, Written
from fiftyone_mwd.progress import OnProgress, counted
from fiftyone_mwd.tables.sheets import path_as_text
from fiftyone_mwd.tables.writing import table

_COLUMNS = ("file", "label", "split", "group", "origin", "original", "media_id", "seconds", "reviewer")


@dataclass(frozen=True)
class TrainingPicture:
    path: Path
    label: str
    split: str
    group: int
    """Pictures that share a recording, or look nearly the same, share this."""
    origin: str
    """still, frame or negative."""
    original: str
    media_id: str
    seconds: float | None
    reviewer: str | None


def write_class_folders(pictures: Sequence[TrainingPicture], folder: Path, report: OnProgress) -> Written:
    names = [
        f"{one.split}/{one.label}/group-{one.group:05d}/{one.origin}-{number:06d}.jpg"
        for number, one in enumerate(pictures, 1)
    ]
    named = list(zip(pictures, names, strict=True))
    jobs = ((one, (save_plain_jpeg, (one.path, folder / name))) for one, name in named)
    for one, _, error in counted(in_workers(jobs), report, "Copying", total=len(names), unit="pictures"):
        if error:
            raise MwdError(f"{one.path}: {error}")
    with table(folder / MANIFEST, _COLUMNS) as write:
        for one, name in named:
            origin = (one.origin, path_as_text(one.original), one.media_id, one.seconds, one.reviewer)
            write([name, one.label, one.split, f"group-{one.group:05d}", *origin])
    return Written(len(pictures))
