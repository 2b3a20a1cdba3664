"""The `import_names` verb: a catalogue that exists already."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from fiftyone_mwd.errors import MwdError, plural, unread_columns_sentence
from fiftyone_mwd.identity.names import is_name, read_catalogue, require_one_spelling, tidy_name
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey import describing
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import identity_fields as ID
from fiftyone_mwd.survey.display import configure_app
from fiftyone_mwd.survey.identity_history import NamingResult, editing, record
from fiftyone_mwd.survey.importing import files_on_trial
from fiftyone_mwd.survey.pictures import keep_pictures
from fiftyone_mwd.survey.selection import is_generated
from fiftyone_mwd.survey.survey import Folder, Samples, Survey, as_collection
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.tables.labelled_files import LabelledFile


@dataclass(frozen=True)
class ImportedNames(NamingResult):
    kept: int
    """Photos that had another name already, and kept it."""
    same: int
    """Photos that had this name already."""
    unread_columns: list[str]

    def __str__(self) -> str:
        kept = f" {plural(self.kept, 'photo')} kept another name, confirmed earlier." if self.kept else ""
        same = f" {plural(self.same, 'photo')} had the same name already." if self.same else ""
        unread = unread_columns_sentence(self.unread_columns)
        return f"Named {plural(self.count, 'photo')}.{same}{kept} {unread}".strip()


def import_names(
    samples: Samples,
    source: Folder | None = None,
    *,
    from_field: str | None = None,
    overwrite: bool = False,
    by: str | None = None,
    progress: OnProgress = silent,
) -> ImportedNames:
    """Takes confirmed names from a field, or from `source`: a table or a folder of class folders.

    Photos that the survey lacks are added. Names that are there already stand, unless `overwrite`.
    """
    if (source is None) == (from_field is None):
        raise MwdError("Give either a table or folder, or from_field")
    if source is None:
        changes = _from_field(as_collection(samples), str(from_field))
        survey, unread_columns = Survey.of(samples), []
        _require_known_spellings(survey, changes.values())
    else:
        found = read_catalogue(Path(source))
        if isinstance(samples, fo.Dataset) and samples.media_type is None:
            samples.media_type = "image"  # an empty dataset that is given photos is to show them itself
        with files_on_trial(samples, found.files, progress) as (survey, ids):
            changes, unread_columns = _from_files(found.files, ids), found.unread_columns
            _require_known_spellings(survey, changes.values())
    describing.describe(survey, survey.images, list(changes), previews=True, report=progress)
    with editing(survey):
        wanted, kept = {}, 0
        for photo in survey.images.with_ids(changes, ID.INDIVIDUAL, F.ORIGIN):
            name = changes[photo["_id"]][ID.INDIVIDUAL]
            if (photo.get(ID.INDIVIDUAL) or name) != name and not overwrite:
                kept += 1
            elif photo.get(F.ORIGIN) != "negative":
                wanted[photo["_id"]] = changes[photo["_id"]]
        result = record(survey, wanted, via="import", by=by)
    configure_app(survey)
    keep_pictures(survey, wanted, progress)
    return ImportedNames(result.action, result.sample_ids, kept, len(wanted) - result.count, unread_columns)


def _require_known_spellings(survey: Survey, changes: Iterable[Document]) -> None:
    spellings = {name.casefold(): name for name in ID.names_in(survey)}
    for name in (change[ID.INDIVIDUAL] for change in changes):
        require_one_spelling(name, [spellings.setdefault(name.casefold(), name)])


def _from_field(collection: SampleCollection, field: str) -> dict[ObjectId, Document]:
    if collection.media_type != "image" or is_generated(collection) or not collection.has_field(field):
        raise MwdError(f"These are not images with a field {field!r}")
    changes = {}
    for sample_id, value in zip(*collection.values(["id", field]), strict=True):
        label = value.label if isinstance(value, fo.Classification) else value
        if not isinstance(label, str | int | None):
            raise MwdError(f"The field {field!r} must hold text, whole numbers or classifications")
        if label is not None and is_name(str(label)):
            changes[ObjectId(sample_id)] = {ID.INDIVIDUAL: tidy_name(str(label))}
    return changes


def _from_files(files: Sequence[LabelledFile], ids: Sequence[ObjectId]) -> dict[ObjectId, Document]:
    changes: dict[ObjectId, Document] = {}
    for file, sample_id in zip(files, ids, strict=True):
        change = changes.setdefault(sample_id, {ID.INDIVIDUAL: file.label})
        if change[ID.INDIVIDUAL] != file.label:
            raise MwdError(
                f"{file.where}: {file.path.name} is a copy of a photo named {change[ID.INDIVIDUAL]!r}"
            )
        if file.day:
            change[ID.SEEN_ON] = datetime.datetime.combine(file.day, datetime.time())
        if file.group:
            change[ID.ENCOUNTER] = file.group
    return changes
