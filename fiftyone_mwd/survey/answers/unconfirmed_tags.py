"""Tags that wait for a person's word. With nothing selected, the App's tagger tags everything in view."""

from datetime import datetime

from bson import ObjectId
from pydantic import BaseModel

from fiftyone_mwd.errors import plural
from fiftyone_mwd.survey.answers.holders import Holders
from fiftyone_mwd.survey.answers.tag_finding import MEANING, subject_of
from fiftyone_mwd.survey.answers.verdicts import record
from fiftyone_mwd.survey.footage.moments import Subject
from fiftyone_mwd.survey.store.columns import now
from fiftyone_mwd.survey.store.survey import Survey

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
    return list(survey.read_all(KEY_PREFIX, UnconfirmedTag).values())


def settle(survey: Survey, waiting: UnconfirmedTag, *, confirm: bool, by: str | None = None) -> int:
    """Returns how many verdicts that made. A tag on a video that is no longer in the survey waits on."""
    sources = {source for source, _ in waiting.stretches}
    videos, made = survey.videos.by_media_id(sources), 0
    if confirm:
        subjects: list[Subject] = [*map(ObjectId, waiting.images)]
        parts = ((videos[source], support) for source, support in waiting.stretches if source in videos)
        subjects += [subject_of(survey, video, waiting.kind, support) for video, support in parts]
        holders, tagged_at = Holders(survey, subjects), waiting.at or now()
        unanswered = (s for s in subjects if not ((said := holders.answer_on(s)) and said.at > tagged_at))
        made = record(survey, [(one, MEANING[waiting.tag]) for one in unanswered], by=by, via="tag").count
    if not confirm or sources <= videos.keys():
        survey.settings.delete(waiting.key)
    return made
