"""Keeping the samples of blurred negatives in step with what their pictures record.

A negative is in the survey while its picture is marked present. Otherwise its JPEG and its sample wait in the work
folder, and an undo brings them back.
"""

import shutil
from collections.abc import Callable, Collection
from pathlib import Path

from bson import ObjectId

from fiftyone_mwd.resolver.answers import Answer
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.changes import Stamp
from fiftyone_mwd.survey.store.labels import Negative
from fiftyone_mwd.survey.store.metadata import jpeg_metadata
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.survey import Survey


def refresh_negatives(survey: Survey, sources: Collection[str]) -> None:
    """Of the pictures from these files."""
    pictures = list(survey.images.plus(Image.negative).having(Image.source, sources, Q.EVER_BLURRED))
    if not pictures:
        return
    present = Resolver(survey, sources={picture.source for picture in pictures}).with_an_animal
    wanted = {ObjectId(n.sample_id): (p, n) for p in pictures if (n := p.negative) and p.media_id in present}
    samples = survey.images.having(Image.source, {picture.media_id for picture in pictures}, Q.NEGATIVES)
    stored = {sample.id: sample for sample in samples}
    for sample in (stored[key] for key in stored.keys() - wanted.keys()):
        survey.images.write_out(sample.id, _spare_sample(survey, sample.id))
        # In a clone, the JPEG is still its origin's.
        is_own = sample.path.is_relative_to(survey.work.path)
        spare = survey.work.spare_negative(sample.media_id)
        _move(sample.path, spare, Path.replace if is_own else shutil.copyfile)
    survey.images.delete(stored.keys() - wanted.keys())
    for sample_id, (picture, negative) in wanted.items():
        spare = survey.work.spare_negative(negative.media_id)
        if sample_id not in stored and not spare.exists():
            continue  # a person has deleted it
        sample = stored.get(sample_id) or _new_sample(survey, picture, negative)
        at, by, via = negative.accepted_at, negative.accepted_by, negative.accepted_via
        if at != sample.verdict.get("at"):  # a verdict from the App's own editor has no time, and stays
            sample.answer = Answer("empty", by=by, at=at, via=via) if at else None
        (survey.images.save if sample_id in stored else survey.images.insert)([sample])
        _move(spare, survey.work.negative(negative.media_id))


def answer_negative(picture: Image, label: str | None, stamp: Stamp) -> None:
    """Empty accepts the picture's negative, None makes it a proposal again, and any other verdict rejects it."""
    acceptance = {f"accepted_{name}": getattr(stamp, name) if label else None for name in ("by", "at", "via")}
    negative = picture.negative if label in (None, "empty") else None
    picture.negative = negative.model_copy(update=acceptance) if negative else None


def _new_sample(survey: Survey, picture: Image, negative: Negative) -> Image:
    sample = Image.new(
        id=ObjectId(negative.sample_id),
        filepath=str(survey.work.negative(negative.media_id)),
        metadata=jpeg_metadata(negative.size),
        media_id=negative.media_id,
        origin="negative",
        source=picture.media_id,
        source_name=picture.source_name,
        recording=picture.recording,
        browser_ready=True,
        regions=negative.outlines,
    )
    earlier = survey.images.read_in(_spare_sample(survey, sample.id))
    return Image(sample.document | earlier | {Image.filepath.name: sample.filepath})


def _spare_sample(survey: Survey, sample_id: ObjectId) -> Path:
    """It holds the negative's scores, and any tags and fields that people gave it."""
    return survey.work.spare_negative(str(sample_id)).with_suffix(".bson")


def _move(file: Path, destination: Path, move: Callable[[Path, Path], object] = Path.replace) -> None:
    if file.exists():
        destination.parent.mkdir(parents=True, exist_ok=True)
        move(file, destination)
