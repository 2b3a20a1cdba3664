"""The one way from pictures to stored scores: a plan, an engine, and the writer."""

import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

from bson import ObjectId
from rich.filesize import decimal

from fiftyone_mwd.model.folder import Model
from fiftyone_mwd.progress import OnProgress, Progress
from fiftyone_mwd.scoring.index import Index
from fiftyone_mwd.scoring.passes import FRAMES_WORTH_A_SCAN
from fiftyone_mwd.scoring.records import (
    MAX_SCORED_FRAMES,
    Batch,
    FileScores,
    Pass,
    ScoringJob,
    too_many_frames,
)
from fiftyone_mwd.survey.scoring.best_frames import renew_pictures
from fiftyone_mwd.survey.scoring.counted_time import propose_deck_time
from fiftyone_mwd.survey.scoring.engines import FootageEngine, index_engine
from fiftyone_mwd.survey.scoring.joining import with_earlier_passes
from fiftyone_mwd.survey.scoring.options import ScoreOptions
from fiftyone_mwd.survey.scoring.pass_log import PassLog
from fiftyone_mwd.survey.scoring.plan import PASSES, Plan, jobs_of_pass, plan_from_index, plan_scoring
from fiftyone_mwd.survey.scoring.result import ScoreResult
from fiftyone_mwd.survey.scoring.sightings import renew_sightings
from fiftyone_mwd.survey.scoring.species_sightings import renew_species
from fiftyone_mwd.survey.scoring.writer import ScoreWriter
from fiftyone_mwd.survey.store.active_model import ActiveModel, RunKey
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection

Engine = Callable[[list[ScoringJob], int], AbstractContextManager[tuple[str, Iterator[Batch]]]]
"""Scores jobs at a stride, and says in which precision."""
FROM_THE_INDEX = "Scoring from the index"
_STAGES: dict[Pass, str] = {"scan": "Scanning", "closer look": "Looking closer", "rest": "Scoring"}


