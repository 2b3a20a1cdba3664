"""The `import_deployments` verb: a sheet, or fields of the user's own, to keep with the survey."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from fiftyone_mwd.deployments.sheet import read_deployments
from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.files import Folder
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey.answers.history import new_stamp
from fiftyone_mwd.survey.answers.settings_history import change_setting
from fiftyone_mwd.survey.deployments.listing import uncounted_sentences
from fiftyone_mwd.survey.footage.own_fields import STAND_INS, OwnFields
from fiftyone_mwd.survey.footage.places import FIELDS_KEY, SHEET_KEY, deployments_of, notes_on
from fiftyone_mwd.survey.footage.preparing import prepare
from fiftyone_mwd.survey.scoring.counted_time import follow_counted_time
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.datasets import Samples, as_collection
from fiftyone_mwd.survey.store.internals import root_dataset
from fiftyone_mwd.survey.store.records import File
from fiftyone_mwd.survey.store.survey import Survey


@dataclass(frozen=True)
class DeploymentsResult:
    rows: int
    """Of the sheet, if one was given."""
    notes: list[str]

    def __str__(self) -> str:
        stored = [f"Stored a deployments sheet of {plural(self.rows, 'row')}."] if self.rows else []
        return " ".join([*stored, *self.notes])


def import_deployments(
    samples: Samples,
    sheet: Folder | None = None,
    *,
    fields: Mapping[str, str] | None = None,
    by: str | None = None,
    progress: OnProgress = silent,
) -> DeploymentsResult:
    """Keeps a deployments sheet with the survey, in place of any earlier one, for scoring, training and exports.

    `fields` names fields of your own that stand in for its columns, as in `{"site": "reef", "position": "gps"}`.
    """
    if sheet is None and fields is None:
        raise MwdError("Give a deployments sheet, or the fields that stand in for one.")
    read = None if sheet is None else read_deployments(Path(sheet).expanduser())
    survey, _ = prepare(root_dataset(as_collection(samples)), progress)
    stamp = new_stamp("setting", by, "the import of a deployments sheet" if read else "the choice of fields")
    notes = []
    if fields is not None:
        change_setting(survey, FIELDS_KEY, _checked(survey, fields), stamp.summary, part_of=stamp)
        uses = ", ".join(f"{path} as {column}" for column, path in fields.items())
        notes.append(f"Deployments now use {uses or 'none of your own fields'}.")
    if read:
        change_setting(survey, SHEET_KEY, read, stamp.summary, part_of=stamp)
    follow_counted_time(survey, progress)
    places = deployments_of(survey)
    notes += [*notes_on(places), *uncounted_sentences(survey, places, list(places.layouts.values()))]
    if read and any(facts.frame_interval_seconds for facts in read.folders.values()):
        notes.append("Score again, so that every frame of a time-lapse is seen.")
    return DeploymentsResult(len(read.folders) if read else 0, notes)


def _checked(survey: Survey, fields: Mapping[str, str]) -> OwnFields:
    for column, path in fields.items():
        if column not in STAND_INS:
            raise MwdError(f"A field cannot stand in for {column!r}. Choose among {', '.join(STAND_INS)}.")
        if not (isinstance(path, str) and any(table.dataset.has_field(path) for table in survey.tables)):
            raise MwdError(f"{survey.name} has no field {path!r}")
    own = OwnFields(fields=dict(fields))
    for fault in own.facts_of(list(survey.files(Q.ORIGINALS, File.filepath, *own.paths)))[1]:
        raise MwdError(f"Cannot use {fault}")
    return own
