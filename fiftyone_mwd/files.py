"""The files that we store: written so that a crash never leaves half of one, and checked when read."""

import errno
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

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


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_versioned_json(path: Path, *, kind: str, latest: int) -> Any:
    """The file that describes a folder. A later format is refused before its fields can be called faults."""
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise MwdError(f"{path} is not valid JSON ({error})") from None
    version = content.get("format_version") if isinstance(content, dict) else None
    if isinstance(version, int) and version > latest:
        raise MwdError(f"{path.parent} has {kind} format {version}. Upgrade fiftyone-mwd to open it.")
    return content


def raise_if_disk_is_full(error_number: int | None) -> None:
    """That would fail every file in turn, so it stops the run instead."""
    if error_number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS):
        raise MwdError(
            f"Cannot write to the work folder: {os.strerror(error_number)}. Make room, then repeat this to resume."
        )


def cache_folder() -> Path:
    """Where downloads and compiled networks go. Everything in it can be made again."""
    return Path(os.environ.get("MWD_CACHE_DIR") or platformdirs.user_cache_dir("fiftyone-mwd"))
