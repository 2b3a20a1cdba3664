"""The `sorted` format: pictures in folders named for their call, and for each species."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pathvalidate import sanitize_filename

from fiftyone_mwd.exports.counts import MostAtOnce
from fiftyone_mwd.exports.pictures import PictureRequest, in_workers, picture_task
from fiftyone_mwd.exports.records import MANIFEST, Season, Written
from fiftyone_mwd.exports.species_in_files import Seen, SpeciesInFile, is_in_the_frame
from fiftyone_mwd.resolver.calls import Call, called_frames, frames_in_view, why_low
from fiftyone_mwd.resolver.footage import Footage, Frame, Suggested
from fiftyone_mwd.resolver.species_list import Species
from fiftyone_mwd.tables.sheets import path_as_text
from fiftyone_mwd.tables.writing import table
from fiftyone_mwd.workers.pool import Task

_COLUMNS = (
    *("file", "call", "decided_by", "probability", "original", "media_id", "frame", "seconds", "problem"),
    *("model", "species", "count", "counted_by", "suggested_species"),
)
_UNNAMED, _LONGEST_FOLDER_BYTES = "unnamed", 120
_ELSEWHERE = "a person saw it somewhere in the video, but maybe not in this frame"


@dataclass(frozen=True)
class _Picture:
    frame: Frame
    call: Call
    count: MostAtOnce | None = None
    species: Species | None = None
    suggestion: Suggested | None = None
    problem: str | None = None


_Job = tuple[SpeciesInFile, list[tuple[_Picture, PictureRequest]]]


def write_sorted(season: Season, folder: Path, *, all_frames: bool, why: bool) -> Written:
    subfolders = folder_names(season.species) if season.lists_species else {}

    def jobs() -> Iterator[tuple[_Job, Task | None]]:
        for footage in season.read():
            file = SpeciesInFile(season, footage)
            pictures = [
                (one, _wanted(footage, one, folder, subfolders.get(one.species, "")))
                for one in _pictures(file, all_frames, why)
            ]
            yield (file, pictures), picture_task(footage, [wanted for _, wanted in pictures])

    written = Written()
    with table(folder / MANIFEST, _COLUMNS) as write:
        for (file, pictures), _, error in in_workers(jobs()):
            footage = file.footage
            origin = {"original": path_as_text(footage.name), "media_id": footage.media_id}
            for picture, wanted in pictures:
                saved = wanted.destination.exists()
                name = wanted.destination.relative_to(folder).as_posix() if saved else None
                outcome = {"file": name, "problem": picture.problem if saved else error}
                write(map((_facts(footage, picture) | origin | outcome).get, _COLUMNS))
                written.count += saved
            written.low_scores.update(why_low(footage) if file.call.label == "low score" else ())
            if footage.unread_reason:
                write(map((origin | {"call": "unread", "problem": footage.unread_reason}).get, _COLUMNS))
                written.notes = [f"Files that were not read to the end are listed in {MANIFEST}."]
            if error:
                written.problems.append(f"{footage.name}: {error}")
    return written


def folder_names(listed: Sequence[Species]) -> dict[Species | None, str]:
    """Safe on every system, and distinct even where case and the encoding of accents are ignored."""
    names: dict[Species | None, str] = {None: _UNNAMED}
    taken = {_UNNAMED}
    for species in listed:
        plain = unicodedata.normalize("NFC", species.name).lstrip(". ")
        safe = sanitize_filename(plain, "-", max_len=_LONGEST_FOLDER_BYTES, fs_encoding="utf-8").rstrip(". ")
        name, number = safe or "species", 1
        while name.casefold() in taken:
            name = f"{safe or 'species'} {(number := number + 1)}"
        names[species] = name
        taken.add(name.casefold())
    return names


def _facts(footage: Footage, picture: _Picture) -> dict[str, object]:
    frame, count = picture.frame, picture.count
    return {
        "call": picture.call.label,
        "decided_by": picture.call.decided_by,
        "probability": frame.probability,
        "frame": frame.number,
        "seconds": frame.seconds,
        "model": footage.scorer and footage.scorer.name,
        "species": picture.species and picture.species.name,
        "count": count and count.number,
        "counted_by": count and count.counted_by,
        "suggested_species": picture.suggestion and picture.suggestion.species.name,
    }


def _pictures(file: SpeciesInFile, all_frames: bool, heatmaps: bool) -> Iterator[_Picture]:
    """A frame with several species gives a picture for each."""
    footage, by_frame, counts = (
        file.footage,
        file.by_frame(heatmaps=heatmaps),
        file.counts_of_the_one_animal(),
    )
    is_all = all_frames or footage.kind == "still" or footage.parts is not None
    called = list(frames_in_view(footage, heatmaps=heatmaps)) if is_all else _chosen(file, heatmaps)
    for frame, call in called:
        if call.label != "unread" and not is_in_the_frame(by_frame.get(frame.number, ())):
            guess = file.suggestions.get(frame.number) if call.label == "present" else None
            yield _Picture(frame, call, counts.get(frame.number), suggestion=guess)
    numbers = {frame.number for frame, _ in called}
    for number in filter(footage.in_view, sorted(by_frame)):
        for one in by_frame[number]:
            if is_all or number in numbers or _stands_for_a_sighting(one, file):
                problem = _ELSEWHERE if one.is_elsewhere else None
                yield _Picture(one.frame, one.call, one.count, one.species, problem=problem)


def _stands_for_a_sighting(seen: Seen, file: SpeciesInFile) -> bool:
    best = (file.footage.number_at(one.best_seconds) for one in file.sightings[seen.species])
    return seen.by_person or seen.frame.number in best


def _chosen(file: SpeciesInFile, heatmaps: bool) -> list[tuple[Frame, Call]]:
    """Each sighting's best frame and those that people answered for, or else the likeliest."""
    footage = file.footage
    called = list(frames_in_view(footage))
    times = [*(one.best_seconds for one in file.of_any_animal), *(a.seconds for a in footage.answers)]
    numbers = set(map(footage.number_at, times))
    if not numbers and called and file.call.label not in ("unread", "present"):
        numbers = {max(called, key=lambda pair: pair[0].probability or 0)[0].number}
    if heatmaps:
        called = list(called_frames(footage, footage.source.frames(heatmaps=True, numbers=numbers)))
    return [(frame, call) for frame, call in called if frame.number in numbers]


def _wanted(footage: Footage, picture: _Picture, folder: Path, subfolder: str) -> PictureRequest:
    frame, label = picture.frame, picture.call.label
    name = PurePosixPath(label.replace(" ", "-"), subfolder if label == "present" else "", footage.own_name)
    if footage.kind == "video":
        name /= f"{frame.number:06d}.jpg"
    why_name = name if footage.kind == "video" else f"{name}.jpg"
    why = None if frame.heatmap is None else (folder / "why" / why_name, frame.heatmap)
    return PictureRequest(frame.seconds, folder / name, why)
