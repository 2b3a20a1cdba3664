"""Which sample of the images dataset holds the verdict on a picture, a sighting or a video.

A sample holds one verdict, so a frame that speaks for itself and for some spans has a sample for each.
"""

from collections import defaultdict
from collections.abc import Collection

from bson import ObjectId

from fiftyone_mwd.media.content import frame_id
from fiftyone_mwd.resolver.answers import Answer
from fiftyone_mwd.survey.footage.moments import Moment, Subject
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.records import Image, Video
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Extra


class Holders:
    """Reads what it needs for these subjects in a few queries, however many they are."""

    def __init__(self, survey: Survey, subjects: Collection[Subject], *extra: Extra) -> None:
        self._survey, images = survey, survey.images.plus(*extra)
        moments = [subject for subject in subjects if isinstance(subject, Moment)]
        videos = survey.videos.only(Video.media_id).with_ids({moment.video_id for moment in moments})
        self._sources = {video.id: video.media_id for video in videos}
        self.named = {one.id: one for one in images.with_ids(s for s in subjects if isinstance(s, ObjectId))}
        frames = (image for image in self.named.values() if image.origin == "frame")
        pictures = {*map(self._picture, moments), *(frame.media_id for frame in frames)}
        spanned = {self._sources.get(moment.video_id, "") for moment in moments if moment.span}
        near = (*images.having(Image.media_id, pictures), *images.having(Image.source, spanned, Q.ON_A_SPAN))
        self._of_picture: dict[str, list[Image]] = defaultdict(list)
        self._held: dict[tuple, Image] = {}
        for image in {image.id: self.named.get(image.id, image) for image in near}.values():
            self._of_picture[image.media_id].append(image)
            if answer := image.answer:
                self._held[_key(image.media_id, image.source, answer)] = image

    def existing(self, subject: Subject) -> Image | None:
        """The sample with the verdict on this subject. A picture that was given by its sample may have none."""
        image = self.named.get(subject) if isinstance(subject, ObjectId) else None
        if image and (image.origin != "frame" or (image.label and image.scope == "frame")):
            return image
        return self._held.get(self._key(subject))

    def answer_on(self, subject: Subject) -> Answer | None:
        return holder.answer if (holder := self.existing(subject)) else None

    def affected_by(self, subject: Subject, label: str | None) -> Image | None:
        """A new verdict on a sample is about its picture alone, but withdrawing takes away whichever it shows."""
        if label is None and isinstance(subject, ObjectId):
            return self.named.get(subject)
        return self.existing(subject)

    def home(self, subject: Subject) -> Image | None:
        """The sample to put the verdict on: its holder, a free sample of its frame, or a new one."""
        if (holder := self.existing(subject)) or not (images := self._of_picture[self._picture(subject)]):
            return holder
        free = sorted((image for image in images if not image.label), key=lambda image: image.id != subject)
        home = free[0] if free else self._survey.images.add_copy(images[0], self._survey.score_fields())
        self._held[self._key(subject)] = home
        return home

    def _picture(self, subject: Subject) -> str:
        if isinstance(subject, Moment):
            return frame_id(self._sources.get(subject.video_id, ""), subject.seconds)
        return self.named[subject].media_id if subject in self.named else ""

    def _key(self, subject: Subject) -> tuple:
        if isinstance(subject, Moment):
            return _key(self._picture(subject), self._sources.get(subject.video_id, ""), subject)
        return (self._picture(subject),)


def _key(picture: str, source: str, about: Answer | Moment) -> tuple:
    if about.scope == "frame":
        return (picture,)
    return source, about.span if about.scope == "sighting" else None
