"""A view's reviewed pictures, dealt into splits that leak nothing into each other."""

from pathlib import Path

from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.exports.class_folders import TrainingPicture, write_class_folders
from fiftyone_mwd.exports.options import ExportOptions
from fiftyone_mwd.exports.records import MANIFEST, Written
from fiftyone_mwd.media.content import frame_id
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.resolver.answers import Answer
from fiftyone_mwd.resolver.footage import Footage
from fiftyone_mwd.survey.export.season import SeasonReader
from fiftyone_mwd.survey.teaching.training_set import training_set
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.training.likeness import thumbnails_of
from fiftyone_mwd.training.splits import find_groups, partition

_CLASSES: dict[bool | None, str] = {True: "present", False: "empty"}


def export_training(
    reader: SeasonReader, folder: Path, options: ExportOptions, report: OnProgress
) -> Written:
    origins = {
        frame_id(file.media_id, answer.seconds) if file.kind == "video" else file.media_id: (file, answer)
        for file in reader.season(report).read()
        for own in (*file.species().values(), file)
        for answer in own.answers
        if file.in_view(file.number_at(answer.seconds))
    }
    reviewed = training_set(reader.survey, reader.selection, report, reader.places.sheet)
    examples = sorted((e for e in reviewed.examples if (e.source or e.key) in origins), key=lambda e: e.key)
    if not examples:
        raise MwdError("There are no pictures marked present or empty in this view, or none is connected")
    groups = find_groups(examples, thumbnails_of(examples, reader.survey.work.cache, report))
    shares = {split: share for split, share in options.shares.items() if share}
    pictures, one_sided = [], []
    for split, part in zip(
        shares, partition(examples, groups, list(shares.values()), options.seed), strict=True
    ):
        # A blurred negative stays with its source, and serves training only.
        kept = [example for example in part if split == "train" or not example.source]
        if any(example.species for example in examples):
            one_sided += [split] if _missing_class(kept) else []
        else:
            _require_both_classes(split, kept)
        pictures += [_picture(e, split, groups.of[e.key], *origins[e.source or e.key]) for e in kept]
    written = write_class_folders(pictures, folder, report)
    counts = (f"{sum(one.split == split for one in pictures):,} in {split}" for split in shares)
    written.notes.append(f"There are {', '.join(counts)}.")
    if one_sided:
        written.notes.append(
            f"A class folder is missing in {', '.join(one_sided)}, so take the labels from {MANIFEST}."
        )
    if left_out := len(examples) - len(pictures):
        written.notes.append(f"Left out {plural(left_out, 'blurred negative')} of pictures outside train.")
    if reviewed.unavailable:
        written.problems.append(
            f"{plural(reviewed.unavailable, 'reviewed picture')}: unreadable or not connected"
        )
    return written


def _require_both_classes(split: str, examples: list[Example]) -> None:
    """Readers number the class folders that they find, so a missing one would change the other's meaning."""
    if label := _missing_class(examples):
        raise MwdError(
            f"No picture marked {label} is left for {split} without splitting a recording. "
            "Mark some from other videos or dives, or give validation and test a share of 0."
        )


def _missing_class(examples: list[Example]) -> str | None:
    held = {example.present for example in examples}
    return next((label for present, label in _CLASSES.items() if present not in held), None)


def _picture(example: Example, split: str, group: int, footage: Footage, answer: Answer) -> TrainingPicture:
    is_frame = footage.kind == "video"
    return TrainingPicture(
        example.path,
        _CLASSES.get(example.present),
        split,
        group,
        origin="negative" if example.source else "frame" if is_frame else "still",
        original=footage.name,
        media_id=footage.media_id,
        seconds=answer.seconds if is_frame else None,
        reviewer=answer.by,
        species=example.species,
    )
