"""Tables that pass through spreadsheets: reading what people save, and writing what opens safely."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.files import MEGABYTE, require_size
from fiftyone_mwd.tables.workbooks import Lines, read_workbook

Columns = Mapping[str, Sequence[str]]
"""Our name for each column, with its other usual names, the most telling first."""

_LARGEST_BYTES = 64 * MEGABYTE
_SEPARATORS = ",;\t|"
_TITLE_LINES = 20
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}


@dataclass(frozen=True)
class Row:
    sheet: Path
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def optional(self, column: str) -> str | None:
        """None also for the usual spellings of a missing value. Any kind of space becomes a plain one."""
        return None if self[column].lower() in _BLANKS else " ".join(self[column].split())

    def fault(self, problem: str) -> MwdError:
        return MwdError(f"{self.sheet}, line {self.line}: {problem}")


@dataclass(frozen=True)
class Sheet:
    rows: list[Row]
    unread: list[str]
    """The headings of the columns that mean nothing to us."""
    headings: dict[str, str]
    """Of the others, as they were written, by our names."""


def read_sheet(path: Path, *, required: Columns, optional: Columns) -> Sheet:
    """The rows under the header, in a CSV file or a workbook. Headings match whatever their case or punctuation."""
    try:
        require_size(path, path.stat().st_size, _LARGEST_BYTES)
        is_workbook = path.suffix.lower() in (".xlsx", ".xlsm") or zipfile.is_zipfile(path)
        lines = _workbook_lines(path, required) if is_workbook else _text_lines(path, required)
    except OSError as error:
        raise MwdError(f"Cannot read {path}: {error.strerror}") from None
    _, header = next(lines)
    places, rows = _places(path, header, {**required, **optional}), []
    for number, cells in lines:
        cells = [cell.strip() for cell in cells]
        row = Row(path, number, {name: cells[at] for name, at in places.items() if at < len(cells)})
        if any(cells[len(header) :]) and not is_workbook:
            raise row.fault(
                "it has more cells than the header. Put quotes around text that holds the separator."
            )
        repeats_header = all(_plain(row[name]) == _plain(header[places[name]]) for name in required)
        if any(cells) and not repeats_header:
            rows.append(row)
    if rows and _plain(rows[-1][next(iter(required))]) in ("total", "totals", "grandtotal"):
        rows.pop()
    unread = [cell.strip() for at, cell in enumerate(header) if cell.strip() and at not in places.values()]
    return Sheet(rows, unread, {name: header[at] for name, at in places.items()})


def _workbook_lines(path: Path, required: Columns) -> Lines:
    """From the header on, in the one worksheet that has it."""
    tables = {}
    for title, lines in read_workbook(path, _LARGEST_BYTES):
        if header := next(
            (line for line in islice(lines, _TITLE_LINES) if _is_header(line[1], required)), None
        ):
            tables[title] = chain([header], lines)
    if len(tables) > 1:
        raise MwdError(
            f"{path} has such a table in the worksheets {' and '.join(tables)}. Save the right one alone."
        )
    if not tables:
        raise _no_header(path, required)
    return tables.popitem()[1]


def _text_lines(path: Path, required: Columns) -> Lines:
    """From the header on."""
    try:
        lines = io.StringIO(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise MwdError(
            f"{path} is not UTF-8 text. Save it as 'CSV UTF-8', or as an .xlsx workbook."
        ) from None
    for number, line in enumerate(islice(lines, _TITLE_LINES), 1):
        readings = {mark: next(_cells(path, [line], number, mark, strict=False))[1] for mark in _SEPARATORS}
        if fitting := [mark for mark, cells in readings.items() if _is_header(cells, required)]:
            separator = max(fitting, key=lambda mark: len(readings[mark]))
            return chain(
                [(number, readings[separator])], _cells(path, lines, number + 1, separator, strict=True)
            )
    raise _no_header(path, required)


def _cells(path: Path, lines: Iterable[str], first_number: int, separator: str, *, strict: bool) -> Lines:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        yield from ((first_number + reader.line_num - 1, cells) for cells in reader)
    except csv.Error as error:
        too_long = (
            f"a cell is longer than the limit of {csv.field_size_limit():,} letters, or a quote is not closed"
        )
        fault = too_long if "field limit" in str(error) else f"a quote is out of place ({error})"
        raise MwdError(f"{path}, line {first_number + reader.line_num - 1}: {fault}") from None


def _no_header(path: Path, required: Columns) -> MwdError:
    return MwdError(f"{path} needs a header row with the columns {', '.join(required)}")


def _is_header(cells: Sequence[str], required: Columns) -> bool:
    headings = set(map(_plain, cells))
    return all(headings & set(map(_plain, (name, *others))) for name, others in required.items())


def _places(path: Path, header: Sequence[str], columns: Columns) -> dict[str, int]:
    headings, places = list(map(_plain, header)), {}
    for name, others in columns.items():
        if heading := next((one for one in map(_plain, (name, *others)) if one in headings), None):
            if headings.count(heading) > 1:
                raise MwdError(
                    f"{path} has two columns named {header[headings.index(heading)].strip().lower()}"
                )
            places[name] = headings.index(heading)
    return places


def _plain(heading: str) -> str:
    """Without a hint in brackets, as in "Latitude (WGS84)"."""
    return re.sub(r"\([^()]*\)|\[[^][]*\]|[\W_]", "", heading.casefold())


def as_text(cells: Iterable[object]) -> list[object]:
    """Cells to write, such that no spreadsheet takes one for a formula."""
    return [
        f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell
        for cell in cells
    ]


def path_as_text(path: str) -> str:
    """The same relative path, in a form that no spreadsheet takes for a formula."""
    return path if as_text([path]) == [path] else f"./{path}"


def require_replaceable(destination: Path, columns: Sequence[str]) -> None:
    """A rerun replaces its own table, known by its header with or without species, but no other file."""
    if destination.is_dir():
        raise MwdError(f"{destination} is a folder. Name the CSV file to write.")
    if destination.exists():
        with destination.open("rb") as existing:
            first_line = existing.readline(200).strip()
        if first_line and not re.match(rb'%b(,"?p_|$)' % re.escape(",".join(columns).encode()), first_line):
            raise MwdError(
                f"{destination} exists, and is not a table from an earlier run. Name another file."
            )
