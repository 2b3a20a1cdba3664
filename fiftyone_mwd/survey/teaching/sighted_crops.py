"""The crops that stand for each sighting, and for each other picture with an animal."""

import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from bson import ObjectId
from fiftyone.core.utils import iter_batches
from sklearn.preprocessing import normalize

from fiftyone_mwd.media.content import frame_id
from fiftyone_mwd.media.drawing import smooth_heatmap
from fiftyone_mwd.model.head import Floats
from fiftyone_mwd.progress import OnProgress, counted, silent
from fiftyone_mwd.resolver.answers import Span
from fiftyone_mwd.suggestions.crop_vectors import Crop, CropVectors
from fiftyone_mwd.suggestions.crops import WHOLE, best_frames, crop_corners
from fiftyone_mwd.survey.footage.connection import connected
from fiftyone_mwd.survey.footage.pictures import picture_paths
from fiftyone_mwd.survey.footage.places import deployments_of
from fiftyone_mwd.survey.footage.pulling import pulling
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.records import Image, Video
from fiftyone_mwd.survey.store.scores import ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.thresholds import Thresholds
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import run_all

_HEATMAPS_AT_ONCE = 1000


@dataclass(frozen=True, eq=False)
class Sighted:
    """A sighting in a video, or an image."""

    file: Video | Image
    crops: dict[float, Crop]
    """By the time of each frame, the best first."""
    span: Span

    @property
    def source(self) -> str:
        return self.file.source_key if isinstance(self.file, Image) else self.file.media_id

    @property
    def seconds(self) -> float:
        return next(iter(self.crops))

    def holds(self, seconds: float) -> bool:
        return self.span[0] <= seconds <= self.span[1]

    def vector(self, vectors: CropVectors) -> Floats | None:
        """From those of its crops that have one."""
        kept = [vectors.kept(crop, of_any_part=True) for crop in self.crops.values()]
        known = [vector for vector in kept if vector is not None]
        return normalize(np.mean(known, 0, keepdims=True))[0] if known else None


def sighted_in(
    survey: Survey, fields: ScoreFields, sources: Collection[str] | None, report: OnProgress
) -> list[Sighted]:
    """In the files with these media ids, or in all."""
    table, query = survey.videos.plus(fields.sightings), Q.with_sightings(fields) & Q.NOT_REPLACED
    videos = list(table.find(query) if sources is None else table.having(Video.media_id, sources, query))
    there, places = set(connected(survey, videos)), deployments_of(survey)
    of_videos = {
        video.media_id: [
            one
            for one in _sightings(survey, video, fields, is_connected=video in there)
            if places.of(video.media_id).counts(*one.span)
        ]
        for video in counted(videos, report, "Choosing the best frames", unit="videos")
    }
    images = [
        one
        for one in _images(survey, fields, sources)
        if not any(sighting.holds(one.seconds) for sighting in of_videos.get(one.source, ()))
    ]
    return [*(one for own in of_videos.values() for one in own), *images]


def compute_vectors(survey: Survey, sighted: Sequence[Sighted], vectors: CropVectors) -> Iterator[Crop]:
    """For the crops that lack one, and whose picture can be had. Frames that are pulled only for this are not kept."""
    scratch = survey.work.cache / "frames-to-crop"
    shutil.rmtree(scratch, ignore_errors=True)  # what a killed run has left
    images = picture_paths(survey, [one.file for one in sighted if isinstance(one.file, Image)])
    paths: dict[Crop, Path] = {}
    pulls: dict[Video, list[tasks.Pull]] = defaultdict(list)
    for one in sighted:
        for seconds, crop in one.crops.items():
            if vectors.kept(crop) is not None:
                continue
            if isinstance(one.file, Image):
                paths |= {crop: images[one.file.id]} if one.file.id in images else {}
                continue
            paths[crop] = survey.work.frame(one.source, seconds)
            if not paths[crop].exists():
                paths[crop] = paths[crop] if seconds == one.seconds else scratch / f"{crop.media_id}.jpg"
                pulls[one.file].append(tasks.Pull(seconds, paths[crop]))
    try:
        work = [(video.id, pulling(video, pulls[video])) for video in connected(survey, list(pulls))]
        list(run_all(work, silent, "Pulling frames"))
        yield from vectors.compute(paths.items())
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _sightings(survey: Survey, video: Video, fields: ScoreFields, *, is_connected: bool) -> Iterator[Sighted]:
    """Without the video, a frame that we have kept stands in for a best frame that we have not."""
    kept, taken = survey.work.pulled_seconds(video.media_id), set()
    for sighting in (one for one in video.scores(fields).sightings if not one.is_superseded):
        frames = survey.videos.scored_frames(video.id, fields, between=sighting.support)
        middle = video.seconds_of(sum(sighting.support) // 2)  # a drawn one may hold no scored frame
        scores = {frame.seconds: frame.probability for frame in frames} or {middle: 0.0}
        at_hand = [] if is_connected else [seconds for seconds in scores if round(seconds, 6) in kept]
        best = max(at_hand or scores, key=lambda time: (time == sighting.best_seconds, scores[time]))
        if best in taken:
            continue
        taken.add(best)
        times = best_frames(scores, best)
        chosen = survey.videos.scored_frames(
            video.id, fields, numbers=map(video.number_at, times), heatmaps=True
        )
        corners = {
            frame.seconds: crop_corners(smooth_heatmap(frame.heatmap, video.size), video.size)
            for frame in chosen
        }
        crops = {time: Crop(frame_id(video.media_id, time), corners.get(time, WHOLE)) for time in times}
        ends = [*map(video.seconds_of, sighting.support), *scores]
        yield Sighted(video, crops, (min(ends), max(ends)))


def _images(survey: Survey, fields: ScoreFields, sources: Collection[str] | None) -> Iterator[Sighted]:
    """Stills in which the model sees an animal, and pictures in which a person does."""
    by_the_model = Q.STILLS & Thresholds(survey, fields).query(sighted=True)
    by_a_person = Q.marked("present") & ~Q.equal(f"{Image.verdict.name}.elsewhere", True)
    query = Q.REAL & Q.READABLE & Q.NOT_REPLACED & (by_the_model | by_a_person)
    table = survey.images
    found = table.find(query) if sources is None else table.having(Image.source, sources, query)
    images: dict[ObjectId, Image] = {one.id: one for one in {one.media_id: one for one in found}.values()}
    for some in iter_batches(images, _HEATMAPS_AT_ONCE):
        for scored in table.only(fields.heatmap).with_ids(some):
            image, heatmap = images[scored.id], scored.scores(fields).heatmap
            crop = Crop(image.media_id, WHOLE if heatmap is None else crop_corners(heatmap, image.size))
            yield Sighted(image, {image.seconds: crop}, (image.seconds, image.seconds))
