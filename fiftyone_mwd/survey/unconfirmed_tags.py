"""Tags that wait for a person's word. With nothing selected, the App's tagger tags everything in view."""

from collections.abc import Sequence
from datetime import datetime

from bson import ObjectId
from pydantic import BaseModel

from fiftyone_mwd.errors import plural
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import frames
from fiftyone_mwd.survey.holders import Holders, Subject
from fiftyone_mwd.survey.pulling import frame_moment, span_moment
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.tag_finding import MEANING
from fiftyone_mwd.survey.verdicts import record

KEY_PREFIX = "unconfirmed:"

Stretch = tuple[str, list[int] | None]
"""A video's media id, with the first and last frame number, or None for all of it."""


class UnconfirmedTag(BaseModel, frozen=True):
    """On a run of one video's frames; or, with a `kind`, on many pictures, videos, sightings or frames."""

    key: str
    tag: str
    at: datetime | None = None
    name: str = ""
    media_id: str = ""
    frame_count: int = 0
    support: list[int] | None = None
    kind: str | None = None
    images: list[str] = []
    many_stretches: list[Stretch] = []
    replaces: int = 0

    @property
    def stretches(self) -> list[Stretch]:
        return self.many_stretches if self.kind else [(self.media_id, self.support)]

    def __str__(self) -> str:
        if self.kind is None:
            return f"{self.tag} on {'' if self.support else 'all '}{self.frame_count:,} scored frames of {self.name}"
        replaces = f", which would replace {plural(self.replaces, 'earlier answer')}" if self.replaces else ""
        return f"{self.tag} on {plural(len(self.images) + len(self.stretches), self.kind)}{replaces}"


def unconfirmed_tags(survey: Survey) -> list[UnconfirmedTag]:
    keys = sorted(key for key in survey.store.list_keys() if key.startswith(KEY_PREFIX))
    return [UnconfirmedTag.model_validate(stored) for stored in map(survey.store.get, keys) if stored]


def settle(survey: Survey, waiting: UnconfirmedTag, *, confirm: bool, by: str | None = None) -> int:
    """Returns how many verdicts that made. A tag on a video that is no longer in the survey waits on."""
    sources = {source for source, _ in waiting.stretches}
    found = survey.videos.having(F.MEDIA_ID, sources, *frames.VIDEO_FACTS) if survey.videos else ()
    videos, made = {video[F.MEDIA_ID]: video for video in found}, 0
    if confirm:
        subjects: list[Subject] = [*map(ObjectId, waiting.images)]
        for source, support in (stretch for stretch in waiting.stretches if stretch[0] in videos):
            subjects.append(
                frame_moment(survey, videos[source], support[0])
                if support and waiting.kind == "frame"
                else span_moment(survey, videos[source], F.OutputFields(), support)
            )
        answers = [(one, MEANING[waiting.tag]) for one in _not_answered_since(survey, subjects, waiting.at)]
        made = record(survey, answers, by=by, via="tag").count
    if not confirm or sources <= videos.keys():
        survey.store.delete(waiting.key)
    return made


def _not_answered_since(
    survey: Survey, subjects: Sequence[Subject], tagged_at: datetime | None
) -> list[Subject]:
    holders = Holders(survey, subjects)
    times = (((holders.existing(one) or {}).get(F.VERDICT) or {}).get("at") for one in subjects)
    return [one for one, at in zip(subjects, times, strict=True) if not (at and tagged_at and at > tagged_at)]
