"""The cells of an .xlsx workbook, as the text that a CSV file would hold."""

import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.files import require_size

Lines = Iterator[tuple[int, list[str]]]
"""Each row's number, from 1, with its cells."""

_MOST_CELLS = 20_000_000


def read_workbook(path: Path, largest_bytes: int) -> list[tuple[str, Lines]]:
    """The title and the rows of each worksheet that is not hidden. `largest_bytes` limits its unpacked size."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            require_size(path, sum(part.file_size for part in archive.infolist()), largest_bytes)
        with (
            path.open("rb") as file,
            warnings.catch_warnings(action="ignore"),
        ):  # about styles that it would not save
            values = openpyxl.load_workbook(file, data_only=True)
            formulas = openpyxl.load_workbook(file, read_only=True)
            return [
                (sheet.title, _lines(path, sheet, _formula_cells(formulas[sheet.title])))
                for sheet in values.worksheets
                if sheet.sheet_state == "visible"
            ]
    except MwdError:
        raise
    except Exception as error:  # openpyxl lets every kind through
        raise MwdError(
            f"{path} cannot be read as an .xlsx workbook ({error}). Save it as one, or as CSV."
        ) from None


def _formula_cells(sheet: Any) -> set[tuple[int, int]]:
    sheet.reset_dimensions()
    return {(cell.row, cell.column) for row in sheet.rows for cell in row if cell.data_type == "f"}


def _lines(path: Path, sheet: Any, formulas: set[tuple[int, int]]) -> Lines:
    # `sheet.rows` would make a cell for every place up to the last one that has a style.
    cells = dict(sheet._cells)
    for merged in sheet.merged_cells.ranges:  # one value that stands for several rows
        first = cells[merged.min_row, merged.min_col]
        cells |= {(row, merged.min_col): first for row in range(merged.min_row, merged.max_row + 1)}
    rows: dict[int, dict[int, str]] = defaultdict(dict)
    for (row, column), cell in cells.items():
        if cell.value is not None:
            rows[row][column] = _text(cell.value)
        elif (row, column) in formulas and cell.data_type == "n":
            raise MwdError(
                f"{path}: the formula in {cell.coordinate} has no value yet. Open the workbook and save it."
            )
    if sum(map(max, rows.values())) > _MOST_CELLS:
        raise MwdError(f"{path} spans more than the limit of {_MOST_CELLS:,} cells")
    for number, texts in sorted(rows.items()):
        yield number, [texts.get(column, "") for column in range(1, max(texts) + 1)]


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ") if value.time() != time() else value.date().isoformat()
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f} s"
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
