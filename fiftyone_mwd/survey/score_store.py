"""Writing scores. A file's run key goes in last, so whatever is interrupted is done again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from bson import ObjectId

from fiftyone_mwd.media.info import frame_number
from fiftyone_mwd.scoring.records import FileScores
from fiftyone_mwd.scoring.sightings import probability_histogram
from fiftyone_mwd.survey import describing, frames
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.outputs import Output, RunKey
from fiftyone_mwd.survey.sighting_store import Curve, sighting_fields
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document, Table
from fiftyone_mwd.survey.tags import collect_tags_on
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import WorkerPool, usable_cores
from fiftyone_mwd.workers.worker import Ended


@dataclass(frozen=True)
class _ScoredVideo:
    samples: Sequence[Document]
    scores: FileScores
    run: RunKey
    curve: Curve
    thumbnail: Path


class ScoreStore:
    """Takes each file's scores with the samples that hold that content. Videos wait for their best frames."""

    def __init__(
        self,
        survey: Survey,
        fields: F.OutputFields,
        outputs: Mapping[str, Output],
        passed_over: dict[ObjectId, str | None],
    ) -> None:
        """`outputs` is by media id. `passed_over` gets the samples whose result is not written."""
        self._survey, self._fields, self._outputs, self._passed_over = survey, fields, outputs, passed_over
        self._pullers = WorkerPool(max(1, usable_cores() // 2), backlog=0)
        self._most_waiting = 4 * usable_cores()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type | None, *error: object) -> None:
        with self._pullers:
            if error_type is None:
                self.write_ready_videos(leave_waiting=0)

    def add_images(self, scored: Sequence[tuple[Sequence[Document], FileScores]], run: RunKey) -> None:
        fields, changes = self._fields, {}
        for samples, scores in scored:
            for sample in () if self._passes_over(samples, scores) else samples:
                if scores.status == "failed":
                    change = dict.fromkeys((fields.prob, fields.heatmap, fields.peak, fields.outcome))
                else:
                    change = frames.picture_fields(scores, 0, fields, size=frames.size_of(sample))
                change |= self._ending(self._survey.images, sample, scores, replace(run, every=None))
                changes[sample["_id"]] = frames.keep_heatmap_tags(change, sample, fields)
        self._survey.images.update(changes)

    def add_video(self, samples: Sequence[Document], scores: FileScores, run: RunKey) -> None:
        video, work = samples[0], self._survey.work
        if self._passes_over(samples, scores):
            return
        if scores.status == "failed":
            self._write_failed_video(samples, scores, run)
            return
        scores = frames.one_per_player_frame(scores, frames.frame_rate(video))
        probabilities = list(map(frames.stored_probability, scores.probabilities))
        curve = Curve.of(scores.seconds.tolist(), probabilities, self._outputs[scores.key])
        thumbnail = work.thumbnail(video[F.MEDIA_ID], str(run))
        scored = _ScoredVideo(samples, scores, run, curve, thumbnail)
        pulls = [
            tasks.Pull(
                seconds,
                work.frame(video[F.MEDIA_ID], seconds),
                (thumbnail, scores.heatmaps[curve.top]) if seconds == curve.seconds[curve.top] else None,
            )
            for seconds in curve.best_seconds
        ]
        if thumbnail.exists() and all(pull.destination.exists() for pull in pulls):
            self._write_video(scored)
        else:
            self._pullers.submit(
                scored, tasks.pull, Path(video["filepath"]), pulls, not scores.clock_was_reset
            )
        self.write_ready_videos()

    def write_ready_videos(self, *, leave_waiting: int | None = None) -> None:
        most = self._most_waiting if leave_waiting is None else leave_waiting
        while (
            received := self._pullers.receive(0.2 if self._pullers.unfinished > most else 0)
        ) or self._pullers.unfinished > most:
            if received and isinstance(received[1], Ended):
                scored, ended = received
                ended.raise_if_disk_is_full()
                if ended.error:
                    failure = FileScores(scored.scores.key, "failed", ended.error, may_recover=True)
                    self.add_video(scored.samples, failure, scored.run)
                else:
                    self._write_video(scored)

    def _passes_over(self, samples: Sequence[Document], scores: FileScores) -> bool:
        """A drive that goes away says nothing of its files, and a failure replaces no earlier result."""
        if scores.status == "done":
            return False
        first = samples[0]
        is_ours = first.get(F.ORIGIN) in ("frame", "negative")
        is_away = not (is_ours or self._survey.work.media_ids.holds(Path(first["filepath"]), scores.key))
        if is_away or (scores.status == "failed" and first.get(F.STATUS) in ("done", "partial")):
            self._passed_over.update({sample["_id"]: None if is_away else scores.error for sample in samples})
            return True
        return False

    @property
    def _videos(self) -> Table:
        assert self._survey.videos
        return self._survey.videos

    def _write_video(self, scored: _ScoredVideo) -> None:
        fields, scores = self._fields, scored.scores
        self._write_frames(scored.samples, scores)
        self._write_best_frames(scored)
        for video in scored.samples:
            change = sighting_fields(self._survey, video, fields, scored.curve) | {
                fields.prob: max(scored.curve.probabilities),
                fields.histogram: probability_histogram(scores.probabilities),
                F.CLOCK_RESET: scores.clock_was_reset or None,
            }
            last_frame = frame_number(float(scores.seconds[-1]), frames.frame_rate(video))
            if last_frame > (video["metadata"].get("total_frame_count") or 0):  # the header fell short
                change["metadata.total_frame_count"] = last_frame
                change["metadata.duration"] = last_frame / frames.frame_rate(video)
            if scored.thumbnail.exists() and self._owns_thumbnail():
                change[F.THUMBNAIL] = str(scored.thumbnail)
            self._videos.update(
                {video["_id"]: change | self._ending(self._videos, video, scores, scored.run)}
            )

    def _owns_thumbnail(self) -> bool:
        return self._fields.prefix == F.DEFAULT_FIELD or self._survey.output() is None

    def _write_failed_video(self, samples: Sequence[Document], scores: FileScores, run: RunKey) -> None:
        self._write_frames(samples, scores)
        cleared = dict.fromkeys(
            self._fields.video_schema().keys() - {self._fields.sightings}
        )  # it may be drawn on
        self._videos.update({s["_id"]: cleared | self._ending(self._videos, s, scores, run) for s in samples})

    def _write_frames(self, samples: Sequence[Document], scores: FileScores) -> None:
        collect_tags_on(self._survey, videos=[video["_id"] for video in samples])
        for video in samples:
            self._videos.update({video["_id"]: {self._fields.run: None, F.STATUS: None}})
            frames.write_frames(self._videos, video, scores, self._fields)

    def _write_best_frames(self, scored: _ScoredVideo) -> None:
        """Frames pulled earlier stay, as people may have worked on them, and take this run's scores."""
        survey, fields, scores, video = self._survey, self._fields, scored.scores, scored.samples[0]
        index_at = {seconds: index for index, seconds in enumerate(scores.seconds.tolist())}
        best = scored.curve.best_seconds

        def values(seconds: float) -> Document:
            index = index_at.get(seconds)
            scored_there = (
                {} if index is None else frames.scored_frame_fields(video, scores, index, fields, scored.run)
            )
            return {fields.best: seconds in best} | scored_there

        earlier = list(
            survey.images.find({F.SOURCE: scores.key, F.ORIGIN: "frame"}, F.SECONDS, f"{fields.heatmap}._id")
        )
        survey.images.update(
            {s["_id"]: frames.keep_heatmap_tags(values(s[F.SECONDS]), s, fields) for s in earlier},
            durably=True,
        )
        frames.add_missing_frame_samples(
            survey, video, {seconds: values(seconds) for seconds in sorted(best)}
        )

    def _ending(self, table: Table, sample: Document, scores: FileScores, run: RunKey) -> Document:
        kind = describing.kind_in(table)
        key = {self._fields.run: None if scores.may_recover else str(run)}
        if scores.status == "failed":
            return describing.failure_fields(self._survey, kind, scores.error or "") | key
        ending = {F.STATUS: scores.status, F.ERROR: scores.error}
        return ending | {F.SHOWN: describing.stand_in(self._survey, kind, sample | ending)} | key
