"""The `clips` format: the sightings alone, and the disk space that keeping only them would save."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from fiftyone_mwd.errors import plural, some_of
from fiftyone_mwd.exports.pictures import NOT_CONNECTED, in_workers
from fiftyone_mwd.exports.records import MANIFEST, Season, Written
from fiftyone_mwd.media.clips import Clip, Cut, cut_clips
from fiftyone_mwd.media.telemetry import save_telemetry
from fiftyone_mwd.resolver.answers import Span
from fiftyone_mwd.resolver.calls import (
    call_file,
    called_frames,
    merged,
    reason_to_keep,
    sightings_in_view,
)
from fiftyone_mwd.resolver.footage import Footage
from fiftyone_mwd.tables.sheets import path_as_text
from fiftyone_mwd.tables.writing import table
from fiftyone_mwd.workers.pool import Task
from fiftyone_mwd.workers.worker import pulse

DEFAULT_PAD_SECONDS = 2.0
ORIGINALS, TELEMETRY = "originals.csv", "telemetry.mov"
_CLIP_COLUMNS = (
    "file",
    "original",
    "start_seconds",
    "end_seconds",
    "time",
    "bytes",
    "frames_checked",
    "remark",
)
_ORIGINAL_COLUMNS = ("original", "media_id", "call", "bytes", "clips", "bytes_saved", "keep_because")


def padded_spans(footage: Footage, pad_seconds: float) -> list[Span]:
    return merged(
        (max(0.0, sighting.start_seconds - pad_seconds), sighting.end_seconds + pad_seconds)
        for sighting in sightings_in_view(footage)
    )


def write_clips(season: Season, folder: Path, *, pad_seconds: float) -> Written:
    def jobs() -> Iterator[tuple[tuple[Footage, bool], Task | None]]:
        for footage in season.read():
            if footage.kind == "video":
                cuts, connected = _cuts(footage, pad_seconds), footage.source.is_connected()
                telemetry = footage.extra_tracks == "telemetry" and not reason_to_keep(footage)
                arguments = (
                    footage.path,
                    cuts,
                    folder / footage.own_name,
                    footage.clock_was_reset,
                    telemetry,
                )
                yield (footage, connected), (_cut, arguments) if (cuts or telemetry) and connected else None

    written, saved, kept, whole = Written(), 0, Counter[str](), []
    with (
        table(folder / MANIFEST, _CLIP_COLUMNS) as write,
        table(folder / ORIGINALS, _ORIGINAL_COLUMNS) as account,
    ):
        for (footage, connected), values, error in in_workers(jobs()):
            clips: list[Clip] = values[0] if values else []
            for clip in clips:
                write(_clip_row(footage, clip, folder))
                written.time_doubts.note(footage.name, footage.place)
            error = error if connected else NOT_CONNECTED
            if error and sightings_in_view(footage):
                written.problems.append(f"{footage.name}: {error}")
            whole += [footage.name] if any(clip.copied_whole_because for clip in clips) else []
            size, reason = footage.size_bytes or 0, error or reason_to_keep(footage)
            saving = (
                0
                if reason
                else max(0, size - sum(p.stat().st_size for p in (folder / footage.own_name).glob("*")))
            )
            call = call_file(footage).label
            account(
                [
                    path_as_text(footage.name),
                    footage.media_id,
                    call,
                    footage.size_bytes,
                    len(clips),
                    saving,
                    reason,
                ]
            )
            written.count, saved = written.count + len(clips), saved + saving
            kept.update([reason.partition(":")[0]] if reason else [])
    written.bytes_saved = saved
    if whole:
        written.notes.append(f"Copied whole, as they could not be cut safely: {some_of(whole)}.")
    written.notes += [
        f"Keep the originals of {plural(count, 'video')}: {why}." for why, count in kept.most_common()
    ]
    return written


def _cuts(footage: Footage, pad_seconds: float) -> list[Cut]:
    spans = padded_spans(footage, pad_seconds)
    called = called_frames(footage, footage.source.frames()) if spans else ()
    positive = [frame.seconds for frame, call in called if call.label == "present"]
    return [
        Cut(start, end, tuple(t for t in positive if start <= t <= end), footage.place.time_at)
        for start, end in spans
    ]


def _cut(
    original: Path, cuts: Sequence[Cut], folder: Path, clock_was_reset: bool, telemetry: bool
) -> list[Clip]:
    clips = cut_clips(original, cuts, folder, seekable=not clock_was_reset, pulse=pulse)
    if telemetry:
        save_telemetry(original, folder / TELEMETRY, pulse)
    return clips


def _clip_row(footage: Footage, clip: Clip, folder: Path) -> list[object]:
    return [
        *(path_as_text(clip.path.relative_to(folder).as_posix()), path_as_text(footage.name)),
        *(clip.start_seconds, clip.end_seconds, footage.place.iso_time(clip.start_seconds)),
        *(clip.path.stat().st_size, clip.frames_checked),
        clip.copied_whole_because and f"the whole file: {clip.copied_whole_because}",
    ]
