"""Cutting clips without encoding again, and reading each back against its original."""

import filecmp
import os
import shutil
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path

import av
from av import Packet, VideoFrame, VideoStream
from av.container import InputContainer

from fiftyone_mwd.errors import MwdError, UnreadableMedia
from fiftyone_mwd.files import written_whole
from fiftyone_mwd.media.container import open_video
from fiftyone_mwd.media.video import VideoReader

_RUN_UPS_SECONDS = (2, 20, float("inf"))
_INTERLEAVE_SECONDS = 5
"""How far the sound may lie from its picture in a file."""
_CLOCK_SLACK_SECONDS = 0.002
_CHECK_SIZE = (96, 96)
_CHUNK_BYTES = 2**24
_STALE_TAGS = ("timecode", "duration", "major_brand", "minor_version", "compatible_brands", "encoder")
_APPLE_TIME = "com.apple.quicktime.creationdate"

Pulse = Callable[[], None]


@dataclass(frozen=True)
class Cut:
    start_seconds: float
    end_seconds: float
    must_hold: tuple[float, ...] = ()
    """The times of frames to find again in the clip, beside its first and last."""
    time_at: Callable[[float], date | None] | None = None
    """The true time of a moment, where more is known than the original's own clock."""


@dataclass(frozen=True)
class Clip:
    """Its times are the original's. It starts at a key frame, and so may start earlier than asked."""

    path: Path
    start_seconds: float
    end_seconds: float
    frames_checked: int
    copied_whole_because: str | None = None


class _Unfaithful(Exception):
    """The clip is not what the original holds."""


def cut_clips(
    original: Path, cuts: Sequence[Cut], folder: Path, *, seekable: bool = True, pulse: Pulse = lambda: None
) -> list[Clip]:
    """If any cut fails its check, a copy of the whole file takes the place of them all."""
    folder.mkdir(parents=True)
    with VideoReader(original, pulse=pulse) as reader:
        try:
            if not seekable:
                raise _Unfaithful("its clock starts again part-way")
            return [_checked_clip(original, reader, cut, folder, pulse) for cut in cuts]
        except _Unfaithful as fault:
            shutil.rmtree(folder)
            copy = folder / original.name
            copy_whole(original, copy, pulse)
            if not filecmp.cmp(original, copy, shallow=False):
                copy.unlink()
                raise MwdError("its copy differs from it") from None
            return [Clip(copy, 0.0, reader.info.seconds_from_header or 0.0, 0, str(fault))]


def copy_whole(source: Path, destination: Path, pulse: Pulse = lambda: None) -> None:
    with written_whole(destination) as draft:
        with source.open("rb") as reading, draft.open("wb") as writing:
            while chunk := reading.read(_CHUNK_BYTES):
                writing.write(chunk)
                pulse()
        os.utime(draft, (source.stat().st_atime, source.stat().st_mtime))


def _checked_clip(original: Path, reader: VideoReader, cut: Cut, folder: Path, pulse: Pulse) -> Clip:
    fault = ""
    for suffix in _containers_for(original, reader.stream):
        destination = folder / f"{cut.start_seconds:09.3f}-{cut.end_seconds:09.3f}{suffix}"
        try:
            with written_whole(destination) as draft:
                start, sounds = _copy_packets(original, reader, cut, draft, pulse)
                end, checked = _check(reader, cut, draft, start, sounds, pulse)
            return Clip(destination, max(0.0, start), end, checked)
        except (av.FFmpegError, ValueError, UnreadableMedia, _Unfaithful) as error:
            fault = getattr(error, "strerror", None) or str(error)
    raise _Unfaithful(fault)


def _containers_for(original: Path, stream: VideoStream) -> tuple[str, ...]:
    """The original's own where that can hold a capture time, then more tolerant ones."""
    kind = stream.container.format.name
    if kind == "avi":
        return (".avi",)
    if kind.startswith("matroska"):
        return (".mkv",)
    return (".mov", ".mkv") if original.suffix.lower() == ".mov" else (".mp4", ".mov", ".mkv")


def _ticks(packet: Packet) -> int:
    """When it is shown. AVI stores no display times."""
    by_order = packet.pts is None or packet.stream.container.format.name == "avi"
    return (packet.dts if by_order else packet.pts) or 0


@contextmanager
def _read_from(
    original: Path, seconds: float, origin: float, pulse: Pulse
) -> Iterator[tuple[InputContainer, VideoStream, Iterator[tuple[Packet, float]]]]:
    """The packets of the picture and the sound from about `seconds` on, each with its time."""
    container, video = open_video(original)

    def packets() -> Iterator[tuple[Packet, float]]:
        for packet in container.demux(video, *container.streams.audio):
            pulse()
            if packet.size:
                yield packet, float(_ticks(packet) * packet.time_base) - origin

    with container:
        if seconds > 1 and video.time_base:
            container.seek(int((origin + seconds) / video.time_base), stream=video)
        yield container, video, packets()


