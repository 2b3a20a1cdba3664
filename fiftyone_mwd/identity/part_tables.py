"""A table of boxes around parts, to teach them from."""

import math
from collections import defaultdict
from pathlib import Path

from fiftyone_mwd.errors import MwdError, unread_columns_sentence
from fiftyone_mwd.identity.part_teaching import PartBoxes, part_name
from fiftyone_mwd.identity.records import PartBox, Photo
from fiftyone_mwd.media.content import media_id
from fiftyone_mwd.progress import OnProgress, Progress
from fiftyone_mwd.tables.labelled_files import file_named_in
from fiftyone_mwd.tables.sheets import Row, read_sheet

_SIDES = {"x": ("left",), "y": ("top",), "width": ("w",), "height": ("h",)}
_COLUMNS = {"file": ("file path", "path", "file name", "image", "photo"), "part": ("label",), **_SIDES}


def read_part_boxes(table: Path, report: OnProgress) -> PartBoxes:
    sheet = read_sheet(table.expanduser().absolute(), required=_COLUMNS, optional={})
    if sheet.unread:
        report(Progress("Reading the table", note=unread_columns_sentence(sheet.unread)))
    boxes = defaultdict(list)
    for row in sheet.rows:
        if (part := row.optional("part")) is None:
            raise row.fault("it names no part")
        path, (x, y, width, height) = file_named_in(row), (_number(row, side) for side in _SIDES)
        try:
            boxes[path].append(PartBox.within_photo(part_name(part), (x, y, width, height), path))
        except MwdError as error:
            raise row.fault(str(error)) from None
    if not boxes:
        raise MwdError(f"{table} holds no boxes.")
    return {Photo(media_id(path), path): own for path, own in boxes.items()}


def _number(row: Row, column: str) -> float:
    try:
        value = float(row[column].replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise row.fault(f"{column} is {row[column]!r}. Give a number from 0 to 1.")
    return value
