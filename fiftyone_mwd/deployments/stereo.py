"""Which files are the two eyes of a stereo rig on the same moment."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from fiftyone_mwd.deployments.clocks import Clocks
from fiftyone_mwd.deployments.records import Original, later
from fiftyone_mwd.deployments.sheet import Parts

SLACK_SECONDS = 2
"""Two cameras are started by hand, and their clocks differ a little."""


@dataclass(frozen=True)
class Twin:
    media_id: str
    is_main: bool
    """Its camera comes first in the sheet."""
    shift_seconds: float
    """What to add to a time in it to get the same moment in the other file."""


def twins_of(clocks: Clocks) -> dict[str, list[Twin]]:
    """By media id. A file of a rig that has no partner gets an empty list."""
    sheet, twins = clocks.sheet, {}
    rigs: dict[tuple[str, Parts], dict[str, list[Original]]] = defaultdict(lambda: defaultdict(list))
    for original in clocks.originals.values() if any(facts.rig for facts in sheet.folders.values()) else ():
        for before, folder, facts in [row for row in sheet.rows_for(original.path) if row[2].rig][-1:]:
            # Rows L and R serve every deployment that has such folders.
            rigs[str(facts.rig), before]["/".join(folder)].append(original)
            twins[original.media_id] = list[Twin]()
    for cameras in rigs.values():
        main, *others = (cameras[folder] for folder in sheet.folders if folder in cameras)
        for other in others:
            for one, twin, shift in _pairs(clocks, main, other):
                twins[one.media_id].append(Twin(twin.media_id, False, shift))
                twins[twin.media_id].append(Twin(one.media_id, True, -shift))
    return twins


def _pairs(
    clocks: Clocks, main: list[Original], other: list[Original]
) -> Iterator[tuple[Original, Original, float]]:
    """Files that overlap by their clocks. Where none do, the clocks are no guide: then in order, or else by name."""
    if overlapping := list(_overlapping(clocks, main, other)):
        yield from overlapping
    elif len(main) == len(other):
        in_order = (sorted(files, key=lambda file: file.path) for files in (main, other))
        yield from ((one, twin, 0) for one, twin in zip(*in_order, strict=True))
    else:
        by_name = {twin.path.name: twin for twin in other}
        yield from ((one, by_name[one.path.name], 0) for one in main if one.path.name in by_name)


def _overlapping(
    clocks: Clocks, main: list[Original], other: list[Original]
) -> Iterator[tuple[Original, Original, float]]:
    timed = [
        (place.start.replace(tzinfo=None), is_main, file, place.speed)
        for is_main, files in ((True, main), (False, other))
        for file in files
        if isinstance((place := clocks.time_of(file.media_id)).start, datetime)
    ]
    running: list[tuple[datetime, datetime, bool, Original]] = []
    for start, is_main, file, speed in sorted(timed, key=lambda entry: entry[0]):
        running = [entry for entry in running if entry[1] > start]
        for earlier_start, _, earlier_is_main, earlier in running:
            lag = (start - earlier_start).total_seconds() / speed
            if earlier_is_main != is_main:
                yield (earlier, file, lag) if earlier_is_main else (file, earlier, -lag)
        running.append((start, later(start, file.duration_seconds * speed or SLACK_SECONDS), is_main, file))
