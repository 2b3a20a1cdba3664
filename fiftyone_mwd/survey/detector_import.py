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
from fiftyone_mwd.exports.megadetector_reader import Detection, DetectorOutput, Entry, read_megadetector
from fiftyone_mwd.media.info import frame_number
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey import describing, frames
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.pulling import Moment, frame_moment, samples_for
from fiftyone_mwd.survey.queues import connected
from fiftyone_mwd.survey.selection import select
from fiftyone_mwd.survey.survey import Folder, Samples, Survey, as_collection
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.workers import tasks
from fiftyone_mwd.workers.pool import run_apart

DEFAULT_CONFIDENCE, DEFAULT_PER_VIDEO = 0.2, 10
_SCHEMA: F.Schema = {
    F.DETECTED: (
        fo.EmbeddedDocumentField,
        {"embedded_doc_type": fo.Detections, "description": "Another detector's boxes; never a verdict"},
    )
}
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
    wanted, survey, result = _category_ids(batch, categories), Survey.of(collection), DetectionsResult()
    entries = _matched(survey, batch, root, result)
    chosen = select(survey, collection)
    boxes: dict[ObjectId | Moment, list[Detection]] = {}
    sources = []
    for table, ids in ((survey.videos, chosen.videos), (survey.images, chosen.images)):
        if table is None:
            continue
        ids = [sample_id for sample_id in ids if sample_id in entries]
        describing.describe(survey, table, ids, previews=True, report=progress)
        for sample in table.with_ids(ids, *frames.VIDEO_FACTS):
            entry = entries[sample["_id"]]
            if entry.detections is None or sample.get(F.BROWSER_READY) is None:
                result.skipped["files that the detector or we could not read"] += 1
                continue
            sources.append(sample[F.MEDIA_ID])
            found = [d for d in entry.detections if d.category in wanted and d.conf >= min_confidence]
            found = [detection for detection in found if min(detection.bbox[2:]) > 0]
            if found and table is survey.images:
                boxes[sample["_id"]] = found
            elif found:
                boxes.update(_by_frame(survey, sample, entry, found, per_video, result).items())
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
) -> dict[ObjectId, Entry]:
    """A name fits the file whose path ends with it."""
    ending_in: dict[tuple[str, ...], set[ObjectId]] = defaultdict(set)
    start = _parts(os.path.normpath(Path(root).expanduser().absolute())) if root else ()
    names = [start + _parts(entry.file) for entry in batch.images]
    lengths = set(map(len, names))
    for table in survey.tables:
        for sample in table.find({**F.ORIGINALS, F.REPLACED: {"$ne": True}}, "filepath", F.PATHS):
            for parts in map(_parts, {sample["filepath"], *(sample.get(F.PATHS) or ())}):
                for length in lengths:
                    ending_in[parts[-length:]].add(sample["_id"])
    entries: dict[ObjectId, Entry] = {}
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
    video: Document,
    entry: Entry,
    found: Sequence[Detection],
    most: int,
    result: DetectionsResult,
) -> dict[Moment, list[Detection]]:
    """Of too many frames, the surest in each of `most` equal parts, so that they are not all of one moment."""
    rate = frames.frame_rate(video)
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


def _uneven_times(survey: Survey, video: Document, found: Sequence[Detection]) -> list[float]:
    """Each frame's time, if the rate varies: MegaDetector counts decoded frames, and the player goes by the clock."""
    path, rate = Path(video["filepath"]), frames.frame_rate(video)
    if all(one.mwd_seconds is not None for one in found) or not survey.work.media_ids.holds(
        path, video[F.MEDIA_ID]
    ):
        return []
    (times,) = run_apart(tasks.frame_times, path)
    return times if any(frame_number(time, rate) != number for number, time in enumerate(times, 1)) else []


def _store(
    survey: Survey,
    boxes: dict[ObjectId | Moment, list[Detection]],
    sources: Sequence[str],
    batch: DetectorOutput,
    result: DetectionsResult,
    report: OnProgress,
) -> None:
    moments = connected(survey, [subject for subject in boxes if isinstance(subject, Moment)])
    pulled = dict(
        zip(moments, samples_for(survey, moments, require_pictures=False, report=report), strict=True)
    )
    survey.images.dataset.reload()
    F.declare(survey.images.dataset, _SCHEMA)
    earlier = survey.images.having(F.SOURCE, sources, F.DETECTED)
    changes: dict[ObjectId, Document] = {s["_id"]: {F.DETECTED: None} for s in earlier if s.get(F.DETECTED)}
    for subject, found in boxes.items():
        sample_id = pulled.get(subject) if isinstance(subject, Moment) else subject
        if sample_id is None:
            result.skipped["frames of videos that are not connected"] += 1
            continue
        labels = [
            fo.Detection(
                label=batch.detection_categories[d.category], bounding_box=list(d.bbox), confidence=d.conf
            )
            for d in found
        ]
        changes[sample_id] = {F.DETECTED: fo.Detections(detections=labels).to_dict()}
        result.sample_ids.append(str(sample_id))
        result.boxes += len(labels)
    survey.images.update(changes)
