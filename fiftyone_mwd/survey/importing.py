"""Adding the files that a table of labels or names lists, and taking them out again if it is refused."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import fiftyone as fo
from bson import ObjectId

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.discovery import Discovery, kind_of
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey.database import prepare_database
from fiftyone_mwd.survey.ingesting import add_files
from fiftyone_mwd.survey.survey import IMAGES_SUFFIX, Samples, Survey
from fiftyone_mwd.tables.labelled_files import LabelledFile


@contextmanager
def files_on_trial(
    samples: Samples, files: Sequence[LabelledFile], report: OnProgress
) -> Iterator[tuple[Survey, list[ObjectId]]]:
    """Gives the survey, and each file's sample. An MwdError in the block removes what was added for it."""
    for file in files:
        if kind_of(file.path) is None:
            raise MwdError(f"{file.where}: {file.path.name} is not a video or a still")
    prepare_database()
    is_new = isinstance(samples, str) and not any(map(fo.dataset_exists, (samples, samples + IMAGES_SUFFIX)))
    survey = Survey.named(samples) if isinstance(samples, str) else Survey.of(samples)
    paths = [Path(os.path.normpath(file.path)) for file in files]
    added = add_files(survey, Path(), Discovery(media=sorted(set(paths))), report)
    try:
        for path, reason in added.inaccessible.items():
            raise MwdError(f"{path}: {reason}")
        yield survey, [ObjectId(added.samples[path]) for path in paths]
    except MwdError:
        if is_new:
            shutil.rmtree(survey.work.path)
        for table in survey.tables:
            if is_new:
                table.dataset.delete()
            else:
                table.dataset.delete_samples([str(s["_id"]) for s in table.with_ids(added.new_ids, "_id")])
        raise
