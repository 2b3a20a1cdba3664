"""What people have drawn or changed in the field of sightings, which outlasts every new threshold and model."""

from collections import Counter
from collections.abc import Sequence

from fiftyone_mwd.media.info import frame_number
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.table import Document

ANY_ANIMAL = "animal"
MODEL_LABEL, KEPT_FRAMES, SUPERSEDED = "model_label", "kept_frames", "superseded"
_TIMES = ("start_seconds", "end_seconds", "best_seconds")
_OURS = {"_id", "_cls", "label", "support", "confidence", *_TIMES, MODEL_LABEL, KEPT_FRAMES, SUPERSEDED}


def stored_sightings(video: Document, fields: F.OutputFields) -> list[Document]:
    return [one for one in (video.get(fields.sightings) or {}).get("detections") or () if one.get("support")]


def model_sightings(video: Document, fields: F.OutputFields) -> list[Document]:
    """Those that its scores give now."""
    return [one for one in stored_sightings(video, fields) if is_the_models(one)]


def is_the_models(sighting: Document) -> bool:
    return sighting.get("best_seconds") is not None and not sighting.get(SUPERSEDED)


def is_drawn(sighting: Document, rate: float) -> bool:
    """By a person, or moved by one."""
    start, end, best = map(sighting.get, _TIMES)
    return None in (start, end, best) or sighting["support"] != [
        frame_number(start or 0, rate),
        frame_number(end or 0, rate),
    ]


def edits_of(sighting: Document, target: str | None) -> Document:
    """A changed label, tags, and attributes of a person's own."""
    edits = {
        name: value for name, value in sighting.items() if name not in _OURS and value not in (None, [], {})
    }
    given = (sighting[MODEL_LABEL],) if sighting.get(MODEL_LABEL) else (target, ANY_ANIMAL)
    return edits | ({} if sighting.get("label") in given else {"label": sighting.get("label")})


def made_by_people(sightings: Sequence[Document], rate: float, target: str | None) -> list[Document]:
    return [one for one in sightings if is_drawn(one, rate) or edits_of(one, target)]


def with_edits(
    new: list[Document], old: Sequence[Document], rate: float, target: str | None
) -> list[Document]:
    """Edits pass to the new sightings at the same time. With none, or if two would meet, the old one stays."""
    theirs = made_by_people(old, rate, target)
    edited = [one for one in theirs if not is_drawn(one, rate)]
    heirs = [[at for at, other in enumerate(new) if _overlap(one, other)] for one in edited]
    claims = Counter(at for places in heirs for at in places)
    kept = [one | dict.fromkeys(_TIMES) for one in theirs if is_drawn(one, rate)]
    for one, places in zip(edited, heirs, strict=True):
        if places and all(claims[at] == 1 for at in places):
            for at in places:
                new[at] |= edits_of(one, target)
        else:
            kept.append(one | {SUPERSEDED: True})
    return new + kept


def _overlap(one: Document, other: Document) -> bool:
    return one["support"][0] <= other["support"][1] and other["support"][0] <= one["support"][1]
