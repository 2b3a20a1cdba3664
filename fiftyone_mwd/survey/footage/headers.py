"""Reading headers into samples: media id, size, rate, capture time and position."""

from datetime import timedelta

from fiftyone.core.utils import iter_batches

from fiftyone_mwd.media.info import Capture, MediaInfo
from fiftyone_mwd.progress import OnProgress, counted, silent
from fiftyone_mwd.survey.footage.tiles import not_scored_tile, set_failed, stand_in
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.metadata import has_a_false_rate, metadata_from, take_size
from fiftyone_mwd.survey.store.records import File, Image, Video
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import run_all

_SAMPLES_PER_WRITE = 200
_GPS_UNREAD = (
    Q.equal(Video.extra_tracks, "telemetry")
    & Q.lacks(f"{File.header_capture.name}.gps_was_read")
    & Q.NOT_REPLACED
    & ~Q.FAILED
)
"""Earlier releases left the track unread."""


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
    query |= _GPS_UNREAD
    for table in survey.tables:
        unread = table.within(within, query)
        identified = _identify(survey, unread, report) if unread else []
        table.save(unread)
        preview = survey.work.preview if previews else lambda _: None
        work = [(file, (tasks.probe, (file.path, file.kind, preview(file.media_id)))) for file in identified]
        for batch in iter_batches(run_all(work, report, "Reading headers"), _SAMPLES_PER_WRITE):
            for file, infos, error in batch:
                if not error:
                    take_header(survey, file, infos[0])
                    take_size(file)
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
        if info.extra_tracks:
            time = info.capture.satellite_time
            read = {"gps_was_read": True, "satellite_time": time and time.replace(tzinfo=None)}
            file.header_capture = {**file.header_capture, **read}
    if file.is_readable and not has_a_false_rate(file):
        if info.ends_inside_a_packet and file.was_read_to_end:
            file.status, file.error = "partial", "cut short"
        return
    file.status, file.error, file.browser_ready = None, None, info.browser_can_show
    file.shown, file.metadata = stand_in(survey, file), metadata_from(file, info)
    if isinstance(file, Video):
        file.thumbnail = None if info.browser_can_show else not_scored_tile(survey)


def _identify(survey: Survey, files: list[File], report: OnProgress) -> list[File]:
    """Gives media ids to the samples that have none, and returns those whose file is what they say."""
    found, there = survey.work.media_ids.contents([file.path for file in files]), []
    shown = counted(found, report, "Identifying files", total=len(files))
    for file, content in zip(files, shown, strict=True):
        if isinstance(content, OSError):
            if not file.media_id:
                set_failed(survey, file, content.strerror or str(content))
            continue
        if not file.media_id:
            set_media_id(file, content.media_id)
        if file.identity.matches(content):
            file.fingerprint, file.written = content.fingerprint, content.written
            there.append(file)
    return there


def _take_capture(file: File, capture: Capture) -> None:
    """A stored time or place that the file has never given is a person's correction, and stays."""
    earlier = dict(file.header_capture)
    if capture.latitude is not None and capture.longitude is not None:
        if file.position is None or list(file.position) == earlier.get("position"):
            file.position = (capture.latitude, capture.longitude)
        earlier["position"] = [capture.latitude, capture.longitude]
    elif capture.fix_is_void and file.header_version is None:
        file.position = None
    if capture.time:
        clock, offset = capture.time.replace(tzinfo=None), capture.time.utcoffset()
        stored = file.captured_at or clock
        readings = (clock, clock - (offset or timedelta()), earlier.get("time"))
        hours = None if offset is None else offset / timedelta(hours=1)
        if any(reading and abs(stored - reading) < timedelta(seconds=1) for reading in readings):
            file.captured_at, file.clock_kind = clock, capture.clock_kind
            if file.header_version is None or file.utc_offset == earlier.get("utc_offset"):
                file.utc_offset = hours
        earlier |= {"time": clock, "utc_offset": hours}
    file.header_capture = earlier
