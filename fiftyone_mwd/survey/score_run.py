"""One scoring run: from what is left to do, through the engine, into the store."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from bson import ObjectId

from fiftyone_mwd.model.backends import BackendChoice, choose_device
from fiftyone_mwd.model.folder import Model
from fiftyone_mwd.progress import OnProgress, Progress
from fiftyone_mwd.scoring import cluster
from fiftyone_mwd.scoring.pipeline import make_previews, running_ahead, score_files
from fiftyone_mwd.scoring.records import MAX_SCORED_FRAMES, Batch, FileScores, ScoringJob, too_many_frames
from fiftyone_mwd.scoring.setup import plan_backend
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.outputs import Output, RunKey
from fiftyone_mwd.survey.score_options import ScoreOptions
from fiftyone_mwd.survey.score_plan import Plan, plan_scoring
from fiftyone_mwd.survey.score_result import ScoreResult
from fiftyone_mwd.survey.score_store import ScoreStore
from fiftyone_mwd.survey.selection import Selection
from fiftyone_mwd.survey.sighting_store import renew_sightings
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Table


class ScoreRun:
    def __init__(
        self, survey: Survey, model: Model, output: Output, options: ScoreOptions, report: OnProgress
    ) -> None:
        self._survey, self._model, self._output = survey, model, output
        self._options, self._report = options, report
        self._fields = F.OutputFields(options.field)
        videos = survey.videos.dataset if survey.videos else None
        self.result = ScoreResult(videos, survey.images.dataset, model.card.name, output.threshold)
        self.passed_over: dict[ObjectId, str | None] = {}
        """Files that were left as they were, each with the fault, or None if it is not connected."""

    def score(self, chosen: Selection) -> None:
        survey = self._survey
        renew_sightings(survey, self._fields, self._output, self._report)
        videos = self._plan(survey.videos, chosen.videos)
        # Frames pulled earlier take their video's score, unless a new stride passes them by.
        pulled = survey.images.having(F.SOURCE, list(videos.samples), "_id")
        later = {sample["_id"] for sample in pulled}
        images = self._plan(
            survey.images, [sample_id for sample_id in chosen.images if sample_id not in later]
        )
        self._score(videos, images)
        self._score(Plan(), self._plan(survey.images, list(later)))

    def _plan(self, table: Table | None, ids: list[ObjectId]) -> Plan:
        if table is None:
            return Plan()
        exact, unasked = self._options.precision == "float32", self._options.every is None
        plan = plan_scoring(
            self._survey, table, ids, self._fields, self._output, exact=exact, finer_will_do=unasked
        )
        self.passed_over.update(dict.fromkeys(sample["_id"] for sample in plan.offline))
        return plan

    def _score(self, videos: Plan, images: Plan) -> None:
        outputs, by_stride = videos.outputs | images.outputs, defaultdict(list)
        for job in [*videos.jobs, *images.jobs]:
            by_stride[outputs[job.key].every].append(job)
        with ScoreStore(self._survey, self._fields, outputs, self.passed_over) as store:
            for every, jobs in by_stride.items():
                self._score_at(every, jobs, videos, images, store)

    def _score_at(
        self, every: int, asked: list[ScoringJob], videos: Plan, images: Plan, store: ScoreStore
    ) -> None:
        result, jobs = self.result, []
        for job in asked:
            if job.expected_frames <= MAX_SCORED_FRAMES:
                jobs.append(job)
            else:
                refusal = FileScores(job.key, "failed", too_many_frames(every))
                store.add_video(videos.samples[job.key], refusal, RunKey(self._model.id, "float32", every))
        if not jobs:
            return
        expected = {job.key: job.expected_frames for job in jobs}
        total, done = sum(expected.values()), 0
        with self._engine(jobs, every) as (choice, batches):
            self._report(
                Progress(
                    "Scoring", 0, total, "frames", note=None if result.backend else f"Back end: {choice}"
                )
            )
            result.backend = result.backend or choice
            run, started = RunKey(self._model.id, choice.precision, every), time.perf_counter()
            for frames_scored, finished in batches:
                store.add_images(
                    [(images.samples[s.key], s) for s in finished if s.key in images.samples], run
                )
                for scores in finished:
                    if scores.key in videos.samples:
                        store.add_video(videos.samples[scores.key], scores, run)
                    total += len(scores.seconds) - expected[scores.key]
                store.write_ready_videos()
                done += frames_scored
                result.files_scored += len(finished)
                self._report(Progress("Scoring", done, max(total, done), "frames"))
        store.write_ready_videos(leave_waiting=0)
        result.frames_scored += done
        result.scoring_seconds += time.perf_counter() - started

    @contextmanager
    def _engine(self, jobs: list[ScoringJob], every: int) -> Iterator[tuple[BackendChoice, Iterator[Batch]]]:
        """Scores on this machine or on the cluster, and goes on while we write."""
        model, options = self._model, self._options
        with cluster.connected(options.ray) if options.ray else nullcontext() as seats:
            plan = plan_backend(
                model,
                jobs,
                cluster.choice_for(seats) if seats else choose_device(options.device),
                threshold=self._output.threshold,
                calibrations=self._survey.work.calibrations,
                precision=options.precision,
                report=self._report,
            )
            if seats:
                make_previews(jobs, self._report)
                batches = cluster.score_on_cluster(jobs, model, plan, seats, every=every)
            else:
                backend, size = plan.start(model, self._report), model.card.preprocessing.size
                batches = score_files(jobs, backend, size, every=every, workers=options.workers)
            with running_ahead(batches) as ahead:
                yield plan.choice, ahead
