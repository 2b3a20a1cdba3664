"""JPEG and MPO. What follows the first picture, such as a preview, is never read and does not count."""

import re

from fiftyone_mwd.media.excerpt import Excerpt
from fiftyone_mwd.media.layouts.layout import Layout, UnknownLayout, bytes_at, steps
from fiftyone_mwd.media.layouts.tiff import with_exif

_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_END, _SCAN, _EXIF_OR_XMP, _ADOBE_COLOURS = 0xD9, 0xDA, 0xE1, 0xEE
_NOTES = {*range(0xE0, 0xF0), 0xFE} - {_ADOBE_COLOURS}


def jpeg_layout(file: Excerpt) -> Layout:
    whole, layout, exif, xmp = bytes_at(file, range(file.size)), Layout(), b"", b""
    end, in_scan = 2, False
    for _ in steps():
        if not (marker := _MARKER.search(whole, end)):
            raise UnknownLayout
        start, kind = marker.start(), marker[0][1]
        if in_scan:
            layout.data.append(range(end, start))
        if kind == _END:
            break
        end, in_scan = start + 2 + int.from_bytes(whole[start + 2 : start + 4]), kind == _SCAN
        body = whole[start + 4 : end]
        if kind not in _NOTES:
            layout.settings.append(marker[0] + body)
        elif kind == _EXIF_OR_XMP and body.startswith(b"Exif\0\0"):
            exif += body[6:]
        elif kind == _EXIF_OR_XMP:
            xmp += body
    return with_exif(layout, exif, xmp)
