"""MP4 and QuickTime. Their tables give the size and time of every frame, so no frame goes uncounted."""

import re

import numpy as np

from fiftyone_mwd.media.excerpt import Excerpt
from fiftyone_mwd.media.layouts.boxes import box, boxes
from fiftyone_mwd.media.layouts.layout import Layout, UnknownLayout, bytes_at

_CHUNK_OFFSETS = {b"stco": ">u4", b"co64": ">u8"}
_TABLES = (b"stts", b"ctts", b"stss", b"stsc", b"stsz", b"stz2")
_BIT_RATES = re.compile(rb"\0\0\0\x14btrt.{12}", re.DOTALL)  # worked out anew whenever FFmpeg copies a track


def mp4_layout(file: Excerpt) -> Layout:
    movie = box(file, range(file.size), b"moov")
    parts = list(boxes(file, movie))
    if b"mvex" in dict(parts):  # the tables are then scattered among fragments
        raise UnknownLayout
    data = [part for kind, part in boxes(file, range(file.size)) if kind == b"mdat" and part]
    created, header = _dated(bytes_at(file, box(file, movie, b"mvhd")))
    layout = Layout(data, [header], created.strip(b"\0"))
    for track in (part for kind, part in parts if kind == b"trak"):
        for path in ([b"tkhd"], [b"mdia", b"mdhd"]):
            layout.settings.append(_dated(bytes_at(file, box(file, track, *path)))[1])
        layout.settings += (bytes_at(file, part) for kind, part in boxes(file, track) if kind == b"edts")
        is_sound = b"smhd" in dict(boxes(file, box(file, track, b"mdia", b"minf")))
        for kind, part in boxes(file, box(file, track, b"mdia", b"minf", b"stbl")):
            if kind in _CHUNK_OFFSETS:
                layout.settings.append(_within(data, bytes_at(file, part[8:]), _CHUNK_OFFSETS[kind]))
            elif kind in _TABLES:
                layout.settings.append(bytes_at(file, part))
            elif kind == b"stsd" and not is_sound:
                layout.settings.append(_BIT_RATES.sub(b"", bytes_at(file, part)))
    return layout


def _dated(header: bytes) -> tuple[bytes, bytes]:
    """A header's date of creation, and what follows its two dates."""
    width = 8 if header.startswith(b"\1") else 4
    return header[4 : 4 + width], header[4 + 2 * width :]


def _within(data: list[range], table: bytes, number_type: str) -> bytes:
    """Offsets from the start of the data, which stay the same when new tags move it along the file."""
    offsets = np.frombuffer(table, number_type).astype(np.int64)
    starts, stops = np.array([[0, 0], *([part.start, part.stop] for part in data)], np.int64).T
    holders = np.searchsorted(starts, offsets, side="right") - 1
    if (offsets > stops[holders]).any() or not holders.all():
        raise UnknownLayout
    return (offsets - starts[holders]).astype(">i8").tobytes()
