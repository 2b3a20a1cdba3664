"""Matroska and WebM."""

from collections.abc import Iterator

from fiftyone_mwd.media.excerpt import Excerpt
from fiftyone_mwd.media.layouts.layout import Layout, UnknownLayout, bytes_at, run, steps

_SEGMENT, _CONTENTS, _INFO, _TRACKS, _CLUSTER = 0x18538067, 0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1F43B675
_CUES, _ENTRY_KIND, _ENTRY_POSITION, _TRACK = 0x1C53BB6B, 0x53AB, 0x53AC, 0xAE
_TIME_SCALE, _DURATION, _DATE = 0x2AD7B1, 0x4489, 0x4461
_TRACK_SETTINGS = (0xD7, 0x86, 0x63A2, 0x23E383, 0xE0)
"""Its number, codec, the codec's own header, the length of a frame, and the shape of its pictures."""


def matroska_layout(file: Excerpt) -> Layout:
    """The frames lie between the first cluster and the cues. Visiting each cluster would take a seek apiece."""
    segment = next((part for kind, part in _elements(file, range(file.size)) if kind == _SEGMENT), range(0))
    layout, cues = Layout(), 0
    for kind, part in _elements(file, segment):
        if kind == _CONTENTS:
            for entry in (_values(file, entry) for _, entry in _elements(file, part) if len(entry) > 4):
                if entry.get(_ENTRY_KIND) == _CUES.to_bytes(4):
                    cues = segment.start + int.from_bytes(entry.get(_ENTRY_POSITION, b""))
        elif kind == _INFO:
            info = _values(file, part)
            layout.settings += (info.get(name, b"") for name in (_TIME_SCALE, _DURATION))
            layout.clock = info.get(_DATE, b"")
        elif kind == _TRACKS:
            for track in (_values(file, track) for name, track in _elements(file, part) if name == _TRACK):
                layout.settings += (track.get(name, b"") for name in _TRACK_SETTINGS)
        elif kind == _CLUSTER:
            after = _elements(file, range(cues, segment.stop)) if cues > part.start else None
            if after is None or not layout.settings or _CLUSTER in dict(after):
                break
            layout.data.append(range(part.start, cues))
            return layout
    raise UnknownLayout


def _values(file: Excerpt, within: range) -> dict[int, bytes]:
    return {kind: bytes_at(file, part) for kind, part in _elements(file, within)}


def _elements(file: Excerpt, within: range) -> Iterator[tuple[int, range]]:
    start = within.start
    for _ in steps():
        if start >= within.stop:
            return
        head = file.read(start, 18).ljust(18, b"\0")
        kind_bytes = 9 - head[0].bit_length()
        length_bytes = 9 - head[kind_bytes].bit_length()
        length = int.from_bytes(head[kind_bytes : kind_bytes + length_bytes]) % 2 ** (7 * length_bytes)
        part = run(start + kind_bytes + length_bytes, length)
        if kind_bytes > 4 or part.stop > within.stop:
            raise UnknownLayout
        yield int.from_bytes(head[:kind_bytes]), part
        start = part.stop
