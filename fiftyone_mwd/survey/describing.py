"""Reading headers into samples: media id, size, rate, capture time and position."""

import mimetypes
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from bson import ObjectId
from fiftyone.core.utils import iter_batches

from fiftyone_mwd.media.container import HIGHEST_RATE
from fiftyone_mwd.media.info import Capture, Kind, MediaInfo
from fiftyone_mwd.progress import OnProgress, counted
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document, Table
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import WorkerPool, usable_cores

HEADER_VERSION = 2
"""Samples without it lack the kind of clock and the extra tracks, and their headers are read again."""
_SAMPLES_PER_WRITE = 200
_NOT_SCORED = "Not scored yet"
_FACTS = (
    "filepath",
    "metadata",
    F.MEDIA_ID,
    F.ORIGIN,
    F.STATUS,
    F.BROWSER_READY,
    F.REPLACED,
    F.RECORDING,
    F.CAPTURED_AT,
    F.LOCATION,
    F.HEADER_VERSION,
)


def kind_in(table: Table) -> Kind:
    return "video" if table.dataset.media_type == "video" else "still"


def placeholder_metadata(kind: Kind) -> Document:
    """Without a size and a rate, the App's grid calls ffprobe, which may not be there."""
    if kind == "video":
        return {"_cls": "VideoMetadata", "frame_width": 640, "frame_height": 360, "frame_rate": 25.0}
    return {"_cls": "ImageMetadata", "width": 640, "height": 360}


def identity_fields(kind: Kind, path: Path, media_id: str) -> Document:
    own = {F.ORIGIN: "still", F.SOURCE: media_id} if kind == "still" else {}
    return {F.MEDIA_ID: media_id, F.SOURCE_NAME: path.name, **own}


def failure_fields(survey: Survey, kind: Kind, reason: str) -> Document:
    notice = str(survey.work.notice("Unreadable", reason))
    return {F.STATUS: "failed", F.ERROR: reason, F.SHOWN: notice} | (
        {F.THUMBNAIL: notice} if kind == "video" else {}
    )


def stand_in(survey: Survey, kind: Kind, sample: Document) -> str | None:
    """What the App should show in place of a readable original, or None for the original itself."""
    copy = (survey.work.proxy if kind == "video" else survey.work.preview)(sample[F.MEDIA_ID])
    if copy.exists():
        return str(copy)
    if sample.get(F.REPLACED):
        return str(
            survey.work.notice("Not connected", "Another file now lies at its path. Sort its card again.")
        )
    # The App has a missing proxy made when its video is opened.
    return str(copy) if kind == "video" and needs_proxy(sample) else None


def draw_notices(survey: Survey, kind: Kind, sample: Document) -> None:
    """Each has its place by its words, so drawing it again is enough."""
    failure_fields(survey, kind, sample.get(F.ERROR) or "")
    stand_in(survey, kind, sample)
    survey.work.notice(_NOT_SCORED, "")


def needs_proxy(video: Document) -> bool:
    """Browsers stop at damage, so a partial video needs a proxy whatever its format."""
    return video.get(F.BROWSER_READY) is False or video.get(F.STATUS) == "partial"


def describe(
    survey: Survey, table: Table, ids: Sequence[ObjectId], *, previews: bool, report: OnProgress
) -> None:
    """Fills in whichever of these samples have not been read yet, a user's own samples included."""
    kind = kind_in(table)
    unread = [
        sample
        for sample in table.with_ids(ids, *_FACTS)
        if not sample.get(F.REPLACED)
        and sample.get(F.ORIGIN) not in ("frame", "negative")
        and (sample.get(F.BROWSER_READY) is None or not sample.get(F.HEADER_VERSION))
    ]
    readable = _identify(survey, table, unread, report)
    if not readable:
        return
    work = (
        (
            index,
            (
                tasks.probe,
                (Path(s["filepath"]), kind, survey.work.preview(s[F.MEDIA_ID]) if previews else None),
            ),
        )
        for index, s in enumerate(readable)
    )
    with WorkerPool(min(usable_cores(), len(readable))) as pool:
        results = counted(pool.results(work), report, "Reading headers", total=len(readable))
        for batch in iter_batches(results, _SAMPLES_PER_WRITE):
            changes = {}
            for index, infos, ended in batch:
                ended.raise_if_disk_is_full()
                sample = readable[index]
                if not ended.error:
                    changes[sample["_id"]] = described(survey, kind, sample, infos[0])
                elif sample.get(F.BROWSER_READY) is None:
                    changes[sample["_id"]] = _unreadable(survey, kind, sample, ended.error)
            table.update(changes)


