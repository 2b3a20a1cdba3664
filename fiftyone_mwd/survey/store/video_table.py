"""The videos dataset, with the scores of its frames."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import fiftyone as fo
import numpy as np
from bson import ObjectId
from fiftyone.core.frame import Frame as LoadedFrame
from pymongo import DeleteOne, InsertOne, UpdateMany, UpdateOne

from fiftyone_mwd.deployments.chapters import seconds_before
from fiftyone_mwd.media.discovery import chapter_of, recording_name
from fiftyone_mwd.scoring.records import FileScores
from fiftyone_mwd.scoring.sightings import stretches
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.columns import Document, now
from fiftyone_mwd.survey.store.internals import dataset_id
from fiftyone_mwd.survey.store.labels import heatmap_document, heatmap_in, heatmap_maps
from fiftyone_mwd.survey.store.records import Image, Video
from fiftyone_mwd.survey.store.scores import FRAME_SCORES, PEAK_DECIMALS, ScoreFields, stored_probability
from fiftyone_mwd.survey.store.table import Table, journalled

_SECONDS = Image.seconds.name
_FRAMES_PER_STEP = 500
_BOOKKEEPING = {"_id", "_sample_id", "_dataset_id", "frame_number", "created_at", "last_modified_at"}


class ScoredFrame(NamedTuple):
    number: int
    seconds: float
    probability: float
    peak: Any
    heatmap: Any
    """These two are None unless they were asked for."""


class VideoTable(Table[Video]):
    def __init__(self, dataset: fo.Dataset | None) -> None:
        super().__init__(dataset, Video)

    @property
    def frames(self) -> Any:
        return self.dataset._frame_collection

    def scored_frames(
        self,
        video_id: ObjectId,
        fields: ScoreFields,
        *,
        between: Sequence[int] | None = None,
        numbers: Iterable[int] | None = None,
        peaks: bool = False,
        heatmaps: bool = False,
    ) -> list[ScoredFrame]:
        """In order. `between` holds the first and last frame number."""
        prob, peak, heatmap = fields.prob, fields.peak, fields.heatmap
        where: Document = {"_sample_id": video_id, prob: {"$ne": None}}
        if between:
            where["frame_number"] = {"$gte": between[0], "$lte": between[1]}
        if numbers is not None:
            where["frame_number"] = {"$in": list(numbers)}
        wanted = dict.fromkeys(["frame_number", _SECONDS, prob, *[peak] * peaks, *[heatmap] * heatmaps], 1)
        return [
            ScoredFrame(
                f["frame_number"],
                f[_SECONDS],
                f[prob],
                f.get(peak),
                heatmap_in(f[heatmap]) if heatmap in f else None,
            )
            for f in self.frames.find(where, wanted | {"_id": 0}).sort("frame_number")
        ]

    def curve(self, video_id: ObjectId, fields: ScoreFields) -> tuple[list[float], list[float]]:
        """Just the times and the probabilities, which a whole season is read for."""
        prob = fields.prob
        where = {"_sample_id": video_id, prob: {"$ne": None}}
        found = self.frames.find(where, {"_id": 0, _SECONDS: 1, prob: 1})
        frames = list(found.sort("frame_number"))
        return [frame[_SECONDS] for frame in frames], [frame[prob] for frame in frames]

    def scored_seconds(self, video_id: ObjectId, number: int) -> float | None:
        """A frame's exact time, if any model has scored it."""
        frame = self.frames.find_one({"_sample_id": video_id, "frame_number": number}, [_SECONDS])
        return frame and frame.get(_SECONDS)

    def replace_scores(self, video: Video, scores: FileScores, fields: ScoreFields) -> None:
        """Other fields, and frames that have any, stay. Tags on the old heatmaps move to the nearest new ones."""
        numbers, maps = video.numbers_at(scores.seconds), heatmap_maps(scores.heatmaps)
        values: dict[str, list[Any]] = {
            fields.prob: list(map(stored_probability, scores.probabilities.tolist())),
            fields.peak: scores.peaks.astype(float).round(PEAK_DECIMALS).tolist(),
            fields.duration: frame_durations(
                scores.seconds, video.duration if scores.status == "done" else 0
            ),
            _SECONDS: scores.seconds.tolist(),
        }
        where = {"_sample_id": video.id}
        scored = self.frames.distinct("frame_number", where | {fields.heatmap_id: {"$exists": True}})
        if numbers and sorted(scored) == numbers:
            steps = _steps_on_the_same_frames(where, numbers, values | {f"{fields.heatmap}.map": maps})
        else:
            steps = self._steps_to_other_frames(where, numbers, values, maps, fields)
        if steps:
            # Or a database that restarts unnoticed could lose the frames, and keep the run key written after them.
            journalled(self.frames).bulk_write(steps, ordered=False)
        stored = partial(self.frames.distinct, "frame_number", where)
        LoadedFrame._sync_docs_for_sample(self.frames.name, video.id, stored, hard=True)

    def set_on_frames(self, video_id: ObjectId, name: str, by_number: Mapping[int, Any]) -> None:
        """On frames that are stored already."""
        where = {"_sample_id": video_id}
        steps = [
            UpdateOne(where | {"frame_number": n}, {"$set": {name: one}}) for n, one in by_number.items()
        ]
        self.frames.bulk_write(steps, ordered=False)
        LoadedFrame._reload_docs(self.frames.name, hard=True)

    def clear_on_frames(self, name: str) -> None:
        self.frames.update_many(Q.has(name).where, {"$unset": {name: ""}})
        LoadedFrame._reload_docs(self.frames.name, hard=True)

    def _steps_to_other_frames(
        self,
        where: Document,
        numbers: list[int],
        values: dict[str, list[Any]],
        maps: list[bytes],
        fields: ScoreFields,
    ) -> list[Any]:
        stamp, owned = now(), [*fields.schema(FRAME_SCORES), fields.species_heatmap]
        old = {frame["frame_number"]: frame for frame in self.frames.find(where)}
        tags: dict[int, list[str]] = defaultdict(list)
        for frame in old.values() if numbers else ():
            if tagged := (frame.get(fields.heatmap) or {}).get("tags"):
                nearest = int(np.abs(np.subtract(values[_SECONDS], frame[_SECONDS])).argmin())
                tags[nearest] += [tag for tag in tagged if tag not in tags[nearest]]
        steps: list[Any] = []
        for frame in (old[n] for n in old.keys() - numbers if old[n].get(fields.prob) is not None):
            is_ours = not {n for n in frame if frame[n] is not None}.difference(
                owned, [_SECONDS], _BOOKKEEPING
            )
            key = {"_id": frame["_id"]}
            steps.append(DeleteOne(key) if is_ours else UpdateOne(key, {"$unset": dict.fromkeys(owned)}))
        born = {"_dataset_id": dataset_id(self.dataset), "created_at": stamp}
        for index, number in enumerate(numbers):
            key, own = (
                where | {"frame_number": number},
                {name: column[index] for name, column in values.items()},
            )
            own |= {
                fields.heatmap: heatmap_document(maps[index], tags.get(index, ())),
                "last_modified_at": stamp,
            }
            steps.append(UpdateOne(key, {"$set": own}) if number in old else InsertOne(key | born | own))
        return steps

    def join_chapters(self) -> None:
        """Lays the chapters of each recording end to end, as one deployment. It keeps the name that it has."""
        recordings = defaultdict(list)
        for video in self.find(Q.READABLE):
            number = None if video.is_replaced else chapter_of(video.path)
            recordings[recording_name(video.path) if number else video.media_id].append((number or 1, video))
        for chapters in recordings.values():
            chapters.sort(key=lambda chapter: chapter[0])
            name = next((one.deployment for _, one in chapters if one.deployment), chapters[0][1].media_id)
            lengths = {number: video.duration for number, video in chapters}
            for number, video in chapters:
                video.deployment, video.deployment_seconds = name, round(seconds_before(number, lengths), 6)
        self.save(video for chapters in recordings.values() for _, video in chapters)


def _steps_on_the_same_frames(where: Document, numbers: list[int], values: dict[str, list[Any]]) -> list[Any]:
    """As after a round. Each frame picks its own values from lists, which is several times faster than a step each."""
    steps = []
    for start in range(0, len(numbers), _FRAMES_PER_STEP):
        some = slice(start, start + _FRAMES_PER_STEP)
        place = {"$indexOfArray": [{"$literal": numbers[some]}, "$frame_number"]}
        picks = {
            name: {"$arrayElemAt": [{"$literal": column[some]}, place]} for name, column in values.items()
        }
        frames = where | {"frame_number": {"$in": numbers[some]}}
        steps.append(UpdateMany(frames, [{"$set": picks | {"last_modified_at": now()}}]))
    return steps


def frame_durations(seconds: np.ndarray, end_seconds: float) -> list[float]:
    """How long each scored frame stands for. The last reaches to `end_seconds`, if that is later."""
    if not len(seconds):
        return []
    return np.diff(stretches(seconds)[:, 0], append=max(end_seconds, seconds[-1])).round(4).tolist()
