"""PNG."""

import struct

from fiftyone_mwd.media.excerpt import Excerpt
from fiftyone_mwd.media.layouts.layout import Layout, bytes_at, run, steps
from fiftyone_mwd.media.layouts.tiff import with_exif

_PLAIN_XMP = b"XML:com.adobe.xmp\0\0"
_MAY_HIDE_AN_ORIENTATION = (b"Raw profile type exif\0", b"XML:com.adobe.xmp\0", b"exif\0")


def png_layout(file: Excerpt) -> Layout:
    layout, exif, xmp, start = Layout(), b"", b"", 8
    for _ in steps():
        length, kind = struct.unpack(">I4s", file.read(start, 8))
        part, start = run(start + 8, length), start + 12 + length
        if kind == b"IEND":
            break
        if kind in (b"IDAT", b"fdAT"):
            layout.data.append(part)
            continue
        body = bytes_at(file, part)
        if kind == b"eXIf":
            exif = body
        elif kind == b"iTXt" and body.startswith(_PLAIN_XMP):
            xmp = body
        elif kind in (b"IHDR", b"PLTE", b"tRNS", b"fcTL") or body.startswith(_MAY_HIDE_AN_ORIENTATION):
            layout.settings.append(body)
    return with_exif(layout, exif, xmp)
