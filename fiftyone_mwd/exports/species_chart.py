"""The report's chart of species by deployment, and its arrival times."""

import math
from collections import defaultdict
from dataclasses import dataclass
from statistics import median

from fiftyone_mwd.exports.records import Season
from fiftyone_mwd.exports.species_table import Cell, SpeciesTable
from fiftyone_mwd.resolver.species_list import Species
from fiftyone_mwd.resolver.timelines import Timeline

_SPECIES_ACROSS, _SHADES, _MOST_TICKS = 40, 5, 6
_TICK_SECONDS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600)


@dataclass(frozen=True)
class Mark:
    """One cell of the chart."""

    text: str
    style: str


@dataclass(frozen=True)
class Panel:
    """As many species as fit across the page, with a row for each deployment."""

    species: list[Species]
    rows: list[tuple[str, list[Mark]]]


@dataclass(frozen=True)
class Arrivals:
    species: Species
    seconds: list[float]
    median_seconds: float


class SpeciesChart:
    def __init__(self, season: Season) -> None:
        self._season, self._table = season, SpeciesTable(season)
        self._rows: dict[str, dict[Species, Cell]] = {}

    def add(self, timeline: Timeline) -> None:
        self._rows[timeline.name] = {cell.species: cell for cell in self._table.cells(timeline)}

    @property
    def is_wanted(self) -> bool:
        """A survey about one animal needs it only once that has been counted."""
        return self._season.lists_species or any(cell.number for cell in self._cells())

    @property
    def panels(self) -> list[Panel]:
        """The most widespread species come first."""
        cells = self._cells()
        spread = dict.fromkeys(self._season.species, 0)
        for cell in cells:
            spread[cell.species] += cell.came
        ordered, most = sorted(spread, key=lambda one: -spread[one]), max(cell.number or 0 for cell in cells)
        across = math.ceil(len(ordered) / math.ceil(len(ordered) / _SPECIES_ACROSS))
        return [
            Panel(some, [(name, [_mark(row[one], most) for one in some]) for name, row in self._rows.items()])
            for some in (ordered[start : start + across] for start in range(0, len(ordered), across))
        ]

    @property
    def arrivals(self) -> list[Arrivals]:
        """The earliest to come are first."""
        times = defaultdict(list)
        for cell in self._cells():
            if cell.first_arrival_seconds is not None:
                times[cell.species].append(cell.first_arrival_seconds)
        found = (Arrivals(species, own, median(own)) for species, own in times.items())
        return sorted(found, key=lambda one: one.median_seconds)

    @property
    def ticks(self) -> range:
        """Round times from 0 to beyond the latest arrival."""
        latest = max([1, *(max(one.seconds) for one in self.arrivals)])
        hours = math.ceil(latest / _MOST_TICKS / 3600) * 3600
        step = next((step for step in _TICK_SECONDS if latest <= step * _MOST_TICKS), hours)
        return range(0, math.ceil(latest / step) * step + 1, step)

    def sentences(self) -> list[str]:
        return [*self._table.sentences(), self._table.proposal_sentence()]

    def _cells(self) -> list[Cell]:
        return [cell for row in self._rows.values() for cell in row.values()]


def _mark(cell: Cell, most: int) -> Mark:
    if cell.number is None:
        return Mark("+", "came") if cell.came else Mark("?", "unknown")
    # Schools are a hundred times as many as the rest, which would all look alike on an even scale.
    shade = math.ceil(_SHADES * math.log1p(cell.number) / math.log1p(max(most, _SHADES)))
    return Mark(str(cell.number), f"shade{min(shade, _SHADES)} {cell.decided_by}")
