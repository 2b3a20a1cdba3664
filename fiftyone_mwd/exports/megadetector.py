"""The `megadetector` format: batch JSON 1.6, as Timelapse and AddaxAI read it."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from fiftyone_mwd.errors import plural, some_of
from fiftyone_mwd.exports.records import Season, Written
from fiftyone_mwd.media.drawing import Heatmap
from fiftyone_mwd.resolver.answers import Box
from fiftyone_mwd.resolver.calls import (
    Call,
    all_sightings,
    call_file,
    called_frames,
    likeliest_frame,
    why_low,
)
from fiftyone_mwd.resolver.footage import Footage, Frame

_WHOLE_PICTURE: Box = (0.0, 0.0, 1.0, 1.0)
_SMALLEST_CONFIDENCE = 0.001
_NO_FRAME_RATE = -1.0  # the format's own mark for a video that failed
_FRAME_NUMBERS = (
    "seconds × frame_rate, as Timelapse reads them, and not MegaDetector's count of decoded frames"
)


def write_megadetector(season: Season, destination: Path, *, thresholds: Mapping[str, float]) -> Written:
    """`thresholds` has the name of each model whose scores these files hold."""
    head = {
        "info": {
            "format_version": "1.6",
            "detector": f"fiftyone-mwd: {' and '.join(thresholds)}",
            "detection_completion_time": f"{datetime.now():%Y-%m-%d %H:%M:%S}",
            "detector_metadata": {"typical_detection_threshold": min(thresholds.values())},
            "mwd_frame_numbers": _FRAME_NUMBERS,
        },
        "detection_categories": {"1": "animal"},
    }
    written, replaced, uneven = Written(notes=[f"Its paths are relative to {season.root}."]), [], []
    with destination.open("w", encoding="utf-8") as file:
        file.write(json.dumps(head).removesuffix("}") + ', "images": [')
        for footage in season.read():
            if footage.replaced:  # readers join on the path, and would give its result to the other file
                replaced.append(footage.name)
                continue
            entry = _entry(footage)
            written.low_scores.update(why_low(footage))
            uneven += [footage.name] if entry.get("mwd_variable_rate") else []
            for name in footage.names:
                file.write((",\n" if written.count else "\n") + json.dumps({"file": name} | entry))
                written.count += 1
        file.write("\n]}\n")
    if uneven:
        written.notes.append(
            f"The frame rate varies in {some_of(uneven)}. Frame numbers are {_FRAME_NUMBERS}."
        )
    if replaced:
        written.notes.append(
            f"Left out {plural(len(replaced), 'file')} whose path another file has now: {some_of(replaced)}."
        )
    return written


def _entry(footage: Footage) -> dict[str, Any]:
    call = call_file(footage)
    entry: dict[str, Any] = {"detections": None, "failure": footage.unread_reason}
    called = []
    if call.label != "unread":
        called = list(called_frames(footage, footage.source.frames(heatmaps=call.label != "empty")))
        entry = {"detections": _detections(footage, call, called), "mwd_call": call.label}
        entry |= {"mwd_model": footage.scorer.name} if footage.scorer else {}
        # The format cannot hold both detections and a failure.
        entry |= {"mwd_warning": footage.error} if footage.error else {}
    if footage.kind == "video":
        numbers = {frame.number - 1 for frame, _ in called}
        numbers |= {detection["frame_number"] for detection in entry["detections"] or ()}
        entry |= {"frame_rate": footage.frame_rate or _NO_FRAME_RATE, "frames_processed": sorted(numbers)}
        scored = [frame.number for frame, _ in called if frame.probability is not None]
        if footage.scorer and footage.scorer.stride and not evenly_scored(scored, footage.scorer.stride):
            entry["mwd_variable_rate"] = True
    return entry


def evenly_scored(frame_numbers: Sequence[int], stride: int) -> bool:
    """Whether the player numbers these scored frames as a count of decoded frames would."""
    # A scan may have added key frames between them.
    return set(range(1, max(frame_numbers, default=0) + 1, stride)) <= set(frame_numbers)


def _detections(footage: Footage, call: Call, called: list[tuple[Frame, Call]]) -> list[dict[str, Any]]:
    shown = [(frame, own.decided_by == "person") for frame, own in called if own.label == "present"]
    if call.label == "low score":
        # An empty list would claim absence, so the likeliest frame goes in with its low confidence.
        likeliest = likeliest_frame(footage, footage.source.frames(heatmaps=True))
        shown = [(likeliest, False)] if likeliest else []
    if call.label == "present":
        certain = [frame.seconds for frame, by_person in shown if by_person]
        for sighting in all_sightings(footage):
            if sighting.answers and not any(sighting.overlaps((seconds, seconds)) for seconds in certain):
                shown.append((Frame(footage.number_at(sighting.best_seconds), sighting.best_seconds), True))
    drawn = {footage.number_at(answer.seconds): answer.boxes for answer in footage.answers if answer.boxes}
    return [
        {
            "category": "1",
            "conf": 1.0 if by_person else max(_SMALLEST_CONFIDENCE, float(frame.probability or 0)),
            "bbox": [round(side, 4) for side in box],
        }
        | (
            {"frame_number": frame.number - 1, "mwd_seconds": frame.seconds}
            if footage.kind == "video"
            else {}
        )
        for frame, by_person in sorted(shown, key=lambda pair: pair[0].number)
        for box in drawn.get(frame.number) or [_box(footage, frame, by_person)]
    ]


def _box(footage: Footage, frame: Frame, by_person: bool) -> Box:
    """Where the model missed what a person saw, its heatmap says nothing of the place."""
    missed = by_person and not (footage.scorer and (frame.probability or 0) >= footage.scorer.threshold)
    return _WHOLE_PICTURE if frame.heatmap is None or missed else box_around_peak(frame.heatmap)


def box_around_peak(heatmap: Heatmap) -> Box:
    """Around the cells that touch the peak and reach half its height."""
    _, regions, boxes, _ = cv2.connectedComponentsWithStats((heatmap >= heatmap.max() / 2).astype(np.uint8))
    x, y, width, height = boxes[regions.flat[heatmap.argmax()], :4].tolist()
    rows, columns = heatmap.shape
    return x / columns, y / rows, width / columns, height / rows
