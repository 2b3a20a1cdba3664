"""What the formats' readers have in common."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from fiftyone_mwd.media.excerpt import Excerpt

_LARGEST_READ = 256 * 2**20
_MOST_PARTS = 500_000


class UnknownLayout(ValueError):
    """The file is cut short or damaged, or its pictures cannot be told from the rest of it."""


@dataclass
class Layout:
    data: list[range] = field(default_factory=list)
    """Where the coded pictures lie, with any sound and telemetry."""
    settings: list[bytes] = field(default_factory=list)
    """All else that decides what is shown, and when."""
    clock: bytes = b""
    """The time of capture as it is written, if it is."""


def bytes_at(file: Excerpt, part: range) -> bytes:
    if part.stop > file.size or len(part) > _LARGEST_READ:
        raise UnknownLayout
    return file.read(part.start, len(part))


def run(start: int, length: int) -> range:
    return range(start, start + length)


def steps() -> Iterator[int]:
    """Bounds a walk through a file, which damage could make endless."""
    yield from range(_MOST_PARTS)
    raise UnknownLayout
