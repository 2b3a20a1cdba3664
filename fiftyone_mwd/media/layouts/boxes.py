"""The boxes of which MP4, QuickTime, HEIF and AVIF files are made."""

import struct
from collections.abc import Iterator

from fiftyone_mwd.media.excerpt import Excerpt
from fiftyone_mwd.media.layouts.layout import UnknownLayout, steps


def boxes(file: Excerpt, within: range) -> Iterator[tuple[bytes, range]]:
    """Each box's type and contents. It stops at one that is not whole, as cameras append data of their own."""
    start = within.start
    for _ in steps():
        length, kind, long_length = struct.unpack(">I4sQ", file.read(start, 16).ljust(16))
        header = 16 if length == 1 else 8
        length = {0: within.stop - start, 1: long_length}.get(length, length)
        if not header <= length <= within.stop - start:
            return
        yield kind, range(start + header, start + length)
        start += length


def box(file: Excerpt, within: range, *path: bytes) -> range:
    for wanted in path:
        found = [part for kind, part in boxes(file, within) if kind == wanted]
        if len(found) != 1:
            raise UnknownLayout
        within = found[0]
    return within
