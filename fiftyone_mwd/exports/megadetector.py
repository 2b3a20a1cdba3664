"""The `megadetector` format: batch JSON 1.6, as Timelapse and AddaxAI read it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from fiftyone_mwd.errors import plural, some_of
from fiftyone_mwd.exports.counts import MostAtOnce
from fiftyone_mwd.exports.records import Season, Written
from fiftyone_mwd.exports.species_in_files import Seen, SpeciesInFile, is_in_the_frame
from fiftyone_mwd.media.drawing import Heatmap
from fiftyone_mwd.resolver.answers import Box, Point
from fiftyone_mwd.resolver.calls import Call, called_frames, likeliest_frame, why_low
from fiftyone_mwd.resolver.footage import Footage, Frame
from fiftyone_mwd.resolver.species_list import Species

_WHOLE_PICTURE: Box = (0.0, 0.0, 1.0, 1.0)
_SMALLEST_CONFIDENCE, _POINT_SIDE = 0.001, 0.04
_NO_FRAME_RATE = -1.0  # the format's own mark for a video that failed
_FRAME_NUMBERS = (
    "seconds × frame_rate, as Timelapse reads them, and not MegaDetector's count of decoded frames"
)

_Detection = tuple[Frame, Box, dict[str, Any]]


def write_megadetector(
    season: Season, destination: Path, *, thresholds: Mapping[str, float], species_thresholds: Sequence[float]
) -> Written:
    """`thresholds` has the name of each model whose scores these files hold."""
    head: dict[str, dict[str, Any]] = {
        "info": {
            "format_version": "1.6",
            "detector": f"fiftyone-mwd: {' and '.join(thresholds)}",
            "detection_completion_time": f"{datetime.now():%Y-%m-%d %H:%M:%S}",
            "detector_metadata": {"typical_detection_threshold": min(thresholds.values())},
            "mwd_frame_numbers": _FRAME_NUMBERS,
        },
        "detection_categories": {"1": "animal"},
    }
    listed = season.species if season.lists_species else ()
    categories = {species: str(number) for number, species in enumerate(listed, 1)}
    if categories:
        head["classification_categories"] = {key: one.name for one, key in categories.items()}
        head["classification_category_descriptions"] = {
            key: ";".join(filter(None, (one.family, one.scientific, one.name)))
            for one, key in categories.items()
        }
    if categories and species_thresholds:
        head["info"]["classifier_metadata"] = {"typical_classification_threshold": min(species_thresholds)}
    written, replaced, uneven = Written(notes=[f"Its paths are relative to {season.root}."]), [], []
    with destination.open("w", encoding="utf-8") as file:
        file.write(json.dumps(head).removesuffix("}") + ', "images": [')
        for footage in season.read():
            if footage.replaced:  # readers join on the path, and would give its result to the other file
                replaced.append(footage.name)
                continue
            entry = _entry(SpeciesInFile(season, footage, whole=True), categories)
            written.low_scores.update(why_low(footage) if entry.get("mwd_call") == "low score" else ())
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


def _entry(file: SpeciesInFile, categories: Mapping[Species, str]) -> dict[str, Any]:
    footage, call = file.footage, file.call
    entry: dict[str, Any] = {"detections": None, "failure": footage.unread_reason}
    called = []
    if call.label != "unread":
        called = list(called_frames(footage, footage.source.frames()))
        entry = {"detections": _detections(file, called, categories), "mwd_call": call.label}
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


def _detections(
    file: SpeciesInFile, called: list[tuple[Frame, Call]], categories: Mapping[Species, str]
) -> list[dict[str, Any]]:
    """A frame with a species has that one's detections, in place of the one for any animal."""
    footage, by_frame = file.footage, file.by_frame(heatmaps=True)
    drawn = {footage.number_at(answer.seconds): answer.boxes for answer in footage.answers if answer.boxes}
    shown = [one for one in _shown(file, called) if not is_in_the_frame(by_frame.get(one[0].number, ()))]
    found = list(_of_any_animal(file, shown, drawn))
    for number, all_seen in by_frame.items():
        outlines = drawn.get(number, ()) if len(all_seen) == 1 else ()
        found += [one for seen in all_seen for one in _of_a_species(seen, categories, outlines, footage)]
    is_video = footage.kind == "video"
    return [
        {"category": "1", **facts, "bbox": [round(side, 4) for side in box]}
        | ({"frame_number": frame.number - 1, "mwd_seconds": frame.seconds} if is_video else {})
        for frame, box, facts in sorted(found, key=lambda detection: detection[0].number)
    ]


def _of_any_animal(
    file: SpeciesInFile, shown: list[tuple[Frame, bool]], drawn: Mapping[int, Sequence[Box]]
) -> Iterator[_Detection]:
    footage, counts, numbers = file.footage, file.counts_of_the_one_animal(), [one.number for one, _ in shown]
    mapped = (
        {one.number: one for one in footage.source.frames(heatmaps=True, numbers=numbers)} if shown else {}
    )
    for frame, by_person in shown:
        facts = {"conf": _confidence(frame, by_person)} | _count(counts.get(frame.number))
        if guess := file.suggestions.get(frame.number):
            facts["mwd_suggested_species"] = guess.species.name
        with_heatmap = frame if frame.probability is None else mapped.get(frame.number, frame)
        boxes = drawn.get(frame.number) or [_box(footage, with_heatmap, by_person)]
        yield from ((frame, box, facts) for box in boxes)


def _of_a_species(
    seen: Seen, categories: Mapping[Species, str], outlines: Sequence[Box], general: Footage
) -> Iterator[_Detection]:
    confidence = _confidence(seen.frame, seen.by_person)
    facts = {
        # Readers hide what lies below the threshold for any animal, whatever the species' own head saw.
        "conf": max(confidence, general.scorer.threshold if general.scorer else 0),
        "classifications": [[categories[seen.species], confidence]],
    } | _count(MostAtOnce(1, "person") if seen.points else seen.count)
    boxes = list(map(_box_around_point, seen.points)) or outlines
    yield from ((seen.frame, box, facts) for box in boxes or [_box(seen.footage, seen.frame, seen.by_person)])


def _shown(file: SpeciesInFile, called: list[tuple[Frame, Call]]) -> list[tuple[Frame, bool]]:
    """The frames with any animal, and whether a person saw it."""
    if file.call.label == "low score":
        # An empty list would claim absence, so the likeliest frame goes in with its low confidence.
        likeliest = likeliest_frame(file.footage, file.footage.source.frames())
        return [(likeliest, False)] if likeliest else []
    shown = [(frame, own.decided_by == "person") for frame, own in called if own.label == "present"]
    certain = [frame.seconds for frame, by_person in shown if by_person]
    for sighting in file.of_any_animal:
        if sighting.answers and not any(sighting.overlaps((seconds, seconds)) for seconds in certain):
            shown.append((Frame(file.footage.number_at(sighting.best_seconds), sighting.best_seconds), True))
    return shown


def _confidence(frame: Frame, by_person: bool) -> float:
    return 1.0 if by_person else max(_SMALLEST_CONFIDENCE, float(frame.probability or 0))


def _count(count: MostAtOnce | None) -> dict[str, Any]:
    """How many animals the detection stands for."""
    return {"mwd_count": count.number, "mwd_counted_by": count.counted_by} if count else {}


def _box_around_point(point: Point) -> Box:
    x, y = (min(max(0.0, centre - _POINT_SIDE / 2), 1 - _POINT_SIDE) for centre in point)
    return x, y, _POINT_SIDE, _POINT_SIDE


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
