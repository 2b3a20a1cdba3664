"""The export formats, and their options, checked before anything is written."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

from fiftyone_mwd.arguments import given_options
from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.exports.camtrap_dp.metadata import CaptureMethod, Project, SamplingDesign
from fiftyone_mwd.exports.clip_folder import DEFAULT_PAD_SECONDS
from fiftyone_mwd.exports.tables import Rows
from fiftyone_mwd.files import Folder

Format = Literal[
    "csv",
    "report",
    "maxn",
    "checkem",
    "camtrap-dp",
    "clips",
    "sorted",
    "training",
    "megadetector",
    "darwin-core",
    "wildbook",
]


@dataclass(frozen=True)
class FormatFacts:
    title: str
    unit: str
    suffix: str | None
    """None for a folder."""
    options: tuple[str, ...]


CHOICES: dict[str, tuple[str, ...]] = {
    "rows": get_args(Rows),
    "sampling_design": get_args(SamplingDesign),
    "capture_method": get_args(CaptureMethod),
}
_PLACES = ("deployments", "species")
FORMATS: dict[str, FormatFacts] = {
    "csv": FormatFacts("A table of sightings, frames or files", "row", ".csv", ("rows", *_PLACES)),
    "report": FormatFacts("The season report", "file", ".html", ("pad_seconds", "deployments")),
    "maxn": FormatFacts(
        "MaxN for each deployment and species", "row", ".csv", ("confirmed_only", "deployments")
    ),
    "checkem": FormatFacts(
        "Counts for CheckEM and GlobalArchive",
        "count",
        None,
        (*_PLACES, "campaign", "confirmed_only", "identified_by"),
    ),
    "camtrap-dp": FormatFacts(
        "A Camtrap DP package",
        "observation",
        None,
        (
            *_PLACES,
            *(one.name for one in fields(Project)),
            "confirmed_only",
            "identified_by",
            "position_decimals",
        ),
    ),
    "clips": FormatFacts("Clips of the sightings", "clip", None, ("pad_seconds", "deployments")),
    "sorted": FormatFacts(
        "Pictures sorted into folders", "picture", None, ("all_frames", "why", "deployments")
    ),
    "training": FormatFacts("A training set", "picture", None, ("validation", "test", "seed", "deployments")),
    "megadetector": FormatFacts(
        "MegaDetector JSON, for Timelapse and AddaxAI", "file", ".json", ("deployments",)
    ),
    "darwin-core": FormatFacts(
        "Darwin Core, for GBIF and OBIS",
        "occurrence",
        ".csv",
        (*_PLACES, "confirmed_only", "identified_by", "position_decimals"),
    ),
    "wildbook": FormatFacts("A Wildbook bulk import", "encounter", None, (*_PLACES, "confirmed_only")),
}


@dataclass(frozen=True, kw_only=True)
class ExportOptions(Project):
    rows: Rows = "sightings"
    deployments: Folder | None = None
    species: str | None = None
    """The scientific name, where the deployments sheet gives none."""
    confirmed_only: bool = False
    identified_by: str | None = None
    """The name for verdicts that were stored under a computer's login."""
    position_decimals: int | None = None
    """Rounds positions, to protect a site."""
    campaign: str | None = None
    pad_seconds: float = DEFAULT_PAD_SECONDS
    all_frames: bool = False
    why: bool = False
    validation: float = 0.1
    test: float = 0.1
    seed: int = 0

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (chosen := getattr(self, name)) not in (None, *choices):
                raise MwdError(f"{name} must be one of {', '.join(choices)}, not {chosen!r}")
        if self.license is not None and not re.fullmatch(r"[-a-zA-Z0-9._]+", self.license):
            raise MwdError(
                f"license must be an identifier such as CC-BY-4.0 or CC0-1.0, not {self.license!r}"
            )
        if not 0 <= self.pad_seconds < math.inf:
            raise MwdError(f"pad_seconds must be 0 or more, not {self.pad_seconds!r}")
        if self.position_decimals not in (None, *range(6)):
            raise MwdError(
                f"position_decimals must be a whole number from 0 to 5, not {self.position_decimals!r}"
            )
        if not (min(self.validation, self.test) >= 0 and self.validation + self.test < 1):
            raise MwdError(
                f"validation and test are shares that must leave some for train, not {self.validation} and {self.test}"
            )
        if self.seed < 0:
            raise MwdError(f"seed must be 0 or more, not {self.seed!r}")
        if self.species is not None and not self.species.strip():
            raise MwdError("species is blank. Give a scientific name, such as Chelonia mydas.")

    @property
    def shares(self) -> dict[str, float]:
        return {"train": 1 - self.validation - self.test, "validation": self.validation, "test": self.test}


def checked_options(format: str, arguments: Mapping[str, Any]) -> ExportOptions:
    """An option that is None takes its default. One that the format would ignore is refused."""
    if format not in FORMATS:
        raise MwdError(f"There is no export format {format!r}. Formats: {', '.join(FORMATS)}.")
    given, known = given_options(ExportOptions, arguments), FORMATS[format].options
    if foreign := [name for name in given if name not in known]:
        raise MwdError(
            f"The {format} export has no option {foreign[0]}. Its own: {', '.join(known) or 'none'}."
        )
    return ExportOptions(**given)
