"""The `darwin-core` format: an occurrence for each sighting, or for each individual in it."""

import uuid
from collections.abc import Iterator
from pathlib import Path

from fiftyone_mwd.errors import plural
from fiftyone_mwd.exports.calls import Sighting, sightings_in_view
from fiftyone_mwd.exports.deployments import Deployment, Deployments, Gaps
from fiftyone_mwd.exports.records import Footage, Season, Written
from fiftyone_mwd.exports.writing import some_of, table
from fiftyone_mwd.sheets import path_as_text

_COLUMNS = (
    *("occurrenceID", "basisOfRecord", "occurrenceStatus", "scientificName", "eventDate", "locality"),
    *("decimalLatitude", "decimalLongitude", "geodeticDatum", "coordinateUncertaintyInMeters"),
    *("dataGeneralizations", "organismID", "identifiedBy", "identificationVerificationStatus"),
    *("identificationReferences", "associatedMedia", "occurrenceRemarks"),
)
_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_OID, "fiftyone-mwd")
_HALF_DIAGONAL_METRES = 78_700  # of one degree square at the equator


def write_darwin_core(
    season: Season, target: Path, deployments: Deployments, *, confirmed_only: bool, decimals: int | None
) -> Written:
    """No absences are written: a file without a sighting does not show that the species was not there."""
    written, needed, wanted, unread, doubtful = Written(), Gaps(), Gaps(), [], 0
    with table(target, _COLUMNS) as write:
        for footage in season.read():
            unread += [footage.name] if footage.unread_reason else []
            sightings = [one for one in sightings_in_view(footage) if one.answers or not confirmed_only]
            if not sightings:
                continue
            place = deployments.of(footage)
            needed.note(footage, {"species": place.species, "date": place.time_at(0)})
            zone = place.clock.tzinfo or place.time_zone if place.clock else "not needed"
            wanted.note(footage, {"position (which OBIS needs)": place.latitude, "time zone": zone})
            for sighting in sightings:
                doubtful += not (sighting.answers or (footage.scorer and footage.scorer.trusted))
                for row in _occurrences(footage, sighting, place, decimals):
                    write(row.get(column) for column in _COLUMNS)
                    written.count += 1
    needed.refuse("Darwin Core")
    written.notes += wanted.sentences()
    if doubtful:
        written.notes.append(
            f"Only the starter or an earlier model vouches for {plural(doubtful, 'sighting')}, and it may have "
            "seen another species. Review those, or export the confirmed ones only."
        )
    if unread:
        written.notes.append(f"{plural(len(unread), 'file')} not read to the end: {some_of(unread)}.")
    return written


def sighting_id(footage: Footage, sighting: Sighting, individual: str | None = None) -> uuid.UUID:
    """From the file's content and the sighting's first frame, so it outlasts moves and renames."""
    first = footage.number_at(sighting.start_seconds)
    return uuid.uuid5(_NAMESPACE, f"{footage.media_id}/{first}/{individual or ''}")


def _occurrences(
    footage: Footage, sighting: Sighting, place: Deployment, decimals: int | None
) -> Iterator[dict[str, object]]:
    model = footage.scorer.name if footage.scorer else None
    remarks = [f"{sighting.start_seconds:.1f} s to {sighting.end_seconds:.1f} s"] * (footage.kind == "video")
    remarks += [] if sighting.probability is None else [f"probability {sighting.probability:.3f}"]
    individuals: list[str | None] = [*sighting.individuals] or [None]
    for individual in individuals:
        yield {
            "occurrenceID": sighting_id(footage, sighting, individual if len(individuals) > 1 else None).urn,
            "basisOfRecord": "MachineObservation",
            "occurrenceStatus": "present",
            "scientificName": place.species,
            "eventDate": place.iso_time(sighting.start_seconds),
            "organismID": individual,
            "identifiedBy": " | ".join(sighting.reviewers) if sighting.answers else f"fiftyone-mwd: {model}",
            "identificationVerificationStatus": "ValidatedByHuman"
            if sighting.answers
            else "PredictedByMachine",
            "identificationReferences": "fiftyone-mwd" + (f", model {model}" if model else ""),
            "associatedMedia": path_as_text(footage.name),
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
