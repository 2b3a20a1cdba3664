"""Writing CSV files in which no spreadsheet takes a cell or a heading for a formula."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fiftyone_mwd.files import written_whole
from fiftyone_mwd.tables.sheets import as_text


@contextmanager
def table(destination: Path, columns: Sequence[str]) -> Iterator[Callable[[Iterable[object]], object]]:
    """Gives a function that writes a row. It writes in place, so it is for a draft, or a file inside one."""
    # A file's name can hold bytes that are not UTF-8.
    with destination.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        writer = csv.writer(file)
        writer.writerow(as_text(columns))
        yield lambda cells: writer.writerow(as_text(cells))


def write_table(destination: Path, columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Replaces `destination` only once every row is written."""
    with written_whole(destination.absolute()) as draft, table(draft, columns) as write:
        for row in rows:
            write(row)
