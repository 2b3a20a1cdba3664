"""A file is its content: media ids, and a memo that saves hashing a file twice."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.discovery import kind_of

_HASH_WHOLE_BELOW = 64 * 2**20
_BLOCKS, _BLOCK_BYTES = 32, 128 * 2**10
_FILES_PER_COMMIT = 256


def media_id(path: Path) -> str:
    """A hash of the size and the bytes; of evenly spread blocks only, in a large video."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        digest = hashlib.sha256(f"{size}:".encode())
        if size < _HASH_WHOLE_BELOW or kind_of(path) != "video":
            hashlib.file_digest(file, lambda: digest)
        else:
            for block in range(_BLOCKS):
                file.seek(block * (size - _BLOCK_BYTES) // (_BLOCKS - 1))
                digest.update(file.read(_BLOCK_BYTES))
    return digest.hexdigest()[:24]


class MediaIds:
    """Remembers each path's media id for as long as the file's size and times stay the same."""

    def __init__(self, memo: Path) -> None:
        self._memo = memo

    def holds(self, path: Path, expected_id: str) -> bool:
        return list(self.of([path])) == [expected_id]

    def of(self, paths: Sequence[Path]) -> Iterator[str | OSError]:
        """The id of each path in turn, or the error that reading it gave."""
        try:
            with closing(sqlite3.connect(self._memo, timeout=60)) as memo, ThreadPoolExecutor(4) as readers:
                memo.execute("PRAGMA synchronous = NORMAL")
                memo.execute("CREATE TABLE IF NOT EXISTS ids (path TEXT PRIMARY KEY, stamp TEXT, id TEXT)")
                for start in range(0, len(paths), _FILES_PER_COMMIT):
                    yield from _identify(paths[start : start + _FILES_PER_COMMIT], memo, readers)
        except sqlite3.DatabaseError as error:
            raise MwdError(f"Cannot write to the work folder: {self._memo}: {error}") from error


def _identify(
    paths: Sequence[Path], memo: sqlite3.Connection, readers: ThreadPoolExecutor
) -> list[str | OSError]:
    ids: dict[Path, str | OSError] = {}
    stamps: dict[Path, str] = {}
    for path in paths:
        try:
            status = path.stat()
        except OSError as error:
            ids[path] = error
            continue
        stamp = f"{status.st_size}/{status.st_mtime_ns}/{status.st_ctime_ns}"
        row = memo.execute("SELECT id FROM ids WHERE path = ? AND stamp = ?", (str(path), stamp)).fetchone()
        if row:
            ids[path] = row[0]
        else:
            stamps[path] = stamp
    ids.update(zip(stamps, readers.map(_id_or_error, stamps), strict=True))
    with memo:
        memo.executemany(
            "INSERT OR REPLACE INTO ids VALUES (?, ?, ?)",
            [(str(path), stamp, ids[path]) for path, stamp in stamps.items() if isinstance(ids[path], str)],
        )
    return [ids[path] for path in paths]


def _id_or_error(path: Path) -> str | OSError:
    try:
        return media_id(path)
    except OSError as error:
        return error
