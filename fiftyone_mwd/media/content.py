"""What a file holds: its bytes and its pictures, and a memo that saves hashing a file twice."""

import os
import re
import sqlite3
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import BinaryIO, NamedTuple

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.discovery import kind_of
from fiftyone_mwd.media.excerpt import Excerpt
from fiftyone_mwd.media.fingerprint import fingerprint

_FILES_PER_COMMIT = 256
_UNWRITTEN_BYTES = 512
"""So many zeros at a file's end may be room that a copy has yet to fill."""
_ZEROS_TRIED = 2**16


class Content(NamedTuple):
    media_id: str
    fingerprint: str | None
    written: str
    """The media id, then the length and hash of all before any zeros at the end, with colons between them."""


class Identity(NamedTuple):
    """What is kept of a file, to know it again. Its media id is the first that it had."""

    media_id: str
    fingerprint: str | None = None
    written: str | None = None

    def has_the_bytes_of(self, found: Content) -> bool:
        return found.written == self.written if self.written else found.media_id == self.media_id

    def matches(self, found: Content | OSError) -> bool:
        if isinstance(found, OSError):
            return False
        return self.has_the_bytes_of(found) or (
            bool(self.fingerprint) and self.fingerprint == found.fingerprint
        )


def media_id(path: Path) -> str:
    """A hash of the size and the bytes; of evenly spread blocks only, in a large video."""
    with path.open("rb") as file:
        return _hash_of_start(path, file, os.fstat(file.fileno()).st_size)


def content_of(path: Path, *, stored_at: Path | None = None) -> Content:
    """`stored_at` is where the file lies, if that is under a name that does not show its kind."""
    with (stored_at or path).open("rb") as file:
        size = os.fstat(file.fileno()).st_size  # once, as the file may be growing
        whole, length = _hash_of_start(path, file, size), _written_length(file, size)
        written = f"{whole}:{length}:{whole if length == size else _hash_of_start(path, file, length)}"
        return Content(whole, fingerprint(file, size, is_video=kind_of(path) == "video"), written)


def starts_with(path: Path, written: str) -> bool:
    """Whether a file begins with all that had been `written` of another, or of itself earlier."""
    _, length, expected = written.split(":")
    with path.open("rb") as file:
        is_long_enough = os.fstat(file.fileno()).st_size >= int(length)
        return is_long_enough and _hash_of_start(path, file, int(length)) == expected


def _hash_of_start(path: Path, file: BinaryIO, length: int) -> str:
    return Excerpt(file, [range(length)]).digest(is_video=kind_of(path) == "video")


def _written_length(file: BinaryIO, size: int) -> int:
    whole = Excerpt(file, [range(size)])
    if any(whole.read(max(0, size - _UNWRITTEN_BYTES), _UNWRITTEN_BYTES)):
        return size
    blocks = range(0, size, _ZEROS_TRIED)
    filled = bisect_left(blocks, True, key=lambda start: not whole.read(start, _ZEROS_TRIED).strip(b"\0"))
    last = blocks[filled - 1] if filled else 0
    return last + len(whole.read(last, _ZEROS_TRIED).rstrip(b"\0"))


class MediaIds:
    """Remembers each path's content for as long as the file's size and times stay the same."""

    def __init__(self, memo: Path) -> None:
        self._memo = memo

    def contents(self, paths: Sequence[Path]) -> Iterator[Content | OSError]:
        """Of each path in turn, or the error that reading it gave."""
        try:
            with closing(sqlite3.connect(self._memo, timeout=60)) as memo, ThreadPoolExecutor(4) as readers:
                memo.execute("PRAGMA synchronous = NORMAL")
                memo.execute(
                    "CREATE TABLE IF NOT EXISTS contents "
                    "(path TEXT PRIMARY KEY, stamp TEXT, id TEXT, fingerprint TEXT, written TEXT)"
                )
                for start in range(0, len(paths), _FILES_PER_COMMIT):
                    yield from _identify(paths[start : start + _FILES_PER_COMMIT], memo, readers)
        except sqlite3.DatabaseError as error:
            raise MwdError(f"Cannot write to the work folder: {self._memo}: {error}") from error


def _identify(
    paths: Sequence[Path], memo: sqlite3.Connection, readers: ThreadPoolExecutor
) -> list[Content | OSError]:
    found: dict[Path, Content | OSError] = {}
    stamps: dict[Path, str] = {}
    for path in paths:
        try:
            status = path.stat()
        except OSError as error:
            found[path] = error
            continue
        stamp = f"{status.st_size}/{status.st_mtime_ns}/{status.st_ctime_ns}"
        row = memo.execute(
            "SELECT id, fingerprint, written FROM contents WHERE path = ? AND stamp = ?", (str(path), stamp)
        ).fetchone()
        if row:
            found[path] = Content(*row)
        else:
            stamps[path] = stamp
    read = dict(zip(stamps, readers.map(_content_or_error, stamps), strict=True))
    with memo:
        memo.executemany(
            "INSERT OR REPLACE INTO contents VALUES (?, ?, ?, ?, ?)",
            [(str(path), stamps[path], *one) for path, one in read.items() if isinstance(one, Content)],
        )
    found |= read
    return [found[path] for path in paths]


def _content_or_error(path: Path) -> Content | OSError:
    try:
        return content_of(path)
    except OSError as error:
        return error


def frame_id(source: str, seconds: float) -> str:
    """A frame is a media id and a time."""
    return f"{source}@{seconds:.6f}"


def frame_of(media_id: str) -> tuple[str, float] | None:
    """The video and the time, if this is a frame's id."""
    parts = re.fullmatch(r"(\w+)@(\d+\.\d+)", media_id)
    return (parts[1], float(parts[2])) if parts else None
