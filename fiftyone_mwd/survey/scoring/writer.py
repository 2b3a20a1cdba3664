"""Writing scores. A file's run key goes in last, so whatever is interrupted is done again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from bson import ObjectId

from fiftyone_mwd.scoring.records import FileScores
from fiftyone_mwd.survey.answers.tags import collect_tags_on
from fiftyone_mwd.survey.footage.connection import is_connected
from fiftyone_mwd.survey.footage.pulling import add_missing_frames, frame_sample, take_frame_scores
from fiftyone_mwd.survey.footage.tiles import set_failed, stand_in
from fiftyone_mwd.survey.scoring.best_frames import gives_the_tiles, tile_of
from fiftyone_mwd.survey.scoring.plan import Plan
from fiftyone_mwd.survey.scoring.sightings import Curve, take_sightings
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import RunKey
from fiftyone_mwd.survey.store.metadata import lengthen
from fiftyone_mwd.survey.store.records import File, Image, Video
from fiftyone_mwd.survey.store.scores import (
    VIDEO_SCORES,
    ScoreFields,
    Scores,
    stored_probability,
)
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.video_table import ScoredFrame
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import WorkerPool, usable_cores
from fiftyone_mwd.workers.worker import Ended


@dataclass(frozen=True)
class _ScoredVideo:
    scores: FileScores
    run: RunKey
    curve: Curve
    thumbnail: Path

    @property
    def wanted_seconds(self) -> list[float]:
        """The next pass would choose other best frames, so until the last only the tile's is pulled."""
        return self.curve.best_seconds if self.run.is_complete else [self.curve.seconds[self.curve.top]]


