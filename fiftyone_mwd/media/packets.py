"""Choosing which packets of an H.264 or HEVC video need decoding to get every Nth frame.

Decoding is most of the cost of scoring. Two kinds of packet can be spared without changing one pixel
of a wanted frame: those that no other frame refers to, and those after the last wanted frame and
before the next fresh start.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from av import Packet, VideoStream

from fiftyone_mwd.media.sampling import Group, Sampling

Need = Literal["wanted", "whole", "if_referenced"]

_MOST_BUFFERED_PACKETS = 240
_ZEROED = bytes(16)  # these codecs escape runs of zeros, so only damage leaves one


class PacketPlanner:
    def __init__(self, codec: str, length_bytes: int) -> None:
        self._codec = codec
        self._length_bytes = length_bytes

    @classmethod
    def for_stream(cls, stream: VideoStream) -> "PacketPlanner | None":
        """None unless each packet is known to be one frame with a true display time."""
        codec, header = stream.codec_context.name, stream.codec_context.extradata or b""
        length_at = {"h264": 4, "hevc": 21}.get(codec)
        indexed = stream.container.format.name.startswith(("mov", "matroska"))
        if length_at is None or not indexed or len(header) <= length_at or header[0] != 1:
            return None
        return cls(codec, (header[length_at] & 3) + 1)

    def plan(
        self,
        packets: Iterable[Packet],
        sampling: Sampling,
        seconds: Callable[[int], float],
        *,
        every: int,
        first_pts: int,
    ) -> Iterator[tuple[Packet, Need]]:
        """Yields the packets to decode. Damaged ones always are, so that the decoder reports them."""
        shown_before = 0
        for group, following in self._groups(packets):
            shown = sorted(
                p.pts for p in group if p.pts is not None and p.pts >= first_pts and not p.is_discard
            )
            fresh_start_follows = following is None or self._starts_afresh(following)
            on_stride, wanted = shown[-shown_before % every :: every], set[int]()
            shown_before += len(shown)
            if shown:
                times = {seconds(pts): pts for pts in (shown[0], *on_stride)}
                frames_on = 1 if fresh_start_follows else 1 + -shown_before % every
                next_pts = shown[-1] + frames_on * (group[0].duration or 0)
                key_frame = seconds(shown[0]) if self._starts_afresh(group[0]) else None
                on_offer = Group(
                    list(map(seconds, on_stride)), key_frame, seconds(next_pts), fresh_start_follows
                )
                chosen = sampling.choose(on_offer)
                wanted = {times[time] for time in chosen}
            needs: list[Need] = [
                "wanted" if packet.pts in wanted else "if_referenced" if self.is_sound(packet) else "whole"
                for packet in group
            ]
            while fresh_start_follows and needs and needs[-1] == "if_referenced":
                needs.pop()
            yield from zip(group, needs, strict=False)

    def _groups(self, packets: Iterable[Packet]) -> Iterator[tuple[list[Packet], Packet | None]]:
        """Runs of packets that are all displayed before those of the next run, each with the packet after it."""
        group: list[Packet] = []
        for packet in packets:
            overdue = len(group) >= _MOST_BUFFERED_PACKETS and all(
                (earlier.pts or 0) <= (packet.pts or 0) for earlier in group[-16:]
            )
            if group and (packet.is_keyframe or overdue):
                yield group, packet
                group = []
            group.append(packet)
        yield group, None

    def _starts_afresh(self, packet: Packet) -> bool:
        """Whether this is an IDR picture. Frames after other key frames may refer back past them."""
        headers = (packet.is_keyframe and self._unit_headers(bytes(packet))) or []
        if self._codec == "h264":
            return any(header & 0x1F == 5 for header in headers)
        return any(header >> 1 in (19, 20) for header in headers)

    def is_sound(self, packet: Packet) -> bool:
        data = bytes(packet)
        return not packet.is_corrupt and self._unit_headers(data) is not None and _ZEROED not in data

    def _unit_headers(self, data: bytes) -> list[int] | None:
        """The first byte of each length-prefixed unit, or None if the lengths do not add up."""
        headers, at = [], 0
        while at + self._length_bytes < len(data):
            length = int.from_bytes(data[at : at + self._length_bytes])
            if length == 0:
                return None
            headers.append(data[at + self._length_bytes])
            at += self._length_bytes + length
        return headers if at == len(data) else None
