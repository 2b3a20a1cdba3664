"""datapackage.json: what the package says of itself."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from importlib.metadata import version
from typing import Any, Literal

from fiftyone_mwd.deployments.species import scientific_name
from fiftyone_mwd.exports.camtrap_dp.columns import COLUMNS
from fiftyone_mwd.resolver.species_list import THE_ANIMAL, Species

SamplingDesign = Literal[
    "opportunistic", "targeted", "simpleRandom", "systematicRandom", "clusteredRandom", "experimental"
]
CaptureMethod = Literal["timeLapse", "activityDetection"]
STANDARD = "https://raw.githubusercontent.com/tdwg/camtrap-dp/1.0.2"
_PROGRAM = "fiftyone-mwd"
_DESCRIPTION = (
    "Underwater footage, sorted with fiftyone-mwd. Each sighting of a species is given twice: at the level "
    "event, and at the level media for each file that holds it. A count is the most animals in one frame. "
    "The media files are not part of the package."
)


@dataclass(frozen=True, kw_only=True)
class Project:
    """What only the user can say."""

    title: str | None = None
    contributors: str | Sequence[str] | None = None
    license: str | None = None
    sampling_design: SamplingDesign | None = None
    capture_method: CaptureMethod | None = None


@dataclass
class Coverage:
    """What the tables turn out to hold."""

    positions: set[tuple[float, float]] = field(default_factory=set)
    days: set[date] = field(default_factory=set)
    taxa: dict[str, Species] = field(default_factory=dict)
    people: set[str] = field(default_factory=set)
    has_individuals: bool = False
    has_bait: bool = False


def descriptor(
    project: Project, coverage: Coverage, *, survey: str, part: str | None, decimals: int | None
) -> dict[str, Any]:
    title = project.title or survey
    package: dict[str, Any] = {
        "profile": f"{STANDARD}/camtrap-dp-profile.json",
        "title": title,
        "description": " ".join(filter(None, (_DESCRIPTION, part))),
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "contributors": _contributors(project, coverage),
        "sources": [{"title": _PROGRAM, "version": version(_PROGRAM)}],
        "project": {
            "title": title,
            "samplingDesign": _sampling_design(project, coverage),
            "captureMethod": [project.capture_method or "timeLapse"],
            "individualAnimals": coverage.has_individuals,
            "observationLevel": ["event", "media"],
        },
        "spatial": {
            "type": "MultiPoint",
            "coordinates": [[longitude, latitude] for latitude, longitude in sorted(coverage.positions)],
        },
        "temporal": {"start": min(coverage.days).isoformat(), "end": max(coverage.days).isoformat()},
        "taxonomic": [_taxon(*entry) for entry in sorted(coverage.taxa.items())],
        "resources": list(map(_resource, COLUMNS)),
    }
    if project.license:
        package["licenses"] = [{"name": project.license, "scope": scope} for scope in ("data", "media")]
    if decimals is not None:
        package["coordinatePrecision"] = 10**-decimals
    return package


def assumptions(project: Project, coverage: Coverage) -> Iterator[str]:
    """What the format requires, and the user has not said."""
    if not _given_contributors(project):
        who = "the observers and reviewers" if coverage.people else "only this program"
        yield f"The package names {who} as its contributors. Give contributors before you publish it."
    if not project.sampling_design:
        yield f"Its sampling_design is assumed to be {_sampling_design(project, coverage)}."
    if not project.capture_method:
        yield "Its capture_method is assumed to be timeLapse, which stands for any camera that no animal triggers."


def _sampling_design(project: Project, coverage: Coverage) -> SamplingDesign:
    return project.sampling_design or ("targeted" if coverage.has_bait else "opportunistic")


def _given_contributors(project: Project) -> list[str]:
    given = project.contributors or ()
    return [one.strip() for one in (given.split(";") if isinstance(given, str) else given) if one.strip()]


def _contributors(project: Project, coverage: Coverage) -> list[dict[str, str]]:
    """The first that the user names is the contact."""
    given = list(map(_contributor, _given_contributors(project)))
    others = sorted(coverage.people - {one["title"] for one in given})
    listed = [*given, *({"title": name} for name in others)] or [{"title": _PROGRAM}]
    return [one | {"role": "contact" if given and not at else "contributor"} for at, one in enumerate(listed)]


def _contributor(text: str) -> dict[str, str]:
    found = re.fullmatch(r"(.+?)\s*<([^<>\s]+@[^<>\s]+)>", text)
    return {"title": found[1], "email": found[2]} if found else {"title": text}


def _taxon(name: str, species: Species) -> dict[str, Any]:
    taxon: dict[str, Any] = {"scientificName": name}
    if epithets := scientific_name(name).epithets:
        taxon["taxonRank"] = "species" if len(epithets) == 1 else "subspecies"
    if species.family:
        taxon["family"] = species.family
    if species.name not in (name, THE_ANIMAL):
        taxon["vernacularNames"] = {"und": species.name}  # the code for an undetermined language
    return taxon


def _resource(name: str) -> dict[str, str]:
    return {
        "name": name,
        "path": f"{name}.csv",
        "profile": "tabular-data-resource",
        "format": "csv",
        "mediatype": "text/csv",
        "encoding": "utf-8",
        "schema": f"{STANDARD}/{name}-table-schema.json",
    }
