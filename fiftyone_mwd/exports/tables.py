"""The `csv` format: a row for each frame, sighting or file."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush
from pathlib import Path
from typing import Literal

from fiftyone_mwd.errors import plural, some_of
from fiftyone_mwd.exports.counts import MostAtOnce, count_in_file
from fiftyone_mwd.exports.observations import Observation, observations_in
from fiftyone_mwd.exports.occurrences import Occurrences, is_vouched_for
from fiftyone_mwd.exports.records import Season, Written
from fiftyone_mwd.exports.species_in_files import SpeciesInFile, with_species
from fiftyone_mwd.exports.unnamed import surest_suggestion
from fiftyone_mwd.resolver.calls import Sighting, doubt_of, frames_in_view, why_low
from fiftyone_mwd.resolver.footage import Footage, Suggested
from fiftyone_mwd.resolver.timelines import Part, Timeline
from fiftyone_mwd.tables.sheets import path_as_text
from fiftyone_mwd.tables.writing import table

Rows = Literal["sightings", "frames", "files"]
_Row = list[object]

_FILE = ("file", "media_id", "status", "error", "call", "decided_by", "model", "probability")
_PLACE = ("time", "site", "latitude", "longitude", "species")
_ANIMALS = ("deployment", "count", "counted_by", "suggested_species", "suggestion_confidence")
_COLUMNS = {
    "frames": (*_FILE, "frame", "seconds", "peak_x", "peak_y", "species", *_ANIMALS, "species_decided_by"),
    "sightings": (
        *(*_FILE, "start_seconds", "end_seconds", "best_seconds", "individuals", "reviewers", *_PLACE),
        *(*_ANIMALS, "scientific_name", "sighting_id", "deployment_seconds", "in_counted_time"),
    ),
    "files": (
        *(*_FILE, "kind", "bytes", "duration_seconds", "sightings", "individuals", *_PLACE, "remark"),
        *(*_ANIMALS, "species_decided_by"),
    ),
}


def write_csv(season: Season, destination: Path, rows: Rows) -> Written:
    written, unread, occurrences, columns = Written(), [], Occurrences(), _COLUMNS[rows]
    with table(destination, columns) as write:
        for file, own_rows in _rows_by_file(season, rows, occurrences):
            footage, before = file.footage, written.count
            for row in own_rows:
                write(row)
                written.count += 1
            if written.count > before and file.call.label == "low score":
                written.low_scores.update(why_low(footage))
            if written.count > before and rows != "frames":
                written.time_doubts.note(footage.name, footage.place)
            if footage.unread_reason:
                unread.append(footage.name)
                if written.count == before and file.call.label == "unread":
                    # Without a row, it would pass for a file with nothing in it.
                    cells = dict(zip(columns, [*_head(footage), "unread"], strict=False))
                    write(map((cells | {"deployment": footage.place.name}).get, columns))
                    written.count += 1
    written.notes += occurrences.sentences()
    if unread:
        written.notes.append(f"{plural(len(unread), 'file')} not read to the end: {some_of(unread)}.")
    return written


def _rows_by_file(
    season: Season, rows: Rows, occurrences: Occurrences
) -> Iterator[tuple[SpeciesInFile, Iterable[_Row]]]:
    if rows != "sightings":
        for file in (SpeciesInFile(season, footage) for footage in season.read()):
            yield file, _frames(file) if rows == "frames" else _files(file, season)
        return
    waiting: list[tuple[str, int, Footage, list[_Row]]] = []  # a deployment's files may lie among another's

    turns = itertools.count()

    def before(path: str | None) -> Iterator[tuple[SpeciesInFile, list[_Row]]]:
        while waiting and (path is None or waiting[0][0] < path):
            *_, footage, own = heappop(waiting)
            yield SpeciesInFile(season, footage), own

    for timeline in season.timelines():
        yield from before(min(str(one.path) for one in timeline.chapters))
        by_file: dict[str, list[_Row]] = defaultdict(list)
        for observation in observations_in(timeline, season, occurrences):
            for media_id, row in _sighting_rows(observation, timeline, season):
                by_file[media_id].append(row)
        for footage in timeline.chapters:
            heappush(waiting, (str(footage.path), next(turns), footage, by_file.pop(footage.media_id, [])))
    yield from before(None)


def _head(footage: Footage, name: str | None = None) -> _Row:
    return [path_as_text(name or footage.name), footage.media_id, footage.status, footage.error]


def _model(footage: Footage) -> str | None:
    return footage.scorer.name if footage.scorer else None


def _place(footage: Footage, seconds: float) -> _Row:
    place = footage.place
    return [place.iso_time(seconds), place.site, place.latitude, place.longitude]


def _vouched_name(footage: Footage, sightings: Sequence[Sighting]) -> str | None:
    of_any_species = sightings and not any(is_vouched_for(footage, one) for one in sightings)
    return None if of_any_species else footage.place.species


def _joined(cells: Iterable[object]) -> str:
    """Several species share a row, and a blank keeps the others in step."""
    texts = ["" if cell is None else str(cell) for cell in cells]
    return " | ".join(texts) if any(texts) else ""


def _animals(footage: Footage, counts: Sequence[MostAtOnce | None], guess: Suggested | None) -> _Row:
    numbers = (
        _joined(one and one.number for one in counts),
        _joined(one and one.counted_by for one in counts),
    )
    return [footage.place.name, *numbers, guess and guess.species.name, guess and round(guess.confidence, 4)]


def _frames(file: SpeciesInFile) -> Iterator[_Row]:
    footage, by_frame, counts = file.footage, file.by_frame(), file.counts_of_the_one_animal()
    head, model, no_species = _head(footage), _model(footage), [None, *_animals(footage, (), None), None]
    for frame, call in frames_in_view(footage):
        number, animals = frame.number, no_species
        if seen := [one for one in by_frame.get(number, ()) if not one.is_elsewhere]:
            call, names = (
                with_species(call, (one.call for one in seen)),
                _joined(one.species.name for one in seen),
            )
            deciders = _joined(one.call.decided_by for one in seen)
            animals = [names, *_animals(footage, [one.count for one in seen], None), deciders]
        elif call.label == "present" and (number in counts or number in file.suggestions):
            animals = [None, *_animals(footage, [counts.get(number)], file.suggestions.get(number)), None]
        where = (number, frame.seconds, *(frame.peak or (None, None)))
        yield [*head, call.label, call.decided_by, model, frame.probability, *where, *animals]


def _sighting_rows(
    observation: Observation, timeline: Timeline, season: Season
) -> Iterator[tuple[str, _Row]]:
    """A row for each file that holds some of it, with that file's media id."""
    species = observation.species
    for (footage, one), count in zip(observation.sighting.parts, observation.counts, strict=True):
        scientific = species and _vouched_name(footage, [one])
        since = timeline.since_start(footage, one.start_seconds) if footage.kind == "video" else None
        row = [
            *_head(footage),
            *("present", one.decided_by, _model(footage), one.probability),
            *(one.start_seconds, one.end_seconds, one.best_seconds),
            *(" | ".join(one.individuals), " | ".join(one.reviewers)),
            *_place(footage, one.start_seconds),
            species and (species.name if season.lists_species else scientific),
            *_animals(footage, [count], observation.suggestion),
            *(scientific, observation.id, since, "yes" if observation.in_counted_time else "no"),
        ]
        yield footage.media_id, row


def _files(file: SpeciesInFile, season: Season) -> Iterator[_Row]:
    footage, call, sightings = file.footage, file.call, file.of_any_animal
    individuals = " | ".join(sorted({name for sighting in sightings for name in sighting.individuals}))
    names = (
        _joined(one.name for one in file.sightings)
        if season.lists_species
        else _vouched_name(footage, sightings)
    )
    counted = file.sightings if season.lists_species else season.species if sightings else ()
    counts = [count_in_file(footage.species()[species]) for species in counted]
    deciders = ("person" if any(one.answers for one in own) else "model" for own in file.sightings.values())
    guess = surest_suggestion(Part(footage, one) for one in file.unnamed)
    animals = [*_animals(footage, counts, guess), _joined(deciders)]
    for name in footage.names:
        yield [
            *_head(footage, name),
            *(call.label, call.decided_by, _model(footage), footage.probability),
            *(footage.kind, footage.size_bytes, footage.duration_seconds or None),
            *(None if call.label == "unread" else len(file.spans), individuals),
            *(*_place(footage, 0), names),
            doubt_of(footage) if call.label == "low score" or footage.claims else None,
            *animals,
        ]
