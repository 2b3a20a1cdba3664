"""Everything that touches a decoder, as tasks for worker processes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fiftyone_mwd.errors import UnreadableMedia
from fiftyone_mwd.media import drawing, nvdec, stills
from fiftyone_mwd.media.info import Kind, MediaInfo, Picture, Size
from fiftyone_mwd.media.proxy import write_proxy
from fiftyone_mwd.media.video import TimedFrame, VideoReader, probe_video
from fiftyone_mwd.scoring.records import MAX_SCORED_FRAMES, ScoringJob, too_many_frames
from fiftyone_mwd.scoring.worker import has_nvdec, pulse

_PULLING_THREADS = 2
_PREVIEW_SIDE, _KEPT_SIDE, _THUMBNAIL_SIDE = 2048, 1024, 640


@dataclass(frozen=True)
class ReadToEnd:
    damage: str | None
    clock_was_reset: bool = False


class StartAgain:
    """The pictures sent so far are void."""


@dataclass(frozen=True)
class Pull:
    """A frame to save, by default at full size; with `thumbnail`, as a small why-image too."""

    seconds: float
    target: Path
    thumbnail: tuple[Path, drawing.Heatmap] | None = None
    longest_side: int | None = None


def probe(path: Path, kind: Kind, preview: Path | None) -> MediaInfo:
    if kind == "video":
        return probe_video(path)
    info = stills.probe_still(path)
    if preview and not info.browser_can_show and not preview.exists():
        stills.write_jpeg(
            stills.read_still(path, longest_side=_PREVIEW_SIDE, salvage=True), preview, quality=85
        )
    return info


def decode(
    job: ScoringJob, size: Size, every: int, threads: int
) -> Iterator[tuple[float, Picture] | StartAgain | ReadToEnd]:
    if job.kind == "still":
        picture, damage = _read_what_there_is(job, size)
        yield 0.0, stills.resized(picture, size)
        yield ReadToEnd(damage)
        return
    with VideoReader(job.path, threads=threads, pulse=pulse) as reader:
        if has_nvdec():
            try:
                yield from _pictures(reader, reader.frames_from_gpu(every, size), size, every)
                return
            except nvdec.NotForTheGpu:
                yield StartAgain()
                reader.rewind()
        yield from _pictures(reader, reader.frames(every), size, every)


def _pictures(
    reader: VideoReader, frames: Iterator[TimedFrame], size: Size, every: int
) -> Iterator[tuple[float, Picture] | ReadToEnd]:
    for count, timed in enumerate(frames, 1):
        if count > MAX_SCORED_FRAMES:
            raise UnreadableMedia(too_many_frames(every))
        yield timed.seconds, reader.picture(timed.frame, size)
    yield ReadToEnd(reader.damage.describe(), reader.clock_was_reset)


def sample(job: ScoringJob, times: Sequence[float], size: Size) -> Iterator[Picture]:
    if job.kind == "still":
        yield stills.resized(_read_what_there_is(job, size)[0], size)
        return
    with VideoReader(job.path, pulse=pulse) as reader:
        for timed in reader.frames_at(times):
            yield reader.picture(timed.frame, size)


def pull(path: Path, pulls: Sequence[Pull], seekable: bool) -> None:
    missing = sorted(
        (wanted for wanted in pulls if not wanted.target.exists()), key=lambda wanted: wanted.seconds
    )
    if missing:
        with VideoReader(path, threads=_PULLING_THREADS, pulse=pulse) as reader:
            frames = reader.frames_at([wanted.seconds for wanted in missing], seekable=seekable)
            for wanted, timed in zip(missing, frames, strict=True):
                size = (
                    stills.fitted((reader.info.width, reader.info.height), wanted.longest_side)
                    if wanted.longest_side
                    else None
                )
                stills.write_jpeg(reader.picture(timed.frame, size), wanted.target)
    for wanted in pulls:
        if wanted.thumbnail:
            target, heatmap = wanted.thumbnail
            picture = stills.read_still(wanted.target, longest_side=_THUMBNAIL_SIDE)
            stills.write_jpeg(drawing.why_image(picture, heatmap), target, quality=85)


def frame_times(path: Path) -> list[float]:
    with VideoReader(path, pulse=pulse) as reader:
        return reader.frame_times()


def shrink(path: Path, target: Path) -> None:
    stills.write_jpeg(stills.read_still(path, longest_side=_KEPT_SIDE, salvage=True), target)


def proxy(path: Path, target: Path, damaged: bool, threads: int) -> Iterator[float]:
    with VideoReader(path, threads=threads, pulse=pulse) as reader:
        yield from write_proxy(reader, target, damaged=damaged)


def _read_what_there_is(job: ScoringJob, size: Size) -> tuple[Picture, str | None]:
    # Twice the network's size leaves both sides room whatever the picture's shape.
    side = max(2 * max(size), 0 if job.browser_can_show else _PREVIEW_SIDE)
    try:
        picture, damage = stills.read_still(job.path, longest_side=side), stills.unread_pages(job.path)
    except stills.StillCutShort as error:
        picture, damage = stills.read_still(job.path, longest_side=side, salvage=True), str(error)
    if job.preview and not job.preview.exists():
        stills.write_jpeg(stills.shrunk(picture, _PREVIEW_SIDE), job.preview, quality=85)
    return picture, damage
