"""The verbs `mark`, `undo` and `import_labels`."""

import os
from collections.abc import Sequence
from pathlib import Path

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.labelled_files import Verdict, read_labelled_files, verdict_of
from fiftyone_mwd.media.discovery import Discovery, kind_of
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey import describing
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.display import configure_app
from fiftyone_mwd.survey.ingesting import add_files
from fiftyone_mwd.survey.outcomes import label_of
from fiftyone_mwd.survey.pulling import moments_in
from fiftyone_mwd.survey.selection import is_generated, select
from fiftyone_mwd.survey.survey import Folder, Samples, Survey, as_collection
from fiftyone_mwd.survey.table import root_dataset
from fiftyone_mwd.survey.verdicts import MarkResult, Subject, record, take_back


def mark(
    samples: Samples,
    verdict: Verdict | None,
    *,
    frame_numbers: Sequence[int] | None = None,
    seconds: Sequence[float] | None = None,
    by: str | None = None,
    field: str = F.DEFAULT_FIELD,
    progress: OnProgress = silent,
) -> MarkResult:
    """Records present, empty or unusable for every sample of a dataset or view. None withdraws the verdicts.

    Clips are marked as sightings and videos as wholes, unless `frame_numbers` or `seconds` name frames of them.
    """
    collection = as_collection(samples)
    survey = Survey.of(collection)
    label = None if verdict is None else verdict_of(verdict, target=survey.target)
    subjects: Sequence[Subject]
    if root_dataset(collection).media_type == "video":
        subjects = moments_in(survey, collection, field, frame_numbers=frame_numbers, seconds=seconds)
    elif frame_numbers is not None or seconds is not None:
        raise MwdError("frame_numbers and seconds name frames of videos, and these are images")
    else:
        subjects = _described_images(survey, collection, progress)
    return record(survey, [(subject, label) for subject in subjects], by=by, report=progress)


def undo(samples: Samples, action: MarkResult | str | None = None, *, by: str | None = None) -> MarkResult:
    """Takes back one call of `mark`; by default this person's last. The history keeps both."""
    return take_back(Survey.of(samples), action.action if isinstance(action, MarkResult) else action, by=by)


def import_labels(
    samples: Samples,
    source: Folder | None = None,
    *,
    from_field: str | None = None,
    target: str | None = None,
    overwrite: bool = False,
    by: str | None = None,
    progress: OnProgress = silent,
) -> MarkResult:
    """Makes verdicts of the labels in a field, or in `source`: a CSV file or a folder of class folders.

    Files that the survey lacks are added. Verdicts that are there already stand, unless `overwrite`.
    """
    if (source is None) == (from_field is None):
        raise MwdError("Give either a CSV file or folder, or from_field")
    survey = Survey.named(samples) if isinstance(samples, str) and source else Survey.of(samples)
    target = target or survey.target
    if source is None:
        answers = _from_field(survey, as_collection(samples), str(from_field), target, progress)
    else:
        answers = _from_files(survey, Path(source), target, progress)
    if not overwrite:
        answers = _unanswered(survey, answers)
    survey.state_target(target)
    result = record(survey, answers, by=by, via="import", report=progress)
    configure_app(survey)
    return result


def _described_images(survey: Survey, collection: SampleCollection, report: OnProgress) -> list[ObjectId]:
    ids = select(survey, collection).images
    describing.describe(survey, survey.images, ids, previews=True, report=report)
    return ids


def _from_field(
    survey: Survey, collection: SampleCollection, name: str, target: str | None, report: OnProgress
) -> list[tuple[Subject, Verdict]]:
    if name not in collection.get_field_schema() or is_generated(collection):
        raise MwdError(f"There is no field {name!r} on these videos or images")
    verdicts: dict[ObjectId, Verdict] = {}
    for sample_id, path, value in zip(*collection.values(["id", "filepath", name]), strict=True):
        if isinstance(value, fo.Detections | fo.Polylines):
            value = bool(value[value._LABEL_LIST_FIELD])
        value = value.label if isinstance(value, fo.Classification) else value
        if value not in (None, ""):
            verdicts[ObjectId(sample_id)] = verdict_of(value, target=target, where=f"{name} of {path}")
    return _subjects(survey, verdicts, report)


def _from_files(
    survey: Survey, source: Path, target: str | None, report: OnProgress
) -> list[tuple[Subject, Verdict]]:
    files = [file for file in read_labelled_files(source) if not file.is_blurred_negative]
    labels = [verdict_of(file.label, target=target, where=file.where) for file in files]
    paths = [Path(os.path.normpath(file.path)) for file in files]
    for file in files:
        if kind_of(file.path) is None:
            raise MwdError(f"{file.where}: {file.path.name} is not a video or a still")
    added = add_files(survey, source, Discovery(media=sorted(set(paths))), report)
    for path, reason in added.inaccessible.items():
        raise MwdError(f"{path}: {reason}")
    verdicts: dict[ObjectId, Verdict] = {}
    for file, path, label in zip(files, paths, labels, strict=True):
        if verdicts.setdefault(ObjectId(added.samples[path]), label) != label:
            raise MwdError(f"{file.where}: {path.name}, or a copy of it, is given two different labels")
    groups = {
        ObjectId(added.samples[path]): {F.RECORDING: f"group:{file.group}"}
        for file, path in zip(files, paths, strict=True)
        if file.group
    }
    survey.images.update(groups)
    return _subjects(survey, verdicts, report)


def _subjects(
    survey: Survey, verdicts: dict[ObjectId, Verdict], report: OnProgress
) -> list[tuple[Subject, Verdict]]:
    images = [sample["_id"] for sample in survey.images.with_ids(verdicts, "_id")]
    describing.describe(survey, survey.images, images, previews=True, report=report)
    videos = [str(sample_id) for sample_id in verdicts.keys() - set(images)]
    moments = (
        moments_in(survey, survey.videos.dataset.select(videos), F.DEFAULT_FIELD)
        if survey.videos and videos
        else []
    )
    return [
        *((image, verdicts[image]) for image in images),
        *((moment, verdicts[moment.video_id]) for moment in moments),
    ]


def _unanswered(survey: Survey, answers: list[tuple[Subject, Verdict]]) -> list[tuple[Subject, Verdict]]:
    reviewed = list(survey.images.find(F.REVIEWED, F.VERDICT, F.SOURCE))
    sources = {
        sample[F.SOURCE]
        for sample in reviewed
        if label_of(sample) and sample[F.VERDICT].get("scope") == "video"
    }
    videos = survey.videos.having(F.MEDIA_ID, sources, "_id") if survey.videos else ()
    answered = {sample["_id"] for sample in (*reviewed, *videos)}
    return [
        (subject, label)
        for subject, label in answers
        if getattr(subject, "video_id", subject) not in answered
    ]
