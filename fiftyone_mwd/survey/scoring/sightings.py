"""A video's sightings from its scores, and finding them again when the threshold changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from fiftyone.core.utils import iter_batches

from fiftyone_mwd.progress import OnProgress, counted
from fiftyone_mwd.scoring.sightings import ScoredRun, find_sightings
from fiftyone_mwd.survey.answers.tags import collect_tags_on
from fiftyone_mwd.survey.footage.moments import Moment
from fiftyone_mwd.survey.footage.places import settings_for, stored_sheet
from fiftyone_mwd.survey.footage.pulling import pulled_samples, save_pictures
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.labels import ANY_ANIMAL
from fiftyone_mwd.survey.store.records import Image, Video, frame_id
from fiftyone_mwd.survey.store.scores import InstructiveFrame, ScoreFields
from fiftyone_mwd.survey.store.sightings import StoredSighting, with_edits
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.training.queue import instructive_frames

_VIDEOS_AT_ONCE = 50


@dataclass(frozen=True)
class Curve:
    """A video's scored frames, and the threshold and gap to judge them by."""

    seconds: list[float]
    probabilities: list[float]
    model: ActiveModel

    @cached_property
    def runs(self) -> list[ScoredRun]:
        threshold, gap_seconds = self.model.sighting_rule
        return find_sightings(self.seconds, self.probabilities, threshold, gap_seconds=gap_seconds)

    @cached_property
    def top(self) -> int:
        return self.probabilities.index(max(self.probabilities))

    @property
    def best_seconds(self) -> list[float]:
        """Of each sighting's best frame, or else of the video's."""
        return [self.seconds[index] for index in [run.best for run in self.runs] or [self.top]]


def take_sightings(survey: Survey, video: Video, fields: ScoreFields, curve: Curve) -> None:
    """Tags on the video's old sightings become verdicts, and other edits stay. They are read now, not earlier."""

    def stored() -> Sequence[StoredSighting]:
        return (survey.videos.only(fields.sightings).get(video.id) or Video()).scores(fields).sightings

    old = stored()
    if any(sighting.tags for sighting in old):
        collect_tags_on(survey, videos=[video.id])
        old = stored()
    model, target, scores = curve.model, survey.target, video.scores(fields)
    found = [
        StoredSighting.found(
            ANY_ANIMAL if model.is_starter else target or ANY_ANIMAL,
            support=[video.number_at(run.start_seconds), video.number_at(run.end_seconds)],
            confidence=curve.probabilities[run.best],
            start_seconds=run.start_seconds,
            end_seconds=run.end_seconds,
            best_seconds=curve.seconds[run.best],
            kept_frames=sum(p >= model.threshold for p in curve.probabilities[run.first : run.last + 1]),
        )
        for run in curve.runs
    ]
    scores.sightings = with_edits(found, old, video.frame_rate, target)
    instructive = instructive_frames(np.array(curve.seconds), curve.probabilities, model.most_doubtful)
    scores.instructive = [InstructiveFrame(**one) for one in instructive]
    scores.sighting_rule = model.sighting_rule


def renew_sightings(survey: Survey, fields: ScoreFields, model: ActiveModel, report: OnProgress) -> None:
    """In the videos that this model scored under another rule, which is written last, so that a rerun resumes."""
    sheet, videos = stored_sheet(survey), survey.videos.plus(fields)
    scored = videos.find(Q.has(fields.prob) & Q.scored_by(fields, model.model_id))
    own = partial(settings_for, model=model, sheet=sheet)
    ids = [video.id for video in scored if video.scores(fields).sighting_rule != own(video).sighting_rule]
    for some in iter_batches(counted(ids, report, "Finding sightings", unit="videos"), _VIDEOS_AT_ONCE):
        curves = {one: Curve(*videos.curve(one.id, fields), own(one)) for one in videos.with_ids(some)}
        _renew_best_frames(survey, curves, fields)
        for video, curve in curves.items():
            take_sightings(survey, video, fields, curve)
            videos.save([video])


def _renew_best_frames(survey: Survey, curves: Mapping[Video, Curve], fields: ScoreFields) -> None:
    """A new best frame of a video that is not connected has no picture, and gets no sample."""

    def pulled() -> list[Image]:
        sources = [video.media_id for video in curves]
        return list(survey.images.only(Image.media_id, fields.best).having(Image.source, sources, Q.FRAMES))

    save_pictures(survey, [(video, curve.best_seconds) for video, curve in curves.items()])
    best = {
        frame_id(video.media_id, seconds): Moment(video.id, seconds)
        for video, curve in curves.items()
        for seconds in curve.best_seconds
        if survey.work.frame(video.media_id, seconds).exists()
    }
    pulled_samples(survey, [best[key] for key in best.keys() - {image.media_id for image in pulled()}])
    for image in (images := pulled()):
        image.scores(fields).is_best = image.media_id in best
    survey.images.save(images, durably=True)
