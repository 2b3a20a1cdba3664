"""The species in a file and in each of its frames, for the formats that go file by file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from fiftyone_mwd.exports.counts import MostAtOnce
from fiftyone_mwd.exports.records import Season
from fiftyone_mwd.exports.unnamed import unnamed_among
from fiftyone_mwd.resolver.answers import FileAnswers, Point
from fiftyone_mwd.resolver.calls import (
    Call,
    Sighting,
    all_sightings,
    call_file,
    called_frames,
    merged,
    sightings_in_view,
)
from fiftyone_mwd.resolver.footage import Footage, Frame, Suggested
from fiftyone_mwd.resolver.species_list import Species


@dataclass(frozen=True)
class Seen:
    """A species in one frame."""

    species: Species
    footage: Footage
    frame: Frame
    """These two have the species' own scores."""
    by_person: bool
    count: MostAtOnce | None = None
    points: tuple[Point, ...] = ()
    is_elsewhere: bool = False
    """A person saw it in the video, but maybe not in this frame, which stands for that."""

    @property
    def call(self) -> Call:
        return Call("present", "person" if self.by_person else "model")


class SpeciesInFile:
    """A survey about one animal has no species here, but it may have counts."""

    def __init__(self, season: Season, footage: Footage, *, whole: bool = False) -> None:
        """`whole` also takes in the parts of the file that the view leaves out."""
        self.footage, self._is_listed = footage, season.lists_species
        self._sightings_of = all_sightings if whole else sightings_in_view

    @cached_property
    def sightings(self) -> dict[Species, list[Sighting]]:
        """Of the listed species that have any."""
        views = self.footage.species().items() if self._is_listed else ()
        return {species: found for species, own in views if (found := self._sightings_of(own))}

    @cached_property
    def of_any_animal(self) -> list[Sighting]:
        return self._sightings_of(self.footage)

    @property
    def of_all_species(self) -> list[Sighting]:
        return [one for own in self.sightings.values() for one in own]

    @property
    def unnamed(self) -> list[Sighting]:
        return list(unnamed_among(self.of_any_animal, self.of_all_species)) if self._is_listed else []

    @property
    def spans(self) -> list[tuple[float, float]]:
        """Of all the sightings, whichever head or person saw them."""
        found = [*self.of_any_animal, *self.of_all_species]
        return merged((one.start_seconds, one.end_seconds) for one in found)

    @cached_property
    def call(self) -> Call:
        """A species makes the file present, even where the head for any animal saw none."""
        calls = (Call("present", "person" if one.answers else "model") for one in self.of_all_species)
        return with_species(call_file(self.footage), calls)

    def by_frame(self, *, heatmaps: bool = False) -> dict[int, list[Seen]]:
        """By frame number. Each sighting of a species is in at least one frame."""
        found = defaultdict(list)
        for species, sightings in self.sightings.items():
            own = self.footage.species()[species]
            for seen in _with_stand_ins(list(_seen_in(species, own, heatmaps)), species, own, sightings):
                found[seen.frame.number].append(seen)
        return dict(found)

    def counts_of_the_one_animal(self) -> dict[int, MostAtOnce]:
        """By frame number."""
        views = () if self._is_listed else self.footage.species().items()
        return {
            seen.frame.number: seen.count
            for species, own in views
            if own.is_counted or any(answer.count for answer in own.answers)
            for seen in _seen_in(species, own, heatmaps=False)
            if seen.count
        }

    @cached_property
    def suggestions(self) -> dict[int, Suggested]:
        """By frame number."""
        return {self.footage.number_at(one.seconds): one for one in self.footage.suggestions}


def is_in_the_frame(seen: Iterable[Seen]) -> bool:
    """Whether any of these is known to be."""
    return not all(one.is_elsewhere for one in seen)


def with_species(general: Call, of_species: Iterable[Call]) -> Call:
    present = [call for call in (general, *of_species) if call.label == "present"]
    return max(present, key=lambda call: call.decided_by == "person", default=general)


def _seen_in(species: Species, footage: Footage, heatmaps: bool) -> Iterator[Seen]:
    said = FileAnswers(footage.answers, footage.frame_rate)
    runs = (
        (footage.number_at(one.start_seconds), footage.number_at(one.end_seconds)) for one in footage.runs
    )
    numbers = set(said.by_frame).union(*(range(first, last + 1) for first, last in runs))
    is_scored = footage.probability is not None
    frames = footage.source.frames(heatmaps=heatmaps, numbers=numbers) if is_scored else []
    for frame, call in called_frames(footage, frames):
        if call.label == "present":
            answer = said.by_frame.get(frame.number)
            count = None if frame.animals is None else MostAtOnce(max(1, round(frame.animals)), "model")
            seen = Seen(species, footage, frame, call.decided_by == "person", count)
            if answer and answer.count and not answer.span:
                seen = replace(seen, count=MostAtOnce(answer.count, "person"), points=answer.points or ())
            yield seen


def _with_stand_ins(
    seen: list[Seen], species: Species, footage: Footage, sightings: Iterable[Sighting]
) -> list[Seen]:
    times = [one.frame.seconds for one in seen]
    return seen + [
        Seen(species, footage, Frame(footage.number_at(at), at), by_person=True, is_elsewhere=True)
        for sighting in sightings
        if sighting.answers and not any(sighting.overlaps((time, time)) for time in times)
        for at in [sighting.best_seconds]
    ]
