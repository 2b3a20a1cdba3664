"""Tables that pass through spreadsheets: reading what people save, and writing what opens safely."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

from dateutil import parser as date_parser

from fiftyone_mwd.errors import MwdError

_SEPARATORS = ",;\t|"
_TITLE_LINES = 20
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}


@dataclass(frozen=True)
class Row:
    sheet: Path
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def optional(self, column: str) -> str | None:
        """None also for the usual spellings of a missing value."""
        return None if self[column].lower() in _BLANKS else self[column]

    def fault(self, problem: str) -> MwdError:
        return MwdError(f"{self.sheet}, line {self.line}: {problem}")


def read_sheet(path: Path, *, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows under the header. Column names match whatever their case, spaces or hyphens."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise MwdError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except OSError as error:
        raise MwdError(f"Cannot read {path}: {error.strerror}") from None
    lines = io.StringIO(text).readlines()
    start, separator, header = _find_header(path, lines, required)
    for name in (*required, *optional):
        if header.count(name) > 1:
            raise MwdError(f"{path} has two columns named {name}")
    rows, reader = [], csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            row = Row(path, start + 1 + reader.line_num, dict(zip(header, cells, strict=False)))
            if any(cells[len(header) :]):
                raise row.fault(
                    f"it has more cells than the header. Put quotes around text that holds {separator!r}."
                )
            repeats_header = all(_column_name(row[name]) == name for name in required)
            if any(cells) and not repeats_header:
                rows.append(row)
    except csv.Error as error:
        raise MwdError(
            f"{path}, line {start + 1 + reader.line_num}: a quote is out of place ({error})"
        ) from None
    return rows


def _find_header(path: Path, lines: list[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    for index, line in enumerate(lines[:_TITLE_LINES]):
        readings = (
            (
                index,
                separator,
                list(
                    map(
                        _column_name, next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                    )
                ),
            )
            for separator in _SEPARATORS
        )
        fitting = [reading for reading in readings if set(required) <= set(reading[2])]
        if fitting:
            return max(fitting, key=lambda reading: len(reading[2]))
    raise MwdError(f"{path} needs a header row with the columns {', '.join(required)}")


def _column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().lower())


def read_dates(rows: Sequence[Row], column: str) -> list[date | None]:
    """A column of dates in any one spelling. Day and month are told apart by the column as a whole."""
    readings = [_readings(row, column) for row in rows]
    fitting = [order for order in (0, 1) if all(reading[order] for reading in readings if reading)]
    for row, reading in zip(rows, readings, strict=True):
        if reading and all(reading) and reading[0] != reading[1] and len(fitting) != 1:
            raise row.fault(
                f"the date {row[column]!r} could be {reading[0]} or {reading[1]}. Write it as year-month-day."
            )
    order = fitting[0] if fitting else 0
    return [(reading[order] or reading[1 - order]) if reading else None for reading in readings]


def _readings(row: Row, column: str) -> tuple[date | None, date | None] | None:
    """The date if the day comes first, and if the month does."""
    text = row.optional(column)
    if text is None:
        return None
    if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text):  # a spreadsheet's day number
        day = _SPREADSHEET_EPOCH + timedelta(days=int(text[:5]))
        return day, day
    text = re.sub(r"^(\d{4}):(\d\d):(\d\d)", r"\1-\2-\3", text)  # as in EXIF
    if parts := re.match(r"(\d{1,2})([./-])(\d{1,2})\2(\d{4}|\d\d)\b", text):
        first, second, year = (
            int(parts[1]),
            int(parts[3]),
            date_parser.parserinfo().convertyear(int(parts[4])),
        )
        readings = _date(year, second, first), _date(year, first, second)
        if any(readings):
            return (readings[0], readings[0]) if parts[2] == "." and readings[0] else readings
    with suppress(ValueError, OverflowError):
        # Two defaults show whether the text gave the year, the month and the day itself.
        defaults = (datetime(2000, 1, 1), datetime(2004, 3, 3))
        days = {date_parser.parse(text, default=default, ignoretz=True).date() for default in defaults}
        if len(days) == 1 and not parts:
            return min(days), min(days)
    raise row.fault(f"{row[column]!r} is not a whole date. Write it as year-month-day.")


def _date(year: int, month: int, day: int) -> date | None:
    with suppress(ValueError):
        return date(year, month, day)
    return None


def as_text(cells: Iterable[object]) -> list[object]:
    """Cells to write, such that no spreadsheet takes one for a formula."""
    return [
        f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell
        for cell in cells
    ]


def path_as_text(path: str) -> str:
    """The same relative path, in a form that no spreadsheet takes for a formula."""
    return path if as_text([path]) == [path] else f"./{path}"


def require_replaceable(target: Path, columns: Sequence[str]) -> None:
    """A rerun replaces its own table, known by its header, but no other file."""
    if target.is_dir():
        raise MwdError(f"{target} is a folder. Name the CSV file to write.")
    if target.exists():
        with target.open("rb") as existing:
            first_line = existing.readline(200).strip()
        if first_line and first_line != ",".join(columns).encode():
            raise MwdError(f"{target} exists, and is not a table from an earlier run. Name another file.")
