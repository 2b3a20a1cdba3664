"""A video's sightings from its scores, and finding them again when the threshold changes."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from fiftyone.core.utils import iter_batches

from fiftyone_mwd.deployments.records import Span
from fiftyone_mwd.progress import OnProgress, counted
from fiftyone_mwd.scoring.passes import nearest
from fiftyone_mwd.scoring.sightings import ScoredRun, find_sightings, probability_histogram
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
    counted: Span | None = None
    """The part of the video that counts, as in `Video.counted`."""

    @cached_property
    def part(self) -> slice:
        """The frames that count."""
        start, end = self.counted or (0, math.inf)
        return slice(bisect_left(self.seconds, start) if self.counted else 0, bisect_right(self.seconds, end))

    @cached_property
    def runs(self) -> list[ScoredRun]:
        (threshold, gap_seconds), part = self.model.sighting_rule, self.part
        found = find_sightings(
            self.seconds[part], self.probabilities[part], threshold, gap_seconds=gap_seconds
        )
        return [
            replace(run, first=run.first + part.start, last=run.last + part.start, best=run.best + part.start)
            for run in found
        ]

    @cached_property
    def top(self) -> int:
        """The likeliest frame that counts, if any does."""
        frames = range(len(self.seconds))
        return max(frames[self.part] or frames, key=self.probabilities.__getitem__)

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

    def stored() -> Video:
        return survey.videos.only(fields.sightings, Video.counted).get(video.id) or Video()

    now = stored()
    if any(sighting.tags for sighting in now.scores(fields).sightings):
        collect_tags_on(survey, videos=[video.id])
        now = stored()
    span = video.counted if Video.counted.name in video.previous else now.counted
    old, curve = (
        now.scores(fields).sightings,
        curve if curve.counted == span else replace(curve, counted=span),
    )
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
    seconds, probabilities = np.array(curve.seconds[curve.part]), curve.probabilities[curve.part]
    weights = weights[curve.part]
    scores.histogram = probability_histogram(probabilities, weights)
    instructive = (
        instructive_frames(seconds, probabilities, model.most_doubtful, weights) if probabilities else []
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
            renewed = videos.with_ids(some, current)
            take_stored_scores(survey, fields, {video: own(video) for video in renewed})
            videos.save(renewed)


def take_stored_scores(survey: Survey, fields: ScoreFields, rules: Mapping[Video, ActiveModel]) -> None:
    """Gives each video its best frames and sightings anew. The caller holds the lock `scores`, and saves them."""
    curves = {
        one: Curve(*survey.videos.curve(one.id, fields), rule, one.counted) for one, rule in rules.items()
    }
    renew_best_frames(survey, {video: curve.best_seconds for video, curve in curves.items()}, fields)
    for video, curve in curves.items():
        take_sightings(survey, video, fields, curve)
