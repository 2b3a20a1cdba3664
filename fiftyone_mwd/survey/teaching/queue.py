"""The pictures whose answers would teach the most."""

from collections.abc import Sequence
from itertools import islice

import fiftyone as fo
from bson import ObjectId

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.footage.moments import Moment, Subject
from fiftyone_mwd.survey.footage.pulling import connected_samples
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.datasets import Samples, as_collection
from fiftyone_mwd.survey.store.image_table import ImageTable
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.survey.store.records import File, Image, frame_id
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD, ScoreFields
from fiftyone_mwd.survey.store.selection import Selection, narrowed, pictures_in
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.views import keep_list
from fiftyone_mwd.training.queue import PeakEmbeddings, QueueCandidate, rank, value_of

_STALE_DISCOUNT = 0.3
_SHORTLIST = 2000


def review_queue(
    samples: Samples,
    *,
    size: int = 50,
    save_as: str | None = None,
    field: str = DEFAULT_FIELD,
    progress: OnProgress = silent,
) -> fo.DatasetView:
    """The unreviewed frames and stills whose answers would teach the most, as an ordered view of the images."""
    if size < 1:
        raise MwdError(f"size must be 1 or more, not {size!r}")
    survey, within = open_survey(samples), narrowed(as_collection(samples))
    ids = list(
        map(
            str, pull_candidates(survey, most_instructive(survey, ScoreFields(field), size, within), progress)
        )
    )
    if save_as:
        keep_list(save_as, survey.images.dataset, ids, "The most instructive first.")
    return survey.images.dataset.select(ids, ordered=True)


def pull_candidates(survey: Survey, subjects: Sequence[Subject], report: OnProgress) -> list[ObjectId]:
    """Their samples. Frames whose video is not connected are left out."""
    ids = connected_samples(survey, subjects, report)
    survey.images.set(
        Image.is_candidate, {key: True for subject, key in ids.items() if isinstance(subject, Moment)}
    )
    return list(ids.values())


def most_instructive(
    survey: Survey,
    fields: ScoreFields,
    count: int,
    within: Selection | None = None,
    *,
    new_frames_only: bool = False,
) -> list[Subject]:
    """Weighs the images nearest to doubt, and the few frames that each video put forward when it was scored."""
    model, resolver, most = survey.require_model(fields.prefix), Resolver(survey), max(_SHORTLIST, 4 * count)

    def value(file: File, probability: float, disagreement: float) -> float:
        is_stale = file.scores(fields).probability_by(model) is None
        return value_of(probability, model.most_doubtful, disagreement) * (_STALE_DISCOUNT if is_stale else 1)

    facts = (File.media_id, File.recording, fields.prob, fields.run)
    table = survey.videos.only(*facts, fields.instructive)
    valued = [
        (value(video, frame.probability, frame.disagreement), video, frame)
        for video in (table.with_ids(within.videos, Q.NOT_REPLACED) if within else table.find(Q.NOT_REPLACED))
        for frame in video.scores(fields).instructive
    ]
    best_first = sorted(valued, key=lambda entry: -entry[0])
    waiting = islice(
        (one for one in best_first if not resolver.is_settled(one[1].media_id, one[2].seconds)), most
    )
    frames = {
        frame_id(video.media_id, frame.seconds): (worth, video, frame) for worth, video, frame in waiting
    }
    images = survey.images.only(*facts, Image.source, Image.seconds)
    pulled, candidates = images.by_media_id(frames), dict[Subject, QueueCandidate]()
    embeddings = PeakEmbeddings(survey.work.cache, model.model_id).read()
    for key, image in (
        {} if new_frames_only else _doubtful(survey, images, fields, model, within, most) | pulled
    ).items():
        probability = image.scores(fields).probability
        if probability is not None and not resolver.is_settled(image.source, image.seconds):
            worth = value(image, probability, frames[key][2].disagreement if key in frames else 0)
            candidates[image.id] = QueueCandidate(
                worth, image.recording, image.source, image.seconds, embeddings.get(key)
            )
    for worth, video, frame in (frames[key] for key in frames if key not in pulled):
        candidates[Moment(video.id, frame.seconds)] = QueueCandidate(
            worth, video.recording, video.media_id, frame.seconds
        )
    subjects = list(candidates)
    return [subjects[index] for index in rank(list(candidates.values()), count)]


def _doubtful(
    survey: Survey,
    images: ImageTable,
    fields: ScoreFields,
    model: ActiveModel,
    within: Selection | None,
    most: int,
) -> dict[str, Image]:
    waiting, prob = Q.UNREVIEWED & Q.NOT_REPLACED, fields.prob
    if within:
        found = pictures_in(survey, within, images.find(waiting & Q.has(prob)))
    else:  # outwards from the most doubtful score, along the index
        found = [
            *images.ranked(
                waiting & Q.at_least(prob, model.most_doubtful), prob, highest_first=False, limit=most // 2
            ),
            *images.ranked(waiting & Q.below(prob, model.most_doubtful), prob, limit=most // 2),
            *images.find(waiting & Q.equal(Image.is_candidate, True)),
        ]
    return {image.media_id: image for image in found}
