"""Individuals' names, and catalogues of them in a table or in class folders."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.discovery import kind_of
from fiftyone_mwd.tables.labelled_files import LabelledFile, LabelledFiles, read_labelled_files

# As R, pandas and spreadsheets spell a missing value. The case matters: Nan may be a turtle.
_NO_NAME = {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "-", "?"}
_UNNAMED = {"unknown", "unidentified"}


def tidy_name(text: str) -> str:
    """Names that look the same are the same."""
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if not name:
        raise MwdError("A name cannot be empty.")
    return name


def require_one_spelling(name: str, others: Iterable[str], where: str = "") -> None:
    for other in others:
        if other != name and other.casefold() == name.casefold():
            raise MwdError(
                f"{where}{': ' if where else ''}{name!r} and {other!r} differ only in case. "
                "Spell them alike if they are one animal, and apart if they are two."
            )


def is_name(label: str) -> bool:
    return bool(label.strip()) and label not in _NO_NAME and label.lower() not in _UNNAMED


def read_catalogue(source: Path) -> LabelledFiles:
    """The named photos, each once."""
    files: dict[Path, LabelledFile] = {}
    spellings: dict[str, str] = {}
    found = read_labelled_files(source, labels="names")
    for file in found.files:
        if not is_name(file.label):
            continue
        if kind_of(file.path) != "still":
            raise MwdError(f"{file.where}: {file.path.name} is not a still. A catalogue holds photos only.")
        name = tidy_name(file.label)
        require_one_spelling(name, [spellings.setdefault(name.casefold(), name)], file.where)
        first = files.setdefault(file.path, replace(file, label=name))
        if first.label != name:
            raise MwdError(f"{file.where}: {file.path.name} is named both {first.label!r} and {name!r}.")
    if not files:
        raise MwdError(f"{source} names no individual.")
    return replace(found, files=list(files.values()))
