"""The moments of a video's sightings that show an animal unlike the rest. A baited camera's may last an hour."""

import hashlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from fiftyone_mwd.array_cache import Arrays
from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.content import frame_id
from fiftyone_mwd.media.info import Size
from fiftyone_mwd.resolver.answers import Box, Span
from fiftyone_mwd.scoring.unlike_frames import ALIKE, unlike_frames
from fiftyone_mwd.suggestions.crops import crop_corners
from fiftyone_mwd.survey.store.records import Video
from fiftyone_mwd.survey.store.scores import MAIN_SCORES
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.teaching.indexed_model import IndexedModel, indexed_model

_MOST_AT_ONCE, _SECONDS_WITHOUT_AN_INDEX = 40, 20
_FEWEST, _SECONDS_FOR_EACH = 4, 3
"""Before a moving camera every frame is new, and more cards would take longer than watching it."""
_KEPT_AS = "unlike-"


class UnlikeMoment(NamedTuple):
    seconds: float
    box: Box | None = None
    """Round what is new."""


class UnlikeMoments:
    """A video's are kept beside its index, so that they stay the same while a person works through them."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self.seconds_searched = 0.0
        """Of the footage for which none were kept."""

    def of(
        self,
        video: Video,
        spans: Sequence[Span],
        best_seconds: Collection[float],
        answered_seconds: Collection[float],
    ) -> list[UnlikeMoment]:
        """In order of time. Nothing is taken for new that is like a best frame, or a frame that has its answer."""
        model = self._model
        if model is None or not len(model.index.seconds(video.media_id)):
            return self._evenly(video, spans, best_seconds)
        basis = repr((str(video.scores().run), model.threshold, ALIKE, spans, sorted(best_seconds)))
        kept, key = model.index.derived(video.media_id), _KEPT_AS + hashlib.sha256(basis.encode()).hexdigest()
        found = kept.read(key)
        if found is None or not _still_holds(found, set(answered_seconds)):
            found = _search(model, video, spans, best_seconds, answered_seconds)
            self.seconds_searched += video.duration
            kept.remove(old for old in kept.keys() if old.startswith(_KEPT_AS))  # noqa: SIM118
            kept.write(key, found)
        return sorted(map(UnlikeMoment, found["seconds"].tolist(), map(tuple, found["boxes"].tolist())))

    @cached_property
    def _model(self) -> IndexedModel | None:
        with suppress(MwdError):
            return indexed_model(self._survey)
        return None

    def _evenly(self, video: Video, spans: Sequence[Span], best: Collection[float]) -> list[UnlikeMoment]:
        """With no index to tell them apart, the best frame of every so many seconds."""
        long = [span for span in spans if span[1] - span[0] > _SECONDS_WITHOUT_AN_INDEX]
        curve = zip(*self._survey.videos.curve(video.id, MAIN_SCORES), strict=True) if long else ()
        frames = (frame for frame in curve if any(start <= frame[0] <= end for start, end in long))
        taken = {seconds // _SECONDS_WITHOUT_AN_INDEX for seconds in best}
        return [
            UnlikeMoment(max(own, key=lambda frame: frame[1])[0])
            for stretch, own in groupby(frames, lambda frame: frame[0] // _SECONDS_WITHOUT_AN_INDEX)
            if stretch not in taken
        ]


def _still_holds(found: Arrays, answered: set[float]) -> bool:
    """Not if an answer that it relied on has been taken back, or if it was cut short and all of it is answered."""
    is_used_up = len(found["seconds"]) == _MOST_AT_ONCE and answered.issuperset(found["seconds"].tolist())
    return answered.issuperset(found["answered"].tolist()) and not is_used_up


def _search(
    model: IndexedModel,
    video: Video,
    spans: Sequence[Span],
    best: Collection[float],
    answered: Collection[float],
) -> Arrays:
    frames = unlike_frames(
        model.index.frames(video.media_id),
        model.head,
        model.threshold,
        within=spans,
        shown_seconds={*best, *answered},
        most=min(
            _MOST_AT_ONCE, max(_FEWEST, round(sum(end - start for start, end in spans) / _SECONDS_FOR_EACH))
        ),
    )
    by_key = {frame_id(video.media_id, frame.seconds): frame for frame in frames}
    boxes = {
        by_key[key].seconds: box_round(np.equal(members, by_key[key].group), video.size)
        for keys, described in model.index.pictures(by_key)
        for key, members in zip(keys, described.members, strict=True)
    }
    return {
        "seconds": np.array(list(boxes), float),
        "boxes": np.array(list(boxes.values()), float).reshape(-1, 4).round(4),
        "answered": np.array(sorted(answered), float),
    }


def box_round(heatmap: np.ndarray, size: Size) -> Box:
    left, top, right, bottom = crop_corners(heatmap.astype(np.float32), size)
    return left, top, right - left, bottom - top
