"""Reading a video's packets on a clock that only runs forward, and noticing lost data."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path

import av
from av import Packet, VideoStream
from av.container import InputContainer

from fiftyone_mwd.media.container import ends_inside_a_packet, frame_rate, seconds_from_header
from fiftyone_mwd.media.damage import DamageLog

_CLOCK_JUMP_BACK_SECONDS = 0.5
_UNEXPLAINED_BYTES = 512
_FRAMES_OF_SLACK = 3.5
_BYTES_TRIED_AGAIN = 2**22
_FORMATS_WITHOUT_LENGTH = ("mpeg", "h264", "hevc", "m4v")


def _in_seconds(ticks: int, time_base: Fraction) -> float:
    """As exact as multiplying fractions, and much faster."""
    return ticks * time_base.numerator / time_base.denominator


class Demuxer:
    def __init__(
        self, container: InputContainer, stream: VideoStream, *, origin_ticks: int, pulse: Callable[[], None]
    ) -> None:
        self._container, self._stream, self._origin_ticks, self._pulse = (
            container,
            stream,
            origin_ticks,
            pulse,
        )
        self._format = container.format.name
        self._frame_seconds = 1 / frame_rate(stream)
        self.time_base = stream.time_base or Fraction(1, 90_000)
        self.ticks_per_frame = max(1, round(self._frame_seconds / self.time_base))
        self.damage = DamageLog()
        self.clock_was_reset = False
        self._video_end = self._any_stream_end = 0.0
        self._bytes_read = 0

    def seconds(self, ticks: int) -> float:
        return round(_in_seconds(ticks - self._origin_ticks, self.time_base), 6)

    def packet_seconds(self, packet: Packet) -> float | None:
        ticks = packet.dts if packet.pts is None else packet.pts
        return None if ticks is None else self.seconds(ticks)

    def packets(self) -> Iterator[Packet]:
        try:
            for packet, after_lost_bytes in self._unwound(self._video_packets()):
                if (start := self.packet_seconds(packet)) is not None:
                    if after_lost_bytes and start - self._video_end > self._frame_seconds / 2:
                        self.damage.note(self._video_end)
                        self.damage.note(start)
                    length = _in_seconds(packet.duration or self.ticks_per_frame, self.time_base)
                    self._video_end = max(self._video_end, start + length)
                if packet.is_corrupt:
                    self.damage.note(self._video_end)
                yield packet
        except av.FFmpegError:
            self._note_early_end(seconds_from_header(self._stream))
        else:
            self._check_length()

    def _note_early_end(self, seconds_expected: float | None) -> None:
        """FFmpeg reports a failing drive as it does a short file. Reading the place again raises the drive's error."""
        with Path(self._container.name).open("rb") as file:
            file.seek(self._bytes_read)
            file.read(_BYTES_TRIED_AGAIN)
        self.damage.note_early_end(self._video_end, seconds_expected)

    def _video_packets(self) -> Iterator[tuple[Packet, bool]]:
        """Matroska and AVI step over damage without a word, which shows only as bytes in no packet."""
        steps_over_damage = self._format.startswith(("matroska", "avi"))
        next_byte, lost_bytes = None, False
        for packet in self._container.demux():
            self._pulse()
            if packet.size == 0:
                continue
            self._bytes_read = max(self._bytes_read, packet.pos or 0)
            if steps_over_damage and packet.pos is not None:
                lost_bytes |= next_byte is not None and packet.pos - next_byte > _UNEXPLAINED_BYTES
                next_byte = max(next_byte or 0, packet.pos) + packet.size
            if packet.pts is not None:
                end = _in_seconds(packet.pts + (packet.duration or 0), packet.time_base)
                self._any_stream_end = max(self._any_stream_end, end)
            if packet.stream_index == self._stream.index:
                yield packet, lost_bytes
                lost_bytes = False

    def _unwound(self, packets: Iterator[tuple[Packet, bool]]) -> Iterator[tuple[Packet, bool]]:
        """Joined transport streams start their clock again; this lets it run on."""
        shift, last_dts = 0, None
        for packet, after_lost_bytes in packets:
            if packet.dts is not None:
                jump_back = (
                    0 if last_dts is None else _in_seconds(last_dts - packet.dts - shift, self.time_base)
                )
                if last_dts is not None and jump_back > _CLOCK_JUMP_BACK_SECONDS:
                    shift, self.clock_was_reset = last_dts + self.ticks_per_frame - packet.dts, True
                last_dts = packet.dts = packet.dts + shift
            if packet.pts is not None:
                packet.pts += shift
            yield packet, after_lost_bytes

    def _check_length(self) -> None:
        """Frame counts in headers are wrong in healthy files, so this compares times."""
        if ends_inside_a_packet(Path(self._container.name), self._container):
            self._note_early_end(None)
        expected = seconds_from_header(self._stream)
        if expected is None or self._format.startswith(_FORMATS_WITHOUT_LENGTH):
            return
        if self._format.startswith(("mov", "avi")):
            covered = self._video_end - self.seconds(self._stream.start_time or 0)
        else:
            covered = self._any_stream_end  # the length is the longest stream's, which may be the sound
        if expected - covered > _FRAMES_OF_SLACK * self._frame_seconds:
            self._note_early_end(expected)
