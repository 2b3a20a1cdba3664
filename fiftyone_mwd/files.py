"""Writing files so that a crash never leaves half of one under its real name."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from fiftyone_mwd.errors import MwdError


@contextmanager
def written_whole(target: Path) -> Iterator[Path]:
    """Yields a hidden path beside `target`, for a file or a folder, and renames it on success."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".unfinished-{uuid.uuid4().hex[:8]}{target.suffix}")
    try:
        yield draft
        for file in filter(Path.is_file, [draft, *draft.rglob("*")]):
            _flush(file)
        draft.replace(target)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink(missing_ok=True)


def _flush(file: Path) -> None:
    """Or a power cut, or a stick pulled out, could leave the real name on an empty file."""
    with file.open("r+b" if os.name == "nt" else "rb") as opened:
        os.fsync(opened.fileno())


def raise_if_disk_is_full(error_number: int | None) -> None:
    """That would fail every file in turn, so it stops the run instead."""
    if error_number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS):
        raise MwdError(
            f"Cannot write to the work folder: {os.strerror(error_number)}. Make room, then repeat this to resume."
        )


def cache_folder() -> Path:
    """Where downloads and compiled networks go. Everything in it can be made again."""
    return Path(os.environ.get("MWD_CACHE_DIR") or platformdirs.user_cache_dir("fiftyone-mwd"))