def _key_frame(original: Path, seconds: float, origin: float, pulse: Pulse) -> tuple[float, float]:
    """The time of the last key frame up to `seconds`, and where to seek to so as not to overshoot it."""
    for run_up in _RUN_UPS_SECONDS:
        keys = []
        with _read_from(original, seconds - run_up, origin, pulse) as (_, video, packets):
            for packet, time in packets:
                if packet.stream is video and packet.is_keyframe:
                    keys += [time] if time <= seconds + _CLOCK_SLACK_SECONDS else []
                if packet.stream is video and time > seconds + 1:
                    break
        if keys:
            return keys[-1], min(keys[-1] - _INTERLEAVE_SECONDS, seconds - run_up)
    raise _Unfaithful("no key frame comes before the sighting")


def _copy_packets(
    original: Path, reader: VideoReader, cut: Cut, destination: Path, pulse: Pulse
) -> tuple[float, int]:
    """Returns when the clip starts, and how many sound tracks it should have."""
    origin = float(reader.origin_ticks * (reader.stream.time_base or 0))
    start, seek_to = _key_frame(original, cut.start_seconds, origin, pulse)
    options = {"movflags": "faststart+use_metadata_tags"} if destination.suffix in (".mp4", ".mov") else {}
    with (
        _read_from(original, seek_to, origin, pulse) as (container, video, packets),
        av.open(str(destination), "w", options=options) as output,
    ):
        output.metadata.update(
            _tags(container, (cut.time_at or partial(_by_its_clock, reader))(max(0, start)))
        )
        copies = {
            stream.index: output.add_stream_from_template(stream, opaque=True)
            for stream in (video, *container.streams.audio)
        }
        if video.codec_context.name == "hevc" and video.codec_context.codec_tag == "hvc1" and options:
            copies[video.index].codec_context.codec_tag = "hvc1"  # Apple's players refuse the default, hev1
        used = set()
        for packet in _between(packets, video, start, cut.end_seconds):
            shift = round((origin + start) / packet.time_base)
            packet.pts, packet.dts = (t if t is None else t - shift for t in (packet.pts, packet.dts))
            used.add(packet.stream.index)
            packet.stream = copies[packet.stream.index]
            output.mux(packet)
    return round(start, 6), len(used) - 1


def _between(
    packets: Iterator[tuple[Packet, float]], video: VideoStream, key_seconds: float, end_seconds: float
) -> Iterator[Packet]:
    """A frame shown after the end stays if it is stored before one that is shown in time, which may need it."""
    started, late = False, []
    for packet, time in packets:
        if packet.stream is not video:
            if key_seconds <= time <= end_seconds:
                yield packet
            continue
        if time > end_seconds + _INTERLEAVE_SECONDS:
            return
        started |= packet.is_keyframe and time == key_seconds
        if started and time >= key_seconds:
            late.append(packet)
            if time <= end_seconds + _CLOCK_SLACK_SECONDS:
                yield from late
                late = []


def _by_its_clock(reader: VideoReader, seconds: float) -> datetime | None:
    started = reader.info.capture.time
    return started and started + timedelta(seconds=seconds)


def _tags(container: InputContainer, time: date | None) -> dict[str, str]:
    timed = ("creation_time", "date", _APPLE_TIME)
    tags = {
        name: value for name, value in container.metadata.items() if name.lower() not in _STALE_TAGS + timed
    }
    if not isinstance(time, datetime):
        return tags | ({"date": time.isoformat()} if time else {})
    # Cameras write their own clock as if it were UTC, and a clip keeps to its camera.
    clock = time.replace(tzinfo=None).isoformat(timespec="seconds")
    tags |= {"date": clock} if container.format.name == "avi" else {"creation_time": f"{clock}Z"}
    return tags | ({_APPLE_TIME: time.isoformat(timespec="seconds")} if time.tzinfo else {})


def _check(
    reader: VideoReader, cut: Cut, clip: Path, start_seconds: float, sounds: int, pulse: Pulse
) -> tuple[float, int]:
    """Decodes the whole clip. Returns when it ends, and how many frames were compared with the original."""
    with VideoReader(clip, pulse=pulse) as back:
        held = [(timed.seconds, _fingerprint(back, timed.frame)) for timed in back.frames()]
        if len(back.stream.container.streams.audio) < sounds:
            raise _Unfaithful("the cut lost its sound")
        if reader.info.capture.time and not back.info.capture.time:
            raise _Unfaithful("the cut lost its capture time")
    times = sorted({cut.start_seconds, *cut.must_hold, cut.end_seconds})
    wanted = {timed.seconds: _fingerprint(reader, timed.frame) for timed in reader.frames_at(times)}
    slack, end = 2.5 / (reader.info.frame_rate or 25), start_seconds + held[-1][0]
    # Still water can repeat a picture, so the length is checked too.
    if not set(wanted.values()) <= {fingerprint for _, fingerprint in held} or end < max(wanted) - slack:
        raise _Unfaithful("the cut lost frames")
    return round(end, 6), len(wanted)


def _fingerprint(reader: VideoReader, frame: VideoFrame) -> int:
    return zlib.crc32(reader.picture(frame, _CHECK_SIZE).tobytes())
