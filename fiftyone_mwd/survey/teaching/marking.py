"""The `mark` verb."""

from collections.abc import Sequence
from dataclasses import replace

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.content import frame_id
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey.answers.answering import answer
from fiftyone_mwd.survey.answers.history import Action
from fiftyone_mwd.survey.answers.stating import Statement, state
from fiftyone_mwd.survey.footage.moments import Moment, Subject, moments_in, span_moment
from fiftyone_mwd.survey.footage.preparing import prepare
from fiftyone_mwd.survey.scoring.rescoring import score_unscored_frames
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.datasets import Samples, as_collection
from fiftyone_mwd.survey.store.internals import root_dataset
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD, MAIN_SCORES, ScoreFields
from fiftyone_mwd.survey.store.selection import everything, narrowed
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.tables.labelled_files import Verdict, verdict_of


def mark(
    samples: Samples,
    verdict: Verdict | None,
    *,
    species: str | Sequence[str] | None = None,
    count: int | None = None,
    points: Sequence[Sequence[float]] | None = None,
    only: bool = False,
    frame_numbers: Sequence[int] | None = None,
    seconds: Sequence[float] | None = None,
    sightings: bool = False,
    overwrite: bool = False,
    by: str | None = None,
    field: str = DEFAULT_FIELD,
    progress: OnProgress = silent,
) -> Action:
    """Records present, empty or unusable for every sample of a dataset or view. None withdraws the verdicts.

    Clips are marked as sightings and videos as wholes, unless `frame_numbers` or `seconds` name frames of them.
    With `sightings`, an image that is the best frame of a sighting stands for all of it.
    A call that would change five earlier verdicts or more needs `overwrite`.

    With `species`, the answer is about those alone: the others were not asked about, unless `only` says that they
    are absent. `count` is the most at once, and `points` gives each animal's x and y in 0..1.
    """
    collection = as_collection(samples)
    survey, _ = prepare(collection, progress)
    label = None if verdict is None else verdict_of(verdict, target=survey.target)
    fields = ScoreFields(field)
    subjects = subjects_in(
        survey, collection, fields, frame_numbers=frame_numbers, seconds=seconds, sightings=sightings
    )
    if species is None and count is None and points is None and not only:
        action = answer(
            survey, [(one, label) for one in subjects], overwrite=overwrite, by=by, report=progress
        )
    else:
        names = [species] if isinstance(species, str) else species
        said = Statement(label, names, count, points, only)
        action = state(survey, subjects, said, overwrite=overwrite, by=by, report=progress)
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
    sightings: bool = False,
) -> Sequence[Subject]:
    if root_dataset(collection).media_type == "video":
        return moments_in(survey, collection, fields, frame_numbers=frame_numbers, seconds=seconds)
    if frame_numbers is not None or seconds is not None:
        raise MwdError("frame_numbers and seconds name frames of videos, and these are images")
    ids = (narrowed(collection) or everything(survey)).images
    stood_for = sightings_shown_by(survey, ids, fields) if sightings else {}
    return list(dict.fromkeys(stood_for.get(one, one) for one in ids))


def sightings_shown_by(
    survey: Survey, ids: Sequence[ObjectId], fields: ScoreFields
) -> dict[ObjectId, Moment]:
    """For those of these images that are the best frame of a sighting as it is now."""
    frames = survey.images.only(Image.media_id, Image.source).with_ids(ids, Q.FRAMES)
    videos = survey.videos.plus(fields.sightings).by_media_id(frame.source for frame in frames)
    best = {
        frame_id(video.media_id, sighting.best_seconds): (video, sighting)
        for video in videos.values()
        for sighting in video.scores(fields).model_sightings
    }
    shown = {frame.id: best[frame.media_id] for frame in frames if frame.media_id in best}
    return {
        key: replace(span_moment(survey, video, fields, sighting.support), seconds=sighting.best_seconds)
        for key, (video, sighting) in shown.items()
    }
