"""Which of a survey's samples a dataset or view stands for."""

from collections.abc import Iterable

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from fiftyone_mwd.survey.store.internals import is_clips, is_generated, root_dataset
from fiftyone_mwd.survey.store.records import Image, Video
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection


def narrowed(samples: SampleCollection) -> Selection | None:
    """None for a dataset, which stands for its whole survey. Clips, frames and patches stand for their files."""
    if isinstance(samples, fo.Dataset):
        return None
    ids = list(dict.fromkeys(map(ObjectId, samples.values("sample_id" if is_generated(samples) else "id"))))
    return Selection(ids, []) if root_dataset(samples).media_type == "video" else Selection([], ids)


def everything(survey: Survey) -> Selection:
    return Selection(survey.videos.ids(), survey.images.ids())


def parts_in(samples: SampleCollection) -> list[tuple[ObjectId, tuple[int, int]]]:
    """The video of each clip or frame, with its first and last frame number."""
    extent = "support" if is_clips(samples) else "frame_number"
    rows = zip(*samples.values(["sample_id", extent]), strict=True)
    return [(ObjectId(video), tuple(part) if is_clips(samples) else (part, part)) for video, part in rows]


def pictures_in(survey: Survey, within: Selection | None, images: Iterable[Image]) -> list[Image]:
    """Those that are selected, or were pulled from a selected video."""
    if within is None:
        return list(images)
    ids, sources = set(within.images), {v.media_id for v in survey.videos.only(Video.media_id).within(within)}
    return [image for image in images if image.id in ids or (image.source and image.source in sources)]
