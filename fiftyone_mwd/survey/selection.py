"""Which of a survey's samples a dataset or view stands for."""

from dataclasses import dataclass

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document, Table, root_dataset


@dataclass(frozen=True)
class Selection:
    videos: list[ObjectId]
    images: list[ObjectId]


def select(survey: Survey, samples: SampleCollection) -> Selection:
    """A whole dataset stands for the whole survey. Clips, frames and patches stand for their files."""
    if isinstance(samples, fo.Dataset):
        return everything(survey)
    ids = list(dict.fromkeys(map(ObjectId, samples.values("sample_id" if is_generated(samples) else "id"))))
    return Selection(ids, []) if root_dataset(samples).media_type == "video" else Selection([], ids)


def everything(survey: Survey) -> Selection:
    return Selection(_all_ids(survey.videos), _all_ids(survey.images))


def is_generated(samples: SampleCollection) -> bool:
    return samples._is_generated


def _all_ids(table: Table | None) -> list[ObjectId]:
    return [sample["_id"] for sample in table.find({}, "_id")] if table else []


def is_frames(samples: SampleCollection) -> bool:
    return samples._is_frames


def is_clips(samples: SampleCollection) -> bool:
    return samples._is_clips


def narrowed(survey: Survey, samples: SampleCollection) -> Selection | None:
    """None if the samples stand for the whole survey."""
    return None if isinstance(samples, fo.Dataset) else select(survey, samples)


def pictures_in(survey: Survey, within: Selection | None, where: Document, *fields: str) -> list[Document]:
    """The images that match `where`, among the selected ones and the frames pulled from the selected videos."""
    samples = survey.images.find(where, F.SOURCE, *fields)
    if within is None:
        return list(samples)
    videos = survey.videos.with_ids(within.videos, F.MEDIA_ID) if survey.videos else []
    ids, sources = set(within.images), {video[F.MEDIA_ID] for video in videos if video.get(F.MEDIA_ID)}
    return [sample for sample in samples if sample["_id"] in ids or sample.get(F.SOURCE) in sources]


def with_pulled_frames(survey: Survey, chosen: Selection) -> Selection:
    return Selection(chosen.videos, [sample["_id"] for sample in pictures_in(survey, chosen, {})])
