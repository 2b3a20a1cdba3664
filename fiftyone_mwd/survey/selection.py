"""Which of a survey's samples a dataset or view stands for."""

from dataclasses import dataclass

import fiftyone as fo
from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Table, root_dataset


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