def complete_headers(survey: Survey, report: OnProgress) -> None:
    """Reads again the headers that an earlier release read less of."""
    for table in survey.tables:
        earlier = table.find({**F.ORIGINALS, F.BROWSER_READY: {"$ne": None}, F.HEADER_VERSION: None}, "_id")
        describe(survey, table, [sample["_id"] for sample in earlier], previews=False, report=report)


def _identify(survey: Survey, table: Table, samples: list[Document], report: OnProgress) -> list[Document]:
    """Gives media ids to samples that have none, and returns those whose file is what they say."""
    kind, readable, changes = kind_in(table), [], {}
    found = survey.work.media_ids.of([Path(sample["filepath"]) for sample in samples])
    for sample, media_id in zip(
        samples, counted(found, report, "Identifying files", total=len(samples)), strict=True
    ):
        if isinstance(media_id, OSError):
            if not sample.get(F.MEDIA_ID):
                changes[sample["_id"]] = _unreadable(survey, kind, sample, media_id.strerror or str(media_id))
            continue
        if not sample.get(F.MEDIA_ID):
            change = identity_fields(kind, Path(sample["filepath"]), media_id)
            changes[sample["_id"]] = change | {F.RECORDING: sample.get(F.RECORDING) or media_id}
            sample |= change
        if sample[F.MEDIA_ID] == media_id:
            readable.append(sample)
    table.update(changes)
    return readable


def _unreadable(survey: Survey, kind: Kind, sample: Document, reason: str) -> Document:
    return failure_fields(survey, kind, reason) | {
        "metadata": sample.get("metadata") or placeholder_metadata(kind)
    }


def described(survey: Survey, kind: Kind, sample: Document, info: MediaInfo) -> Document:
    change = _capture_fields(sample, info.capture) | {F.HEADER_VERSION: HEADER_VERSION}
    change |= {F.EXTRA_TRACKS: info.extra_tracks} if kind == "video" else {}
    stored = {name: value for name, value in (sample.get("metadata") or {}).items() if value is not None}
    had_a_false_rate = stored.get("frame_rate", 0) > HIGHEST_RATE
    if sample.get(F.BROWSER_READY) is not None and not had_a_false_rate:
        was_cut = info.ends_inside_a_packet and sample.get(F.STATUS) == "done"
        return change | ({F.STATUS: "partial", F.ERROR: "cut short"} if was_cut else {})
    change |= {F.STATUS: None, F.ERROR: None, F.BROWSER_READY: info.browser_can_show}
    change[F.SHOWN] = stand_in(survey, kind, sample | change)
    if kind == "video":
        change[F.THUMBNAIL] = None if info.browser_can_show else str(survey.work.notice(_NOT_SCORED, ""))
    users_own = {} if had_a_false_rate or stored == placeholder_metadata(kind) else stored
    ours = _metadata(kind, Path(sample["filepath"]), info)
    change["metadata"] = ours | users_own | {"_cls": ours["_cls"]}
    return change


def _capture_fields(sample: Document, capture: Capture) -> Document:
    """A stored time that the file does not give is a person's correction, and stays."""
    change: Document = {F.LOCATION: None} if capture.fix_is_void else {}
    if capture.latitude is not None and not sample.get(F.LOCATION):
        point = {"type": "Point", "coordinates": [capture.longitude, capture.latitude]}
        change[F.LOCATION] = {"_id": ObjectId(), "_cls": "GeoLocation", "tags": [], "point": point}
    if capture.time is None:
        return change
    clock, offset = capture.time.replace(tzinfo=None), capture.time.utcoffset()
    stored = sample.get(F.CAPTURED_AT) or clock
    if all(
        abs(stored - reading) >= timedelta(seconds=1) for reading in (clock, clock - (offset or timedelta()))
    ):
        return change
    hours = None if offset is None else offset / timedelta(hours=1)
    return change | {F.CAPTURED_AT: clock, F.UTC_OFFSET: hours, F.CLOCK_KIND: capture.clock_kind}


def _metadata(kind: Kind, path: Path, info: MediaInfo) -> Document:
    metadata: Document = {"mime_type": mimetypes.guess_type(path.name)[0]}
    with suppress(OSError):
        metadata["size_bytes"] = path.stat().st_size
    if kind == "still":
        return metadata | {
            "_cls": "ImageMetadata",
            "width": info.width,
            "height": info.height,
            "num_channels": 3,
        }
    seconds, rate = info.seconds_from_header or 0.0, info.frame_rate or 25.0
    return metadata | {
        "_cls": "VideoMetadata",
        "mime_type": metadata["mime_type"]
        if str(metadata["mime_type"]).startswith("video/")
        else "video/mp2t",
        "frame_width": info.width,
        "frame_height": info.height,
        "frame_rate": rate,
        "duration": seconds,
        "total_frame_count": max(1, round(seconds * rate)),
        "encoding_str": info.encoding,
    }
