"""One scoring run: from what is left to do, through the engine, into the store."""

import time

from bson import ObjectId

from fiftyone_mwd.model.folder import Model
from fiftyone_mwd.progress import OnProgress, Progress, counted
from fiftyone_mwd.scoring.pipeline import score_files
from fiftyone_mwd.scoring.records import MAX_SCORED_FRAMES, FileScores, too_many_frames
from fiftyone_mwd.scoring.setup import prepare_backend
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import frames
from fiftyone_mwd.survey.outputs import Output, RunKey
from fiftyone_mwd.survey.score_options import ScoreOptions
from fiftyone_mwd.survey.score_plan import Plan, plan_scoring
from fiftyone_mwd.survey.score_result import ScoreResult
from fiftyone_mwd.survey.score_store import ScoreStore
from fiftyone_mwd.survey.selection import Selection
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Table


class ScoreRun:
    def __init__(
        self, survey: Survey, model: Model, output: Output, options: ScoreOptions, report: OnProgress
    ) -> None:
        self._survey, self._model, self._output, self._options, self._report = (
            survey,
            model,
            output,
            options,
            report,
        )
        self._fields = F.OutputFields(options.field)
        videos = survey.videos.dataset if survey.videos else None
        self.result = ScoreResult(videos, survey.images.dataset, model.card.name, output.threshold)
        self.offline: set[ObjectId] = set()

    def score(self, chosen: Selection) -> None:
        survey = self._survey
        videos = self._plan(survey.videos, chosen.videos)
        # Frames pulled earlier take their video's score, unless a new stride passes them by.
        pulled = survey.images.having(F.SOURCE, list(videos.samples), "_id")
        later = {sample["_id"] for sample in pulled}
        images = self._plan(
            survey.images, [sample_id for sample_id in chosen.images if sample_id not in later]
        )
        with ScoreStore(survey, self._fields, self._output) as store:
            for video in counted(videos.outdated_sightings, self._report, "Finding sightings"):
                assert survey.videos
                stored = frames.read_frames(survey.videos, video, self._fields)
                store.add_video([video], stored, RunKey.parse(video[self._fields.run]), stored=True)
            self._score(videos, images, store)
        with ScoreStore(survey, self._fields, self._output) as store:
            self._score(Plan(), self._plan(survey.images, list(later)), store)

    def _plan(self, table: Table | None, ids: list[ObjectId]) -> Plan:
        if table is None:
            return Plan()
        exact = self._options.precision == "float32"
        plan = plan_scoring(self._survey, table, ids, self._fields, self._output, exact=exact)
        self.offline.update(sample["_id"] for sample in plan.offline)
        return plan

    def _score(self, videos: Plan, images: Plan, store: ScoreStore) -> None:
        every, options, result = self._output.every, self._options, self.result
        jobs = []
        for job in [*videos.jobs, *images.jobs]:
            if job.expected_frames <= MAX_SCORED_FRAMES:
                jobs.append(job)
            else:
                refusal = FileScores(job.key, "failed", too_many_frames(every))
                store.add_video(videos.samples[job.key], refusal, RunKey(self._model.id, "float32", every))
        if not jobs:
            return
        backend, choice = prepare_backend(
            self._model,
            jobs,
            threshold=self._output.threshold,
            calibrations=self._survey.work.calibrations,
            device=options.device,
            precision=options.precision,
            report=self._report,
        )
        expected = {job.key: job.expected_frames for job in jobs}
        total, done, started = sum(expected.values()), 0, time.perf_counter()
        self._report(
            Progress("Scoring", 0, total, "frames", note=None if result.backend else f"Back end: {choice}")
        )
        result.backend = result.backend or choice
        run, size = RunKey(self._model.id, choice.precision, every), self._model.card.preprocessing.size
        for frames_scored, finished in score_files(jobs, backend, size, every=every, workers=options.workers):
            store.add_images([(images.samples[s.key], s) for s in finished if s.key in images.samples], run)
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
