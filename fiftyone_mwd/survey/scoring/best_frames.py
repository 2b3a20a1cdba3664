"""The pictures that go with a video's scores: its best frames, and its tile in the App."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fiftyone.core.utils import iter_batches

from fiftyone_mwd.deployments.records import holds
from fiftyone_mwd.media.content import frame_id
from fiftyone_mwd.progress import OnProgress, counted
from fiftyone_mwd.survey.footage.connection import connected
from fiftyone_mwd.survey.footage.moments import Moment
from fiftyone_mwd.survey.footage.pulling import pulled_samples, save_pictures
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel, RunKey
from fiftyone_mwd.survey.store.records import Image, Video
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD, ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import usable_cores

_VIDEOS_AT_ONCE = 50


def gives_the_tiles(survey: Survey, fields: ScoreFields) -> bool:
    return fields.prefix == DEFAULT_FIELD or survey.model() is None


def tile_of(survey: Survey, video: Video, run: RunKey | None, *, is_final: bool) -> Path:
    """A final one says that the run's best frames have been pulled."""
    return survey.work.thumbnail(video.media_id, str(run) if is_final else f"{run} meanwhile")


def renew_best_frames(survey: Survey, times: Mapping[Video, Sequence[float]], fields: ScoreFields) -> None:
    """A new best frame of a video that is not connected has no picture, and gets no sample."""

    def pulled() -> list[Image]:
        sources = [video.media_id for video in times]
        return list(survey.images.only(Image.media_id, fields.best).having(Image.source, sources, Q.FRAMES))

    save_pictures(survey, times.items())
    best = {
        frame_id(video.media_id, seconds): Moment(video.id, seconds)
        for video in times
        for seconds in times[video]
        if survey.work.frame(video.media_id, seconds).exists()
    }
    pulled_samples(survey, [best[key] for key in best.keys() - {image.media_id for image in pulled()}])
    for image in (images := pulled()):
        image.scores(fields).is_best = image.media_id in best
    survey.images.save(images, durably=True)


def renew_pictures(
    survey: Survey,
    chosen: Selection,
    fields: ScoreFields,
    model: ActiveModel,
    report: OnProgress,
    *,
    most_pulled: int | None = None,
) -> None:
    """For videos that were scored from the index or only scanned, the likeliest first.

    One that is not connected, or comes after `most_pulled`, shows the best picture that we have of it under its new
    heatmap, until a later call reaches it.
    """
    current = Q.has(fields.prob) & Q.scored_by(fields, model.model_id)
    scored = survey.videos.plus(fields, fields.sightings).within(chosen, current)

    def has_tile(video: Video, *, is_final: bool) -> bool:
        return tile_of(survey, video, video.scores(fields).run, is_final=is_final).exists()

    lacking = [video for video in scored if not has_tile(video, is_final=True)]
    lacking.sort(key=lambda video: -(video.scores(fields).probability or 0))
    there = set(connected(survey, lacking)[:most_pulled])
    waiting = [one for one in lacking if one in there or not has_tile(one, is_final=False)]
    for some in iter_batches(counted(waiting, report, "Renewing pictures", unit="videos"), _VIDEOS_AT_ONCE):
        ranked = {video: _likeliest_first(survey, video, fields) for video in some}
        best = {v: [s.best_seconds for s in v.scores(fields).model_sightings] or ranked[v][:1] for v in some}
        renew_best_frames(survey, {video: best[video] for video in some if video in there}, fields)
        _draw_tiles(survey, ranked, fields, there)


def _likeliest_first(survey: Survey, video: Video, fields: ScoreFields) -> list[float]:
    frames = zip(*survey.videos.curve(video.id, fields), strict=True)
    return [
        seconds
        for seconds, _ in sorted(frames, key=lambda frame: (not holds(video.counted, frame[0]), -frame[1]))
    ]


def _draw_tiles(
    survey: Survey, ranked: Mapping[Video, list[float]], fields: ScoreFields, whole: set[Video]
) -> None:
    pulls = {}
    for video, times in ranked.items():
        kept = survey.work.pulled_seconds(video.media_id)
        if (seconds := next((one for one in times if one in kept), None)) is None:
            continue
        tile = tile_of(
            survey, video, video.scores(fields).run, is_final=video in whole and seconds == times[0]
        )
        for frame in survey.videos.scored_frames(
            video.id, fields, numbers=[video.number_at(seconds)], heatmaps=True
        ):
            pulls[video] = tasks.Pull(
                seconds, survey.work.frame(video.media_id, seconds), (tile, frame.heatmap)
            )
    with ThreadPoolExecutor(usable_cores()) as threads:  # their pictures are there, so nothing is decoded
        list(threads.map(lambda video: tasks.pull(video.path, [pulls[video]], False), pulls))
    if gives_the_tiles(survey, fields):
        tiles = {video.id: str(pull.thumbnail[0]) for video, pull in pulls.items() if pull.thumbnail}
        survey.videos.set(Video.thumbnail, tiles)
