"""A deployment's files as one timeline: its effort, and its sightings whichever files they cross."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from fiftyone_mwd.deployments.records import NOTHING, Deployment, Span
from fiftyone_mwd.deployments.stereo import SLACK_SECONDS
from fiftyone_mwd.resolver.answers import Answer
from fiftyone_mwd.resolver.calls import (
    Sighting,
    doubt_of,
    is_dismissed,
    merged,
    proposal_doubt,
    sightings_in_view,
)
from fiftyone_mwd.resolver.footage import Footage

SightingsOf = Callable[[Footage], Iterable[Sighting]]
_SCAN_STEP_SECONDS = 1.0


class Part(NamedTuple):
    """What one file holds of a sighting, in that file's own seconds."""

    footage: Footage
    sighting: Sighting


@dataclass(frozen=True)
class JoinedSighting:
    """Its times are true seconds since the start of effort."""

    start_seconds: float
    end_seconds: float
    parts: tuple[Part, ...]

    @property
    def best(self) -> Part:
        """One that a person confirmed, if there is any, and of those the likeliest."""
        return max(self.parts, key=lambda part: (bool(part.sighting.answers), part.sighting.probability or 0))

    @property
    def answers(self) -> tuple[Answer, ...]:
        return tuple(answer for part in self.parts for answer in part.sighting.answers)

    @property
    def decided_by(self) -> str:
        return self.best.sighting.decided_by


@dataclass(frozen=True)
class Timeline:
    name: str
    chapters: tuple[Footage, ...]
    """In order of time. A stereo rig's second camera and any stills are among them."""

    @property
    def place(self) -> Deployment:
        """Of the main camera's first file, for the facts that all share."""
        return min(self.chapters, key=lambda one: (one.kind != "video", one.place.camera)).place

    @property
    def effort_seconds(self) -> float:
        return effort_of((one.place, one.duration_seconds) for one in self.chapters)

    @property
    def start(self) -> date | None:
        """When the effort began. It is a datetime if the time of day is known."""
        first = next((one for one in self.chapters if counted_span(one) != NOTHING), None)
        return first.place.time_at(counted_span(first)[0]) if first else self.place.start

    @property
    def end(self) -> date | None:
        counted = (one for one in self.chapters if counted_span(one) != NOTHING)
        last = max(counted, key=lambda one: one.place.on_timeline(counted_span(one)[1]), default=None)
        return last.place.time_at(counted_span(last)[1]) if last else self.place.start

    def since_start(self, footage: Footage, seconds: float) -> float:
        """A file's own seconds as true seconds since the start of effort."""
        return round(footage.place.on_timeline(seconds) - footage.place.effort_start_seconds, 3)

    def sightings(self, of: SightingsOf = sightings_in_view) -> list[JoinedSighting]:
        """Those in the counted time, in order. One that runs on into the next file, or that two cameras saw, is one."""
        parts = [
            (*self._extent(footage, one), Part(footage, one))
            for footage in self.chapters
            for one in of(footage)
            if footage.place.counts(one.start_seconds, one.end_seconds)
        ]
        joined: list[JoinedSighting] = []
        for start, end, part in sorted(parts, key=lambda entry: entry[:2]):
            if joined and any(self._are_one(earlier, part) for earlier in joined[-1].parts):
                last = joined.pop()
                joined.append(
                    JoinedSighting(last.start_seconds, max(last.end_seconds, end), (*last.parts, part))
                )
            else:
                joined.append(JoinedSighting(start, end, (part,)))
        return joined

    def uncounted_sightings(self) -> list[Part]:
        """Animals that people marked outside the counted time. Whoever leaves them out must say so."""
        return [
            Part(footage, one)
            for footage in self.chapters
            if footage.answers and footage.place.counted is not None
            for one in sightings_in_view(footage)
            if not footage.place.counts(one.start_seconds, one.end_seconds)
        ]

    def doubt_of_absence(self) -> str | None:
        """Why a lack of sightings in the counted time would be no proof that nothing came."""
        counted = [one for one in self.chapters if one.place.counted != NOTHING]
        if not counted:
            return "none of its time is counted"
        for footage in self.chapters:
            if is_dismissed(footage) and footage.status not in ("partial", "failed"):
                continue
            own = doubt_of(footage) if footage.place.counted != NOTHING else None
            if doubt := own or proposal_doubt(footage):
                return doubt
        for footage, one in self.uncounted_sightings():
            if footage.place.could_count(one.start_seconds, one.end_seconds):
                return "a person saw one in time that seems to be on deck. Confirm or correct that in the Timeline"
        return None

    def _extent(self, footage: Footage, sighting: Sighting) -> Span:
        first, last = footage.place.counted or (sighting.start_seconds, sighting.end_seconds)
        start, end = max(first, sighting.start_seconds), min(last, sighting.end_seconds)
        return self.since_start(footage, start), self.since_start(footage, end)

    def _are_one(self, earlier: Part, later: Part) -> bool:
        one, other = earlier.footage, later.footage
        if one is other:
            return False
        apart = self._extent(*later)[0] - self._extent(*earlier)[1]
        if one.place.camera != other.place.camera:
            return apart <= SLACK_SECONDS
        return one.kind == other.kind == "video" and apart <= _longest_gap(one) * one.place.speed


def timelines(footage: Iterable[Footage]) -> list[Timeline]:
    """In the order in which each deployment first appears."""
    groups = defaultdict(list)
    for one in footage:
        groups[one.place.name or one.name].append(one)
    return [
        Timeline(name, tuple(sorted(files, key=lambda one: (one.place.offset_seconds, one.place.camera))))
        for name, files in groups.items()
    ]


def effort_of(files: Iterable[tuple[Deployment, float]]) -> float:
    """The counted time that files of these lengths filmed. A gap adds nothing, nor does a second camera or a still."""
    counted = ((place, place.counted or (0.0, duration_seconds)) for place, duration_seconds in files)
    spans = merged((place.on_timeline(start), place.on_timeline(end)) for place, (start, end) in counted)
    return round(sum(end - start for start, end in spans), 3)


def counted_span(footage: Footage) -> Span:
    return footage.place.counted or (0.0, footage.duration_seconds)


def longest_gap_between_files(gap_seconds: float, stride: int | None, frame_rate: float) -> float:
    """A sighting at the end of a file stops at its last scored frame, which is up to a stride too early."""
    return gap_seconds + (stride / frame_rate if stride else _SCAN_STEP_SECONDS) + 2e-3


def _longest_gap(video: Footage) -> float:
    gap_seconds, stride = (video.scorer.gap_seconds, video.scorer.stride) if video.scorer else (0, 2)
    return longest_gap_between_files(gap_seconds, stride, video.frame_rate or 1)
