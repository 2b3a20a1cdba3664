"""The `sorted` format: pictures in folders named for their call."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from fiftyone_mwd.exports.pictures import PictureRequest, in_workers, picture_task
from fiftyone_mwd.exports.records import MANIFEST, Season, Written
from fiftyone_mwd.resolver.calls import Call, all_sightings, call_file, called_frames, frames_in_view, why_low
from fiftyone_mwd.resolver.footage import Footage, Frame
from fiftyone_mwd.tables.sheets import path_as_text
from fiftyone_mwd.tables.writing import table
from fiftyone_mwd.workers.pool import Task

_COLUMNS = (
    "file",
    "call",
    "decided_by",
    "probability",
    "original",
    "media_id",
    "frame",
    "seconds",
    "problem",
    "model",
)

_Job = tuple[Footage, list[tuple[Frame, Call, PictureRequest]]]


def write_sorted(season: Season, folder: Path, *, all_frames: bool, why: bool) -> Written:
    def jobs() -> Iterator[tuple[_Job, Task | None]]:
        for footage in season.read():
            pictures = [
                (frame, call, _wanted(footage, frame, call, folder))
                for frame, call in _chosen(footage, all_frames, why)
                if call.label != "unread"
            ]
            yield (footage, pictures), picture_task(footage, [wanted for _, _, wanted in pictures])

    written = Written()
    with table(folder / MANIFEST, _COLUMNS) as write:
        for (footage, pictures), _, error in in_workers(jobs()):
            origin = (path_as_text(footage.name), footage.media_id)
            for frame, call, wanted in pictures:
                saved = wanted.destination.exists()
                name = wanted.destination.relative_to(folder).as_posix() if saved else None
                when = (frame.number, frame.seconds)
                write(
                    [
                        name,
                        call.label,
                        call.decided_by,
                        frame.probability,
                        *origin,
                        *when,
                        None if saved else error,
                        footage.scorer and footage.scorer.name,
                    ]
                )
                written.count += saved
            written.low_scores.update(why_low(footage))
            if footage.unread_reason:
                write([None, "unread", None, None, *origin, None, None, footage.unread_reason, None])
                written.notes = [f"Files that were not read to the end are listed in {MANIFEST}."]
            if error:
                written.problems.append(f"{footage.name}: {error}")
    return written


def _chosen(footage: Footage, all_frames: bool, heatmaps: bool) -> list[tuple[Frame, Call]]:
    """By default each sighting's best frame and those that people answered for, or else the likeliest."""
    if all_frames or footage.kind == "still" or footage.parts is not None:
        return list(frames_in_view(footage, heatmaps=heatmaps))
    called = list(frames_in_view(footage))
    times = [*(one.best_seconds for one in all_sightings(footage)), *(a.seconds for a in footage.answers)]
    numbers = set(map(footage.number_at, times))
    if not numbers and called and call_file(footage).label != "unread":
        numbers = {max(called, key=lambda pair: pair[0].probability or 0)[0].number}
    if heatmaps:
        called = list(called_frames(footage, footage.source.frames(heatmaps=True, numbers=numbers)))
    return [(frame, call) for frame, call in called if frame.number in numbers]


def _wanted(footage: Footage, frame: Frame, call: Call, folder: Path) -> PictureRequest:
    name = PurePosixPath(call.label.replace(" ", "-"), footage.own_name)
    if footage.kind == "video":
        name /= f"{frame.number:06d}.jpg"
    why_name = name if footage.kind == "video" else f"{name}.jpg"
    why = None if frame.heatmap is None else (folder / "why" / why_name, frame.heatmap)
    return PictureRequest(frame.seconds, folder / name, why)
