"""A video's sightings from its scores, and finding them again when the threshold changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from fiftyone.core.utils import iter_batches

from fiftyone_mwd.progress import OnProgress, counted
from fiftyone_mwd.scoring.passes import nearest
from fiftyone_mwd.scoring.sightings import ScoredRun, find_sightings
from fiftyone_mwd.survey.answers.tags import collect_tags_on
from fiftyone_mwd.survey.footage.places import settings_for, stored_sheet
from fiftyone_mwd.survey.scoring.best_frames import renew_best_frames
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.labels import ANY_ANIMAL
from fiftyone_mwd.survey.store.records import Video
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


def frames_stood_for(video: Video, fields: ScoreFields, seconds: Sequence[float]) -> np.ndarray:
    """For each scored frame, how many of every Nth frame it stands for."""
    run = video.scores(fields).run
    if run is None or run.is_complete:
        return np.ones(len(seconds), int)
    return np.bincount(
        nearest(seconds, video.stride_seconds(run.every or 1, seconds[-1])), minlength=len(seconds)
    )


def take_sightings(survey: Survey, video: Video, fields: ScoreFields, curve: Curve) -> None:
    """Tags on the video's old sightings become verdicts, and other edits stay. They are read now, not earlier."""

    def stored() -> Sequence[StoredSighting]:
        return (survey.videos.only(fields.sightings).get(video.id) or Video()).scores(fields).sightings

    old = stored()
    if any(sighting.tags for sighting in old):
        collect_tags_on(survey, videos=[video.id])
        old = stored()
    model, target, scores = curve.model, survey.target, video.scores(fields)
    weights = frames_stood_for(video, fields, curve.seconds)
    kept = weights * (np.array(curve.probabilities) >= model.threshold)
    found = [
        StoredSighting.found(
            ANY_ANIMAL if model.is_starter else target or ANY_ANIMAL,
            support=[video.number_at(run.start_seconds), video.number_at(run.end_seconds)],
            confidence=curve.probabilities[run.best],
            start_seconds=run.start_seconds,
            end_seconds=run.end_seconds,
            best_seconds=curve.seconds[run.best],
            kept_frames=int(kept[run.first : run.last + 1].sum()),
        )
        for run in curve.runs
    ]
    scores.sightings = with_edits(found, old, video.frame_rate, target)
    instructive = instructive_frames(
        np.array(curve.seconds), curve.probabilities, model.most_doubtful, weights
    )
    scores.instructive = [InstructiveFrame(**one) for one in instructive]
    scores.sighting_rule = model.sighting_rule


def renew_sightings(survey: Survey, fields: ScoreFields, model: ActiveModel, report: OnProgress) -> None:
    """In the videos that this model scored under another rule, which is written last, so that a rerun resumes."""
    sheet, videos = stored_sheet(survey), survey.videos.plus(fields)
    scored = videos.find(current := Q.has(fields.prob) & Q.scored_by(fields, model.model_id))
    own = partial(settings_for, model=model, sheet=sheet)
    ids = [video.id for video in scored if video.scores(fields).sighting_rule != own(video).sighting_rule]
    for some in iter_batches(counted(ids, report, "Finding sightings", unit="videos"), _VIDEOS_AT_ONCE):
        with survey.work.lock("scores"):  # a scoring run may be at the same videos
            curves = {
                one: Curve(*videos.curve(one.id, fields), own(one)) for one in videos.with_ids(some, current)
            }
            renew_best_frames(survey, {video: curve.best_seconds for video, curve in curves.items()}, fields)
            for video, curve in curves.items():
                take_sightings(survey, video, fields, curve)
                videos.save([video])
