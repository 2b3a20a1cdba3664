"""HEIF and AVIF, in which pictures and tags are items side by side."""

import io
from collections.abc import Iterator

from fiftyone_mwd.media.excerpt import Excerpt
from fiftyone_mwd.media.layouts.boxes import box, boxes
from fiftyone_mwd.media.layouts.layout import Layout, UnknownLayout, bytes_at, run, steps
from fiftyone_mwd.media.layouts.tiff import with_exif


def heif_layout(file: Excerpt) -> Layout:
    if b"moov" in dict(boxes(file, range(file.size))):  # a sequence of pictures
        raise UnknownLayout
    meta = box(file, range(file.size), b"meta")[4:]
    parts, kinds = dict(boxes(file, meta)), dict(_item_kinds(file, box(file, meta, b"iinf")))
    layout = Layout(settings=[bytes_at(file, box(file, meta, kind)) for kind in (b"pitm", b"iprp")])
    links = boxes(file, parts.get(b"iref", range(0))[4:])
    layout.settings += (bytes_at(file, part) for kind, part in links if kind == b"dimg")  # the order of tiles
    notes = {b"Exif": b"", b"mime": b""}
    places = _item_places(bytes_at(file, box(file, meta, b"iloc")), parts.get(b"idat", range(0)).start)
    for item, part in sorted(places, key=lambda place: place[0]):
        if kinds.get(item) in notes:
            notes[kinds[item]] += bytes_at(file, part)
        else:
            layout.data.append(part)
    exif = notes[b"Exif"]
    return with_exif(layout, exif[4 + int.from_bytes(exif[:4]) :], notes[b"mime"])


def _item_kinds(file: Excerpt, table: range) -> Iterator[tuple[int, bytes]]:
    for _, part in boxes(file, table[6 if file.read(table.start, 1) == b"\0" else 8 :]):
        entry = bytes_at(file, part)
        end = 6 if entry.startswith(b"\2") else 8
        yield int.from_bytes(entry[4:end]), entry[end + 2 : end + 6]


def _item_places(table: bytes, inline_start: int) -> Iterator[tuple[int, range]]:
    stream, budget = io.BytesIO(table), steps()

    def number(width: int) -> int:
        next(budget)
        return int.from_bytes(stream.read(width))

    version = number(4) >> 24
    (offset_bytes, length_bytes), (base_bytes, index_bytes) = divmod(number(1), 16), divmod(number(1), 16)
    item_bytes = 4 if version == 2 else 2
    for _ in range(number(item_bytes)):
        item, is_inline, _reference = number(item_bytes), version and number(2), number(2)
        base = number(base_bytes) + (inline_start if is_inline else 0)
        for _ in range(number(2)):
            number(index_bytes if version else 0)
            part = run(base + number(offset_bytes), number(length_bytes))
            if not part:  # which stands for "to the end of the file"
                raise UnknownLayout
            yield item, part
