"""The capture history: which individual was seen on which occasion."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal, get_args

from fiftyone_mwd.deployments.placing import Doubts
from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.files import Folder, new_target
from fiftyone_mwd.survey.footage.places import days_of
from fiftyone_mwd.survey.footage.preparing import prepare
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.datasets import Samples
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.selection import pictures_in
from fiftyone_mwd.tables.writing import write_table

Occasion = Literal["day", "month", "year", "group"]
_ISO_LENGTHS = {"day": 10, "month": 7, "year": 4}


@dataclass(frozen=True)
class CaptureHistory:
    occasions: tuple[str, ...]
    captures: dict[str, tuple[int, ...]]
    """For each individual, 1 or 0 on each occasion."""
    left_out: int
    """Named photos that have no date, or no group."""
    notes: tuple[str, ...] = ()
    """Which dates rest on an assumption."""

    def __str__(self) -> str:
        left_out = (
            f" Left out {plural(self.left_out, 'named photo')} with no occasion." if self.left_out else ""
        )
        counts = f"{plural(len(self.captures), 'individual')} on {plural(len(self.occasions), 'occasion')}."
        return " ".join([counts + left_out, *self.notes])


def capture_history(
    samples: Samples, out: Folder | None = None, *, occasion: Occasion = "day", empty_occasions: bool = False
) -> CaptureHistory:
    """From confirmed names alone. `out` is a new CSV file.

    `empty_occasions` adds those on which the survey has pictures, but none with a name.
    """
    if occasion not in get_args(Occasion):
        raise MwdError(f"There is no occasion {occasion!r}. Choose one of: {', '.join(get_args(Occasion))}.")
    (survey, within), doubts = prepare(samples), Doubts()
    pictures = pictures_in(survey, within, survey.images.find(Q.REAL if empty_occasions else Q.NAMED))
    days = {} if occasion == "group" else days_of(survey, pictures, doubts)
    seen, held, left_out = defaultdict(set), set(), 0
    for picture in pictures:
        name, when = picture.individual, _occasion_of(picture, days.get(picture.id), occasion)
        if when:
            held.add(when)
        if name and when:
            seen[name].add(when)
        elif name:
            left_out += 1
    if not seen:
        lacking = "group" if occasion == "group" else "date"
        raise MwdError(
            f"No named photo has a {lacking}. Import the names from a CSV file with a column {lacking}."
            if left_out
            else "No photo here has a confirmed name yet."
        )
    occasions = tuple(sorted(held))
    captures = {name: tuple(int(when in seen[name]) for when in occasions) for name in sorted(seen)}
    if out is not None:
        with new_target(Path(out).expanduser().absolute(), folder=False) as draft:
            write_table(draft, ["individual", *occasions], ([name, *row] for name, row in captures.items()))
    return CaptureHistory(occasions, captures, left_out, tuple(doubts.sentences()))


def _occasion_of(picture: Image, day: date | None, occasion: Occasion) -> str | None:
    if occasion == "group":
        return picture.encounter
    return day.isoformat()[: _ISO_LENGTHS[occasion]] if day else None
