"""The `darwin-core` format: an occurrence for each species in a sighting, or for each individual in it."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from fiftyone_mwd.deployments.records import Deployment
from fiftyone_mwd.errors import plural, some_of
from fiftyone_mwd.exports.gaps import Gaps
from fiftyone_mwd.exports.named import NamedObservations, taxon_of
from fiftyone_mwd.exports.observations import Observation
from fiftyone_mwd.exports.positions import rounded_position, uncertainty_metres
from fiftyone_mwd.exports.records import Season, Written
from fiftyone_mwd.resolver.species_list import THE_ANIMAL
from fiftyone_mwd.tables.sheets import path_as_text
from fiftyone_mwd.tables.writing import table

_COLUMNS = (
    *("occurrenceID", "basisOfRecord", "occurrenceStatus", "scientificName", "eventDate", "locality"),
    *("decimalLatitude", "decimalLongitude", "geodeticDatum", "coordinateUncertaintyInMeters"),
    *("dataGeneralizations", "organismID", "identifiedBy", "identificationVerificationStatus"),
    *("identificationReferences", "associatedMedia", "occurrenceRemarks"),
    *("individualCount", "vernacularName", "family", "eventID"),
)


def write_darwin_core(
    season: Season,
    destination: Path,
    *,
    confirmed_only: bool,
    decimals: int | None,
    identified_by: str | None,
) -> Written:
    """No absences are written: a file without a sighting does not show that the species was not there."""
    written, needed, wanted, unread = Written(), Gaps(), Gaps(), []
    named = NamedObservations(season, confirmed_only=confirmed_only)
    with table(destination, _COLUMNS) as write:
        for timeline in season.timelines():
            unread += [footage.name for footage in timeline.chapters if footage.unread_reason]
            for observation in named.of(timeline):
                footage = observation.first.footage
                place = footage.place
                if needed.note(footage, {"species": taxon_of(observation), "date": place.start}):
                    continue
                zone = place.start.tzinfo if isinstance(place.start, datetime) else "not needed"
                wanted.note(footage, {"position (which OBIS needs)": place.latitude, "time zone": zone})
                written.time_doubts.note(footage.name, place)
                for row in _occurrences(observation, decimals, identified_by):
                    write(row.get(column) for column in _COLUMNS)
                    written.count += 1
    needed.refuse("Darwin Core")
    if not written.count:
        named.refuse_if_names_are_all_it_lacks("Darwin Core")
    written.notes += [*named.sentences(), *wanted.sentences()]
    if unread:
        written.notes.append(f"{plural(len(unread), 'file')} not read to the end: {some_of(unread)}.")
    return written


def _occurrences(
    observation: Observation, decimals: int | None, identified_by: str | None
) -> Iterator[dict[str, object]]:
    (footage, first), species, taxon = observation.first, observation.species, taxon_of(observation)
    assert species
    place, is_confirmed = footage.place, bool(observation.sighting.answers)
    model = footage.scorer.name if footage.scorer else None
    files = (part.footage for part in observation.sighting.parts)
    # A folder may name the site, and so may a deployment.
    media = dict.fromkeys(path_as_text(one.name) if decimals is None else one.media_id for one in files)
    for key, individual, count in observation.shares():
        yield {
            "occurrenceID": key.urn,
            "basisOfRecord": "MachineObservation",
            "occurrenceStatus": "present",
            "scientificName": taxon,
            "eventDate": place.iso_time(first.start_seconds),
            "organismID": individual,
            "identifiedBy": " | ".join(observation.reviewers(identified_by))
            if is_confirmed
            else f"fiftyone-mwd: {model}",
            "identificationVerificationStatus": "ValidatedByHuman" if is_confirmed else "PredictedByMachine",
            "identificationReferences": "fiftyone-mwd" + (f", model {model}" if model else ""),
            "associatedMedia": " | ".join(media),
            "occurrenceRemarks": "; ".join(_remarks(observation)),
            "individualCount": count and count.number,
            "vernacularName": None if species.name in (taxon, THE_ANIMAL) else species.name,
            "family": species.family,
            "eventID": place.name if decimals is None else None,
        } | _position(place, decimals)


def _remarks(observation: Observation) -> Iterator[str]:
    videos = (sighting for footage, sighting in observation.sighting.parts if footage.kind == "video")
    if spans := [f"{one.start_seconds:.1f} s to {one.end_seconds:.1f} s" for one in videos]:
        yield " and ".join(spans)
    if (probability := observation.sighting.best.sighting.probability) is not None:
        yield f"probability {probability:.3f}"
    if count := observation.count:
        yield count.sentence
    if not observation.in_counted_time:
        yield "outside the counted time"
    yield from (doubt.partition(". ")[0] for doubt in observation.first.footage.place.doubts)


def _position(place: Deployment, decimals: int | None) -> dict[str, object]:
    site = place.site if decimals is None else None  # its name would give the place away
    if (rounded := rounded_position(place, decimals)) is None:
        return {"locality": site}
    position: dict[str, object] = {
        "locality": site,
        "decimalLatitude": rounded[0],
        "decimalLongitude": rounded[1],
        "geodeticDatum": "WGS84",
    }
    if decimals is not None:
        position["coordinateUncertaintyInMeters"] = uncertainty_metres(decimals)
        position["dataGeneralizations"] = f"Position rounded to {10**-decimals:g} degrees; locality withheld"
    return position
