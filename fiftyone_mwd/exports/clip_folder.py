"""The `clips` format: the sightings alone, and the disk space that keeping only them would save."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from fiftyone_mwd.errors import plural, some_of
from fiftyone_mwd.exports.pictures import NOT_CONNECTED, in_workers
from fiftyone_mwd.exports.records import MANIFEST, Season, Written
from fiftyone_mwd.exports.species_in_files import SpeciesInFile
from fiftyone_mwd.media.clips import Clip, Cut, cut_clips
from fiftyone_mwd.media.telemetry import save_telemetry
from fiftyone_mwd.resolver.answers import Span
from fiftyone_mwd.resolver.calls import called_frames, merged, reason_to_keep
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
    "deployment",
    "species",
)
_ORIGINAL_COLUMNS = ("original", "media_id", "call", "bytes", "clips", "bytes_saved", "keep_because")


def padded_spans(file: SpeciesInFile, pad_seconds: float) -> list[Span]:
    return merged((max(0.0, start - pad_seconds), end + pad_seconds) for start, end in file.spans)


def write_clips(season: Season, folder: Path, *, pad_seconds: float) -> Written:
    def jobs() -> Iterator[tuple[tuple[SpeciesInFile, bool], Task | None]]:
        for footage in season.read():
            if footage.kind == "video":
                file = SpeciesInFile(season, footage)
                cuts, connected = _cuts(file, pad_seconds), footage.source.is_connected()
                telemetry = footage.extra_tracks == "telemetry" and not reason_to_keep(footage)
                arguments = (
                    footage.path,
                    cuts,
                    folder / footage.own_name,
                    footage.clock_was_reset,
                    telemetry,
                )
                yield (file, connected), (_cut, arguments) if (cuts or telemetry) and connected else None

    written, saved, kept, whole = Written(), 0, Counter[str](), []
    with (
        table(folder / MANIFEST, _CLIP_COLUMNS) as write,
        table(folder / ORIGINALS, _ORIGINAL_COLUMNS) as account,
    ):
        for (file, connected), values, error in in_workers(jobs()):
            footage = file.footage
            clips: list[Clip] = values[0] if values else []
            for clip in clips:
                write(_clip_row(file, clip, folder))
                written.time_doubts.note(footage.name, footage.place)
            error = error if connected else NOT_CONNECTED
            if error and file.spans:
                written.problems.append(f"{footage.name}: {error}")
            whole += [footage.name] if any(clip.copied_whole_because for clip in clips) else []
            size, reason = footage.size_bytes or 0, error or reason_to_keep(footage)
            saving = (
                0
                if reason
                else max(0, size - sum(p.stat().st_size for p in (folder / footage.own_name).glob("*")))
            )
            account(
                [
                    path_as_text(footage.name),
                    footage.media_id,
                    file.call.label,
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


def _cuts(file: SpeciesInFile, pad_seconds: float) -> list[Cut]:
    footage, spans = file.footage, padded_spans(file, pad_seconds)
    called = called_frames(footage, footage.source.frames()) if spans else ()
    shown = {frame.number: frame.seconds for frame, call in called if call.label == "present"}
    shown |= {
        n: one.frame.seconds for n, seen in file.by_frame().items() for one in seen if not one.is_elsewhere
    }
    positive = sorted(shown.values())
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


def _clip_row(file: SpeciesInFile, clip: Clip, folder: Path) -> list[object]:
    footage, span = file.footage, (clip.start_seconds, clip.end_seconds)
    names = (
        species.name for species, own in file.sightings.items() if any(one.overlaps(span) for one in own)
    )
    return [
        *(path_as_text(clip.path.relative_to(folder).as_posix()), path_as_text(footage.name)),
        *(clip.start_seconds, clip.end_seconds, footage.place.iso_time(clip.start_seconds)),
        *(clip.path.stat().st_size, clip.frames_checked),
        clip.copied_whole_because and f"the whole file: {clip.copied_whole_because}",
        *(footage.place.name, " | ".join(names)),
    ]
