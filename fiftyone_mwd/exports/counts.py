"""How many of a species were there at once, in a file or in one of its sightings."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

from fiftyone_mwd.resolver.answers import Span
from fiftyone_mwd.resolver.footage import Footage, Run
from fiftyone_mwd.resolver.maxn import models_count

_ROUNDING_SECONDS = 1e-3


class MostAtOnce(NamedTuple):
    number: int
    counted_by: Literal["person", "model"]

    @property
    def sentence(self) -> str:
        return (
            f"{self.number} at once, counted by {'a person' if self.counted_by == 'person' else 'the model'}"
        )


def highest(counts: Iterable[MostAtOnce | None]) -> MostAtOnce | None:
    """A person's count outranks the model's."""
    return max(filter(None, counts), key=lambda one: (one.counted_by == "person", one.number), default=None)


def count_in_file(footage: Footage) -> MostAtOnce | None:
    """`footage` is the file for one species, here and below."""
    theirs = (answer.count for answer in footage.answers if answer.count)
    return _peoples(theirs) or _models(footage)


def count_between(footage: Footage, span: Span, *, is_all_of_it: bool = False) -> MostAtOnce | None:
    """A count for the whole video belongs to a stretch only if the species is nowhere else in it."""
    start, end = span[0] - _ROUNDING_SECONDS, span[1] + _ROUNDING_SECONDS
    theirs = (
        answer.count
        for answer in footage.answers
        if answer.count and (is_all_of_it if answer.scope == "video" else start <= answer.seconds <= end)
    )
    if (count := _peoples(theirs)) or not footage.is_counted:
        return count
    runs = tuple(
        Run(max(start, run.start_seconds), min(end, run.end_seconds), run.best_seconds, run.probability)
        for run in footage.runs
        if run.start_seconds <= end and start <= run.end_seconds
    )
    return _models(replace(footage, runs=runs))


def _peoples(numbers: Iterable[int]) -> MostAtOnce | None:
    return highest(MostAtOnce(number, "person") for number in numbers)


def _models(footage: Footage) -> MostAtOnce | None:
    count = models_count(footage)
    return count and MostAtOnce(count.number, "model")
