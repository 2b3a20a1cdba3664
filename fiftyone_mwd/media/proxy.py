"""Copies of videos that a browser can play, on the same clock as the scores."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
from av.container import OutputContainer

from fiftyone_mwd.files import written_whole
from fiftyone_mwd.media.container import browser_decodes
from fiftyone_mwd.media.stills import fitted
from fiftyone_mwd.media.video import VideoReader

_LONGEST_SIDE = 1280
_TIME_BASE = Fraction(1, 90_000)


def write_proxy(reader: VideoReader, destination: Path, *, damaged: bool) -> Iterator[float]:
    """Writes a silent MP4, and yields the seconds done. Browsers stop at damage, so that is encoded anew."""
    repack = (
        not damaged
        and browser_decodes(reader.stream)
        and reader.stream.codec_context.name == "h264"
        and reader.stream.container.format.name == "mpegts"
    )
    with (
        written_whole(destination, tidy=True) as draft,
        av.open(str(draft), "w", options={"movflags": "faststart"}) as output,
    ):
        yield from (_repack if repack else _encode)(reader, output)


def _repack(reader: VideoReader, output: OutputContainer) -> Iterator[float]:
    stream = output.add_stream_from_template(reader.stream)
    started = False
    for packet in reader.packets():
        started |= packet.is_keyframe
        if started and packet.pts is not None and packet.dts is not None:
            packet.pts -= reader.origin_ticks
            packet.dts -= reader.origin_ticks
            seconds = float(packet.pts * packet.time_base)
            packet.stream = stream
            output.mux(packet)
            yield seconds


def _encode(reader: VideoReader, output: OutputContainer) -> Iterator[float]:
    info = reader.info
    size = fitted((info.width, info.height), min(_LONGEST_SIDE, max(info.width, info.height)))
    width, height = (max(2, side - side % 2) for side in size)
    rate = Fraction(info.frame_rate or 25).limit_denominator(1001)
    stream = output.add_stream("libx264", rate, options={"preset": "veryfast", "crf": "22", "bf": "0"})
    stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
    stream.time_base = stream.codec_context.time_base = _TIME_BASE
    stream.codec_context.gop_size = max(1, round(rate))
    stream.codec_context.colorspace = 6  # BT.601, which the conversion from RGB uses
    last_pts = -1
    for timed in reader.frames():
        frame = av.VideoFrame.from_ndarray(reader.picture(timed.frame, (width, height)), format="rgb24")
        frame.pts = last_pts = max(last_pts + 1, round(timed.seconds / _TIME_BASE))
        frame.time_base = _TIME_BASE
        output.mux(stream.encode(frame))
        yield timed.seconds
    output.mux(stream.encode(None))
