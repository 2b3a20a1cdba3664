"""The pictures whose answers would teach the most."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import fiftyone as fo
import numpy as np
from bson import ObjectId

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.content import frame_id
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.scoring.index import Index
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.footage.connection import connected
from fiftyone_mwd.survey.footage.moments import Moment, Subject
from fiftyone_mwd.survey.footage.pulling import connected_samples
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.datasets import Samples, as_collection
from fiftyone_mwd.survey.store.image_table import ImageTable
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.survey.store.records import File, Image, Video
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD, ScoreFields
from fiftyone_mwd.survey.store.selection import narrowed, pictures_in
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection
from fiftyone_mwd.survey.store.views import keep_list
from fiftyone_mwd.training.queue import QueueCandidate, rank, value_of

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
    subjects = most_instructive(survey, ScoreFields(field), size, within)
    ids = list(map(str, pull_candidates(survey, subjects, progress)))
    if save_as:
        keep_list(save_as, survey.images.dataset, ids, "The most instructive first.")
    return survey.images.dataset.select(ids, ordered=True)


def pull_candidates(survey: Survey, subjects: Sequence[Subject], report: OnProgress) -> list[ObjectId]:
    """Their samples. Frames whose video is not connected are left out."""
    ids = connected_samples(survey, subjects, report)
    pulled = (sample_id for subject, sample_id in ids.items() if isinstance(subject, Moment))
    survey.images.set(Image.is_candidate, dict.fromkeys(pulled, True))
    return list(ids.values())


def most_instructive(
    survey: Survey,
    fields: ScoreFields,
    count: int,
    within: Selection | None = None,
    *,
    only_new: bool = False,
) -> list[Subject]:
    """Weighs the images nearest to doubt, and the few frames that each video put forward when it was scored."""
    model, resolver, most = survey.require_model(fields.prefix), Resolver(survey), max(_SHORTLIST, 4 * count)

    def value(file: File, probability: float, disagreement: float) -> float:
        is_stale = file.scores(fields).probability_by(model) is None
        return float(value_of(probability, model.most_doubtful, disagreement)) * (
            _STALE_DISCOUNT if is_stale else 1
        )

    facts = (File.media_id, File.recording, fields.prob, fields.run)
    offers = [
        _Offer(value(video, frame.probability, frame.disagreement), video, frame.seconds, frame.disagreement)
        for video in survey.videos.only(*facts, fields.instructive).within(within, Q.NOT_REPLACED)
        for frame in video.scores(fields).instructive
    ]
    offers.sort(key=lambda offer: -offer.value)
    waiting = (offer for offer in offers if not resolver.is_settled(offer.video.media_id, offer.seconds))
    frames = {frame_id(offer.video.media_id, offer.seconds): offer for offer in islice(waiting, most)}
    table = survey.images.only(*facts, Image.source, Image.seconds)
    pulled, candidates = table.by_media_id(frames), dict[Subject, QueueCandidate]()
    images = {} if only_new else _doubtful(survey, table, fields, within, most) | pulled
    there = {one.id for one in connected(survey, survey.videos.with_ids(o.video.id for o in frames.values()))}
    unpulled = {key: offer for key, offer in frames.items() if key not in pulled and offer.video.id in there}
    embeddings = _peak_embeddings(survey, model, [*images, *unpulled])
    for key, image in images.items():
        probability, place = image.scores(fields).probability, (image.source, image.seconds)
        if probability is not None and not resolver.is_settled(*place):
            worth = value(image, probability, frames[key].disagreement if key in frames else 0)
            candidates[image.id] = QueueCandidate(worth, image.recording, *place, embeddings.get(key))
    for key, (worth, video, at, _) in unpulled.items():
        place = video.media_id, at
        candidates[Moment(video.id, at)] = QueueCandidate(worth, video.recording, *place, embeddings.get(key))
    subjects = list(candidates)
    return [subjects[index] for index in rank(list(candidates.values()), count)]


class _Offer(NamedTuple):
    value: float
    video: Video
    seconds: float
    disagreement: float


def _peak_embeddings(survey: Survey, model: ActiveModel, keys: Sequence[str]) -> dict[str, np.ndarray]:
    embeddings: dict[str, np.ndarray] = {}
    with suppress(MwdError):  # its folder may be gone, and the queue can do without
        if model.encoder_id and (encoder := (loaded := model.load()).encoder):
            for found, described in Index(survey.work.index, encoder).pictures(keys):
                embeddings |= zip(found, loaded.head.peak_embeddings(described), strict=True)
    return embeddings


def _doubtful(
    survey: Survey, table: ImageTable, fields: ScoreFields, within: Selection | None, most: int
) -> dict[str, Image]:
    waiting, prob = Q.UNREVIEWED & Q.NOT_REPLACED, fields.prob
    if within:
        found = pictures_in(survey, within, table.find(waiting & Q.has(prob)))
    else:  # outwards from the most doubtful score, along the index
        middle = survey.require_model(fields.prefix).most_doubtful
        above = table.ranked(waiting & Q.at_least(prob, middle), prob, highest_first=False, limit=most // 2)
        below = table.ranked(waiting & Q.below(prob, middle), prob, limit=most // 2)
        found = [*above, *below, *table.find(waiting & Q.equal(Image.is_candidate, True))]
    return {image.media_id: image for image in found}
