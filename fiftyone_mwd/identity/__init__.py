"""Naming the individual in a photo. Start from `Catalogue`; docs/identity-methods.md has the methods."""

from fiftyone_mwd.identity.catalogue import Catalogue
from fiftyone_mwd.identity.decisions import Calibration
from fiftyone_mwd.identity.metrics import MANY, Confusion, RankingEvaluation, RocPoint, Share, Trial
from fiftyone_mwd.identity.pictures import hog_picture, match_picture
from fiftyone_mwd.identity.records import (
    Candidate,
    Decision,
    EncounterIdentification,
    Evidence,
    Identification,
    Method,
    PartBox,
    Photo,
    RankedPhoto,
    Region,
    Unreadable,
)
from fiftyone_mwd.identity.sharpness import sharpest, sharpness
from fiftyone_mwd.identity.splits import Split

__all__ = [
    "MANY",
    "Calibration",
    "Candidate",
    "Catalogue",
    "Confusion",
    "Decision",
    "EncounterIdentification",
    "Evidence",
    "Identification",
    "Method",
    "PartBox",
    "Photo",
    "RankedPhoto",
    "RankingEvaluation",
    "Region",
    "RocPoint",
    "Share",
    "Split",
    "Trial",
    "Unreadable",
    "hog_picture",
    "match_picture",
    "sharpest",
    "sharpness",
]
