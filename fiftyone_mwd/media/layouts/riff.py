"""WebP and AVI, which are both made of RIFF chunks."""

import struct
from collections.abc import Iterator

from fiftyone_mwd.media.excerpt import Excerpt
from fiftyone_mwd.media.layouts.layout import Layout, UnknownLayout, bytes_at, run, steps
from fiftyone_mwd.media.layouts.tiff import with_exif


def webp_layout(file: Excerpt) -> Layout:
    chunks = list(_chunks(file))
    layout = Layout([part for kind, part in chunks if kind in (b"VP8 ", b"VP8L", b"ALPH", b"ANMF")])
    notes = {kind: bytes_at(file, part) for kind, part in chunks if kind in (b"EXIF", b"XMP ")}
    return with_exif(layout, notes.get(b"EXIF", b""), notes.get(b"XMP ", b""))


def avi_layout(file: Excerpt) -> Layout:
    layout = Layout()
    for kind, part in _chunks(file):
        if kind == b"movi":
            layout.data.append(part)
        elif kind in (b"strh", b"strf", b"vprp"):
            layout.settings.append(bytes_at(file, part))
        elif kind == b"IDIT":
            layout.clock = bytes_at(file, part)
    return layout


def _chunks(file: Excerpt) -> Iterator[tuple[bytes, range]]:
    """Lists are opened, but for the one that holds a video's frames."""
    start = 0
    for _ in steps():
        if start + 8 > file.size:
            return
        kind, length, name = struct.unpack("<4sI4s", file.read(start, 12).ljust(12))
        part = run(start + 8, length)
        if part.stop > file.size or kind == bytes(4):
            raise UnknownLayout
        if kind not in (b"RIFF", b"LIST"):
            yield kind, part
        elif name == b"movi":
            yield name, part[4:]
        else:
            start += 12
            continue
        start = part.stop + length % 2
