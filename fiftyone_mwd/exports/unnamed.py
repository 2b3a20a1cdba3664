"""The sightings of any animal that no species accounts for, and the suggestions for them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from fiftyone_mwd.resolver.calls import Sighting, merged
from fiftyone_mwd.resolver.footage import Suggested
from fiftyone_mwd.resolver.timelines import Part

_LONGEST_UNEXPLAINED_SECONDS = 10
"""An animal that is in view for longer than this, with no species at that time, may be of another."""


def unnamed_among(of_any_animal: Iterable[Sighting], of_species: Sequence[Sighting]) -> Iterator[Sighting]:
    """In one file. An individual stays with it unless a species has that name."""
    for sighting in of_any_animal:
        during = [one for one in of_species if one.overlaps((sighting.start_seconds, sighting.end_seconds))]
        individuals = {None, *(name for one in during for name in one.individuals)}
        left = tuple(
            answer
            for answer in sighting.answers
            if answer.individual not in individuals or not any(one.overlaps(answer.extent) for one in during)
        )
        if not during or left or _longest_gap(sighting, during) > _LONGEST_UNEXPLAINED_SECONDS:
            nameless = (replace(answer, individual=None) for answer in sighting.answers)
            yield replace(sighting, answers=left or tuple(nameless))


def surest_suggestion(parts: Iterable[Part]) -> Suggested | None:
    guesses = (
        one
        for footage, sighting in parts
        for one in footage.suggestions
        if sighting.overlaps((one.seconds, one.seconds))
    )
    return max(guesses, key=lambda one: one.confidence, default=None)


def _longest_gap(sighting: Sighting, named: Sequence[Sighting]) -> float:
    spans = merged((one.start_seconds, one.end_seconds) for one in named)
    edges = [sighting.start_seconds, *(edge for span in spans for edge in span), sighting.end_seconds]
    return max(end - start for start, end in zip(edges[::2], edges[1::2], strict=True))
