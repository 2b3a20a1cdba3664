"""Reading headers, pulling frames and making copies, as tasks for worker processes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fiftyone_mwd.media import drawing, stills
from fiftyone_mwd.media.info import Kind, MediaInfo
from fiftyone_mwd.media.proxy import write_proxy
from fiftyone_mwd.media.video import VideoReader, probe_video
from fiftyone_mwd.workers.worker import pulse

PREVIEW_SIDE, _KEPT_SIDE, _THUMBNAIL_SIDE = 2048, 1024, 640
_PULLING_THREADS = 2


@dataclass(frozen=True)
class Pull:
    """A frame to save, by default at full size; with `thumbnail`, as a small why-image too."""

    seconds: float
    destination: Path
    thumbnail: tuple[Path, drawing.Heatmap] | None = None
    longest_side: int | None = None


def probe(path: Path, kind: Kind, preview: Path | None) -> MediaInfo:
    if kind == "video":
        return probe_video(path)
    info = stills.probe_still(path)
    if preview and not info.browser_can_show and not preview.exists():
        stills.write_jpeg(
            stills.read_still(path, longest_side=PREVIEW_SIDE, salvage=True), preview, quality=85
        )
    return info


def pull(path: Path, pulls: Sequence[Pull], seekable: bool) -> None:
    missing = sorted(
        (wanted for wanted in pulls if not wanted.destination.exists()), key=lambda wanted: wanted.seconds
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
                stills.write_jpeg(reader.picture(timed.frame, size), wanted.destination)
    for wanted in pulls:
        if wanted.thumbnail:
            destination, heatmap = wanted.thumbnail
            picture = stills.read_still(wanted.destination, longest_side=_THUMBNAIL_SIDE)
            stills.write_jpeg(drawing.why_image(picture, heatmap), destination, quality=85)


def frame_times(path: Path) -> list[float]:
    with VideoReader(path, pulse=pulse) as reader:
        return reader.frame_times()


def shrink(path: Path, destination: Path) -> None:
    stills.write_jpeg(stills.read_still(path, longest_side=_KEPT_SIDE, salvage=True), destination)


def proxy(path: Path, destination: Path, damaged: bool, threads: int) -> Iterator[float]:
    with VideoReader(path, threads=threads, pulse=pulse) as reader:
        yield from write_proxy(reader, destination, damaged=damaged)
