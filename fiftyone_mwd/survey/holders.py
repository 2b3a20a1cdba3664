"""Which sample of the images dataset holds the verdict on a picture, a sighting or a video.

A sample holds one verdict, so a frame that speaks for itself and for some spans has a sample for each.
"""

from collections import defaultdict
from collections.abc import Sequence

from bson import ObjectId

from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.frames import frame_id
from fiftyone_mwd.survey.outcomes import label_of, scope_of
from fiftyone_mwd.survey.pulling import Moment
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document

Subject = ObjectId | Moment
"""The picture of a sample in the images dataset, or a frame, sighting or video."""

_FACTS = (F.MEDIA_ID, F.SOURCE, F.SECONDS, F.ORIGIN, F.VERDICT, F.OutputFields().prob, F.OutputFields().run)
_PEOPLES = (F.VERDICT, F.HISTORY, F.REGIONS, F.SPLIT, F.CANDIDATE)


class Holders:
    """Reads what it needs for these subjects in a few queries, however many they are."""

    def __init__(self, survey: Survey, subjects: Sequence[Subject]) -> None:
        self._survey = survey
        moments = [subject for subject in subjects if isinstance(subject, Moment)]
        videos = survey.videos.with_ids({m.video_id for m in moments}, F.MEDIA_ID) if survey.videos else []
        self._sources = {video["_id"]: video[F.MEDIA_ID] for video in videos}
        named = survey.images.with_ids((s for s in subjects if isinstance(s, ObjectId)), *_FACTS)
        self.named = {sample["_id"]: sample for sample in named}
        self._of_picture: dict[str, list[Document]] = defaultdict(list)
        self._held: dict[tuple, Document] = {}
        self._taken: set[ObjectId] = set()
        pictures = {
            *map(self._picture, moments),
            *(s[F.MEDIA_ID] for s in named if s.get(F.ORIGIN) == "frame"),
        }
        for sample in survey.images.having(F.MEDIA_ID, pictures, *_FACTS):
            self._of_picture[sample[F.MEDIA_ID]].append(sample)
            if label_of(sample):
                self._held[_key_of(sample)] = sample
        spanned = {self._sources.get(moment.video_id) for moment in moments if moment.span}
        for sample in survey.images.having(F.SOURCE, filter(None, spanned), *_FACTS):
            if label_of(sample) and scope_of(sample) != "frame":
                self._held[_key_of(sample)] = sample

    def existing(self, subject: Subject) -> Document | None:
        """The sample with the verdict on this subject. A picture that was given by its sample may have none."""
        sample = self.named.get(subject) if isinstance(subject, ObjectId) else None
        if sample and (sample.get(F.ORIGIN) != "frame" or (label_of(sample) and scope_of(sample) == "frame")):
            return sample
        return self._held.get(self._key(subject))

    def home(self, subject: Subject) -> Document | None:
        """The sample to put the verdict on: its holder, a free sample of its frame, or a new one."""
        if holder := self.existing(subject):
            return holder
        samples = self._of_picture[self._picture(subject)]
        if not samples:
            return None
        free = [s for s in samples if not label_of(s) and s["_id"] not in self._taken]
        home = min(free, key=lambda s: s["_id"] != subject) if free else self._copy_of(samples[0])
        self._taken.add(home["_id"])
        self._held[self._key(subject)] = home
        return home

    def _picture(self, subject: Subject) -> str:
        if isinstance(subject, Moment):
            return frame_id(self._sources.get(subject.video_id, ""), subject.seconds)
        return self.named.get(subject, {}).get(F.MEDIA_ID, "")

    def _key(self, subject: Subject) -> tuple:
        if not isinstance(subject, Moment) or subject.span is None:
            return (self._picture(subject),)
        return self._sources.get(subject.video_id), subject.span if subject.scope == "sighting" else None

    def _copy_of(self, sample: Document) -> Document:
        """Of the picture and its scores, without anybody's work on it."""
        outputs = [F.OutputFields(field) for field in self._survey.outputs()]
        scores = [
            name for fields in outputs for name in (fields.prob, fields.peak, fields.heatmap, fields.run)
        ]
        facts = ["filepath", "metadata", *(F.IMAGE_SCHEMA.keys() - set(_PEOPLES)), *scores]
        (copy,) = self._survey.images.with_ids([sample["_id"]], *facts)
        for label in filter(None, (copy.get(name) for name in (F.LOCATION, *(f.heatmap for f in outputs)))):
            label |= {"_id": ObjectId(), "tags": []}
        copy["_id"] = ObjectId()
        self._survey.images.insert([copy])
        return copy


def _key_of(holder: Document) -> tuple:
    verdict, scope = holder[F.VERDICT], scope_of(holder)
    if scope == "frame":
        return (holder[F.MEDIA_ID],)
    return holder[F.SOURCE], (
        verdict["start_seconds"],
        verdict["end_seconds"],
    ) if scope == "sighting" else None
