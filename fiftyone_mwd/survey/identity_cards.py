"""What the Identify panel shows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import date
from itertools import count
from pathlib import Path
from typing import Any

import fiftyone as fo
from bson import ObjectId

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.progress import silent
from fiftyone_mwd.survey import describing
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import identity_fields as ID
from fiftyone_mwd.survey.frames import size_of
from fiftyone_mwd.survey.pictures import picture_paths
from fiftyone_mwd.survey.places import days_of
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document

_WAITING = {
    **ID.UNNAMED,
    f"{F.VERDICT}.label": {"$nin": ["empty", "unusable"]},
    "$or": [{ID.RUN: {"$ne": None}}, {ID.HISTORY: {"$elemMatch": {"via": "name", "undone_at": None}}}],
}

Card = dict[str, Any]


def standing(dataset: fo.Dataset) -> Card:
    """The unnamed pictures that wait for an answer: large groups first, then the surest matches."""
    survey = Survey.find(dataset)
    if survey is None:
        pictures = len(dataset) if dataset.media_type == "image" else 0
        return {"waiting": [], "names": [], "pictures": pictures, "matched": False}
    waiting = list(survey.images.find(_WAITING, ID.GROUP, ID.RATIO))
    sizes = Counter(sample[ID.GROUP] for sample in waiting if sample.get(ID.GROUP))

    def place(sample: Document) -> tuple[int, int, float]:
        ratio = sample.get(ID.RATIO)
        return -sizes[sample.get(ID.GROUP)], sample.get(ID.GROUP) or 0, 1 if ratio is None else ratio

    names = ID.names_in(survey)
    return {
        "waiting": [str(sample["_id"]) for sample in sorted(waiting, key=place)],
        "names": names,
        "free_name": _free_name(names),
        "pictures": survey.images.count(F.REAL),
        "matched": survey.images.first({ID.RUN: {"$ne": None}}, "_id") is not None,
    }


def query_card(survey: Survey, sample_id: str) -> Card:
    sample = survey.images.first({"_id": ObjectId(sample_id)})
    if sample is None:
        raise MwdError("That picture is no longer in the survey.")
    matches, names = sample.get(ID.MATCHES) or {}, ID.names_by_photo(survey)
    ruled_out = {names.get(photo) for photo in sample.get(ID.NOT_SAME) or ()}
    candidates = _candidates(survey, sample, ruled_out)
    others = {**_WAITING, ID.GROUP: sample.get(ID.GROUP), "_id": {"$ne": sample["_id"]}}
    photo, *companions = _photo_cards(
        survey, [sample, *(survey.images.find(others) if sample.get(ID.GROUP) else ())]
    )
    stored = ID.candidates_of(sample)
    leader_stands = stored and stored[0]["photo"] in names and names[stored[0]["photo"]] not in ruled_out
    decision = sample.get(ID.DECISION)
    if decision == "match" and not leader_stands:
        decision = "unsure"
    moved = bool(matches) and matches.get("given") != ID.location_of(sample)
    # A sure match can be confirmed at once. Any other may be an individual that was named a moment ago.
    behind = decision != "match" and matches.get("catalogue") != ID.catalogue_key(survey)
    return photo | {
        "decision": decision,
        "ratio": sample.get(ID.RATIO),
        "region": sample.get(ID.REGION) or matches.get("region"),
        "candidates": candidates,
        "companions": companions,
        "stale": bool(names and photo["path"]) and (moved or behind),
    }


def catalogue_cards(survey: Survey) -> list[Card]:
    photos = defaultdict(list)
    for sample in survey.images.find(ID.NAMED, ID.INDIVIDUAL):
        photos[sample[ID.INDIVIDUAL]].append(sample)
    names = sorted(photos, key=str.casefold)
    days = days_of(survey, (photo["_id"] for name in names for photo in photos[name]))
    covers = _photo_cards(survey, [photos[name][0] for name in names])
    return [
        {
            "name": name,
            "photos": len(photos[name]),
            "days": sorted({str(day) for photo in photos[name] if (day := days[photo["_id"]])}),
            "path": cover["path"],
        }
        for name, cover in zip(names, covers, strict=True)
    ]


def individual_cards(survey: Survey, name: str) -> list[Card]:
    cards = _photo_cards(survey, list(survey.images.find({**F.REAL, ID.INDIVIDUAL: name}, "_id")))
    return sorted(cards, key=lambda card: (card["day"] or "", card["file"]))


def _candidates(survey: Survey, sample: Document, ruled_out: Collection[str | None]) -> list[Card]:
    """Under today's names: after a merge two candidates are one, and a photo that lost its name is none."""
    stored = ID.candidates_of(sample)
    named = {**ID.NAMED, F.MEDIA_ID: {"$in": [candidate["photo"] for candidate in stored]}}
    photos = list(survey.images.find(named, F.MEDIA_ID))
    cards = dict(zip((photo[F.MEDIA_ID] for photo in photos), _photo_cards(survey, photos), strict=True))
    candidates: dict[str, Card] = {}
    for candidate in stored:
        if card := cards.get(candidate["photo"]):
            evidence = {key: candidate[key] for key in ("score", "region", "points", "query_points")}
            candidates.setdefault(card["name"], card | evidence | {"ruled_out": card["name"] in ruled_out})
    return list(candidates.values())


def _photo_cards(survey: Survey, samples: Sequence[Document]) -> list[Card]:
    ids = [sample["_id"] for sample in samples]
    describing.describe(survey, survey.images, ids, previews=True, report=silent)
    samples = survey.images.with_ids(ids)
    paths, days = picture_paths(survey, samples), days_of(survey, ids)
    return [_photo_card(sample, paths.get(sample["_id"]), days[sample["_id"]]) for sample in samples]


def _photo_card(sample: Document, path: Path | None, day: date | None) -> Card:
    if path and sample.get(F.BROWSER_READY) is False and Path(sample.get(F.SHOWN) or "").is_file():
        path = Path(sample[F.SHOWN])
    return {
        "sample": str(sample["_id"]),
        "name": sample.get(ID.INDIVIDUAL),
        "file": sample.get(F.SOURCE_NAME) or Path(sample["filepath"]).name,
        "seconds": sample.get(F.SECONDS),
        "day": day and str(day),
        "path": path and str(path),
        "size": size_of(sample) if path else (4, 3),
        "given": {"region": sample.get(ID.REGION) or None, "direction": sample.get(ID.DIRECTION)},
    }


def _free_name(names: Collection[str]) -> str:
    taken = {name.casefold() for name in names}
    proposals = (f"ID-{number:03}" for number in count(len(names) + 1))
    return next(name for name in proposals if name.casefold() not in taken)