class ScoreWriter:
    """Videos wait for their best frames. `passed_over` gets the samples whose result is not written.

    Best frames that have no picture when no footage is read, and those of a video that is only scanned, are left
    to `renew_pictures`.
    """

    def __init__(
        self,
        survey: Survey,
        fields: ScoreFields,
        plan: Plan,
        passed_over: dict[ObjectId, str | None],
        *,
        reads_footage: bool = True,
    ) -> None:
        self._reads_footage = reads_footage
        self._survey, self._fields, self._plan, self._passed_over = survey, fields, plan, passed_over
        self._pullers = WorkerPool(max(1, usable_cores() // 2), backlog=0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type | None, *error: object) -> None:
        with self._pullers:
            if error_type is None:
                self.write_ready_videos(leave_waiting=0)

    def add(self, finished: Iterable[FileScores], run: RunKey) -> None:
        images = []
        for scores in finished:
            files = self._plan.samples[scores.key]
            if self.passes_over(scores):
                continue
            for file in files:
                self._passed_over.pop(file.id, None)
            if isinstance(files[0], Video):
                self._add_video(files, scores, self._run_key(scores, run))
            else:
                images += [self._scored_image(image, scores, replace(run, every=None)) for image in files]
                del self._plan.samples[scores.key]  # or a season's heatmaps would stay in memory
        self._survey.images.save(images)
        self.write_ready_videos()

    def write_ready_videos(self, *, leave_waiting: int | None = None) -> None:
        pool, most = self._pullers, 4 * usable_cores() if leave_waiting is None else leave_waiting
        while (received := pool.receive(0.2 if pool.unfinished > most else 0)) or pool.unfinished > most:
            if received and isinstance(received[1], Ended):
                scored, ended = received
                ended.raise_if_disk_is_full()
                if ended.error:
                    failure = FileScores(scored.scores.key, "failed", ended.error, may_recover=True)
                    self.add([failure], scored.run)
                else:
                    self._write_video(scored)

    def passes_over(self, scores: FileScores) -> bool:
        """A drive that goes away says nothing of its files, and a failure replaces no earlier result."""
        if scores.status == "done" or not self._reads_footage:
            return False
        files = self._plan.samples[scores.key]
        is_away = files[0].is_original and not is_connected(self._survey, files[0])
        if is_away or (scores.status == "failed" and files[0].status not in (None, "failed")):
            self._passed_over.update({file.id: None if is_away else scores.error for file in files})
            return True
        return False

    def _run_key(self, scores: FileScores, run: RunKey) -> RunKey:
        """A video is as precise as its least precise pass."""
        earlier = self._plan.earlier.get(scores.key, run)
        precision = run.precision if earlier.precision == "float32" else earlier.precision
        return replace(run, precision=precision, last_pass=scores.last_pass)

    def _scored_image(self, image: Image, scores: FileScores, run: RunKey) -> Image:
        if scores.status == "failed":
            for column in (Scores.probability, Scores.heatmap, Scores.peak, Scores.outcome):
                image.scores(self._fields).put(column.name, None)
        else:
            take_frame_scores(image, self._fields, run, _frame(scores, 0))
        self._finish(image, scores, run)
        return image

    def _add_video(self, videos: Sequence[Video], scores: FileScores, run: RunKey) -> None:
        video, work = videos[0], self._survey.work
        if scores.status == "failed":
            self._write_frames(videos, scores)
            for one in videos:
                for column in set(VIDEO_SCORES) - {Scores.sightings}:  # which may be drawn on
                    one.scores(self._fields).put(column.name, None)
                self._finish(one, scores, run)
            self._survey.videos.save(videos)
            return
        scores = _one_per_player_frame(replace(scores, described=None), video)
        probabilities = list(map(stored_probability, scores.probabilities.tolist()))
        curve = Curve(scores.seconds.tolist(), probabilities, self._plan.settings[scores.key], video.counted)
        scored = _ScoredVideo(scores, run, curve, tile_of(self._survey, video, run, is_final=run.is_complete))
        tiles = {curve.seconds[curve.top]: (scored.thumbnail, scores.heatmaps[curve.top])}
        pulls = [
            tasks.Pull(at, work.frame(video.media_id, at), tiles.get(at)) for at in scored.wanted_seconds
        ]
        if not self._reads_footage or (
            scored.thumbnail.exists() and all(pull.destination.exists() for pull in pulls)
        ):
            self._write_video(scored)
        else:
            self._pullers.submit(scored, tasks.pull, video.path, pulls, not scores.clock_was_reset)
        self.write_ready_videos()

    def _write_video(self, scored: _ScoredVideo) -> None:
        with self._survey.work.lock("scores"):  # a round or a threshold may be at the same video
            self._write_video_alone(scored)

    def _write_video_alone(self, scored: _ScoredVideo) -> None:
        survey, fields, scores = self._survey, self._fields, scored.scores
        videos: list[Video] = self._plan.samples.pop(scores.key)
        self._write_frames(videos, scores)
        self._write_best_frames(videos[0], scored)
        for video in videos:
            lengthen(video, video.number_at(scored.curve.seconds[-1]))
            self._finish(video, scores, scored.run)
            take_sightings(survey, video, fields, scored.curve)
            video.scores(fields).probability = max(scored.curve.probabilities)
            video.clock_was_reset = scores.clock_was_reset or None
            if scored.thumbnail.exists() and gives_the_tiles(survey, fields):
                video.thumbnail = str(scored.thumbnail)
        survey.videos.save(videos)

    def _write_frames(self, videos: Sequence[Video], scores: FileScores) -> None:
        collect_tags_on(self._survey, videos=[video.id for video in videos])
        for video in videos:
            video.status = video.scores(self._fields).run = None
            self._survey.videos.save([video])
            self._survey.videos.replace_scores(video, scores, self._fields)

    def _write_best_frames(self, video: Video, scored: _ScoredVideo) -> None:
        """Frames pulled earlier stay, as people may have worked on them, and take this run's scores."""
        survey, fields, best = self._survey, self._fields, set(scored.curve.best_seconds)
        index_at = {seconds: index for index, seconds in enumerate(scored.curve.seconds)}
        pulled = survey.images.only(Image.seconds, Image.metadata, Image.status, fields, fields.heatmap_id)
        earlier = list(pulled.find(Q.equal(Image.source, video.media_id) & Q.FRAMES))
        lacking = sorted(best - {image.seconds for image in earlier}) if scored.run.is_complete else []
        new = [
            frame_sample(survey, video, at)
            for at in lacking
            if survey.work.frame(video.media_id, at).exists()
        ]
        for image in (*earlier, *new):
            image.scores(fields).is_best = image.seconds in best
            if image.seconds in index_at:
                take_frame_scores(image, fields, scored.run, _frame(scored.scores, index_at[image.seconds]))
        survey.images.save(earlier, durably=True)
        add_missing_frames(survey, new)

    def _finish(self, file: File, scores: FileScores, run: RunKey) -> None:
        file.scores(self._fields).run = None if scores.may_recover else run
        if scores.status == "failed":
            set_failed(self._survey, file, scores.error or "")
        else:
            is_scanned = scores.status == "done" and not run.is_complete
            file.status, file.error = "scanned" if is_scanned else scores.status, scores.error
            file.shown = stand_in(self._survey, file)


def _frame(scores: FileScores, at: int) -> ScoredFrame:
    return ScoredFrame(1, scores.seconds[at], scores.probabilities[at], scores.peaks[at], scores.heatmaps[at])


def _one_per_player_frame(scores: FileScores, video: Video) -> FileScores:
    """In variable-rate video two frames can share a frame number. The likelier one stays."""
    numbers = video.numbers_at(scores.seconds)
    if len(set(numbers)) == len(numbers):
        return scores
    likeliest_last = np.argsort(-scores.probabilities, kind="stable")[::-1].tolist()
    kept = sorted({numbers[index]: index for index in likeliest_last}.items())
    parts = ("seconds", "probabilities", "heatmaps", "peaks")
    return replace(scores, **{part: getattr(scores, part)[[index for _, index in kept]] for part in parts})
