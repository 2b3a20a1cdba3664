"""Writing frames, stills and why-images into an export, in worker processes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from PIL import ExifTags, Image

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media import stills
from fiftyone_mwd.media.clips import copy_whole
from fiftyone_mwd.media.drawing import Heatmap, why_image
from fiftyone_mwd.resolver.footage import Footage
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import Task, WorkerPool, usable_cores
from fiftyone_mwd.workers.worker import Ended, pulse

NOT_CONNECTED = "its drive is not connected, or another file lies at its path"
_WHY_SIDE = 1280

T = TypeVar("T")


@dataclass(frozen=True)
class PictureRequest:
    """A still is copied as it is, unless `as_jpeg`."""

    seconds: float
    destination: Path
    why: tuple[Path, Heatmap] | None = None
    as_jpeg: bool = False


def in_workers(jobs: Iterable[tuple[T, Task | None]]) -> Iterator[tuple[T, list, str | None]]:
    """Each job with what its task gave and its error, as they end. A job without a task just passes through."""
    waiting: dict[int, T] = {}
    idle: list[T] = []

    def numbered() -> Iterator[tuple[int, Task]]:
        for number, (job, task) in enumerate(jobs):
            if task is None:
                idle.append(job)
            else:
                waiting[number] = job
                yield number, task

    with WorkerPool(usable_cores()) as pool:
        for number, values, ended in pool.results(numbered()):
            _stop_if_disk_is_full(ended)
            yield waiting.pop(number), values, ended.error
            while idle:
                yield idle.pop(0), [], None
    yield from ((job, [], None) for job in idle)


def _stop_if_disk_is_full(ended: Ended) -> None:
    try:
        ended.raise_if_disk_is_full()
    except MwdError:
        raise MwdError(
            f"Cannot write the export: {ended.error}. Make room, or choose another disk."
        ) from None


def picture_task(footage: Footage, wanted: Sequence[PictureRequest]) -> Task | None:
    """Our own copies stand in for an original that is away, and spare decoding a video again."""
    if not wanted:
        return None
    kept = [footage.source.kept_picture(one.seconds) for one in wanted]
    original = footage.path if footage.source.is_connected() else None
    if footage.kind == "still":
        return _save_still, (original, kept[0], wanted)
    return _save_frames, (original, kept, wanted, not footage.clock_was_reset)


def _save_still(original: Path | None, kept: Path, wanted: Sequence[PictureRequest]) -> None:
    for one in wanted:
        if original is None and not (one.as_jpeg and kept.exists()):
            raise MwdError(NOT_CONNECTED)
        (save_plain_jpeg if one.as_jpeg else copy_whole)(original or kept, one.destination)
        _save_why(one)


def _save_frames(
    original: Path | None, kept: Sequence[Path], wanted: Sequence[PictureRequest], seekable: bool
) -> None:
    for copy, one in zip(kept, wanted, strict=True):
        if copy.exists():
            copy_whole(copy, one.destination)
    if original:
        tasks.pull(original, [tasks.Pull(one.seconds, one.destination) for one in wanted], seekable)
    saved = [one for one in wanted if one.destination.exists()]
    for one in saved:
        _save_why(one)
    if len(saved) < len(wanted):
        raise MwdError(NOT_CONNECTED)


def _save_why(wanted: PictureRequest) -> None:
    pulse()
    if wanted.why:
        picture = stills.read_still(wanted.destination, longest_side=_WHY_SIDE, salvage=True)
        stills.write_jpeg(why_image(picture, wanted.why[1]), wanted.why[0], quality=85)


def save_plain_jpeg(source: Path, destination: Path) -> None:
    """An upright RGB JPEG, which every reader shows alike. One that is so already is copied untouched."""
    with Image.open(source) as image:
        upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
        plain = upright and (image.format, image.mode) == ("JPEG", "RGB")
    if plain and not stills.damage_of(source):
        copy_whole(source, destination)
    else:
        stills.write_jpeg(stills.read_still(source, salvage=True), destination, quality=95)
