"""The `import_detections` verb: another detector's boxes, as pictures to review and regions to blur."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import fiftyone as fo
import numpy as np
from bson import ObjectId

from fiftyone_mwd.errors import MwdError, plural, some_of
from fiftyone_mwd.exports.megadetector_reader import (
    Detection,
    DetectorEntry,
    DetectorOutput,
    read_megadetector,
)
from fiftyone_mwd.files import Folder
from fiftyone_mwd.media.info import frame_number
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey.footage.connection import is_connected
from fiftyone_mwd.survey.footage.moments import Subject, frame_moment
from fiftyone_mwd.survey.footage.preparing import prepare
from fiftyone_mwd.survey.footage.pulling import connected_samples
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.columns import declare, schema_of
from fiftyone_mwd.survey.store.datasets import Samples, as_collection
from fiftyone_mwd.survey.store.records import DETECTED, File, Image, Video
from fiftyone_mwd.survey.store.selection import everything
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import run_apart

DEFAULT_CONFIDENCE, DEFAULT_PER_VIDEO = 0.2, 10
_NOT_ANIMALS = ("empty", "person", "vehicle")


@dataclass
class DetectionsResult:
    sample_ids: list[str] = field(default_factory=list)
    """The pictures that got boxes, in the images dataset."""
    boxes: int = 0
    unmatched: list[str] = field(default_factory=list)
    """Files in the JSON that the survey lacks."""
    skipped: Counter[str] = field(default_factory=Counter)

    def __str__(self) -> str:
        sentences = [
            f"Put {plural(self.boxes, 'box', 'boxes')} on {plural(len(self.sample_ids), 'picture')}."
        ]
        if self.unmatched:
            sentences.append(
                f"{plural(len(self.unmatched), 'file')} not in the survey: {some_of(self.unmatched)}."
            )
        return " ".join(
            [*sentences, *(f"Skipped {n:,} {reason}." for reason, n in self.skipped.items() if n)]
        )


def import_detections(
    samples: Samples,
    source: Folder,
    *,
    min_confidence: float = DEFAULT_CONFIDENCE,
    per_video: int = DEFAULT_PER_VIDEO,
    categories: Collection[str] | None = None,
    root: Folder | None = None,
    progress: OnProgress = silent,
) -> DetectionsResult:
    """Puts the boxes of a MegaDetector batch JSON in `mwd_detected`, in place of any earlier ones of those files.

    Up to `per_video` frames are pulled from each video. `categories` are by default all but people and vehicles.
    `root` is the folder that the JSON's paths start from; it is needed only where they fit several files.
    """
    if not 0 <= min_confidence <= 1:
        raise MwdError(f"min_confidence must lie between 0 and 1, not {min_confidence!r}")
    if per_video < 1:
        raise MwdError(f"per_video must be 1 or more, not {per_video!r}")
    batch, collection = read_megadetector(Path(source).expanduser()), as_collection(samples)
    wanted, result = _category_ids(batch, categories), DetectionsResult()
    survey, within = prepare(collection, progress)
    entries, chosen = _matched(survey, batch, root, result), within or everything(survey)
    boxes: dict[Subject, list[Detection]] = {}
    sources = []
    listed = Selection(*([key for key in ids if key in entries] for ids in (chosen.videos, chosen.images)))
    for file in [*survey.videos.within(listed), *survey.images.within(listed)]:
        entry = entries[file.id]
        if entry.detections is None or not file.is_readable:
            result.skipped["files that the detector or we could not read"] += 1
            continue
        sources.append(file.media_id)
        found = [d for d in entry.detections if d.category in wanted and d.conf >= min_confidence]
        found = [detection for detection in found if min(detection.bbox[2:]) > 0]
        if found and isinstance(file, Video):
            boxes |= _by_frame(survey, file, entry, found, per_video, result)
        elif found:
            boxes[file.id] = found
    _store(survey, boxes, sources, batch, result, progress)
    return result


def _category_ids(batch: DetectorOutput, categories: Collection[str] | None) -> set[str]:
    names = {key: name.lower() for key, name in batch.detection_categories.items()}
    if not categories:
        return {key for key, name in names.items() if name not in _NOT_ANIMALS}
    asked = {name.lower() for name in ([categories] if isinstance(categories, str) else categories)}
    if unknown := asked - set(names.values()):
        raise MwdError(f"The JSON has no category {min(unknown)!r}. It has {', '.join(names.values())}.")
    return {key for key, name in names.items() if name in asked}


def _parts(path: str) -> tuple[str, ...]:
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", path))
    return tuple(part for part in parts if part not in ("", "."))


def _matched(
    survey: Survey, batch: DetectorOutput, root: Folder | None, result: DetectionsResult
) -> dict[ObjectId, DetectorEntry]:
    """A name fits the file whose path ends with it."""
    ending_in: dict[tuple[str, ...], set[ObjectId]] = defaultdict(set)
    start = _parts(os.path.normpath(Path(root).expanduser().absolute())) if root else ()
    names = [start + _parts(entry.file) for entry in batch.images]
    lengths = set(map(len, names))
    for file in survey.files(Q.ORIGINALS & Q.NOT_REPLACED, File.filepath, File.paths):
        for parts in map(_parts, file.all_paths):
            for length in lengths:
                ending_in[parts[-length:]].add(file.id)
    entries: dict[ObjectId, DetectorEntry] = {}
    for entry, name in zip(batch.images, names, strict=True):
        ids = ending_in.get(name, set())
        if len(ids) > 1:
            raise MwdError(
                f"{entry.file} fits {len(ids)} files of the survey. Give the root: the folder that the detector ran on."
            )
        if not ids:
            result.unmatched.append(entry.file)
        elif min(ids) not in entries or len(entry.detections or ()) > len(entries[min(ids)].detections or ()):
            entries[min(ids)] = entry
    if not entries:
        raise MwdError(
            f"None of the JSON's files is in {survey.name} ({some_of(result.unmatched) or 'it lists none'}). "
            "Add their folder first. Their paths must be relative."
        )
    return entries


def _by_frame(
    survey: Survey,
    video: Video,
    entry: DetectorEntry,
    found: Sequence[Detection],
    most: int,
    result: DetectionsResult,
) -> dict[Subject, list[Detection]]:
    """Of too many frames, the surest in each of `most` equal parts, so that they are not all of one moment."""
    rate = video.frame_rate
    their_rate = entry.frame_rate if entry.frame_rate and entry.frame_rate > 0 else rate
    by_number, times = defaultdict(list), _uneven_times(survey, video, found)
    for detection in found:
        if detection.frame_number is None:
            raise MwdError(f"{entry.file} is a video, and one of its detections has no frame_number")
        # Detectors often round the rate, which must not shift their frames.
        exact = abs(their_rate / rate - 1) < 0.01
        number = (
            detection.frame_number + 1 if exact else frame_number(detection.frame_number / their_rate, rate)
        )
        if detection.mwd_seconds is not None:
            number = frame_number(detection.mwd_seconds, rate)
        elif times:
            number = frame_number(times[min(detection.frame_number, len(times) - 1)], rate)
        by_number[number].append(detection)
    parts = np.array_split(sorted(by_number), min(most, len(by_number)))
    numbers = [max(part.tolist(), key=lambda n: max(d.conf for d in by_number[n])) for part in parts]
    result.skipped[f"frames beyond {most} a video"] += len(by_number) - len(numbers)
    return {frame_moment(survey, video, number): by_number[number] for number in numbers}


def _uneven_times(survey: Survey, video: Video, found: Sequence[Detection]) -> list[float]:
    """Each frame's time, if the rate varies: MegaDetector counts decoded frames, and the player goes by the clock."""
    if all(one.mwd_seconds is not None for one in found) or not is_connected(survey, video):
        return []
    (times,) = run_apart(tasks.frame_times, video.path)
    return times if any(video.number_at(time) != number for number, time in enumerate(times, 1)) else []


def _store(
    survey: Survey,
    boxes: dict[Subject, list[Detection]],
    sources: Sequence[str],
    batch: DetectorOutput,
    result: DetectionsResult,
    report: OnProgress,
) -> None:
    ids, images = connected_samples(survey, boxes, report), survey.images
    result.skipped["frames of videos that are not connected"] += len(boxes) - len(ids)
    images.dataset.reload()
    declare(images.dataset, schema_of([DETECTED]))
    earlier = {image.id for image in images.only().having(Image.source, sources, Q.has(DETECTED))}
    labels = {
        sample_id: [
            fo.Detection(
                label=batch.detection_categories[d.category], bounding_box=list(d.bbox), confidence=d.conf
            )
            for d in boxes[subject]
        ]
        for subject, sample_id in ids.items()
    }
    detected = {sample_id: fo.Detections(detections=own) for sample_id, own in labels.items()}
    images.set(DETECTED, dict.fromkeys(earlier) | detected)
    result.sample_ids, result.boxes = list(map(str, labels)), sum(map(len, labels.values()))
