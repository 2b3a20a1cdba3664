"""The one importer, for verdicts and for names: from a field, a table or a folder of class folders."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.files import Folder
from fiftyone_mwd.media.discovery import Discovery, kind_of
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey.answers.history import Action
from fiftyone_mwd.survey.footage.headers import read_headers
from fiftyone_mwd.survey.footage.ingesting import add_files
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.columns import T
from fiftyone_mwd.survey.store.database import prepare_database
from fiftyone_mwd.survey.store.datasets import Samples, as_collection, datasets_named
from fiftyone_mwd.survey.store.internals import is_generated
from fiftyone_mwd.survey.store.opening import open_survey, survey_named
from fiftyone_mwd.survey.store.records import File
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection
from fiftyone_mwd.tables.labelled_files import LabelledFiles
from fiftyone_mwd.tables.species_labels import SpeciesLabel


@dataclass(frozen=True)
class Imported:
    """A sample's label as it was written, and where that was."""

    sample_id: ObjectId
    label: Any
    where: str
    group: str | None = None
    day: date | None = None
    species: tuple[SpeciesLabel, ...] = ()


@dataclass(frozen=True)
class ImportResult(Action):
    same: int
    """Files that had this verdict or name already."""
    kept: int
    """Files that had another one already, and kept it."""
    unread_columns: list[str]


@contextmanager
def importing(
    samples: Samples,
    source: Folder | None,
    from_field: str | None,
    read: Callable[[Path], LabelledFiles],
    report: OnProgress,
) -> Iterator[tuple[Survey, list[Imported], list[str]]]:
    """Gives the survey, the labels and the unread columns. An MwdError in the block removes the files added for it."""
    if (source is None) == (from_field is None):
        raise MwdError("Give either a table or folder, or from_field")
    if source is None:
        labels = _in_field(as_collection(samples), str(from_field))
        survey = open_survey(samples)
        _read_headers(survey, labels, report)
        yield survey, labels, []
        return
    found = read(Path(source))
    files = [file for file in found.files if not file.is_blurred_negative]
    for file in (file for file in files if kind_of(file.path) is None):
        raise MwdError(f"{file.where}: {file.path.name} is not a video or a still")
    prepare_database()
    is_new = isinstance(samples, str) and not datasets_named(samples)
    survey = survey_named(samples) if isinstance(samples, str) else open_survey(samples)
    paths = [Path(os.path.normpath(file.path)) for file in files]
    added = add_files(survey, Path(), Discovery(media=sorted(set(paths))), report)
    try:
        for path, reason in added.inaccessible.items():
            raise MwdError(f"{path}: {reason}")
        labels = [
            Imported(
                ObjectId(added.samples[path]), file.label, file.where, file.group, file.day, file.species
            )
            for path, file in zip(paths, files, strict=True)
        ]
        _read_headers(survey, labels, report)
        yield survey, labels, found.unread_columns
    except MwdError:
        if is_new:
            shutil.rmtree(survey.work.path)
        for table in survey.tables:
            table.dataset.delete() if is_new else table.delete(added.new_ids)
        raise


def agreed(
    survey: Survey, labels: Iterable[Imported], meaning: Callable[[Imported], T], what: str
) -> dict[ObjectId, T]:
    """Each sample's one meaning. Copies of a file share a sample, and must not disagree."""
    meanings: dict[ObjectId, T] = {}
    for one in labels:
        own = meaning(one)
        if (earlier := meanings.setdefault(one.sample_id, own)) != own:
            (file,) = survey.files(Q.equal(File.id, one.sample_id), File.filepath)
            both = f"two different {what}: {earlier!r} and {own!r}"
            raise MwdError(f"{one.where}: {file.path.name}, or a copy of it, is given {both}")
    return meanings


def _read_headers(survey: Survey, labels: Sequence[Imported], report: OnProgress) -> None:
    ids = [one.sample_id for one in labels]
    read_headers(survey, Selection(ids, ids), report)


def _in_field(collection: SampleCollection, name: str) -> list[Imported]:
    if name not in collection.get_field_schema() or is_generated(collection):
        raise MwdError(f"There is no field {name!r} on these videos or images")
    return [
        Imported(ObjectId(sample_id), label, f"{name} of {path}")
        for sample_id, path, value in zip(*collection.values(["id", "filepath", name]), strict=True)
        if (label := value.label if isinstance(value, fo.Classification) else value) not in (None, "")
    ]
