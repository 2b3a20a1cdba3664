"""Opening a video file, finding its main video and describing it."""

import re
from fractions import Fraction
from pathlib import Path

import av
from av import VideoFrame, VideoStream
from av.container import InputContainer
from av.stream import Stream

from fiftyone_mwd.errors import UnreadableMedia
from fiftyone_mwd.media import capture
from fiftyone_mwd.media.info import ExtraTracks, MediaInfo, Size

MAX_SIDE, MAX_PIXELS = 8192, 8192 * 4320
# A file is judged by its bytes, and a playlist under a video's name could make FFmpeg open other files.
_FORMATS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,asf,flv,mxf,dv,h264,hevc,m4v"
_BROWSER_PIXELS = ("yuv420p", "yuvj420p")
_BROWSER_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm")
HIGHEST_RATE = 2000
_DV_FRAME_BYTES = (120_000, 144_000)
_TRANSPORT_PACKETS = ((188, 188), (192, 188), (204, 204))
"""Each size of packet, with how far before its end it has the byte G."""
_BOOKKEEPING_TRACK = re.compile("GoPro (TCD|SOS)")  # its timecode, and its index for repairs


def open_video(path: Path) -> tuple[InputContainer, VideoStream]:
    if path.stat().st_size == 0:
        raise UnreadableMedia("the file is empty (0 bytes)")
    try:
        container = av.open(
            str(path.absolute()), container_options={"format_whitelist": _FORMATS}, metadata_errors="replace"
        )
    except av.FFmpegError as error:
        if isinstance(error, OSError):
            raise
        raise UnreadableMedia(
            "it has no index or is not a video (a recording that lost power before it was closed looks like this)"
        ) from error
    try:
        return container, _main_video(container)
    except UnreadableMedia:
        container.close()
        raise


def _main_video(container: InputContainer) -> VideoStream:
    videos = [s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
    if not videos:
        raise UnreadableMedia("it holds sound only" if container.streams.audio else "it holds no video")
    videos = [stream for stream in videos if stream.codec_context]
    if not videos:
        raise UnreadableMedia("its video codec is not supported")
    # Phones add a still of higher resolution, and cameras a preview of the same length.
    stream = max(videos, key=lambda s: max(s.frames, 1) * s.width * s.height)
    if max(stream.width, stream.height) > MAX_SIDE or stream.width * stream.height > MAX_PIXELS:
        raise UnreadableMedia(f"{stream.width}×{stream.height} is larger than the limit of 8K video")
    return stream


def frame_rate(stream: VideoStream) -> float:
    # DV gives the ticks of its clock as its average rate.
    rates = (stream.average_rate, stream.guessed_rate)
    return float(next((rate for rate in rates if rate and rate <= HIGHEST_RATE), 25))


def ends_inside_a_packet(path: Path, container: InputContainer) -> bool:
    """For the formats that state no length, and whose packets all have one size."""
    size = path.stat().st_size
    if container.format.name == "dv":
        return all(size % frame_bytes for frame_bytes in _DV_FRAME_BYTES)
    if container.format.name != "mpegts":
        return False
    with path.open("rb") as file:
        file.seek(max(0, size - 1024))
        tail = file.read()
    return not any(tail[-last::-stride][:3] == b"GGG" for stride, last in _TRANSPORT_PACKETS)


def telemetry_tracks(container: InputContainer) -> list[Stream]:
    """A GoPro's GPS, temperature and motion."""
    in_mp4 = container.format.name.startswith("mov")
    return [stream for stream in container.streams.data if in_mp4 and stream.name == "bin_data"]


def _extra_tracks(container: InputContainer, video: VideoStream) -> ExtraTracks | None:
    extra = [
        stream
        for stream in container.streams
        if stream is not video
        and stream.type != "audio"
        and not stream.disposition & av.stream.Disposition.attached_pic
        and not _BOOKKEEPING_TRACK.search(stream.metadata.get("handler_name", ""))
        and not (stream.type == "data" and stream.frames == 1 and "timecode" in stream.metadata)
    ]
    return None if not extra else "telemetry" if extra == telemetry_tracks(container) else "other"


def seconds_from_header(stream: VideoStream) -> float | None:
    if stream.container.format.name == "avi" and stream.frames and stream.time_base:
        return float(stream.frames * stream.time_base)  # FFmpeg shortens the duration of a cut AVI to fit
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    duration = getattr(stream.container, "duration", None)
    return duration / av.time_base if duration else None


def quarter_turns(frame: VideoFrame) -> int:
    """Anticlockwise turns that set the frame upright."""
    return round(frame.rotation / 90) % 4


def upright_size(stream: VideoStream, frame: VideoFrame) -> Size:
    width = round(frame.width * (stream.sample_aspect_ratio or Fraction(1)))
    return (frame.height, width) if quarter_turns(frame) % 2 else (width, frame.height)


def browser_decodes(stream: VideoStream) -> bool:
    context = stream.codec_context
    return context.name in ("h264", "vp8", "vp9") and context.pix_fmt in _BROWSER_PIXELS


def describe(path: Path, container: InputContainer, stream: VideoStream, first: VideoFrame) -> MediaInfo:
    rate = frame_rate(stream)
    plays_as_it_is = (
        browser_decodes(stream)
        and path.suffix.lower() in _BROWSER_SUFFIXES
        and container.format.name.startswith(("mov", "matroska"))
        and stream.index == container.streams.video[0].index
        and abs(first.time or 0) < 0.5 / rate  # the player's clock must start where ours does
    )
    return MediaInfo(
        *upright_size(stream, first),
        encoding=stream.codec_context.name,
        browser_can_show=plays_as_it_is,
        capture=capture.from_container(path, {**stream.metadata, **container.metadata}),
        frame_rate=rate,
        seconds_from_header=seconds_from_header(stream),
        extra_tracks=_extra_tracks(container, stream),
        ends_inside_a_packet=ends_inside_a_packet(path, container),
    )
