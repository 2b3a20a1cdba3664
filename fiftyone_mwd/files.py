"""Writing files so that a crash never leaves half of one under its real name."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


@contextmanager
def written_whole(target: Path) -> Iterator[Path]:
    """Yields a hidden path beside `target`, for a file or a folder, and renames it on success."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".unfinished-{uuid.uuid4().hex[:8]}{target.suffix}")
    try:
        yield draft
        draft.replace(target)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink(missing_ok=True)


def cache_folder() -> Path:
    """Where downloads and compiled networks go. Everything in it can be made again."""
    return Path(os.environ.get("MWD_CACHE_DIR") or platformdirs.user_cache_dir("fiftyone-mwd"))
