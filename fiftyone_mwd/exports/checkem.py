"""The `checkem` format: a campaign's counts and metadata, for CheckEM and GlobalArchive."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from pathvalidate import sanitize_filename

from fiftyone_mwd.deployments.species import scientific_name
from fiftyone_mwd.errors import plural, some_of
from fiftyone_mwd.exports.gaps import Gaps
from fiftyone_mwd.exports.maxn import MAXN_COLUMNS, maxn_rows
from fiftyone_mwd.exports.observations import given_names
from fiftyone_mwd.exports.records import Season, Written
from fiftyone_mwd.exports.species_table import Cell, SpeciesTable, was_seen_in_part
from fiftyone_mwd.resolver.species_list import THE_ANIMAL, Species
from fiftyone_mwd.resolver.timelines import Timeline
from fiftyone_mwd.tables.writing import table

_COUNT_COLUMNS = ("campaignid", "opcode", "family", "genus", "species", "count")
_METADATA_COLUMNS = (
    *("campaignid", "opcode", "latitude_dd", "longitude_dd", "date_time", "site", "location", "status"),
    *("depth_m", "observer_count", "observer_length", "successful_count", "successful_length"),
)
_STATUSES = {
    status.lower().replace("-", ""): status
    for status in ("Fished", "No-take", "I", "II", "III", "IV", "V", "VI")
}
_DETAILS, _UNKNOWN, _LONGEST_CAMPAIGN = "maxn.csv", "Unknown", 200

Taxon = tuple[str, str, str]
"""Family, genus and species."""


def write_checkem(
    season: Season, folder: Path, *, campaign: str | None, confirmed_only: bool, identified_by: str | None
) -> Written:
    """CheckEM reads a missing row as a zero, so a deployment is a successful count only if nothing in it is blank."""
    # CheckEM takes the campaign from the names of the files.
    campaign = (
        sanitize_filename(campaign or season.name, "-", max_len=_LONGEST_CAMPAIGN).lstrip(".=+-@ ")
        or "campaign"
    )
    written, counts, gaps = Written(), SpeciesTable(season, confirmed_only=confirmed_only), Gaps()
    unsuccessful, by_model, vague = [], 0, dict[str, Taxon]()
    with (
        table(folder / f"{campaign}_count.csv", _COUNT_COLUMNS) as write_count,
        table(folder / f"{campaign}_metadata.csv", _METADATA_COLUMNS) as write_metadata,
        table(folder / _DETAILS, MAXN_COLUMNS) as write_details,
    ):
        for timeline, cells in counts:
            taxa = taxa_of(season.species, timeline.place.species)
            known = [cell for cell in cells if cell.number is not None]
            for cell in known:
                write_count([campaign, timeline.name, *taxa[cell.species], cell.number])
            for row in maxn_rows(timeline, cells):
                write_details(row)
            is_successful = len(known) == len(cells) and not was_seen_in_part(timeline)
            facts = _metadata(timeline, known, identified_by) | {
                "campaignid": campaign,
                "successful_count": "Yes" if is_successful else "No",
            }
            write_metadata(facts.get(column) for column in _METADATA_COLUMNS)
            gaps.note(timeline, _what_checkem_checks(timeline, facts))
            written.time_doubts.note(timeline.name, timeline.place)
            written.count += len(known)
            by_model += sum(cell.decided_by == "model" for cell in known)
            unsuccessful += [] if is_successful else [timeline.name]
            vague |= {one.name: taxon for one, taxon in taxa.items() if _UNKNOWN in taxon}
    written.notes += [*_sentences(unsuccessful, by_model, vague), *counts.sentences()]
    if missing := gaps.sentences():
        written.notes += [*missing, "CheckEM asks for those, and the deployments sheet can give them."]
    return written


def _sentences(unsuccessful: list[str], by_model: int, vague: dict[str, Taxon]) -> Iterator[str]:
    if unsuccessful:
        yield (
            f"successful_count is No for {plural(len(unsuccessful), 'deployment')}, as CheckEM would take "
            f"what is not known for a zero: {some_of(unsuccessful)}."
        )
    if by_model:
        yield f"The model gave {by_model:,} of the counts, and {_DETAILS} says which."
    if vague:
        names = (f"{name} is {' '.join(taxon)}" for name, taxon in vague.items())
        yield f"The species list lacks a family or a scientific name, so {some_of(names)}."


def _metadata(timeline: Timeline, cells: Sequence[Cell], identified_by: str | None) -> dict[str, object]:
    place, start = timeline.place, timeline.start
    return {
        "opcode": timeline.name,
        "latitude_dd": place.latitude,
        "longitude_dd": place.longitude,
        "date_time": start.isoformat(timespec="seconds") if isinstance(start, datetime) else start,
        "site": place.site,
        "location": place.location,
        "status": _STATUSES.get(re.sub(r"[\W_]", "", (place.status or "").lower()), place.status),
        "depth_m": place.depth_m,
        "observer_count": "; ".join(_observers(timeline, cells, identified_by)) or None,
        "successful_length": "No",
    }


def _observers(timeline: Timeline, cells: Sequence[Cell], identified_by: str | None) -> Iterator[str]:
    """The sheet's observer is not credited with the model's counts."""
    if theirs := [cell.species for cell in cells if cell.decided_by == "person"]:
        answers = [a for file in timeline.chapters for one in theirs for a in file.species()[one].answers]
        yield from given_names(answers, identified_by or timeline.place.observer)
    if any(cell.decided_by == "model" for cell in cells):
        yield from sorted({f"fiftyone-mwd: {one.scorer.name}" for one in timeline.chapters if one.scorer})


def _what_checkem_checks(timeline: Timeline, facts: dict[str, object]) -> dict[str, object]:
    start = timeline.start
    return {
        "position": facts["latitude_dd"],
        "time with a time zone": start.tzinfo if isinstance(start, datetime) else None,
        "status (Fished, No-take or I to VI)": facts["status"] in _STATUSES.values() or None,
        "depth": facts["depth_m"],
        "observer": facts["observer_count"] or facts["successful_count"] == "No" or None,
    }


def taxa_of(listed: Sequence[Species], from_the_sheet: str | None) -> dict[Species, Taxon]:
    """CheckEM adds up rows with the same name, so species that would share one are numbered."""
    taxa = {
        one: _taxon(one.scientific or (from_the_sheet if one.key == THE_ANIMAL else None), one.family)
        for one in listed
    }
    sharing = Counter(taxa.values())
    return {
        one: taxon if sharing[taxon] == 1 else (*taxon[:2], _numbered(taxon[2], one.position))
        for one, taxon in taxa.items()
    }


def _numbered(epithet: str, number: int) -> str:
    return f"sp{number}" if epithet == "spp" else f"{epithet} {number}"


def _taxon(scientific: str | None, family: str | None) -> Taxon:
    if scientific is None:
        return family or _UNKNOWN, _UNKNOWN, "spp"
    name = scientific_name(scientific)
    if name.genus.endswith("idae"):
        return name.genus, _UNKNOWN, "spp"
    numbered = re.search(r"\bsp\.? ?(\d+)$", name.text)
    epithet = name.epithets[0] if name.epithets else f"sp{numbered[1]}" if numbered else "spp"
    return family or _UNKNOWN, name.genus, epithet
