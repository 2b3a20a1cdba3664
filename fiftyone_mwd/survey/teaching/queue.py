"""The pictures whose answers would teach the most."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import fiftyone as fo
import numpy as np
from bson import ObjectId

from fiftyone_mwd.deployments.records import holds
from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.content import frame_id
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.scoring.index import Index
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.footage.connection import connected
from fiftyone_mwd.survey.footage.moments import Moment, Subject
from fiftyone_mwd.survey.footage.places import counted_spans
from fiftyone_mwd.survey.footage.pulling import connected_samples
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.datasets import Samples, as_collection
from fiftyone_mwd.survey.store.image_table import ImageTable
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.survey.store.records import File, Image
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD, ScoreFields
from fiftyone_mwd.survey.store.selection import narrowed, pictures_in
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection
from fiftyone_mwd.survey.store.views import keep_list
from fiftyone_mwd.training.queue import QueueCandidate, best_by_either, both_values, doubtful_if_rare, rank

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

    def values(offers: Sequence[_Offer]) -> np.ndarray:
        files = {offer.file for offer in offers}
        stale = {file for file in files if file.scores(fields).probability_by(model) is None}
        probabilities, disagreements = [o.probability for o in offers], [o.disagreement for o in offers]
        discounts = [_STALE_DISCOUNT if offer.file in stale else 1 for offer in offers]
        return both_values(probabilities, model.most_doubtful, disagreements) * discounts

    facts = (File.media_id, File.recording, fields.prob, fields.run)
    offers = [
        _Offer(video, video.media_id, frame.seconds, frame.probability, frame.disagreement)
        for video in survey.videos.only(*facts, fields.instructive).within(within, Q.NOT_REPLACED)
        for frame in video.scores(fields).instructive
    ]
    ranked = (offers[index] for index in best_by_either(values(offers)))
    waiting = (offer for offer in ranked if not resolver.is_settled(offer.source, offer.seconds))
    frames = {frame_id(offer.source, offer.seconds): offer for offer in islice(waiting, most)}
    table = survey.images.only(*facts, Image.source, Image.seconds)
    pulled, shortlist = table.by_media_id(frames), dict[Subject, tuple[str, _Offer]]()
    images = {} if only_new else _doubtful(survey, table, fields, within, most) | pulled
    there = {one.id for one in connected(survey, survey.videos.with_ids(o.file.id for o in frames.values()))}
    unpulled = {key: offer for key, offer in frames.items() if key not in pulled and offer.file.id in there}
    embeddings = _peak_embeddings(survey, model, [*images, *unpulled])
    spans = counted_spans(survey)
    for key, image in images.items():
        probability, place = image.scores(fields).probability, (image.source, image.seconds)
        if (
            probability is not None
            and holds(spans.get(image.source), image.seconds)
            and not resolver.is_settled(*place)
        ):
            disagreement = frames[key].disagreement if key in frames else 0
            shortlist[image.id] = key, _Offer(image, *place, probability, disagreement)
    shortlist |= {Moment(offer.file.id, offer.seconds): (key, offer) for key, offer in unpulled.items()}
    subjects, worth = list(shortlist), values([offer for _, offer in shortlist.values()])
    candidates = [
        QueueCandidate(value, offer.file.recording, offer.source, offer.seconds, embeddings.get(key), if_rare)
        for (key, offer), value, if_rare in zip(shortlist.values(), *worth, strict=True)
    ]
    answers = [image.label == "present" for image in resolver.judged]
    return [subjects[index] for index in rank(candidates, count, answers)]


class _Offer(NamedTuple):
    file: File
    source: str
    seconds: float
    probability: float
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
    else:  # outwards from either point of doubt, along the index
        doubtful = survey.require_model(fields.prefix).most_doubtful
        found = list(table.find(waiting & Q.equal(Image.is_candidate, True)))
        for middle in (doubtful, doubtful_if_rare(doubtful)):
            found += table.ranked(
                waiting & Q.at_least(prob, middle), prob, highest_first=False, limit=most // 4
            )
            found += table.ranked(waiting & Q.below(prob, middle), prob, limit=most // 4)
    return {image.media_id: image for image in found}
