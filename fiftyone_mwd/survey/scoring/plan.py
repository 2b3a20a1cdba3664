"""Working out what is left to score, and whether the index or the footage must give it."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from fiftyone_mwd.media.sampling import EachSecond, EveryNth
from fiftyone_mwd.scoring.index import Index
from fiftyone_mwd.scoring.passes import closer_look
from fiftyone_mwd.scoring.records import Pass, ScoringJob
from fiftyone_mwd.survey.footage.connection import connected
from fiftyone_mwd.survey.footage.places import is_time_lapse, settings_for, stored_sheet
from fiftyone_mwd.survey.scoring.options import ScoreOptions
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel, RunKey
from fiftyone_mwd.survey.store.records import File, Video
from fiftyone_mwd.survey.store.scores import ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection

PASSES: tuple[Pass, ...] = get_args(Pass)
_FEWEST_SCORED_A_SECOND = 2
"""At a coarser stride, a scan would spare nothing."""


@dataclass
class Plan:
    """By media id. A job has several samples where a dataset lists one content twice."""

    jobs: list[ScoringJob] = field(default_factory=list)
    samples: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))
    settings: dict[str, ActiveModel] = field(default_factory=dict)
    """The stride and gap, which differ for a time-lapse."""
    earlier: dict[str, RunKey] = field(default_factory=dict)
    """The videos to which an earlier pass has given some of their frames."""
    unscannable: set[str] = field(default_factory=set)
    """The videos whose first pass must be their last."""

    def add(self, file: File, job: ScoringJob, settings: ActiveModel) -> None:
        self.jobs += [] if job.key in self.samples else [replace(job, identity=file.identity)]
        self.samples[job.key].append(file)
        self.settings.setdefault(job.key, settings)


def plan_from_index(
    survey: Survey, chosen: Selection, model: ActiveModel, options: ScoreOptions, index: Index
) -> Plan:
    """The files of which the index knows more than their scores show. Their footage need not be connected."""
    fields, plan, sheet = options.fields, Plan(), stored_sheet(survey)
    for video in survey.videos.plus(fields).within(chosen, Q.READABLE):
        own, run = settings_for(video, model, sheet), video.scores(fields).run
        for every in _strides_that_do(run, own, options):
            if coverage := index.coverage(video.media_id, every):
                is_current = run and video.status and run.model_id == model.model_id
                if not (run and is_current and _covers(run, own, options, coverage.last_pass)):
                    job = ScoringJob(video.media_id, video.path, "video", expected_frames=coverage.frames)
                    plan.add(
                        video, job, own if every == own.every else own.model_copy(update={"every": every})
                    )
                break
    stale = Q.among(File.status, ("done", "partial")) & ~Q.scored_by(fields, model.model_id)
    images = survey.images.plus(fields.heatmap_id).within(chosen, stale)
    indexed = index.picture_keys() if images else set()
    for image in (image for image in images if image.media_id in indexed):
        plan.add(image, ScoringJob(image.media_id, image.path, "still"), model)
    return plan


def plan_scoring(
    survey: Survey, chosen: Selection, model: ActiveModel, options: ScoreOptions, index: Index | None
) -> tuple[Plan, list[File]]:
    """Also gives the unfinished files that are not connected. Asking for float32 makes less precise scores unfinished.

    A finished file that the index lacks is read again, if it is connected.
    """
    fields, plan, sheet, exact = options.fields, Plan(), stored_sheet(survey), options.precision == "float32"
    last_pass: Pass = "closer look" if options.scan else "rest"
    unfinished: list[File] = []
    unindexed: list[File] = []
    for video in survey.videos.plus(fields).within(chosen):
        own, run = settings_for(video, model, sheet), video.scores(fields).run
        if not (run and video.status and run.model_id == model.model_id) or (
            exact and run.precision != "float32"
        ):
            unfinished.append(video)
            continue
        is_indexed = not index or video.status == "failed" or index.coverage(video.media_id, run.every or 1)
        if not _covers(run, own, options, last_pass) or (video.status == "failed" and run.every != own.every):
            unfinished.append(video)
            plan.earlier |= {video.media_id: run} if is_indexed and run.every == own.every else {}
        elif not is_indexed and not (options.scan and run.is_complete):
            unindexed.append(video)
            plan.unscannable |= {video.media_id} if run.is_complete else set()
    is_finished = Q.has(File.status) & Q.scored_by(fields, model.model_id + "/float32" * exact)
    images = survey.images.plus(fields.heatmap_id)
    unfinished += images.within(chosen, ~is_finished)
    if index and (scored := images.only(File.media_id).within(chosen, is_finished & Q.ORIGINALS & ~Q.FAILED)):
        indexed = index.picture_keys()
        unindexed += images.with_ids(still.id for still in scored if still.media_id not in indexed)

    readable = [file for file in unfinished + unindexed if file.is_readable]
    there = {*connected(survey, [file for file in readable if file.is_original])}
    there.update(file for file in readable if not file.is_original and file.path.exists())
    for file in filter(there.__contains__, readable):
        if isinstance(file, Video):
            own = settings_for(file, model, sheet)
            frames = math.ceil(file.frame_count / own.every)
            plan.add(file, ScoringJob(file.media_id, file.path, "video", file.duration, frames), own)
            if is_time_lapse(file, sheet) or file.frame_rate / own.every < _FEWEST_SCORED_A_SECOND:
                plan.unscannable.add(file.media_id)
        else:
            shown, key = bool(file.browser_ready), file.media_id
            preview = None if shown else survey.work.preview(key)
            job = ScoringJob(key, file.path, "still", browser_can_show=shown, preview=preview)
            plan.add(file, replace(job, is_original=file.is_original), model)
    left = (file for file in unfinished if file not in there)
    return plan, [file for file in left if file.is_readable or file.status != "failed"]


def jobs_of_pass(
    survey: Survey, plan: Plan, name: Pass, fields: ScoreFields, *, rest_follows: bool
) -> list[ScoringJob]:
    """Stills, and videos that cannot be scanned, are finished by whichever pass comes first."""
    jobs = []
    for job in plan.jobs:
        earlier, video, settings = plan.earlier.get(job.key), plan.samples[job.key][0], plan.settings[job.key]
        if not earlier:
            if name == "scan" and job.kind == "video" and job.key not in plan.unscannable:
                seconds = min(job.expected_frames, math.ceil(job.seconds_from_header))
                jobs.append(replace(job, sampling=EachSecond(rest_follows), expected_frames=seconds))
            elif name != "closer look":
                jobs.append(job)
        elif name == "rest":
            known = frozenset(survey.videos.curve(video.id, fields)[0])
            frames = max(1, job.expected_frames - len(known))
            jobs.append(replace(job, sampling=EveryNth(known), expected_frames=frames))
        elif name == "closer look" and earlier.last_pass == "scan":
            scored, probabilities = survey.videos.curve(video.id, fields)
            stride = video.stride_seconds(settings.every, scored[-1])
            # Seeking needs a clock that runs on.
            times = (
                []
                if video.clock_was_reset
                else closer_look(scored, probabilities, stride, *settings.sighting_rule)
            )
            jobs.append(replace(job, sampling=times, expected_frames=len(times)))
    return jobs


def _strides_that_do(run: RunKey | None, settings: ActiveModel, options: ScoreOptions) -> list[int]:
    """A finer one than the survey's will do, unless one was asked for."""
    is_finer = run and run.every and run.every < settings.every and options.every is None
    return [run.every, settings.every] if run and run.every and is_finer else [settings.every]


def _covers(run: RunKey, settings: ActiveModel, options: ScoreOptions, last_pass: Pass) -> bool:
    is_far_enough = PASSES.index(run.last_pass) >= PASSES.index(last_pass)
    return is_far_enough and run.every in _strides_that_do(run, settings, options)
