"""The true start of each chapter of a GoPro recording."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from fiftyone_mwd.deployments.records import Original
from fiftyone_mwd.media.discovery import chapter_of, recording_name
from fiftyone_mwd.media.info import Capture


@dataclass(frozen=True)
class Chapter:
    capture: Capture
    seconds_after_clock: float
    is_assumed: bool
    """An earlier chapter is missing."""


def place_chapters(originals: Iterable[Original]) -> dict[str, Chapter]:
    """By media id. Many GoPros give every chapter the time of the first."""
    recordings: dict[tuple[Path, str], list[tuple[int, Original]]] = defaultdict(list)
    for original in originals:
        if original.capture.time and (number := chapter_of(original.path)):
            recordings[recording_name(original.path)].append((number, original))
    placed = {}
    for chapters in recordings.values():
        first_number, first = min(chapters, key=lambda chapter: chapter[0])
        for number, original in chapters:
            lengths = {n: o.duration_seconds for n, o in chapters if _as_written(o) == _as_written(original)}
            earlier = range(1, number) if len(lengths) > 1 else ()
            placed[original.media_id] = Chapter(
                _read_like(original.capture, first.capture),
                seconds_before(number, lengths) if earlier else 0,
                first_number > 1 or not all(lengths.get(n) for n in earlier),
            )
    return placed


def seconds_before(chapter: int, lengths: Mapping[int, float]) -> float:
    """A GoPro cuts at a fixed size, so a chapter that is missing was about as long as the longest."""
    return sum(lengths.get(earlier) or max(lengths.values()) for earlier in range(1, chapter))


def _as_written(original: Original) -> datetime:
    time = original.capture.time
    assert time
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def _read_like(capture: Capture, first: Capture) -> Capture:
    """Only the first chapter shows whether the camera wrote UTC."""
    assert capture.time and first.time
    if capture.clock_kind != "local or utc":
        return capture
    zone = first.time.tzinfo
    time = capture.time.replace(tzinfo=UTC).astimezone(zone) if zone else capture.time
    return replace(capture, time=time, clock_kind=first.clock_kind)
