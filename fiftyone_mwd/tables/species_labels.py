"""What is known of a species in a picture, and reading that from the rows of a label table."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from fiftyone_mwd.tables.sheets import Columns, Row

Point = tuple[float, float]
"""x and y in 0..1, from the top left of the upright picture."""

SPECIES_COLUMNS: Columns = {
    "species": ("species name", "common name", "scientific name", "taxon"),
    "count": ("individual count", "maxn", "abundance"),
    "x": (),
    "y": (),
}
_MOST_ANIMALS = 1_000_000


@dataclass(frozen=True)
class SpeciesLabel:
    species: str
    is_present: bool
    count: int | None = None
    points: tuple[Point, ...] | None = None
    """One on each animal of the species in the picture."""

    @property
    def known_count(self) -> int | None:
        return 0 if not self.is_present else len(self.points) if self.points else self.count or None


def name_key(name: str) -> str:
    """Equal for names that differ only in case, spacing or the encoding of accents."""
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())


def label_in(species: str, rows: Sequence[Row], *, is_denied: bool) -> SpeciesLabel:
    """From all rows about one species in one file. `is_denied` if their label says that it is not there."""
    points = tuple(dict.fromkeys(point for row in rows if (point := _point_in(row))))
    # Beside a point, 1 counts that row's animal.
    counts = {
        count for row in rows if (count := _count_in(row)) is not None and not (count == 1 and _point_in(row))
    }
    counts |= {len(points)} if points else set()
    if len(counts) > 1:
        told = " and ".join(map(str, sorted(counts)))
        raise rows[-1].fault(
            f"the rows for {species} in {rows[-1]['file']} give the counts {told}. "
            "Give one row with the count, or a row with x and y for each animal."
        )
    if points and any(_point_in(row) is None and _count_in(row) is None for row in rows):
        raise rows[-1].fault(f"only some rows for {species} in {rows[-1]['file']} have x and y")
    count = counts.pop() if counts else None
    if is_denied and count:
        raise rows[-1].fault(f"{rows[-1]['file']} is labelled empty, but has {count} of {species}")
    if is_denied or count == 0:
        return SpeciesLabel(species, False)
    return SpeciesLabel(species, True, count, points or None)


def require_species_beside_figures(row: Row) -> None:
    if not row.optional("species") and (_count_in(row) or _point_in(row)):
        raise row.fault("it has a count or a point, but no species")


def _count_in(row: Row) -> int | None:
    count = _number_in(row, "count")
    if count is not None and not (count.is_integer() and 0 <= count <= _MOST_ANIMALS):
        raise row.fault(f"the count must be a whole number from 0 up, not {row['count']!r}")
    return None if count is None else int(count)


def _point_in(row: Row) -> Point | None:
    x, y = _number_in(row, "x"), _number_in(row, "y")
    if x is None and y is None:
        return None
    if x is None or y is None or not (0 <= x <= 1 and 0 <= y <= 1):
        raise row.fault(
            f"x and y must both be from 0 to 1, not {row['x']!r} and {row['y']!r}. "
            "Divide pixels by the picture's width and height."
        )
    return x, y


def _number_in(row: Row, column: str) -> float | None:
    if (text := row.optional(column)) is None:
        return None
    if column == "count" and text[-4:-3] in (",", ".") and text[-3:].isdigit():
        raise row.fault(f"write the count {text!r} without a comma or a point")  # 1,000 is a thousand, or one
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise row.fault(f"{column} must be a number, not {text!r}")
    return number