class ScoreRun:
    """If its model is the survey's, it follows a new threshold, and a new round on the same encoder, as it goes."""

    def __init__(
        self, survey: Survey, model: Model, active: ActiveModel, options: ScoreOptions, report: OnProgress
    ) -> None:
        self._survey, self._model, self.active = survey, model, active
        self._options, self._report = options, report
        self._index = Index(survey.work.index, model.encoder) if model.encoder else None
        current = survey.model(options.field)
        self._followed = current if current and current.model_id == active.model_id else None
        self._scored: set[str] = set()
        self.result = ScoreResult.of(survey, active)
        self.passed_over: dict[ObjectId, str | None] = {}
        """Files that were left as they were, each with the fault, or None if it is not connected."""

    def score(self, chosen: Selection) -> None:
        """Frames pulled earlier come last, since they take their video's score unless a new stride passes them by."""
        survey, options = self._survey, self._options
        caught_up = self.catch_up(chosen)
        sources = [video.media_id for video in survey.videos.only(Image.media_id).with_ids(chosen.videos)]
        later = {image.id for image in survey.images.only().having(Image.source, sources)}
        plan = self._plan(Selection(chosen.videos, [one for one in chosen.images if one not in later]))
        self._say_what_the_index_needs(plan)
        frames = sum(job.expected_frames for job in plan.jobs if job.kind == "video")
        passes = PASSES[:2] if options.scan else PASSES if frames >= FRAMES_WORTH_A_SCAN else PASSES[2:]
        engine = FootageEngine(survey, self._model, self.active.threshold, plan.jobs, options, self._report)
        with PassLog(survey, passes, plan.jobs) as log:
            for name in passes:
                videos = [
                    file.id for job in plan.jobs if job.kind == "video" for file in plan.samples[job.key]
                ]
                plan.jobs = jobs_of_pass(survey, plan, name, options.fields, rest_follows=not options.scan)
                self.carry_out(plan, engine, _STAGES[name], partial(log.note, name))
                caught_up = self.catch_up(chosen, caught_up)
                if name == "scan":  # people review while the other passes run
                    propose_deck_time(survey, options.fields, self._index, self._report)
                plan = self._plan(Selection(videos if name != passes[-1] else [], []))
                plan.jobs = [job for job in plan.jobs if job.key in plan.earlier]
        self.carry_out(self._plan(Selection([], list(later))), engine)
        self.catch_up(chosen, caught_up)
        propose_deck_time(survey, options.fields, self._index, self._report)
        renew_pictures(survey, chosen, options.fields, self.active, self._report)
        renew_species(survey, options.fields, self._report)
        self.result.backend = engine.choice

    def _score_from_index(self, chosen: Selection) -> None:
        """Reads no footage. The files whose frames would teach the most come first, for the sake of the queue."""
        if self._index:
            plan = plan_from_index(self._survey, chosen, self.active, self._options, self._index)
            engine = partial(index_engine, self._index, self._model.head, self.active, plan, self._report)
            self.carry_out(plan, engine, FROM_THE_INDEX, reads_footage=False)

    def catch_up(self, chosen: Selection, caught_up: ActiveModel | None = None) -> ActiveModel:
        """Brings the stored scores and sightings into line with the model and threshold, from the index."""
        self._follow(Plan())
        while caught_up != self.active:
            caught_up = self.active
            self._score_from_index(chosen)
            renew_sightings(self._survey, self._options.fields, self.active, self._report)
            self._follow(Plan())
        renew_species(self._survey, self._options.fields, self._report)
        return self.active

    def _follow(self, plan: Plan) -> None:
        current = self._followed and self._survey.model(self._options.field)
        if not current or current == self._followed:
            return
        if current.model_id != self.active.model_id:
            if not current.encoder_id or current.encoder_id != self.active.encoder_id:
                return
            self._model = current.load()
        self._followed, self.active = current, current.model_copy(update={"every": self.active.every})
        self.result.model_name, self.result.threshold = current.model_name, current.threshold
        for key, own in plan.settings.items():
            plan.settings[key] = current.model_copy(
                update={"every": own.every, "gap_seconds": own.gap_seconds}
            )

    def _plan(self, chosen: Selection) -> Plan:
        plan, offline = plan_scoring(self._survey, chosen, self.active, self._options, self._index)
        self.passed_over.update(dict.fromkeys(file.id for file in offline))
        return plan

    def _say_what_the_index_needs(self, plan: Plan) -> None:
        if self._index and plan.jobs:
            work, frames = self._survey.work, sum(job.expected_frames for job in plan.jobs)
            needed, free = frames * self._index.encoder.bytes_per_picture, shutil.disk_usage(work.path).free
            note = (
                f"The index of these files will take up to {decimal(needed)} in {work.index}, "
                f"which has {decimal(free)} free.{' Make room, or the run will stop.' * (needed > free)}"
            )
            self._report(Progress("Planning", note=note))

    def carry_out(
        self,
        plan: Plan,
        engine: Engine,
        stage: str = _STAGES["rest"],
        on_batch: OnProgress | None = None,
        *,
        reads_footage: bool = True,
    ) -> None:
        by_stride = defaultdict(list)
        with ScoreWriter(
            self._survey, self._options.fields, plan, self.passed_over, reads_footage=reads_footage
        ) as writer:
            for job in plan.jobs:
                every = plan.settings[job.key].every
                if job.kind == "still" or plan.samples[job.key][0].frame_count <= every * MAX_SCORED_FRAMES:
                    by_stride[every].append(job)
                else:
                    refusal = FileScores(job.key, "failed", too_many_frames(every))
                    writer.add([refusal], RunKey(self._model.id, "float32", every))
            expected = {job.key: job.expected_frames for jobs in by_stride.values() for job in jobs}
            total, done = sum(expected.values()), 0
            for every, jobs in by_stride.items():
                with engine(jobs, every) as (precision, batches):
                    started = time.perf_counter()
                    self._report(Progress(stage, done, total, "frames"))
                    for frames_scored, finished in batches:
                        self._write(finished, RunKey(self._model.id, precision, every), plan, writer)
                        total += sum(len(scores.seconds) - expected[scores.key] for scores in finished)
                        done += frames_scored
                        for report in filter(None, (on_batch, self._report)):
                            report(Progress(stage, done, max(total, done), "frames"))
                    writer.write_ready_videos(leave_waiting=0)
                    self.result.scoring_seconds += time.perf_counter() - started
            self.result.frames_scored += done

    def _write(self, finished: list[FileScores], run: RunKey, plan: Plan, writer: ScoreWriter) -> None:
        """The index first, so that a kill costs no decoding that has been finished."""
        self._scored.update(scores.key for scores in finished)
        self.result.files_scored, fields = len(self._scored), self._options.fields
        finished = [
            with_earlier_passes(self._survey, fields, plan, scores, self._model, self._index)
            for scores in finished
            if not writer.passes_over(scores)
        ]
        if self._index and (described := [scores for scores in finished if scores.described]):
            videos = {scores.key for scores in described if plan.samples[scores.key][0].kind == "video"}
            self._index.add(described, videos, run.every or 1)
        if finished and (not self._index or described):
            self._follow(plan)
        current = [scores.scored_by(self._model.head) if scores.described else scores for scores in finished]
        writer.add(current, replace(run, model_id=self._model.id))
