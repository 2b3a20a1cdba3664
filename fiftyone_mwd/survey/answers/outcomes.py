"""TP, FP, FN and TN, which follow from a verdict and the active model's score."""

from collections.abc import Collection

from bson import ObjectId

from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.records import Image, Video
from fiftyone_mwd.survey.store.scores import ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.training.metrics import outcome


def refresh_outcomes(survey: Survey, ids: Collection[ObjectId] | None = None) -> None:
    for name, model in survey.models().items() if ids is None or ids else ():
        fields = ScoreFields(name)
        table = survey.images.only(Image.verdict, Image.source, Image.seconds, fields)
        relevant = Q.REVIEWED | Q.has(fields.outcome)
        images = list(table.find(relevant)) if ids is None else table.with_ids(ids, relevant)
        videos = survey.videos.plus(fields).by_media_id(i.source for i in images if i.scope != "frame")
        for image in images:
            image.scores(fields).outcome = _outcome(survey, image, videos.get(image.source), fields, model)
        table.save(images)


def _outcome(
    survey: Survey, image: Image, video: Video | None, fields: ScoreFields, model: ActiveModel
) -> str | None:
    if (answer := image.answer) is None or answer.label == "unusable":
        return None
    score = image.scores(fields).probability_by(model)
    if answer.span:  # a span is found if any of its frames is
        highest = video.scores(fields).probability_by(model) if video else None
        if video and highest is not None and answer.scope == "sighting":
            support = list(map(video.number_at, answer.span))
            frames = survey.videos.scored_frames(video.id, fields, between=support)
            highest = max((frame.probability for frame in frames), default=0)
        if highest is None and (score or 0) < model.threshold:
            return None  # this model has seen only one of its frames
        score = max(score or 0, highest or 0)
    return None if score is None else outcome(answer.has_animal, score, model.threshold)
