"""The capture history: which individual was seen on which occasion."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal, get_args

from fiftyone_mwd.deployments.placing import Doubts
from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.files import new_target
from fiftyone_mwd.progress import silent
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import identity_fields as ID
from fiftyone_mwd.survey.describing import complete_headers
from fiftyone_mwd.survey.places import days_of
from fiftyone_mwd.survey.selection import narrowed, pictures_in
from fiftyone_mwd.survey.survey import Folder, Samples, Survey, as_collection
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.tables.writing import table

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
    collection = as_collection(samples)
    survey = Survey.of(collection)
    facts = (ID.INDIVIDUAL, ID.ENCOUNTER)
    pictures = pictures_in(
        survey, narrowed(survey, collection), F.REAL if empty_occasions else ID.NAMED, *facts
    )
    complete_headers(survey, silent)
    doubts = Doubts()
    days = {} if occasion == "group" else days_of(survey, (picture["_id"] for picture in pictures), doubts)
    seen, held, left_out = defaultdict(set), set(), 0
    for picture in pictures:
        name, when = picture.get(ID.INDIVIDUAL), _occasion_of(picture, days.get(picture["_id"]), occasion)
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
        columns = ["individual", *occasions]
        with (
            new_target(Path(out).expanduser().absolute(), folder=False) as draft,
            table(draft, columns) as write,
        ):
            for name, row in captures.items():
                write([name, *row])
    return CaptureHistory(occasions, captures, left_out, tuple(doubts.sentences()))


def _occasion_of(picture: Document, day: date | None, occasion: Occasion) -> str | None:
    if occasion == "group":
        return picture.get(ID.ENCOUNTER)
    return day.isoformat()[: _ISO_LENGTHS[occasion]] if day else None
