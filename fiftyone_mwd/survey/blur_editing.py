"""What the blur editor asks of a survey: a preview, the negative, and the model's score on it."""

import base64
from collections.abc import Sequence
from pathlib import Path

import cv2
from bson import ObjectId

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.stills import read_still
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.answering import answer
from fiftyone_mwd.survey.negatives import spawn
from fiftyone_mwd.survey.outcomes import picture_truth
from fiftyone_mwd.survey.pictures import PICTURE_FACTS, picture_paths
from fiftyone_mwd.survey.rescoring import score_unscored_frames
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.training.blurring import blur_out, outline_of

_PREVIEW_SIDE = 1024


def preview(survey: Survey, sample_id: str, regions: Sequence[Sequence]) -> str:
    """A data URL, made by the very blur that the negative will get."""
    picture = read_still(_source(survey, sample_id)[1], longest_side=_PREVIEW_SIDE, salvage=True)
    blurred = blur_out(picture, [outline_of(region) for region in regions])
    return f"data:image/jpeg;base64,{base64.b64encode(cv2.imencode('.jpg', blurred[..., ::-1])[1]).decode()}"


def accept(survey: Survey, sample_id: str, regions: Sequence[Sequence]) -> str:
    """Spawns the negative. Outlining an animal also says that this frame shows one."""
    if not regions:
        raise MwdError("Draw a region around each animal first")
    outlines = [outline_of(region) for region in regions]
    source, path = _source(survey, sample_id)
    source_id = source["_id"]
    if not picture_truth(source):
        source_id = ObjectId(answer(survey, [(source_id, "present")], via="blur").sample_ids[0])
    return str(spawn(survey, source_id, path, outlines, accepted=True, by=None))


def score_of(survey: Survey, sample_id: str) -> float | None:
    """Of a negative or a frame, which is scored now if it has not been."""
    prob = F.OutputFields().prob
    score_unscored_frames(survey, [sample_id])
    return (survey.images.first({"_id": ObjectId(sample_id)}, prob) or {}).get(prob)


def _source(survey: Survey, sample_id: str) -> tuple[Document, Path]:
    samples = [
        s
        for s in survey.images.with_ids([sample_id], *PICTURE_FACTS, F.VERDICT)
        if s.get(F.ORIGIN) != "negative"
    ]
    paths = picture_paths(survey, samples)
    if not paths:
        raise MwdError("This picture is not connected, or is a blurred negative itself")
    return samples[0], paths[samples[0]["_id"]]
