"""Species as people give them: typed, or in a table."""

import os
import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import TypeAlias

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.resolver.species_list import Naming, SpeciesList
from fiftyone_mwd.tables.sheets import read_sheet

GivenSpecies: TypeAlias = str | os.PathLike[str] | Iterable[str | Naming]
"""Names with commas between them, a list of names, or a table with the columns name, scientific name and family."""
_TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx")


def namings_in(given: GivenSpecies) -> list[Naming]:
    if isinstance(given, os.PathLike) or (isinstance(given, str) and given.lower().endswith(_TABLE_ENDINGS)):
        namings = _read_list(Path(given).expanduser())
    else:
        parts = _between_commas(given) if isinstance(given, str) else given
        namings = [(Naming.parse(one) if isinstance(one, str) else Naming(*one)).checked() for one in parts]
    if not namings:
        raise MwdError('Name at least one species, such as "green turtle (Chelonia mydas)".')
    SpeciesList().adding(namings, datetime.min)  # so that a bad name shows before any work is done
    return namings


def _between_commas(text: str) -> list[str]:
    """One inside brackets belongs to an author's name."""
    return [part for part in re.split(r"[,;\n](?![^()]*\))", text) if part.strip()]


def _read_list(path: Path) -> list[Naming]:
    scientific_headings = ("scientific name", "scientific", "latin name", "taxon")
    common = ("common name", "vernacular name", "english name", "species name")
    sheet = read_sheet(
        path,
        required={"name": (*common, *scientific_headings, "species")},
        optional={"latin": scientific_headings, "genus": (), "species": ("specific epithet",), "family": ()},
    )
    namings = []
    for row in sheet.rows:
        name, scientific, genus, species, family = map(
            row.optional, ("name", "latin", "genus", "species", "family")
        )
        if genus:  # the column species then holds the epithet
            scientific = scientific or f"{genus} {(species or '').removeprefix(genus).strip()}".strip()
            name = None if name == species else name
        elif name != species:
            scientific = scientific or species
        given = Naming.parse(name or scientific or family or "")
        try:
            if given.name:
                namings.append(Naming(given.name, scientific or given.scientific, family).checked())
        except MwdError as error:
            raise row.fault(str(error)) from None
    return namings
