"""Walking a folder so that every file in it is accounted for."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.info import Kind

WORK_FOLDER_MARK = ".mwd-work-folder"

_VIDEO = (
    ".3gp .asf .avi .dv .flv .m2t .m2ts .m4v .mkv .mod .mov .mp4 .mpeg .mpg .mts .mxf .ts .vob .webm .wmv"
)
_STILL = ".avif .bmp .heic .heif .hif .jfif .jpe .jpeg .jpg .mpo .png .tif .tiff .webp"
_KINDS: dict[str, Kind] = {**dict.fromkeys(_VIDEO.split(), "video"), **dict.fromkeys(_STILL.split(), "still")}
_CAMERA_COMPANIONS = {".lrv", ".lrf", ".thm"}
_SYSTEM_NAMES = {"$recycle.bin", "system volume information", "__macosx", "@eadir", "thumbs.db", "lost+found"}
_GOPRO_CHAPTER = re.compile(r"(?:GOPR|GP\d\d|(G[HXS])\d\d)(\d{4})", re.IGNORECASE)


@dataclass
class Discovery:
    """`skipped` counts hidden files and camera companions; `other` counts the rest by extension."""

    media: list[Path] = field(default_factory=list)
    skipped: int = 0
    other: Counter[str] = field(default_factory=Counter)
    inaccessible: dict[Path, str] = field(default_factory=dict)


def kind_of(path: Path) -> Kind | None:
    return _KINDS.get(path.suffix.lower())


def recording_name(path: Path) -> tuple[Path, str]:
    """Equal for the chapters into which a GoPro cuts one recording."""
    chapter = _GOPRO_CHAPTER.fullmatch(path.stem) if kind_of(path) == "video" else None
    return path.parent, f"{chapter[1] or 'GP'}{chapter[2]}".upper() if chapter else path.name


def chapter_of(path: Path) -> int | None:
    """From 1, for a GoPro's video. Older ones call the first chapter GOPR, and the second GP01."""
    chapter = _GOPRO_CHAPTER.fullmatch(path.stem) if kind_of(path) == "video" else None
    if chapter is None:
        return None
    return int(path.stem[2:4]) + (not chapter[1]) if path.stem[2:4].isdigit() else 1


def first_chapter_stem(path: Path) -> str:
    """What a GoPro called the first file of this chapter's recording."""
    _, name = recording_name(path)
    return f"{'GOPR' if name.startswith('GP') else name[:2] + '01'}{name[2:]}"


def discover(folder: Path) -> Discovery:
    """Finds the videos and stills under `folder`, in path order."""
    if not folder.exists():
        raise MwdError(f"There is no folder {folder}")
    if not folder.is_dir():
        raise MwdError(f"{folder} is a file. Give the folder that holds it.")
    found = Discovery()
    _walk(folder, found, ancestors=frozenset(), hidden=False)
    found.media.sort()
    return found


def _walk(folder: Path, found: Discovery, *, ancestors: frozenset[Path], hidden: bool) -> None:
    real = folder.resolve()
    if real in ancestors:
        return  # a link back up the tree
    try:
        with os.scandir(folder) as listing:
            entries = list(listing)
    except OSError as error:
        if not hidden:
            found.inaccessible[folder] = f"the folder cannot be listed ({error.strerror or error})"
        return
    if any(entry.name == WORK_FOLDER_MARK for entry in entries):
        return
    for entry in entries:
        path = folder / entry.name
        unwanted = hidden or entry.name.startswith(".") or entry.name.lower() in _SYSTEM_NAMES
        dangling = entry.is_symlink() and not os.access(path, os.F_OK)
        if not dangling and entry.is_dir():
            _walk(path, found, ancestors=ancestors | {real}, hidden=unwanted)
        elif unwanted or path.suffix.lower() in _CAMERA_COMPANIONS:
            found.skipped += 1
        elif dangling:
            found.inaccessible[path] = "it is a link to something that is not there"
        elif kind_of(path) is None or not entry.is_file():
            found.other[path.suffix.lower() or "no extension"] += 1
        elif re.search("[\ud800-\udfff]", str(path)):
            found.inaccessible[path] = "its name is not valid UTF-8, so it cannot be stored; rename it"
        else:
            found.media.append(path)
