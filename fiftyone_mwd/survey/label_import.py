"""The `import_labels` verb: labels that exist already, as verdicts."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from fiftyone_mwd.errors import MwdError, plural, unread_columns_sentence
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey import describing
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.answering import answer
from fiftyone_mwd.survey.display import configure_app
from fiftyone_mwd.survey.holders import Holders, Subject
from fiftyone_mwd.survey.importing import files_on_trial
from fiftyone_mwd.survey.outcomes import label_of
from fiftyone_mwd.survey.pulling import moments_in
from fiftyone_mwd.survey.recordings import join_recordings
from fiftyone_mwd.survey.selection import is_generated
from fiftyone_mwd.survey.survey import Folder, Samples, Survey, as_collection
from fiftyone_mwd.survey.tags import collect_survey_tags
from fiftyone_mwd.survey.verdicts import MarkResult
from fiftyone_mwd.tables.labelled_files import Verdict, read_labelled_files, verdict_of


@dataclass(frozen=True)
class ImportedLabels(MarkResult):
    same: int
    """Files that had this verdict already."""
    kept: int
    """Files that had another verdict already, and kept it."""
    unreadable: int
    """Videos with no frame to put a verdict on."""
    unread_columns: list[str]

    def __str__(self) -> str:
        counts = {
            "had the same verdict already.": self.same,
            "had another verdict already, which stands. To replace those, import with overwrite.": self.kept,
            "could not be read.": self.unreadable,
        }
        sentences = [f"{plural(count, 'file')} {words}" for words, count in counts.items() if count]
        unread = unread_columns_sentence(self.unread_columns)
        return " ".join(filter(None, [f"Stored {plural(self.count, 'verdict')}.", *sentences, unread]))


def import_labels(
    samples: Samples,
    source: Folder | None = None,
    *,
    from_field: str | None = None,
    target: str | None = None,
    overwrite: bool = False,
    by: str | None = None,
    progress: OnProgress = silent,
) -> ImportedLabels:
    """Makes verdicts of the labels in a field, or in `source`: a table or a folder of class folders.

    Files that the survey lacks are added. Verdicts that are there already stand, unless `overwrite`.
    `target` is the label that means present. It also becomes the target of a survey that has none.
    """
    if (source is None) == (from_field is None):
        raise MwdError("Give either a table or folder, or from_field")
    if source is None:
        survey, unread_columns = Survey.of(samples), []
        verdicts = _from_field(as_collection(samples), str(from_field), target or survey.target)
        answers = _answers(survey, verdicts, progress)
    else:
        found, verdicts = read_labelled_files(Path(source)), {}
        files, unread_columns = (
            [file for file in found.files if not file.is_blurred_negative],
            found.unread_columns,
        )
        with files_on_trial(samples, files, progress) as (survey, ids):
            spelling = target or survey.target
            for file, sample_id in zip(files, ids, strict=True):
                label = verdict_of(file.label, target=spelling, where=file.where)
                if verdicts.setdefault(sample_id, label) != label:
                    raise MwdError(
                        f"{file.where}: {file.path.name}, or a copy of it, is given two different labels"
                    )
            answers = _answers(survey, verdicts, progress)
        join_recordings(
            survey, [(key, f"group:{file.group}") for file, key in zip(files, ids, strict=True) if file.group]
        )
    collect_survey_tags(survey, by=by)
    holders = Holders(survey, list(answers))
    earlier = (
        {} if overwrite else {one: said for one in answers if (said := label_of(holders.existing(one) or {}))}
    )
    survey.state_target(survey.target or target)
    new = [(subject, label) for subject, label in answers.items() if subject not in earlier]
    result = answer(survey, new, overwrite=True, by=by, via="import", report=progress)
    configure_app(survey)
    same = sum(answers[subject] == label for subject, label in earlier.items())
    return ImportedLabels(
        result.action,
        result.sample_ids,
        same,
        len(earlier) - same,
        len(verdicts) - len(answers),
        unread_columns,
    )


def _from_field(collection: SampleCollection, name: str, target: str | None) -> dict[ObjectId, Verdict]:
    if name not in collection.get_field_schema() or is_generated(collection):
        raise MwdError(f"There is no field {name!r} on these videos or images")
    verdicts: dict[ObjectId, Verdict] = {}
    for sample_id, path, value in zip(*collection.values(["id", "filepath", name]), strict=True):
        if isinstance(value, fo.Detections | fo.Polylines):
            value = bool(value[value._LABEL_LIST_FIELD])
        value = value.label if isinstance(value, fo.Classification) else value
        if value not in (None, ""):
            verdicts[ObjectId(sample_id)] = verdict_of(value, target=target, where=f"{name} of {path}")
    return verdicts


def _answers(
    survey: Survey, verdicts: Mapping[ObjectId, Verdict], report: OnProgress
) -> dict[Subject, Verdict]:
    images = [sample["_id"] for sample in survey.images.with_ids(verdicts, "_id")]
    describing.describe(survey, survey.images, images, previews=True, report=report)
    answers: dict[Subject, Verdict] = {image: verdicts[image] for image in images}
    if survey.videos and (videos := [str(sample_id) for sample_id in verdicts.keys() - set(images)]):
        moments = moments_in(survey, survey.videos.dataset.select(videos), F.DEFAULT_FIELD)
        answers |= {moment: verdicts[moment.video_id] for moment in moments}
    return answers
