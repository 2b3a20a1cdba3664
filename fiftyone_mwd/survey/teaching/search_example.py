"""What a search is for: a picture as the encoder describes it, and the patches that count."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import fiftyone as fo
import numpy as np
from bson import ObjectId
from fiftyone.core.sample import SampleView

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.content import frame_id, media_id
from fiftyone_mwd.model.encoder import Descriptions
from fiftyone_mwd.model.head import Floats
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.scoring.index import Index
from fiftyone_mwd.scoring.lookalikes import Region, patches_in
from fiftyone_mwd.survey.footage.connection import not_connected
from fiftyone_mwd.survey.footage.headers import read_headers
from fiftyone_mwd.survey.footage.moments import Moment, Subject, frame_moment, span_moment
from fiftyone_mwd.survey.footage.pictures import picture_paths
from fiftyone_mwd.survey.footage.pulling import save_pictures
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.records import Video
from fiftyone_mwd.survey.store.scores import ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection
from fiftyone_mwd.survey.teaching.indexed_model import IndexedModel
from fiftyone_mwd.training.describing import Describer
from fiftyone_mwd.training.examples import Example

GivenExample: TypeAlias = fo.Sample | SampleView | ObjectId | Path | str


def checked_region(region: Sequence[float | str]) -> Region:
    try:
        x, y, width, height = map(float, region)
    except (TypeError, ValueError):
        raise MwdError(f"region must be four numbers, x, y, width and height, not {region!r}") from None
    if not (0 <= x < x + width <= 1.01 and 0 <= y < y + height <= 1.01 and max(x, y) < 1):
        raise MwdError(f"region must be x, y, width and height of a box within 0..1, not {region!r}")
    return x, y, width, height


def subject_of(
    survey: Survey, example: GivenExample, seconds: float | None, fields: ScoreFields
) -> Subject | Path:
    """A video or a clip stands for its best frame, unless `seconds` names another."""
    sample = example if isinstance(example, fo.Sample | SampleView) else None
    if not (sample is not None or isinstance(example, ObjectId | Path | str)):
        raise MwdError(
            f"The example must be a sample, its id or a picture's path, not {type(example).__name__}"
        )
    path = Path(str(example) if sample is None else sample.filepath).expanduser().absolute()
    own_id = str(example) if sample is None else _part_of(sample, "sample_id") or sample.id
    ids = [ObjectId(own_id)] if ObjectId.is_valid(own_id) else []
    read_headers(survey, Selection(ids, ids))
    video = survey.videos.first(Q.among("_id", ids) | Q.equal(Video.filepath, str(path)) & Q.NOT_REPLACED)
    if video is None:
        if seconds is not None:
            raise MwdError(
                f"seconds names a frame of one of the videos of {survey.name}, and the example is none"
            )
        if survey.images.only().with_ids(ids):
            return ids[0]
        if not path.is_file():
            raise MwdError(f"The example {own_id or path} is neither a sample of {survey.name} nor a file")
        return path
    if not video.is_readable:
        raise MwdError(f"{video.path} cannot be read: {video.error}")
    if seconds is not None and not 0 <= seconds <= video.duration:
        raise MwdError(f"{video.name} lasts {video.duration:g} s, and has no frame at {seconds:g} s")
    if number := _part_of(sample, "frame_number") if seconds is None else video.number_at(seconds):
        return frame_moment(survey, video, number)
    return Moment(video.id, span_moment(survey, video, fields, _part_of(sample, "support")).seconds)


def _part_of(sample: Any, field: str) -> Any:
    """What a clip or a frame says of its video."""
    return (
        sample[field]
        if sample is not None and sample.has_field("sample_id") and sample.has_field(field)
        else None
    )


def described(
    survey: Survey, index: Index, example: Subject | Path, report: OnProgress
) -> tuple[str, Descriptions]:
    """With its media id. The footage is read, and the encoder started, only if the index lacks the picture."""
    key, find_picture = _key_and_picture(survey, example)
    for _, picture in index.pictures([key]):
        return key, picture
    return key, Describer(index).describe([Example(key, find_picture())], report)


def _key_and_picture(survey: Survey, example: Subject | Path) -> tuple[str, Callable[[], Path]]:
    if isinstance(example, Path):
        return media_id(example), lambda: example
    if isinstance(example, Moment) and (video := survey.videos.get(example.video_id)):

        def pulled() -> Path:
            for failure in save_pictures(survey, [(video, [example.seconds])]):
                raise MwdError(f"The example is not in the index. {failure}")
            return survey.work.frame(video.media_id, example.seconds)

        return frame_id(video.media_id, example.seconds), pulled
    if isinstance(example, Moment) or (image := survey.images.get(example)) is None:
        raise MwdError("The example is no longer in the survey.")

    def kept() -> Path:
        if path := picture_paths(survey, [image]).get(image.id):
            return path
        raise MwdError(f"The example is not in the index. {image.error or not_connected(image)}")

    return image.media_id, kept


def patches_wanted(model: IndexedModel, picture: Descriptions, region: Region | None) -> Floats:
    """Without a region, the heatmap's peak if the model sees an animal, and else the whole picture."""
    if region:
        return patches_in(region, model.index.encoder.grid)
    (probability,), (heatmap,) = model.head.predict(picture)
    return (heatmap >= (heatmap.max() if probability >= model.threshold else 0)).astype(np.float32)
