"""The `maxn` format: a row for each deployment and species."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from fiftyone_mwd.exports.records import Season, Written
from fiftyone_mwd.exports.species_table import Cell, SpeciesTable
from fiftyone_mwd.resolver.timelines import Timeline
from fiftyone_mwd.tables.writing import table

MAXN_COLUMNS = (
    *("deployment", "species", "maxn", "seconds"),
    *("first_arrival_seconds", "effort_seconds", "decided_by"),
)


def write_maxn(season: Season, destination: Path, *, confirmed_only: bool) -> Written:
    written, counts = Written(), SpeciesTable(season, confirmed_only=confirmed_only)
    with table(destination, MAXN_COLUMNS) as write:
        for timeline, cells in counts:
            for row in maxn_rows(timeline, cells):
                write(row)
            written.count += len(cells)
    written.notes += counts.sentences()
    return written


def maxn_rows(timeline: Timeline, cells: Iterable[Cell]) -> Iterator[list[object]]:
    effort = timeline.effort_seconds or None
    for cell in cells:
        times = (cell.seconds, cell.first_arrival_seconds, effort)
        yield [timeline.name, cell.species.name, cell.number, *times, cell.decided_by]
