"""The `wildbook` format: sheets of encounters for its bulk import, and one flat folder of photos."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from fiftyone_mwd.deployments.species import scientific_name
from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.exports.darwin_core import sighting_id
from fiftyone_mwd.exports.gaps import Gaps
from fiftyone_mwd.exports.occurrences import Occurrences
from fiftyone_mwd.exports.pictures import PictureRequest, in_workers, picture_task
from fiftyone_mwd.exports.records import Season, Written
from fiftyone_mwd.resolver.calls import Sighting
from fiftyone_mwd.resolver.footage import Footage
from fiftyone_mwd.tables.writing import table
from fiftyone_mwd.workers.pool import Task

ROWS_PER_SHEET = 200
_MOST_PHOTOS = 10

_Row = dict[str, object]
_Encounter = tuple[_Row, list[PictureRequest]]


def write_wildbook(season: Season, folder: Path, occurrences: Occurrences) -> Written:
    gaps, work = Gaps(), []
    for footage in season.read():
        if sightings := occurrences.of(footage):
            place = footage.place
            where = place.site or place.latitude
            if not gaps.note(
                footage, {"species": place.species, "date": place.time_at(0), "site or position": where}
            ):
                encounters = [e for one in sightings for e in _encounters(footage, one, folder / "photos")]
                work.append((footage, encounters))
    gaps.refuse("Wildbook")

    def jobs() -> Iterator[tuple[Footage, Task | None]]:
        for footage, encounters in work:
            photos = {photo.destination: photo for _, photos in encounters for photo in photos}
            yield footage, picture_task(footage, list(photos.values()))

    written = Written(problems=[f"{file.name}: {error}" for file, _, error in in_workers(jobs()) if error])
    for footage, _ in work:
        written.time_doubts.note(footage.name, footage.place)
    rows = [
        {f"Encounter.mediaAsset{index}": name for index, name in enumerate(names)} | row
        for _, encounters in work
        for row, photos in encounters
        if (names := [photo.destination.name for photo in photos if photo.destination.exists()])
    ]
    if not rows:
        raise MwdError(
            " ".join(
                [
                    "There are no sightings with a usable photo to export.",
                    *occurrences.sentences(),
                    *written.problems[:1],
                ]
            )
        )
    for number, start in enumerate(range(0, len(rows), ROWS_PER_SHEET), 1):
        _write_sheet(rows[start : start + ROWS_PER_SHEET], folder / f"encounters-{number}.csv")
    written.count, written.notes = len(rows), occurrences.sentences()
    return written


def _write_sheet(rows: list[_Row], destination: Path) -> None:
    columns = list(dict.fromkeys(name for row in rows for name, value in row.items() if value is not None))
    with table(destination, columns) as write:
        for row in rows:
            write(row.get(column) for column in columns)


def _encounters(footage: Footage, sighting: Sighting, photos: Path) -> Iterator[_Encounter]:
    """One for each named individual, or one for the sighting. Too little of an animal makes none."""
    usable = [answer for answer in sighting.answers if answer.label == "present" and not answer.elsewhere]
    if sighting.answers and all(answer.label == "unusable" for answer in sighting.answers):
        return
    individuals: list[str | None] = [*sighting.individuals] or [None]
    for individual in individuals:
        times = [answer.seconds for answer in usable if answer.individual == individual]
        if individual and not times:
            continue
        by_number = {footage.number_at(seconds): seconds for seconds in times or [sighting.best_seconds]}
        wanted = [
            PictureRequest(seconds, photos / f"{footage.media_id}.{number}.jpg", as_jpeg=True)
            for number, seconds in sorted(by_number.items())[:_MOST_PHOTOS]
        ]
        row = _facts(footage, wanted[0].seconds) | {
            "Encounter.sightingID": str(sighting_id(footage, sighting)),
            "MarkedIndividual.individualID": individual,
            "Encounter.state": "approved" if times else "unapproved",
        }
        yield row, wanted


def _facts(footage: Footage, seconds: float) -> _Row:
    place = footage.place
    species = scientific_name(str(place.species))
    if not species.epithets:
        raise MwdError(
            f"Wildbook needs a genus and an epithet, such as Chelonia mydas, and {footage.name} has {place.species!r}"
        )
    time = place.time_at(seconds)
    assert time
    return {
        "Encounter.genus": species.genus,
        "Encounter.specificEpithet": " ".join(species.epithets),
        "Encounter.year": time.year,
        "Encounter.month": time.month,
        "Encounter.day": time.day,
        "Encounter.hour": time.hour if isinstance(time, datetime) else None,
        "Encounter.minutes": time.minute if isinstance(time, datetime) else None,
        "Encounter.verbatimLocality": place.site,
        "Encounter.decimalLatitude": place.latitude,
        "Encounter.decimalLongitude": place.longitude,
    }
