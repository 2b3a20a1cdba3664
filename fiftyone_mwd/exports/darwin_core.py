"""The `darwin-core` format: an occurrence for each sighting, or for each individual in it."""

import uuid
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from fiftyone_mwd.deployments.records import Deployment
from fiftyone_mwd.deployments.species import scientific_name
from fiftyone_mwd.errors import plural, some_of
from fiftyone_mwd.exports.gaps import Gaps
from fiftyone_mwd.exports.occurrences import Occurrences
from fiftyone_mwd.exports.records import Season, Written
from fiftyone_mwd.resolver.calls import Sighting
from fiftyone_mwd.resolver.footage import Footage
from fiftyone_mwd.tables.sheets import path_as_text
from fiftyone_mwd.tables.writing import table

_COLUMNS = (
    *("occurrenceID", "basisOfRecord", "occurrenceStatus", "scientificName", "eventDate", "locality"),
    *("decimalLatitude", "decimalLongitude", "geodeticDatum", "coordinateUncertaintyInMeters"),
    *("dataGeneralizations", "organismID", "identifiedBy", "identificationVerificationStatus"),
    *("identificationReferences", "associatedMedia", "occurrenceRemarks"),
)
_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_OID, "fiftyone-mwd")
_HALF_DIAGONAL_METRES = 78_700  # of one degree square at the equator


def write_darwin_core(
    season: Season,
    destination: Path,
    occurrences: Occurrences,
    *,
    decimals: int | None,
    identified_by: str | None,
) -> Written:
    """No absences are written: a file without a sighting does not show that the species was not there."""
    written, needed, wanted, unread = Written(), Gaps(), Gaps(), []
    with table(destination, _COLUMNS) as write:
        for footage in season.read():
            unread += [footage.name] if footage.unread_reason else []
            place, sightings = footage.place, occurrences.of(footage)
            if not sightings or needed.note(footage, {"species": place.species, "date": place.start}):
                continue
            zone = place.start.tzinfo if isinstance(place.start, datetime) else "not needed"
            wanted.note(footage, {"position (which OBIS needs)": place.latitude, "time zone": zone})
            written.time_doubts.note(footage.name, place)
            for sighting in sightings:
                for row in _occurrences(footage, sighting, decimals, identified_by):
                    write(row.get(column) for column in _COLUMNS)
                    written.count += 1
    needed.refuse("Darwin Core")
    written.notes += [*occurrences.sentences(), *wanted.sentences()]
    if unread:
        written.notes.append(f"{plural(len(unread), 'file')} not read to the end: {some_of(unread)}.")
    return written


def sighting_id(footage: Footage, sighting: Sighting, individual: str | None = None) -> uuid.UUID:
    """From the file's content and the sighting's first frame, so it outlasts moves and renames."""
    first = footage.number_at(sighting.start_seconds)
    return uuid.uuid5(_NAMESPACE, f"{footage.media_id}/{first}/{individual or ''}")


def _occurrences(
    footage: Footage, sighting: Sighting, decimals: int | None, identified_by: str | None
) -> Iterator[dict[str, object]]:
    place, model = footage.place, footage.scorer.name if footage.scorer else None
    people = sorted(filter(None, {a.by if a.by_is_given else identified_by for a in sighting.answers}))
    remarks = [f"{sighting.start_seconds:.1f} s to {sighting.end_seconds:.1f} s"] * (footage.kind == "video")
    remarks += [] if sighting.probability is None else [f"probability {sighting.probability:.3f}"]
    remarks += [doubt.partition(". ")[0] for doubt in place.doubts]
    individuals: list[str | None] = [*sighting.individuals] or [None]
    for individual in individuals:
        yield {
            "occurrenceID": sighting_id(footage, sighting, individual if len(individuals) > 1 else None).urn,
            "basisOfRecord": "MachineObservation",
            "occurrenceStatus": "present",
            "scientificName": scientific_name(str(place.species)).text,
            "eventDate": place.iso_time(sighting.start_seconds),
            "organismID": individual,
            "identifiedBy": " | ".join(people) if sighting.answers else f"fiftyone-mwd: {model}",
            "identificationVerificationStatus": "ValidatedByHuman"
            if sighting.answers
            else "PredictedByMachine",
            "identificationReferences": "fiftyone-mwd" + (f", model {model}" if model else ""),
            "associatedMedia": path_as_text(footage.name)
            if decimals is None
            else footage.media_id,  # a folder may name the site
            "occurrenceRemarks": "; ".join(remarks),
        } | _position(place, decimals)


def _position(place: Deployment, decimals: int | None) -> dict[str, object]:
    site = place.site if decimals is None else None  # its name would give the place away
    if place.latitude is None or place.longitude is None:
        return {"locality": site}
    digits = 7 if decimals is None else decimals
    position: dict[str, object] = {
        "locality": site,
        "decimalLatitude": round(place.latitude, digits),
        "decimalLongitude": round(place.longitude, digits),
        "geodeticDatum": "WGS84",
    }
    if decimals is not None:
        position["coordinateUncertaintyInMeters"] = max(1, round(_HALF_DIAGONAL_METRES / 10**decimals))
        position["dataGeneralizations"] = f"Position rounded to {10**-decimals:g} degrees; locality withheld"
    return position
