"""Signs of an animal that people left, and that are no standing verdict: disagreements, and tags."""

import re
from collections import defaultdict

import fiftyone as fo

from fiftyone_mwd.resolver.answers import Claim, Span
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.identity_fields import INDIVIDUAL, NAMED
from fiftyone_mwd.survey.outcomes import label_of, scope_of
from fiftyone_mwd.survey.pulling import Moment
from fiftyone_mwd.survey.survey import Samples, Survey
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.survey.tag_finding import find_tags
from fiftyone_mwd.survey.unconfirmed_tags import unconfirmed_tags

_TAG_WAITS = "somebody tagged an animal in it, and the tag is not settled"
_FN_ON_A_VIDEO = {"label": "present", "via": "tag", "scope": "video"}


def disagreements(samples: Samples) -> fo.DatasetView:
    """The images on which one person's last word is an animal, and another's is not. The later one is the verdict."""
    survey = Survey.of(samples)
    return survey.images.dataset.select([str(sample["_id"]) for sample in disputed(survey)])


def disputed(survey: Survey) -> list[Document]:
    changed = {**F.REAL, f"{F.HISTORY}.1": {"$exists": True}}
    return [
        s for s in survey.images.find(changed, F.SOURCE, F.SECONDS, F.VERDICT, F.HISTORY) if _is_disputed(s)
    ]


def claims_in(survey: Survey) -> dict[str, list[Claim]]:
    """By the media id of their file."""
    claims = defaultdict(list)
    for sample in disputed(survey):
        if label_of(sample) in (None, "empty"):
            span = _span_of(sample) if label_of(sample) else None
            claims[sample[F.SOURCE]].append(Claim("people disagree on whether it holds an animal", span))
    for sample in survey.images.find(
        {**NAMED, f"{F.VERDICT}.label": "empty"}, F.SOURCE, F.SECONDS, INDIVIDUAL
    ):
        claims[sample.get(F.SOURCE, "")].append(
            Claim("a picture of it is marked empty, but has a name", _span_of(sample))
        )
    for tag in (tag for tag in find_tags(survey) if tag.name == "FN"):
        if isinstance(moment := tag.subject, Moment):
            span = None if tag.kind == "video" else moment.span or (moment.seconds, moment.seconds)
            claims[tag.sample[F.MEDIA_ID]].append(Claim(_TAG_WAITS, span))
        else:
            claims[tag.sample.get(F.SOURCE) or str(tag.subject)].append(
                Claim(_TAG_WAITS, _span_of(tag.sample))
            )
    missed_somewhere = {f"{F.VERDICT}.{key}": value for key, value in _FN_ON_A_VIDEO.items()}
    for sample in survey.images.find(missed_somewhere, F.SOURCE):
        claims[sample[F.SOURCE]].append(
            Claim("it was tagged FN, and nobody has said where the missed animal is")
        )
    words = ("present", "unusable", "animal", *filter(None, [survey.target]))
    in_so_many_words = {"tags": {"$regex": f"^({'|'.join(map(re.escape, words))})s?$", "$options": "i"}}
    for table in survey.tables:
        for sample in table.find({**F.REAL, **in_so_many_words}, F.MEDIA_ID, F.SOURCE, F.SECONDS, F.ORIGIN):
            span = _span_of(sample) if sample.get(F.ORIGIN) == "frame" else None
            source = sample.get(F.SOURCE) or sample.get(F.MEDIA_ID) or str(sample["_id"])
            claims[source].append(Claim("it is tagged with the animal's name, or as present", span))
    for waiting in (one for one in unconfirmed_tags(survey) if one.tag == "FN"):
        images = survey.images.with_ids(waiting.images, F.SOURCE)
        for source in {
            *(s.get(F.SOURCE) or str(s["_id"]) for s in images),
            *(source for source, _ in waiting.stretches),
        }:
            claims[source].append(Claim(_TAG_WAITS))
    return claims


def _is_disputed(sample: Document) -> bool:
    """A blind answer in an audit is a second opinion, not a correction, even from the same person."""
    live = (entry for entry in sample[F.HISTORY] if not entry.get("undone_at"))
    last_words = {(entry["by"], entry.get("via") == "audit"): entry.get("label") for entry in live}
    saw_one = {label != "empty" for label in last_words.values() if label}
    return saw_one == {True, False} or (True in saw_one and not label_of(sample))


def _span_of(sample: Document) -> Span | None:
    if scope_of(sample) == "frame":
        return (sample.get(F.SECONDS) or 0.0,) * 2
    verdict = sample[F.VERDICT]
    return (verdict["start_seconds"], verdict["end_seconds"]) if scope_of(sample) == "sighting" else None
