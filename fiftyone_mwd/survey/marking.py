"""The verbs `mark` and `undo`."""

from collections.abc import Sequence

from fiftyone.core.collections import SampleCollection

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey import describing
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.answering import answer
from fiftyone_mwd.survey.holders import Subject
from fiftyone_mwd.survey.pulling import moments_in
from fiftyone_mwd.survey.rescoring import score_unscored_frames
from fiftyone_mwd.survey.selection import select
from fiftyone_mwd.survey.survey import Samples, Survey, as_collection
from fiftyone_mwd.survey.table import root_dataset
from fiftyone_mwd.survey.verdicts import MarkResult, take_back
from fiftyone_mwd.tables.labelled_files import Verdict, verdict_of


def mark(
    samples: Samples,
    verdict: Verdict | None,
    *,
    frame_numbers: Sequence[int] | None = None,
    seconds: Sequence[float] | None = None,
    overwrite: bool = False,
    by: str | None = None,
    field: str = F.DEFAULT_FIELD,
    progress: OnProgress = silent,
) -> MarkResult:
    """Records present, empty or unusable for every sample of a dataset or view. None withdraws the verdicts.

    Clips are marked as sightings and videos as wholes, unless `frame_numbers` or `seconds` name frames of them.
    A call that would change five earlier verdicts or more needs `overwrite`.
    """
    collection = as_collection(samples)
    survey = Survey.of(collection)
    label = None if verdict is None else verdict_of(verdict, target=survey.target)
    subjects = subjects_in(
        survey, collection, field, frame_numbers=frame_numbers, seconds=seconds, report=progress
    )
    result = answer(
        survey, [(subject, label) for subject in subjects], overwrite=overwrite, by=by, report=progress
    )
    if label:
        score_unscored_frames(survey, result.sample_ids)
    return result


def subjects_in(
    survey: Survey,
    collection: SampleCollection,
    field: str = F.DEFAULT_FIELD,
    *,
    frame_numbers: Sequence[int] | None = None,
    seconds: Sequence[float] | None = None,
    report: OnProgress = silent,
) -> Sequence[Subject]:
    if root_dataset(collection).media_type == "video":
        return moments_in(survey, collection, field, frame_numbers=frame_numbers, seconds=seconds)
    if frame_numbers is not None or seconds is not None:
        raise MwdError("frame_numbers and seconds name frames of videos, and these are images")
    ids = select(survey, collection).images
    describing.describe(survey, survey.images, ids, previews=True, report=report)
    return ids


def undo(samples: Samples, action: MarkResult | str | None = None, *, by: str | None = None) -> MarkResult:
    """Takes back one call of `mark`; by default this person's last. The history keeps both."""
    return take_back(Survey.of(samples), action.action if isinstance(action, MarkResult) else action, by=by)
