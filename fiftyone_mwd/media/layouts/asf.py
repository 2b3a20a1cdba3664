"""ASF and WMV."""

import struct
from collections.abc import Iterator
from uuid import UUID

from fiftyone_mwd.media.excerpt import Excerpt
from fiftyone_mwd.media.layouts.layout import Layout, UnknownLayout, bytes_at, steps

HEADER = UUID("75B22630-668E-11CF-A6D9-00AA0062CE6C").bytes_le
_DATA = UUID("75B22636-668E-11CF-A6D9-00AA0062CE6C").bytes_le
_STREAM = UUID("B7DC0791-A9B7-11CF-8EE6-00C00C205365").bytes_le
_FILE_ID_BYTES = 16


def asf_layout(file: Excerpt) -> Layout:
    layout = Layout()
    for kind, part in _objects(file, range(file.size)):
        if kind == HEADER:
            layout.settings += (
                bytes_at(file, one) for name, one in _objects(file, part[6:]) if name == _STREAM
            )
        elif kind == _DATA:
            layout.data.append(part[_FILE_ID_BYTES:])
    return layout


def _objects(file: Excerpt, within: range) -> Iterator[tuple[bytes, range]]:
    start = within.start
    for _ in steps():
        if start >= within.stop:
            return
        kind, length = struct.unpack("<16sQ", file.read(start, 24))
        if not 24 <= length <= within.stop - start:
            raise UnknownLayout
        yield kind, range(start + 24, start + length)
        start += length
