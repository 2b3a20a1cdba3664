"""The occasions of a capture history, and the time between them."""

import calendar
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import Literal

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.tables.dates import read_dates
from fiftyone_mwd.tables.sheets import Row, read_sheet

Unit = Literal["day", "month", "year"]
_DAYS: dict[Unit, float] = {"day": 1, "month": 365.25 / 12, "year": 365.25}


@dataclass(frozen=True, order=True)
class Period:
    """Both days belong to it."""

    start: date
    end: date
    name: str


def calendar_periods(days: Iterable[date], unit: Unit) -> list[Period]:
    """Those that hold any of these days."""

    def period(day: date) -> Period:
        if unit == "year":
            return Period(date(day.year, 1, 1), date(day.year, 12, 31), day.isoformat()[:4])
        if unit == "month":
            last = calendar.monthrange(day.year, day.month)[1]
            return Period(day.replace(day=1), day.replace(day=last), day.isoformat()[:7])
        return Period(day, day, day.isoformat())

    return sorted(set(map(period, days)))


def read_periods(table: Path) -> list[Period]:
    """From the columns occasion, start and end. Without an end, an occasion lasts one day."""
    required = {"occasion": ("name", "season", "session"), "start": ("start date", "from", "date")}
    rows = read_sheet(table.expanduser(), required=required, optional={"end": ("end date", "to")}).rows
    # Read as one column, so that a 31 in either says which number is the day in both.
    days = read_dates(
        [Row(r.sheet, r.line, {"date": r[side]}) for r in rows for side in ("start", "end")], "date"
    )
    periods: dict[str, Period] = {}
    for row, start, end in zip(rows, days[::2], days[1::2], strict=True):
        name = row.optional("occasion")
        if not name or not start:
            raise row.fault("an occasion needs a name and a start")
        if name in periods or (end or start) < start:
            raise row.fault(f"{name!r} {'is listed twice' if name in periods else 'ends before it starts'}")
        periods[name] = Period(start, end or start, name)
    if not periods:
        raise MwdError(f"{table} lists no occasion.")
    ordered = sorted(periods.values())
    for earlier, later in pairwise(ordered):
        if later.start <= earlier.end:
            raise MwdError(f"{table}: the occasions {earlier.name!r} and {later.name!r} overlap.")
    return ordered


def intervals(periods: Sequence[Period], unit: Unit, *, whole: bool = False) -> tuple[float, ...]:
    """From the middle of each to the middle of the next. `whole` evens out the lengths of months and years."""
    middles = [(period.start.toordinal() + period.end.toordinal()) / 2 for period in periods]
    return tuple(round((b - a) / _DAYS[unit], 0 if whole else 4) for a, b in pairwise(middles))
