"""The index: what one encoder saw in each scored frame and still, from which any head scores without the footage.

It can always be made again from the footage, so whatever is missing or damaged counts as not there.
"""

import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from fiftyone_mwd.array_cache import ArrayCache, Arrays
from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.content import frame_of
from fiftyone_mwd.model.encoder import COMPONENTS, Descriptions, Encoder
from fiftyone_mwd.scoring.records import FileScores, Pass, Status

FORMAT_VERSION = 1
_VIDEOS, _PICTURES = "videos", "pictures.sqlite"
_PICTURES_AT_ONCE = _FRAMES_AT_ONCE = 500


class Coverage(BaseModel, frozen=True):
    """How much of a video is in the index, and how reading it went."""

    frames: int
    last_pass: Pass
    status: Status
    error: str | None
    clock_was_reset: bool


class Index:
    """A file for each video and stride, and one database for the stills and the pictures that we made."""

    def __init__(self, root: Path, encoder: Encoder) -> None:
        self.encoder, self.folder = encoder, root / f"{encoder.id}-v{FORMAT_VERSION}"

    def coverage(self, media_id: str, every: int) -> Coverage | None:
        stored = self._strides(media_id).read(str(every), "coverage")
        return Coverage.model_validate_json(stored["coverage"].tobytes()) if stored else None

    def video(self, media_id: str, every: int) -> FileScores | None:
        """With its times and descriptions, for a head to score."""
        if not (stored := self._strides(media_id).read(str(every))):
            return None
        facts = Coverage.model_validate_json(stored["coverage"].tobytes()).model_dump(exclude={"frames"})
        described = Descriptions(stored["centres"], stored["members"])
        return FileScores(media_id, seconds=stored["seconds"], described=described, **facts)

    def derived(self, media_id: str) -> ArrayCache:
        """For what heads make of a video's descriptions, which is forgotten with them."""
        return ArrayCache(self.folder / _VIDEOS / media_id / "derived")

    def video_keys(self) -> set[str]:
        return {folder.name for folder in (self.folder / _VIDEOS).glob("*")}

    def seconds(self, media_id: str) -> np.ndarray:
        """The times of what `frames` gives."""
        strides, every = self._fullest_stride(media_id)
        return (strides.read(every, "seconds") or {}).get("seconds", np.empty(0))

    def frames(self, media_id: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """A video's times and centres, some at a time, at the stride that has the most."""
        strides, every = self._fullest_stride(media_id)
        for block in strides.blocks(every, "seconds", "centres", rows=_FRAMES_AT_ONCE):
            yield block["seconds"], block["centres"]

    def add(self, files: Sequence[FileScores], videos: Collection[str], every: int) -> None:
        """`videos` says which of the files are."""
        stills = {}
        for file in files:
            assert file.described
            if file.key in videos:
                coverage = Coverage(frames=len(file.seconds), **vars(file)).model_dump_json().encode()
                arrays: Arrays = {"seconds": file.seconds, "coverage": np.frombuffer(coverage, np.uint8)}
                self._strides(file.key).write(str(every), arrays | vars(file.described), tidy=True)
            else:
                stills[file.key] = file.described
        if stills:
            self.add_pictures(list(stills), Descriptions.joined(stills.values()))

    def add_pictures(self, keys: Sequence[str], described: Descriptions) -> None:
        rows = zip(keys, map(bytes, described.centres), map(bytes, described.members), strict=True)
        with _database(self.folder) as database:
            database.executemany("INSERT OR REPLACE INTO pictures VALUES (?, ?, ?)", rows)

    def picture_keys(self) -> set[str]:
        with _database(self.folder) as database:
            return {key for (key,) in database.execute("SELECT key FROM pictures")}
        return set()

    def pictures(self, keys: Iterable[str]) -> Iterator[tuple[list[str], Descriptions]]:
        """In batches, those that it holds. A frame's comes from its video if that has it, so a frame has one score."""
        frames, others = defaultdict[str, dict[float, str]](dict), []
        for key in dict.fromkeys(keys):
            if frame := frame_of(key):
                frames[frame[0]][frame[1]] = key
            else:
                others.append(key)
        for media_id, wanted in frames.items():
            yield from self._take_frames(media_id, wanted)
            others += wanted.values()
        if not (self.folder / _PICTURES).exists():  # it may be another survey's, which is only read
            return
        for start in range(0, len(others), _PICTURES_AT_ONCE):
            some, rows = others[start : start + _PICTURES_AT_ONCE], []
            with _database(self.folder) as database:
                places = ",".join("?" * len(some))
                rows = database.execute(f"SELECT * FROM pictures WHERE key IN ({places})", some).fetchall()
            if rows:
                found, centres, members = zip(*rows, strict=True)
                described = Descriptions(
                    np.frombuffer(b"".join(centres), np.int8).reshape(len(rows), -1, COMPONENTS),
                    np.frombuffer(b"".join(members), np.int16).reshape(len(rows), *self.encoder.grid),
                )
                yield list(found), described

    def _take_frames(
        self, media_id: str, wanted: dict[float, str]
    ) -> Iterator[tuple[list[str], Descriptions]]:
        """Those that are found leave `wanted`."""
        strides = self._strides(media_id)
        for every in strides.keys():  # noqa: SIM118
            seconds = (strides.read(every, "seconds") or {}).get("seconds", np.empty(0))
            rows = np.flatnonzero(np.isin(seconds, list(wanted))).tolist()
            if rows and (stored := strides.read(every, "centres", "members", rows=rows)):
                yield [wanted.pop(seconds[row]) for row in rows], Descriptions(**stored)

    def _fullest_stride(self, media_id: str) -> tuple[ArrayCache, str]:
        strides = self._strides(media_id)
        return strides, max(strides.keys(), key=strides.size, default="")

    def _strides(self, media_id: str) -> ArrayCache:
        return ArrayCache(self.folder / _VIDEOS / media_id)


def forget(root: Path, media_id: str) -> None:
    """Takes a file, and the pictures made from it, out of every encoder's index."""
    for folder in filter(Path.is_dir, root.glob("*")):
        shutil.rmtree(folder / _VIDEOS / media_id, ignore_errors=True)
        with _database(folder) as database:
            database.execute("DELETE FROM pictures WHERE key GLOB ?", [f"{media_id}*"])


@contextmanager
def _database(folder: Path) -> Iterator[sqlite3.Connection]:
    """Commits at the end of the block. If the file proves damaged, the block ends early and the file is removed."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with closing(_opened(folder / _PICTURES)) as database, database:
            yield database
    except sqlite3.OperationalError as error:
        raise MwdError(
            f"Cannot use the index in {folder}: {error}. Make room, then repeat this to resume."
        ) from None
    except sqlite3.DatabaseError:
        (folder / _PICTURES).unlink(missing_ok=True)


def _opened(file: Path) -> sqlite3.Connection:
    database = sqlite3.connect(file, timeout=120)
    try:
        database.execute(
            "CREATE TABLE IF NOT EXISTS pictures (key TEXT PRIMARY KEY, centres BLOB, members BLOB)"
        )
    except sqlite3.DatabaseError as error:
        database.close()
        if isinstance(error, sqlite3.OperationalError):
            raise
        file.unlink()
        return _opened(file)
    return database
