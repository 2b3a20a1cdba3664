"""Reading headers into samples: media id, size, rate, capture time and position."""

from datetime import timedelta

from fiftyone.core.utils import iter_batches

from fiftyone_mwd.media.info import Capture, MediaInfo
from fiftyone_mwd.progress import OnProgress, counted, silent
from fiftyone_mwd.survey.footage.connection import connected
from fiftyone_mwd.survey.footage.tiles import not_scored_tile, set_failed, stand_in
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.metadata import has_a_false_rate, metadata_from
from fiftyone_mwd.survey.store.records import File, Image, Video
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import run_all

_SAMPLES_PER_WRITE = 200


def read_headers(
    survey: Survey,
    within: Selection | None,
    report: OnProgress = silent,
    *,
    previews: bool = True,
    retry: bool = False,
) -> None:
    """Of the samples that lack them, a user's own included. `retry` includes those that could not be read."""
    query = Q.HEADER_UNREAD if retry else Q.HEADER_UNREAD & ~(Q.FAILED & Q.has(File.media_id))
    for table in survey.tables:
        unread = list(table.find(query)) if within is None else table.with_ids(within.ids_in(table), query)
        identified = _identify(survey, unread, report) if unread else []
        table.save(unread)
        work = [
            (
                file,
                (
                    tasks.probe,
                    (file.path, file.kind, survey.work.preview(file.media_id) if previews else None),
                ),
            )
            for file in identified
        ]
        for batch in iter_batches(run_all(work, report, "Reading headers"), _SAMPLES_PER_WRITE):
            for file, infos, error in batch:
                if not error:
                    take_header(survey, file, infos[0])
                elif not file.is_readable:
                    set_failed(survey, file, error)
            table.save(file for file, _, _ in batch)
    if survey.videos.first(Q.READABLE & Q.lacks(Video.deployment)):
        survey.videos.join_chapters()


def set_media_id(file: File, media_id: str) -> None:
    file.media_id, file.source_name, file.recording = media_id, file.path.name, file.recording or media_id
    if isinstance(file, Image):
        file.origin, file.source = "still", media_id


def take_header(survey: Survey, file: File, info: MediaInfo) -> None:
    _take_capture(file, info.capture)
    file.header_version = Q.HEADER_VERSION
    if isinstance(file, Video):
        file.extra_tracks = info.extra_tracks
    if file.is_readable and not has_a_false_rate(file):
        if info.ends_inside_a_packet and file.status == "done":
            file.status, file.error = "partial", "cut short"
        return
    file.status, file.error, file.browser_ready = None, None, info.browser_can_show
    file.shown, file.metadata = stand_in(survey, file), metadata_from(file, info)
    if isinstance(file, Video):
        file.thumbnail = None if info.browser_can_show else not_scored_tile(survey)


def _identify(survey: Survey, files: list[File], report: OnProgress) -> list[File]:
    """Gives media ids to the samples that have none, and returns those whose file is what they say."""
    new = [file for file in files if not file.media_id]
    found = survey.work.media_ids.of([file.path for file in new])
    for file, media_id in zip(new, counted(found, report, "Identifying files", total=len(new)), strict=True):
        if isinstance(media_id, OSError):
            set_failed(survey, file, media_id.strerror or str(media_id))
        else:
            set_media_id(file, media_id)
    return connected(survey, files)


def _take_capture(file: File, capture: Capture) -> None:
    """A stored time that the file does not give is a person's correction, and stays."""
    if capture.latitude is not None and capture.longitude is not None:
        file.position = file.position or (capture.latitude, capture.longitude)
    elif capture.fix_is_void:
        file.position = None
    if capture.time:
        clock, offset = capture.time.replace(tzinfo=None), capture.time.utcoffset()
        stored, readings = file.captured_at or clock, (clock, clock - (offset or timedelta()))
        if any(abs(stored - reading) < timedelta(seconds=1) for reading in readings):
            file.captured_at, file.clock_kind = clock, capture.clock_kind
            file.utc_offset = None if offset is None else offset / timedelta(hours=1)
