"""A set of described photos that a query can be compared with."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from fiftyone_mwd.errors import UnreadableMedia
from fiftyone_mwd.identity.cache import DescriptorCache
from fiftyone_mwd.identity.calibration import Probe
from fiftyone_mwd.identity.copies import copies_among
from fiftyone_mwd.identity.matcher import Matcher, Similarities
from fiftyone_mwd.identity.records import Photo, Unreadable
from fiftyone_mwd.identity.subject import Subject
from fiftyone_mwd.progress import OnProgress, Progress, counted

Mask = NDArray[np.bool_]


class Gallery:
    """`labels` holds each photo's place in `names`, or -1 if it has no name."""

    def __init__(
        self, photos: Iterable[Photo], matcher: Matcher, cache: DescriptorCache, report: OnProgress
    ) -> None:
        self._matcher, self.cache, self.report = matcher, cache, report
        self.subjects: list[Subject] = []
        self.unreadable: list[Unreadable] = []
        for photo in counted(photos, report, "Describing the catalogue", unit="photos"):
            with self._unless_unreadable(photo):
                subject = Subject(photo, cache)
                matcher.add(subject)
                subject.forget_pixels()
                self.subjects.append(subject)
        self.photos = tuple(subject.photo for subject in self.subjects)
        self.names = tuple(sorted({photo.individual for photo in self.photos if photo.individual}))
        label_of: dict[str | None, int] = {name: label for label, name in enumerate(self.names)}
        self.labels = np.array([label_of.get(photo.individual, -1) for photo in self.photos], np.intp)
        self.named: Mask = self.labels >= 0
        self._ids = np.array([photo.id for photo in self.photos], str)
        self._fingerprints = np.array([subject.fingerprint for subject in self.subjects], np.float32)

    def copies_of(self, query: Subject) -> Mask:
        """The query itself, and any copy of it."""
        if not self.subjects:
            return np.zeros(0, bool)
        return (self._ids == query.photo.id) | copies_among(self._fingerprints, query.fingerprint)

    def compare(self, query: Subject, among: Mask) -> tuple[NDArray[np.intp], Similarities] | None:
        """The places of the photos compared, never the query's copies, and the result; None if none is left."""
        allowed = among & ~self.copies_of(query)
        try:
            return (np.flatnonzero(allowed), self._matcher.compare(query, allowed)) if allowed.any() else None
        finally:
            query.forget_pixels()

    def compare_own(self, place: int, among: Mask) -> tuple[NDArray[np.intp], Similarities] | None:
        """As `compare`, for a photo of the gallery, whose file may have gone since it was described."""
        with self._unless_unreadable(self.photos[place]):
            return self.compare(self.subjects[place], among)
        return None

    def probe(self, place: int, among: Mask) -> tuple[NDArray[np.intp], Probe] | None:
        """A named photo tried against the named photos `among`, and their places."""
        if compared := self.compare_own(place, among & self.named):
            places, similarities = compared
            return places, Probe(int(self.labels[place]), similarities.cues[places], self.labels[places])
        return None

    @contextmanager
    def _unless_unreadable(self, photo: Photo) -> Iterator[None]:
        try:
            yield
        except UnreadableMedia as error:
            self.unreadable.append(Unreadable(photo, str(error)))
            self.report(
                Progress("Describing the catalogue", unit="photos", note=f"Left out {self.unreadable[-1]}")
            )
