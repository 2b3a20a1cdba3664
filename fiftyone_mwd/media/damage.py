"""Keeping track of what could not be read of a video."""

_SAME_SPOT_SECONDS = 1.0
_SPOTS_NAMED = 3


class DamageLog:
    def __init__(self) -> None:
        self._times: set[float] = set()
        self._ending: str | None = None

    def note(self, seconds: float) -> None:
        self._times.add(round(max(seconds, 0), 1))

    def note_early_end(self, seconds_read: float, seconds_expected: float | None) -> None:
        expected = f" of {seconds_expected:.1f} s" if seconds_expected else ""
        self._ending = f"cut short: read {seconds_read:.1f} s{expected}"

    def describe(self) -> str | None:
        """None if the video was whole."""
        spots: list[list[float]] = []
        for time in sorted(self._times):
            if spots and time - spots[-1][1] <= _SAME_SPOT_SECONDS:
                spots[-1][1] = time
            else:
                spots.append([time, time])
        named = [f"{start} s" if start == end else f"{start}–{end} s" for start, end in spots[:_SPOTS_NAMED]]
        if len(spots) > _SPOTS_NAMED:
            named.append(f"{len(spots) - _SPOTS_NAMED} more places")
        faults = [f"damaged at {', '.join(named)}" if named else None, self._ending]
        return "; ".join(filter(None, faults)) or None
