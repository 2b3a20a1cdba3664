"""The files that belong together whatever the sheet calls them: a recording's chapters, or a folder's stills."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from fiftyone_mwd.deployments.chapters import seconds_before
from fiftyone_mwd.deployments.records import Original
from fiftyone_mwd.media.discovery import chapter_of, first_chapter_stem, recording_name

STILLS = "stills"
_CARD_FOLDER = re.compile(r"DCIM|[1-9]\d\d[A-Z_][A-Z0-9_]{4}|PRIVATE|AVCHD|BDMV|STREAM|M4ROOT|CLIP")
_CLOCK_SLACK_SECONDS = 3


@dataclass(frozen=True, eq=False)
class Recording:
    folder: Path
    label: str
    """Tells it from the others in its folder."""
    files: tuple[Original, ...]
    starts: tuple[float, ...] = ()
    """Of each chapter, in the player's seconds since the start of the first. Stills have none."""

    def start_of(self, video: Original) -> float:
        return self.starts[self.files.index(video)]


def named_folder(path: Path) -> Path:
    """The nearest folder above a file that was named by a person, and not by the camera."""
    return next((folder for folder in path.parents if not _CARD_FOLDER.fullmatch(folder.name)), path.parent)


def video_recordings(videos: Iterable[Original]) -> Iterator[Recording]:
    numbered, others = defaultdict[object, list[Original]](list), list[Original]()
    for video in videos:
        (
            numbered[recording_name(video.path), video.is_replaced] if chapter_of(video.path) else others
        ).append(video)
    for chapters in numbered.values():
        lengths = {chapter_of(one.path) or 1: one.duration_seconds for one in chapters}
        chapters.sort(key=lambda one: chapter_of(one.path) or 1)
        starts = tuple(seconds_before(chapter_of(one.path) or 1, lengths) for one in chapters)
        path = chapters[0].path
        yield Recording(named_folder(path), first_chapter_stem(path), tuple(chapters), starts)
    runs: list[list[Original]] = []
    for video in sorted(others, key=lambda one: in_name_order(one.path)):
        if runs and _runs_on(runs[-1][-1], video):
            runs[-1].append(video)
        else:
            runs.append([video])
    for run in runs:
        starts = tuple(sum(one.duration_seconds for one in run[:at]) for at in range(len(run)))
        yield Recording(named_folder(run[0].path), run[0].path.stem, tuple(run), starts)


def in_name_order(path: Path) -> str:
    """So that clip 10 follows clip 9."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.as_posix())


def _runs_on(earlier: Original, later: Original) -> bool:
    """Other cameras do not number their chapters. Their clocks show them, by each file's start or else by its end."""
    one, other = earlier.capture.time, later.capture.time
    if not (one and other) or earlier.path.parent != later.path.parent:
        return False
    if re.sub(r"\d", "", earlier.path.name) != re.sub(r"\d", "", later.path.name):
        return False
    apart = (other.replace(tzinfo=None) - one.replace(tzinfo=None)).total_seconds()
    # A camera cuts at a limit, so no chapter is much longer than the one before it.
    is_cut = later.duration_seconds <= 1.25 * earlier.duration_seconds
    return is_cut and any(
        abs(apart - seconds) < min(_CLOCK_SLACK_SECONDS, seconds / 4)
        for seconds in (earlier.duration_seconds, later.duration_seconds)
    )
