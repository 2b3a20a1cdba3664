"""The `csv` format: a row for each frame, sighting or file."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from fiftyone_mwd.errors import plural, some_of
from fiftyone_mwd.exports.occurrences import Occurrences, is_vouched_for
from fiftyone_mwd.exports.records import Season, Written
from fiftyone_mwd.resolver.calls import (
    Sighting,
    call_file,
    doubt_of,
    frames_in_view,
    sightings_in_view,
    why_low,
)
from fiftyone_mwd.resolver.footage import Footage
from fiftyone_mwd.tables.sheets import path_as_text
from fiftyone_mwd.tables.writing import table

Rows = Literal["sightings", "frames", "files"]

_FILE = ("file", "media_id", "status", "error", "call", "decided_by", "model", "probability")
_PLACE = ("time", "site", "latitude", "longitude", "species")
_COLUMNS = {
    "frames": (*_FILE, "frame", "seconds", "peak_x", "peak_y"),
    "sightings": (
        *_FILE,
        "start_seconds",
        "end_seconds",
        "best_seconds",
        "individuals",
        "reviewers",
        *_PLACE,
    ),
    "files": (*_FILE, "kind", "bytes", "duration_seconds", "sightings", "individuals", *_PLACE, "remark"),
}


def write_csv(season: Season, destination: Path, rows: Rows) -> Written:
    written, unread, occurrences = Written(), [], Occurrences()
    rows_of = (
        partial(_sightings, occurrences) if rows == "sightings" else _frames if rows == "frames" else _files
    )
    with table(destination, _COLUMNS[rows]) as write:
        for footage in season.read():
            before = written.count
            for row in rows_of(footage):
                write(row)
                written.count += 1
            if written.count > before:
                written.low_scores.update(why_low(footage))
            if written.count > before and rows != "frames":
                written.time_doubts.note(footage.name, footage.place)
            if footage.unread_reason:
                unread.append(footage.name)
                if written.count == before and call_file(footage).label == "unread":
                    # Without a row, it would pass for a file with nothing in it.
                    head = [*_head(footage), "unread"]
                    write(head + [None] * (len(_COLUMNS[rows]) - len(head)))
                    written.count += 1
    written.notes += occurrences.sentences()
    if unread:
        written.notes.append(f"{plural(len(unread), 'file')} not read to the end: {some_of(unread)}.")
    return written


def _head(footage: Footage, name: str | None = None) -> list[object]:
    return [path_as_text(name or footage.name), footage.media_id, footage.status, footage.error]


def _model(footage: Footage) -> str | None:
    return footage.scorer.name if footage.scorer else None


def _place(footage: Footage, seconds: float, sightings: Sequence[Sighting]) -> list[object]:
    place, of_any_species = (
        footage.place,
        sightings and not any(is_vouched_for(footage, one) for one in sightings),
    )
    return [
        place.iso_time(seconds),
        place.site,
        place.latitude,
        place.longitude,
        None if of_any_species else place.species,
    ]


def _frames(footage: Footage) -> Iterator[list[object]]:
    head, model = _head(footage), _model(footage)
    for frame, call in frames_in_view(footage):
        where = (frame.number, frame.seconds, *(frame.peak or (None, None)))
        yield [*head, call.label, call.decided_by, model, frame.probability, *where]


def _sightings(occurrences: Occurrences, footage: Footage) -> Iterator[list[object]]:
    for one in occurrences.of(footage):
        yield [
            *_head(footage),
            *("present", one.decided_by, _model(footage), one.probability),
            *(one.start_seconds, one.end_seconds, one.best_seconds),
            *(" | ".join(one.individuals), " | ".join(one.reviewers)),
            *_place(footage, one.start_seconds, [one]),
        ]


def _files(footage: Footage) -> Iterator[list[object]]:
    call, sightings = call_file(footage), sightings_in_view(footage)
    individuals = " | ".join(sorted({name for sighting in sightings for name in sighting.individuals}))
    for name in footage.names:
        yield [
            *_head(footage, name),
            *(call.label, call.decided_by, _model(footage), footage.probability),
            *(footage.kind, footage.size_bytes, footage.duration_seconds or None),
            *(None if call.label == "unread" else len(sightings), individuals),
            *_place(footage, 0, sightings),
            doubt_of(footage) if call.label == "low score" or footage.claims else None,
        ]
