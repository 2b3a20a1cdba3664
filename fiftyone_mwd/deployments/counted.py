"""The part of a deployment that counts: from when the camera has settled, until it is hauled or the soak time is up."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel

from fiftyone_mwd.deployments.layout import LaidFile, Layout
from fiftyone_mwd.deployments.records import NOTHING, Span

Edge = Literal["start", "end"]
EDGES: tuple[Edge, ...] = ("start", "end")
Decider = Literal["person", "proposal"]


class Trim(BaseModel, frozen=True):
    """Where a deployment starts and ends, in one file's own seconds. Either may lie outside the file.

    Each video has its own, so one that is added or joined to the deployment later counts in full.
    """

    start: float | None = None
    end: float | None = None


@dataclass(frozen=True)
class Trims:
    """By media id."""

    corrected: Mapping[str, Trim] = field(default_factory=dict)
    proposed: Mapping[str, Trim] = field(default_factory=dict)


def trim_of(file: LaidFile, start: float | None, end: float | None) -> Trim:
    """From seconds on the timeline."""
    return Trim(
        start=None if start is None else file.own_seconds(start),
        end=None if end is None else file.own_seconds(end),
    )


class CountedTime:
    """Of one deployment. At each edge, a person outranks the proposal. Stills always count."""

    def __init__(self, layout: Layout, trims: Trims, soak_seconds: float | None) -> None:
        self._layout, self.soak_seconds = layout, soak_seconds
        self._trims: dict[Decider | None, Mapping[str, Trim]] = {
            "person": trims.corrected,
            "proposal": trims.proposed,
            None: {},
        }
        self.decided_by: dict[Edge, Decider | None] = {edge: self._decider(edge) for edge in EDGES}
        kept = [(video, span) for video in layout.chapters if (span := self._trimmed(video))[0] < span[1]]
        starts = [video.start_seconds + span[0] * video.speed for video, span in kept]
        ends = [video.start_seconds + span[1] * video.speed for video, span in kept]
        self.effort_start_seconds = round(min(starts, default=0.0), 6)
        self.haul_seconds = round(max(ends, default=0.0), 6)
        """Where the time in the water ends."""
        self.soak_end_seconds = self.effort_start_seconds + (soak_seconds or math.inf)

    @property
    def is_proposed(self) -> bool:
        return "proposal" in self.decided_by.values()

    def counted(self, file: LaidFile) -> Span | None:
        return self._span(file, self._trimmed(file), self.soak_end_seconds)

    def unless_proposed(self, file: LaidFile) -> Span | None:
        return self._span(file, self._trimmed(file, proposals=False), self.soak_end_seconds)

    def left_by_people(self, file: LaidFile) -> Span | None:
        return self._span(file, self._trimmed(file, proposals=False), math.inf)

    def _decider(self, edge: Edge) -> Decider | None:
        for decider, trims in self._trims.items():
            if any(getattr(trims.get(key), edge, None) is not None for key in self._layout.files):
                return decider
        return None

    def _trimmed(self, file: LaidFile, *, proposals: bool = True) -> Span:
        def at(edge: Edge, otherwise: float) -> float:
            decider = self.decided_by[edge]
            trim = (
                self._trims[decider].get(file.original.media_id) if proposals or decider == "person" else None
            )
            return otherwise if (seconds := getattr(trim, edge, None)) is None else seconds

        return max(0.0, at("start", 0)), min(file.original.duration_seconds, at("end", math.inf))

    def _span(self, file: LaidFile, trimmed: Span, latest: float) -> Span | None:
        start, end = trimmed[0], min(trimmed[1], file.own_seconds(latest))
        duration = file.original.duration_seconds
        if not duration or (start < 1e-3 and end > duration - 1e-3):
            return None
        return (start, end) if end - start > 1e-3 else NOTHING
