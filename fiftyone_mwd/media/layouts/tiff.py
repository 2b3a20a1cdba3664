"""TIFF, and the EXIF blocks of other formats, which are small TIFFs."""

import io
import re
import struct

from fiftyone_mwd.media.excerpt import Excerpt
from fiftyone_mwd.media.layouts.layout import Layout, UnknownLayout, bytes_at, run

_VALUE_BYTES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4}
_ORIENTATION, _XMP, _EXIF, _TIME_TAKEN = 274, 700, 34665, 36867
_STRIPS, _TILES = (273, 279), (324, 325)
_MOST_PAGES = 64
_PIXEL_TAGS = (256, 257, 258, 259, 262, 266, 277, 278, 284, 317, 320, 322, 323, 338, 339, 347, 513, 530)
"""Size, depth, compression, colours and the shape of strips or tiles."""
_XMP_ORIENTATION = re.compile(rb"tiff:Orientation(?:=\"|>)(\d)")  # as Pillow looks for it


class _Directory:
    def __init__(self, file: Excerpt, start: int | None = None) -> None:
        self._file, self._order = file, "<" if file.read(0, 2) == b"II" else ">"
        start = self._unpack("I", 4)[0] if start is None else start
        (count,) = self._unpack("H", start)
        entries = struct.iter_unpack(f"{self._order}HHII", bytes_at(file, run(start + 2, 12 * count)))
        self._next_at = start + 2 + 12 * count
        self._values: dict[int, tuple[int, range]] = {}
        for index, (tag, kind, values, offset) in enumerate(entries):
            width = _VALUE_BYTES.get(kind, 1)
            place = offset if width * values > 4 else start + 10 + 12 * index
            self._values[tag] = width, run(place, width * values)

    def _unpack(self, form: str, start: int) -> tuple[int, ...]:
        form = self._order + form
        return struct.unpack(form, bytes_at(self._file, run(start, struct.calcsize(form))))

    def raw(self, tag: int) -> bytes:
        return bytes_at(self._file, self._values[tag][1]) if tag in self._values else b""

    def numbers(self, tag: int) -> tuple[int, ...]:
        width, part = self._values.get(tag, (1, range(0)))
        return self._unpack(f"{len(part) // width}{'BHIQ'[width.bit_length() - 1]}", part.start)

    def following(self) -> "_Directory | None":
        (start,) = self._unpack("I", self._next_at)
        return _Directory(self._file, start) if start else None

    def time_taken(self) -> bytes:
        return b"".join(_Directory(self._file, at).raw(_TIME_TAKEN) for at in self.numbers(_EXIF)[:1])


def tiff_layout(file: Excerpt) -> Layout:
    page = _Directory(file)
    layout = Layout(settings=[_orientation(page, page.raw(_XMP))], clock=page.time_taken())
    for _ in range(_MOST_PAGES):
        starts, lengths = map(page.numbers, _TILES if page.raw(_TILES[0]) else _STRIPS)
        layout.data += (run(*part) for part in zip(starts, lengths, strict=True))
        layout.settings += map(page.raw, _PIXEL_TAGS)
        if not (following := page.following()):
            return layout
        page = following
    raise UnknownLayout


def with_exif(layout: Layout, exif: bytes, xmp: bytes) -> Layout:
    """Of all the tags, only the orientation changes the picture."""
    exif = exif.removeprefix(b"Exif\0\0")
    tags = _Directory(Excerpt(io.BytesIO(exif), [range(len(exif))])) if exif else None
    return Layout(
        layout.data, [*layout.settings, _orientation(tags, xmp)], tags.time_taken() if tags else b""
    )


def _orientation(tags: _Directory | None, xmp: bytes) -> bytes:
    stated = [*(tags.numbers(_ORIENTATION) if tags else ()), *map(int, _XMP_ORIENTATION.findall(xmp)), 1]
    return str(stated[0]).encode()
