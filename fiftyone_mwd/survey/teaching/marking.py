"""The `mark` verb."""

from collections.abc import Sequence

from fiftyone.core.collections import SampleCollection

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey.answers.answering import answer
from fiftyone_mwd.survey.answers.history import Action
from fiftyone_mwd.survey.footage.moments import Subject, moments_in
from fiftyone_mwd.survey.footage.preparing import prepare
from fiftyone_mwd.survey.scoring.rescoring import score_unscored_frames
from fiftyone_mwd.survey.store.datasets import Samples, as_collection
from fiftyone_mwd.survey.store.internals import root_dataset
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD, MAIN_SCORES, ScoreFields
from fiftyone_mwd.survey.store.selection import everything, narrowed
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.tables.labelled_files import Verdict, verdict_of


def mark(
    samples: Samples,
    verdict: Verdict | None,
    *,
    frame_numbers: Sequence[int] | None = None,
    seconds: Sequence[float] | None = None,
    overwrite: bool = False,
    by: str | None = None,
    field: str = DEFAULT_FIELD,
    progress: OnProgress = silent,
) -> Action:
    """Records present, empty or unusable for every sample of a dataset or view. None withdraws the verdicts.

    Clips are marked as sightings and videos as wholes, unless `frame_numbers` or `seconds` name frames of them.
    A call that would change five earlier verdicts or more needs `overwrite`.
    """
    collection = as_collection(samples)
    survey, _ = prepare(collection, progress)
    label = None if verdict is None else verdict_of(verdict, target=survey.target)
    fields = ScoreFields(field)
    subjects = subjects_in(survey, collection, fields, frame_numbers=frame_numbers, seconds=seconds)
    action = answer(survey, [(one, label) for one in subjects], overwrite=overwrite, by=by, report=progress)
    if label:
        score_unscored_frames(survey, action.sample_ids)
    return action


def subjects_in(
    survey: Survey,
    collection: SampleCollection,
    fields: ScoreFields = MAIN_SCORES,
    *,
    frame_numbers: Sequence[int] | None = None,
    seconds: Sequence[float] | None = None,
) -> Sequence[Subject]:
    if root_dataset(collection).media_type == "video":
        return moments_in(survey, collection, fields, frame_numbers=frame_numbers, seconds=seconds)
    if frame_numbers is not None or seconds is not None:
        raise MwdError("frame_numbers and seconds name frames of videos, and these are images")
    return (narrowed(collection) or everything(survey)).images
