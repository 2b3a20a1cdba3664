"""A hash of a file's pictures, which keywords, ratings and dates do not change."""

import hashlib
import re
import struct
import zlib
from collections.abc import Callable
from typing import BinaryIO

from fiftyone_mwd.media.excerpt import Excerpt
from fiftyone_mwd.media.layouts import asf, heif, jpeg, matroska, mp4, png, riff, tiff
from fiftyone_mwd.media.layouts.layout import Layout

_LAYOUTS: dict[bytes, Callable[[Excerpt], Layout]] = {
    rb"\xff\xd8\xff": jpeg.jpeg_layout,
    rb"\x89PNG": png.png_layout,
    rb"II\*\0|MM\0\*": tiff.tiff_layout,
    rb"RIFF....WEBP": riff.webp_layout,
    rb"RIFF....AVI ": riff.avi_layout,
    rb"....ftyp(hei.|mif1|avif)": heif.heif_layout,
    rb"....(ftyp|moov|mdat|wide|free|skip|pnot)": mp4.mp4_layout,
    rb"\x1a\x45\xdf\xa3": matroska.matroska_layout,
    re.escape(asf.HEADER): asf.asf_layout,
}
_SAMPLE_BLOCKS, _SAMPLE_BLOCK_BYTES = 4, 4096
_LEAST_DETAIL_BYTES, _LEAST_DETAIL_SHARE = 1024, 1 / 3


def fingerprint(file: BinaryIO, size: int, *, is_video: bool) -> str | None:
    """None for a file that is known by its bytes alone, such as one that is cut short or has no place for tags."""
    whole = Excerpt(file, [range(size)])
    start = whole.read(0, 16)
    read_layout = next((read for sign, read in _LAYOUTS.items() if re.match(sign, start, re.DOTALL)), None)
    if read_layout is None:
        return None
    try:
        layout = read_layout(whole)
    except (ValueError, OverflowError, struct.error):
        return None
    if not layout.data or any(part.stop > size for part in layout.data) or sum(map(len, layout.data)) > size:
        return None
    data, settings = Excerpt(file, layout.data), layout.settings
    if _is_blank(data):
        if not layout.clock:
            return None
        settings = [*settings, layout.clock]
    return data.digest(is_video=is_video, preamble=b"".join(hashlib.sha256(one).digest() for one in settings))


def _is_blank(data: Excerpt) -> bool:
    """Noise makes each exposure unique. Without any, as at night, two can differ only in when they were taken."""
    sample = b"".join(data.spread(_SAMPLE_BLOCKS, _SAMPLE_BLOCK_BYTES))
    return len(zlib.compress(sample, 1)) < max(_LEAST_DETAIL_BYTES, _LEAST_DETAIL_SHARE * len(sample))
