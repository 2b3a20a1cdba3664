"""Which frames of a video a pass reads."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

_LONGEST_GAP_SECONDS, _SHORTEST_GAP_SECONDS = 1.1, 0.5
_RARE_KEY_FRAME_SECONDS = 2.2


@dataclass(frozen=True)
class Group:
    """Frames that decode together, in seconds."""

    on_stride: list[float]
    """Those that are among every Nth."""
    key_frame: float | None
    """The first, if it decodes alone."""
    next_seconds: float
    """The first frame after the group that could be chosen."""
    is_closed: bool = False
    """No later frame depends on it, so what is not wanted of it need not be decoded."""


class Sampling(Protocol):
    is_whole: bool
    """Whether each frame on the stride so far was chosen, or known already."""

    def choose(self, group: Group) -> list[float]: ...


@dataclass
class EveryNth:
    known: Collection[float] = frozenset()
    is_whole: bool = True

    def choose(self, group: Group) -> list[float]:
        return [seconds for seconds in group.on_stride if seconds not in self.known]


@dataclass
class EachSecond:
    """A frame a second, and key frames where there are enough, as they decode alone.

    If `rest_follows`, nothing is done that the last pass would do again. It then keeps to the stride, and takes all
    of a group that it must decode anyway.
    """

    rest_follows: bool
    is_whole: bool = True
    last: float = -_RARE_KEY_FRAME_SECONDS

    def choose(self, group: Group) -> list[float]:
        cheap, times = group.key_frame, group.on_stride
        if self.rest_follows:
            if cheap is None or not group.is_closed or group.next_seconds - cheap > _RARE_KEY_FRAME_SECONDS:
                self.last = max(times, default=self.last)
                return times
            times = times[:1]
            cheap = min(times, default=None)
        elif cheap is not None:
            times = sorted({cheap, *times})
        chosen = []
        for seconds, following in zip(times, [*times[1:], group.next_seconds], strict=False):
            is_spaced = seconds - self.last >= _SHORTEST_GAP_SECONDS
            if (
                group.next_seconds if seconds == cheap and is_spaced else following
            ) - self.last > _LONGEST_GAP_SECONDS:
                chosen.append(seconds)
                self.last = seconds
        self.is_whole &= set(group.on_stride) <= set(chosen)
        return chosen
