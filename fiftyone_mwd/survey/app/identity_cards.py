"""What the Identify panel shows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import count

import fiftyone as fo

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.payloads import CandidateCard, IndividualCard, NamingSummary, PhotoCard, QueryCard
from fiftyone_mwd.survey.app.review_cards import shown_path
from fiftyone_mwd.survey.footage.pictures import picture_paths
from fiftyone_mwd.survey.footage.places import days_of
from fiftyone_mwd.survey.individuals.photos import catalogue_key, given_place
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.changes import once_named
from fiftyone_mwd.survey.store.labels import Match, Matches
from fiftyone_mwd.survey.store.opening import find_survey
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.survey import Survey


def summary(dataset: fo.Dataset) -> NamingSummary:
    """The unnamed pictures that wait for an answer: large groups first, then the surest matches."""
    survey = find_survey(dataset)
    pictures = len(dataset) if dataset.media_type == "image" else 0
    if survey:
        pictures = survey.images.count() - survey.images.count(Q.NEGATIVES)
    if survey is None or not survey.images.can_hold_names():
        return {"waiting": [], "names": [], "pictures": pictures, "matched": False}
    waiting = list(survey.images.only(Image.match_group, Image.match_ratio).find(Q.WAITING_FOR_A_NAME))
    sizes, names = Counter(filter(None, (image.match_group for image in waiting))), survey.images.names()

    def place(image: Image) -> tuple[int, int, float]:
        group = image.match_group or 0
        return -sizes[group], group, 1 if image.match_ratio is None else image.match_ratio

    return {
        "waiting": [str(image.id) for image in sorted(waiting, key=place)],
        "names": names,
        "free_name": _free_name(survey, names),
        "pictures": pictures,
        "matched": survey.images.only().first(Q.MATCHED) is not None,
    }


def query_card(survey: Survey, sample_id: str) -> QueryCard:
    if (image := survey.images.plus(Image.matches).get(sample_id)) is None:
        raise MwdError("That picture is no longer in the survey.")
    matches, names, decision = image.matches or Matches(), survey.images.names_by_photo(), image.decision
    ruled_out = {names.get(photo) for photo in image.not_same}
    group = Q.equal(Image.match_group, image.match_group) & ~Q.equal(Image.id, image.id)
    others = survey.images.find(Q.WAITING_FOR_A_NAME & group) if image.match_group else ()
    photo, *companions = _photo_cards(survey, [image, *others])
    leader = names.get(image.candidates[0].photo) if image.candidates else None
    if decision == "match" and (leader is None or leader in ruled_out):
        decision = "unsure"
    moved = image.matches is not None and matches.given != given_place(image)
    # A sure match can be confirmed at once. Any other may be an individual that was named a moment ago.
    behind = decision != "match" and matches.catalogue != catalogue_key(survey)
    return {
        **photo,
        "decision": decision,
        "ratio": image.match_ratio,
        "region": image.animal_region or matches.region,
        "candidates": _candidates(survey, image.candidates, ruled_out),
        "companions": companions,
        "stale": bool(names and photo["path"]) and (moved or behind),
    }


def catalogue_cards(survey: Survey) -> list[IndividualCard]:
    named, photos = list(survey.images.find(Q.NAMED)), defaultdict(list)
    for image in named:
        photos[str(image.individual)].append(image)
    names, days = sorted(photos, key=str.casefold), days_of(survey, named)
    return [
        {
            "name": name,
            "photos": len(photos[name]),
            "days": sorted({str(day) for photo in photos[name] if (day := days[photo.id])}),
            "path": cover["path"],
        }
        for name, cover in zip(names, _photo_cards(survey, [photos[name][0] for name in names]), strict=True)
    ]


def individual_cards(survey: Survey, name: str) -> list[PhotoCard]:
    cards = _photo_cards(survey, list(survey.images.find(Q.named(name))))
    return sorted(cards, key=lambda card: (card["day"] or "", card["file"]))


def _candidates(survey: Survey, stored: Sequence[Match], ruled_out: set[str | None]) -> list[CandidateCard]:
    """Under today's names: after a merge two candidates are one, and a photo that lost its name is none."""
    photos = list(survey.images.having(Image.media_id, [match.photo for match in stored], Q.NAMED))
    cards = dict(zip((photo.media_id for photo in photos), _photo_cards(survey, photos), strict=True))
    names, candidates = {photo.media_id: photo.individual for photo in photos}, dict[str, CandidateCard]()
    for match in stored:
        if (name := names.get(match.photo)) and name not in candidates:
            candidates[name] = {
                **cards[match.photo],
                "name": name,
                "ruled_out": name in ruled_out,
                "score": match.score,
                "region": match.region,
                "part": match.part,
                "query_region": match.query_region,
                "points": match.points,
                "query_points": match.query_points,
            }
    return list(candidates.values())


def _photo_cards(survey: Survey, images: Sequence[Image]) -> list[PhotoCard]:
    """A photo that a user named in a dataset of their own may not have been read yet."""
    paths = {image.id: image.path for image in images if not image.media_id} | picture_paths(survey, images)
    days = days_of(survey, images)
    return [
        {
            "sample": str(image.id),
            "file": image.name,
            "seconds": image.seconds if image.origin == "frame" else None,
            "day": str(days[image.id]) if days[image.id] else None,
            "path": shown_path(image, paths.get(image.id)),
            "size": image.size if image.is_readable else (4, 3),
            "given": {"region": image.animal_region, "direction": image.direction},
        }
        for image in images
    ]


def _free_name(survey: Survey, names: Collection[str]) -> str:
    """Never one that was merged away or renamed: field notes may still use it for its old animal."""
    taken, images = {name.casefold() for name in names}, survey.images.only()
    proposals = (f"ID-{number:03}" for number in count(len(names) + 1))
    return next(
        name for name in proposals if name.casefold() not in taken and not images.first(once_named(name))
    )
