"""MaxN: the most animals of one species in any one frame of a deployment."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from fiftyone_mwd.deployments.records import NOTHING
from fiftyone_mwd.resolver.answers import FileAnswers
from fiftyone_mwd.resolver.calls import is_dismissed
from fiftyone_mwd.resolver.footage import Footage
from fiftyone_mwd.resolver.species_list import THE_ANIMAL, Species
from fiftyone_mwd.resolver.timelines import JoinedSighting, Timeline

DecidedBy = Literal["person", "model", "not counted", "not ruled out"]
_NEAR_ENOUGH_SECONDS = 10


class Count(NamedTuple):
    number: int
    footage: Footage
    seconds: float | None
    """In that file. None if a person gave the number for a whole video."""


@dataclass(frozen=True)
class MaxN:
    timeline: Timeline
    """With this species' answers and scores."""
    species: Species
    number: int | None
    """None if the species came but was not counted, or if nothing shows whether it came."""
    decided_by: DecidedBy
    sightings: tuple[JoinedSighting, ...] = ()
    count: Count | None = None
    doubt: str | None = None
    """Why its absence is not supported."""
    unchecked: Count | None = None
    """The model's highest count, if that is above the person's and in a frame that nobody has counted."""

    @property
    def seconds(self) -> float | None:
        """Since the start of effort, as is the first arrival. Stills have neither."""
        count = self.count
        if count is None or count.seconds is None or count.footage.kind == "still":
            return None
        return self.timeline.since_start(count.footage, count.seconds)

    @property
    def first_arrival_seconds(self) -> float | None:
        """None also where a person said only that it is somewhere in a video, or where it may have come earlier."""
        first = self.sightings[0] if self.sightings else None
        if first is None or first.parts[0].footage.kind == "still":
            return None
        footage, sighting = first.parts[0]
        if not any(answer.scope == "video" for answer in sighting.answers):
            return None if self._may_have_come_before(first.start_seconds) else first.start_seconds
        runs = (run for run in footage.runs if footage.place.counts(run.start_seconds, run.end_seconds))
        return next((max(0.0, self.timeline.since_start(footage, run.start_seconds)) for run in runs), None)

    def _may_have_come_before(self, seconds: float) -> bool:
        """Without a head, it may be any earlier animal of which nobody has said that it is not."""
        return any(
            max(0, self.timeline.since_start(one, claim.span[0])) < seconds - _NEAR_ENOUGH_SECONDS
            for one in self.timeline.chapters
            if one.crowding is None
            for claim in one.claims
            if claim.span and one.place.counts(*claim.span) and self.species.key != THE_ANIMAL
        )


def for_species(timeline: Timeline, species: Species) -> Timeline:
    return replace(timeline, chapters=tuple(one.species()[species] for one in timeline.chapters))


def maxn_of(deployment: Timeline, species: Species) -> MaxN:
    """A person's count outranks the model's. A zero needs what `empty` needs, for all of the counted time."""
    timeline = for_species(deployment, species)
    sightings = tuple(timeline.sightings())
    if not sightings:
        if doubt := _doubt_of_zero(timeline):
            return MaxN(timeline, species, None, "not ruled out", doubt=doubt)
        return MaxN(timeline, species, 0, "person" if _is_ruled_out_by_people(timeline) else "model")
    theirs = max(peoples_counts(timeline), key=lambda count: count.number, default=None)
    ours = max(
        filter(None, map(models_count, timeline.chapters)), key=lambda count: count.number, default=None
    )
    if theirs:
        unchecked = ours if ours and ours.number > theirs.number and theirs.seconds is not None else None
        return MaxN(timeline, species, theirs.number, "person", sightings, theirs, unchecked=unchecked)
    if ours:
        return MaxN(timeline, species, ours.number, "model", sightings, ours)
    return MaxN(timeline, species, None, "not counted", sightings)


def peoples_counts(timeline: Timeline) -> Iterator[Count]:
    for footage in timeline.chapters:
        for answer in footage.answers:
            first, last = map(footage.number_at, answer.extent)
            if answer.count and footage.place.counts(*answer.extent) and footage.in_view(first, last):
                yield Count(answer.count, footage, None if answer.scope == "video" else answer.seconds)


def models_count(footage: Footage) -> Count | None:
    """The highest in its own sightings, of the frames that nobody has counted or ruled out."""
    if not (footage.is_counted and footage.crowding and footage.runs):
        return None
    (seconds, counts), said = footage.crowding, FileAnswers(footage.answers, footage.frame_rate)
    starts, ends = np.array([(run.start_seconds, run.end_seconds) for run in footage.runs]).T
    run = np.searchsorted(starts, seconds + 1e-6, side="right") - 1
    sighted = np.flatnonzero((run >= 0) & (seconds <= ends[run] + 1e-6))
    for row in sighted[np.argsort(-counts[sighted], kind="stable")].tolist():
        number = footage.number_at(at := float(seconds[row]))
        word = said.on_frame(number)
        is_settled = word and word.settles_the_count
        if not is_settled and footage.place.counts(at) and footage.in_view(number):
            return Count(max(1, round(float(counts[row]))), footage, at)
    return None


def _doubt_of_zero(timeline: Timeline) -> str | None:
    if any(one.parts is not None or one.deployment_is_cut for one in timeline.chapters):
        return "only part of the deployment is in the view"
    for footage in timeline.chapters:
        for claim in footage.claims:
            if claim.is_the_last_word and claim.span and footage.place.could_count(*claim.span):
                return claim.words
    return timeline.doubt_of_absence()


def _is_ruled_out_by_people(timeline: Timeline) -> bool:
    return all(is_dismissed(one) for one in timeline.chapters if one.place.counted != NOTHING)
