"""Files with a label each, from a table or from a folder of class folders."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal, get_args

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.discovery import discover
from fiftyone_mwd.sheets import Row, read_dates, read_sheet

Verdict = Literal["present", "empty", "unusable"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)

_SPELLINGS: dict[Verdict, tuple[str, ...]] = {
    "present": ("present", "positive", "animal", "yes", "y", "true", "1", "1.0"),
    "empty": ("empty", "negative", "absent", "blank", "no", "n", "false", "0", "0.0"),
    "unusable": ("unusable",),
}
_VERDICT_OF = {spelling: verdict for verdict, spellings in _SPELLINGS.items() for spelling in spellings}
SPLIT_FOLDERS = ("train", "validation", "val", "test")
_EXPORTED_NEGATIVE = re.compile(r"/group-\d{5,}/negative-\d{6,}\.jpg$")


@dataclass(frozen=True)
class LabelledFile:
    path: Path
    label: str
    where: str
    """Its line or folder, for messages."""
    group: str | None = None
    day: date | None = None

    @property
    def is_blurred_negative(self) -> bool:
        """By the name that the `training` export gives one."""
        return bool(_EXPORTED_NEGATIVE.search(self.path.as_posix()))


def verdict_of(label: object, *, target: str | None = None, where: str = "") -> Verdict:
    """The verdict that a label spells. The survey's target, such as "whale", also means present."""
    text = str(label).strip().lower()
    if text in _VERDICT_OF:
        return _VERDICT_OF[text]
    if target and text == target.strip().lower():
        return "present"
    raise MwdError(
        f"{where}{': ' if where else ''}{label!r} is not one of {', '.join(VERDICTS)}. "
        "If it is the name of your animal, give it as the target."
    )


def read_labelled_files(source: Path, *, with_dates: bool = False) -> list[LabelledFile]:
    """A table has the columns file and label, and may have group and date. Rows without a label are passed over."""
    source = source.expanduser().absolute()
    files = _from_folders(source) if source.is_dir() else _from_sheet(source, with_dates)
    if not files:
        raise MwdError(f"{source} holds no labelled files")
    return files


def _from_sheet(sheet: Path, with_dates: bool) -> list[LabelledFile]:
    rows = [
        row
        for row in read_sheet(sheet, required=("file", "label"), optional=("group", "date"))
        if row["label"]
    ]
    days = read_dates(rows, "date") if with_dates else [None] * len(rows)
    return [
        LabelledFile(
            file_named_in(row), row["label"], f"{sheet}, line {row.line}", row.optional("group"), day
        )
        for row, day in zip(rows, days, strict=True)
    ]


def file_named_in(row: Row) -> Path:
    """Relative to the table. Windows' backslashes and macOS's decomposed accents name the same file."""
    name = row["file"]
    spellings = [
        unicodedata.normalize(form, text)
        for text in (name, name.replace("\\", "/"))
        for form in ("NFC", "NFD")
    ]
    found = next((path for text in (name, *spellings) if (path := row.sheet.parent / text).is_file()), None)
    if found is None:
        raise row.fault(f"there is no file {name!r} (paths are relative to the table)")
    return found


def _from_folders(folder: Path) -> list[LabelledFile]:
    found = discover(folder)
    for path, reason in found.inaccessible.items():
        raise MwdError(f"{path}: {reason}")
    files = []
    for path in found.media:
        folders = path.relative_to(folder).parts[:-1]
        if len(folders) > 1 and folders[0].lower() in SPLIT_FOLDERS:
            folders = folders[1:]
        if not folders:
            raise MwdError(f"{path} is in no class folder")
        # A folder inside a class folder is one recording or encounter.
        files.append(LabelledFile(path, folders[0], str(path.parent), "/".join(folders[1:]) or None))
    return files
