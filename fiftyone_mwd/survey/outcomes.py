"""TP, FP, FN and TN, which follow from a verdict and the current model's score."""

from collections.abc import Iterable
from datetime import datetime

from bson import ObjectId

from fiftyone_mwd.media.info import frame_number
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.outputs import Output
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.training.metrics import outcome


def scored_by(sample: Document, fields: F.OutputFields, output: Output) -> bool:
    return sample.get(fields.prob) is not None and (sample.get(fields.run) or "").startswith(output.model_id)


def scored_by_another(fields: F.OutputFields, output: Output) -> Document:
    """A filter."""
    return {fields.prob: {"$ne": None}, fields.run: {"$not": {"$regex": f"^{output.model_id}"}}}


def label_of(sample: Document) -> str | None:
    return (sample.get(F.VERDICT) or {}).get("label")


def scope_of(sample: Document) -> str:
    return (sample.get(F.VERDICT) or {}).get("scope") or "frame"


def picture_truth(sample: Document) -> bool | None:
    """Whether this very picture shows the animal. A video may be marked present for a frame that we did not pick."""
    if label_of(sample) == "present" and sample[F.VERDICT].get("elsewhere"):
        return None
    return {"present": True, "empty": False}.get(label_of(sample) or "")


def one_per_picture(reviewed: Iterable[Document]) -> list[Document]:
    """Of a picture's verdicts, one on the frame itself outranks one on a span, and then the latest counts."""

    def standing(sample: Document) -> tuple[bool, bool, datetime]:
        verdict = sample[F.VERDICT]
        return scope_of(sample) == "frame", not verdict.get("elsewhere"), verdict.get("at") or datetime.min

    return list(
        {
            sample.get(F.MEDIA_ID) or sample["_id"]: sample for sample in sorted(reviewed, key=standing)
        }.values()
    )


def refresh_outcomes(survey: Survey, ids: Iterable[ObjectId] | None = None) -> None:
    ids = None if ids is None else list(ids)
    for field, output in survey.outputs().items():
        fields = F.OutputFields(field)
        wanted = (F.VERDICT, F.ORIGIN, F.SOURCE, fields.prob, fields.run, fields.outcome)
        relevant = {"$or": [F.REVIEWED, {fields.outcome: {"$ne": None}}]}
        samples = (
            survey.images.find(relevant, *wanted) if ids is None else survey.images.with_ids(ids, *wanted)
        )
        outcomes = ((sample, _outcome(survey, sample, fields, output)) for sample in samples)
        survey.images.update(
            {s["_id"]: {fields.outcome: new} for s, new in outcomes if new != s.get(fields.outcome)}
        )


def _outcome(survey: Survey, sample: Document, fields: F.OutputFields, output: Output) -> str | None:
    if label_of(sample) not in ("present", "empty") or sample.get(F.ORIGIN) == "negative":
        return None
    scores = [sample[fields.prob]] if scored_by(sample, fields, output) else []
    if scope_of(sample) != "frame":  # a span is found if any of its frames is
        highest = _highest_in_span(survey, sample, fields, output)
        if highest is None and max(scores, default=0) < output.threshold:
            return None  # this model has seen only one of its frames
        scores += [] if highest is None else [highest]
    return outcome(label_of(sample) == "present", max(scores), output.threshold) if scores else None


def _highest_in_span(
    survey: Survey, sample: Document, fields: F.OutputFields, output: Output
) -> float | None:
    videos, verdict = survey.videos, sample[F.VERDICT]
    video = videos and videos.first(
        {F.MEDIA_ID: sample[F.SOURCE]}, fields.prob, fields.run, "metadata.frame_rate"
    )
    if not (videos and video and scored_by(video, fields, output)):
        return None
    if scope_of(sample) == "video":
        return video[fields.prob]
    first, last = (
        frame_number(verdict[end], video["metadata"]["frame_rate"])
        for end in ("start_seconds", "end_seconds")
    )
    within = {"frame_number": {"$gte": first, "$lte": last}, fields.prob: {"$ne": None}}
    return max(
        (frame[fields.prob] for frame in videos.frames_of(video["_id"], within, fields.prob)), default=0
    )
