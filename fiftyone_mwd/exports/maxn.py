"""The `maxn` format: a row for each deployment and species."""

from pathlib import Path

from fiftyone_mwd.exports.records import Season, Written
from fiftyone_mwd.exports.species_table import SpeciesTable
from fiftyone_mwd.tables.writing import table

_COLUMNS = (
    *("deployment", "species", "maxn", "seconds"),
    *("first_arrival_seconds", "effort_seconds", "decided_by"),
)


def write_maxn(season: Season, destination: Path, *, confirmed_only: bool) -> Written:
    written, counts = Written(), SpeciesTable(season, confirmed_only=confirmed_only)
    with table(destination, _COLUMNS) as write:
        for timeline, cells in counts:
            effort = timeline.effort_seconds or None
            for cell in cells:
                times = (cell.seconds, cell.first_arrival_seconds, effort)
                write([timeline.name, cell.species.name, cell.number, *times, cell.decided_by])
            written.count += len(cells)
    written.notes += counts.sentences()
    return written
