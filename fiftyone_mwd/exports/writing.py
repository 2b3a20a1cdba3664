"""What all formats share: never overwriting, and tables that keep text as text."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.files import written_whole
from fiftyone_mwd.tables.sheets import as_text

MANIFEST = "manifest.csv"


@contextmanager
def new_target(target: Path, *, folder: bool) -> Iterator[Path]:
    """A draft that gets the target's name only once it is whole."""
    _require_free(target, folder)
    with written_whole(target, tidy=True) as draft:
        if folder:
            draft.mkdir()
        yield draft
        _require_free(target, folder)
        if target.is_dir():
            target.rmdir()


def _require_free(target: Path, folder: bool) -> None:
    if folder and target.is_dir() and not any(target.iterdir()):
        return
    if target.exists() or target.is_symlink():
        wanted = "a new or empty folder" if folder else "a new file"
        raise MwdError(f"{target} exists already, and an export overwrites nothing. Name {wanted}.")


@contextmanager
def table(target: Path, columns: Sequence[str]) -> Iterator[Callable[[Iterable[object]], object]]:
    """Gives a function that writes a row."""
    with target.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        yield lambda cells: writer.writerow(as_text(cells))
