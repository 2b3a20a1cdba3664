"""The one way from pictures to stored scores: a plan, the engine, and the writer."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from bson import ObjectId

from fiftyone_mwd.model.backends import choose_device
from fiftyone_mwd.model.folder import Model
from fiftyone_mwd.progress import OnProgress, Progress
from fiftyone_mwd.scoring import cluster
from fiftyone_mwd.scoring.pipeline import make_previews, running_ahead, score_files
from fiftyone_mwd.scoring.records import MAX_SCORED_FRAMES, Batch, FileScores, ScoringJob, too_many_frames
from fiftyone_mwd.scoring.setup import plan_backend
from fiftyone_mwd.survey.scoring.options import ScoreOptions
from fiftyone_mwd.survey.scoring.plan import Plan, plan_scoring
from fiftyone_mwd.survey.scoring.result import ScoreResult
from fiftyone_mwd.survey.scoring.sightings import renew_sightings
from fiftyone_mwd.survey.scoring.writer import ScoreWriter
from fiftyone_mwd.survey.store.active_model import ActiveModel, RunKey
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection

Engine = Callable[[list[ScoringJob], int], AbstractContextManager[tuple[str, Iterator[Batch]]]]
"""Scores jobs at a stride, and says in which precision."""


class ScoreRun:
    def __init__(
        self, survey: Survey, model: Model, active: ActiveModel, options: ScoreOptions, report: OnProgress
    ) -> None:
        self._survey, self._model, self._active = survey, model, active
        self._options, self._report = options, report
        self.result = ScoreResult.of(survey, active)
        self.passed_over: dict[ObjectId, str | None] = {}
        """Files that were left as they were, each with the fault, or None if it is not connected."""

    def score(self, chosen: Selection) -> None:
        """Frames pulled earlier come last, since they take their video's score unless a new stride passes them by."""
        renew_sightings(self._survey, self._options.fields, self._active, self._report)
        videos = self._plan(Selection(chosen.videos, []))
        later = {image.id for image in self._survey.images.only().having(Image.source, list(videos.samples))}
        plan = self._plan(Selection([], [sample_id for sample_id in chosen.images if sample_id not in later]))
        plan.jobs[:0] = videos.jobs
        self.carry_out(Plan(plan.jobs, videos.samples | plan.samples, videos.settings | plan.settings))
        self.carry_out(self._plan(Selection([], list(later))))

    def _plan(self, chosen: Selection) -> Plan:
        plan, offline = plan_scoring(self._survey, chosen, self._active, self._options)
        self.passed_over.update(dict.fromkeys(file.id for file in offline))
        return plan

    def carry_out(self, plan: Plan, engine: Engine | None = None) -> None:
        by_stride = defaultdict(list)
        with ScoreWriter(self._survey, self._options.fields, plan, self.passed_over) as writer:
            for job in plan.jobs:
                every = plan.settings[job.key].every
                if job.expected_frames <= MAX_SCORED_FRAMES:
                    by_stride[every].append(job)
                else:
                    refusal = FileScores(job.key, "failed", too_many_frames(every))
                    writer.add([refusal], RunKey(self._model.id, "float32", every))
            for every, jobs in by_stride.items():
                with (engine or self._engine)(jobs, every) as (precision, batches):
                    self._write(jobs, RunKey(self._model.id, precision, every), batches, writer)

    def _write(
        self, jobs: list[ScoringJob], run: RunKey, batches: Iterator[Batch], writer: ScoreWriter
    ) -> None:
        result, expected = self.result, {job.key: job.expected_frames for job in jobs}
        total, done, started = sum(expected.values()), 0, time.perf_counter()
        for frames_scored, finished in batches:
            writer.add(finished, run)
            total += sum(len(scores.seconds) - expected[scores.key] for scores in finished)
            done += frames_scored
            result.files_scored += len(finished)
            self._report(Progress("Scoring", done, max(total, done), "frames"))
        writer.write_ready_videos(leave_waiting=0)
        result.frames_scored += done
        result.scoring_seconds += time.perf_counter() - started

    @contextmanager
    def _engine(self, jobs: list[ScoringJob], every: int) -> Iterator[tuple[str, Iterator[Batch]]]:
        """Scores on this machine or on the cluster, and goes on while we write."""
        model, options = self._model, self._options
        with cluster.connected(options.ray) if options.ray else nullcontext() as slots:
            plan = plan_backend(
                model,
                jobs,
                cluster.choice_for(slots) if slots else choose_device(options.device),
                threshold=self._active.threshold,
                calibrations=self._survey.work.calibrations,
                precision=options.precision,
                report=self._report,
            )
            if slots:
                make_previews(jobs, self._report)
                batches = cluster.score_on_cluster(jobs, model, plan, slots, every=every)
            else:
                backend, size = plan.start(model, self._report), model.card.preprocessing.size
                batches = score_files(jobs, backend, size, every=every, workers=options.workers)
            note = None if self.result.backend else f"Back end: {plan.choice}"
            total = sum(job.expected_frames for job in jobs)
            self.result.backend = self.result.backend or plan.choice
            with running_ahead(batches) as ahead:
                self._report(Progress("Scoring", 0, total, "frames", note=note))
                yield plan.choice.precision, ahead
