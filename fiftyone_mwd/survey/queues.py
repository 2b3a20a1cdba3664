"""What to review next."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import fiftyone as fo
from bson import ObjectId

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.frames import frame_id
from fiftyone_mwd.survey.outcomes import label_of, scope_of, scored_by
from fiftyone_mwd.survey.outputs import Output
from fiftyone_mwd.survey.pulling import Moment, samples_for
from fiftyone_mwd.survey.rounds import stored_looks
from fiftyone_mwd.survey.selection import Selection, narrowed
from fiftyone_mwd.survey.survey import Samples, Survey, as_collection
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.survey.verdicts import Subject
from fiftyone_mwd.survey.views import keep_list
from fiftyone_mwd.training.queue import Candidate, rank, value_of

_STALE_DISCOUNT = 0.3


def review_queue(
    samples: Samples,
    *,
    size: int = 50,
    save_as: str | None = None,
    field: str = F.DEFAULT_FIELD,
    progress: OnProgress = silent,
) -> fo.DatasetView:
    """The unreviewed frames and stills whose answers would teach the most, as an ordered view of the images."""
    if size < 1:
        raise MwdError(f"size must be 1 or more, not {size!r}")
    collection = as_collection(samples)
    survey = Survey.of(collection)
    within = narrowed(survey, collection)
    ids = as_samples(survey, most_instructive(survey, F.OutputFields(field), size, within=within), progress)
    if save_as:
        keep_list(save_as, survey.images.dataset, list(map(str, ids)), "The most instructive first.")
    return survey.images.dataset.select(list(map(str, ids)), ordered=True)


def as_samples(survey: Survey, subjects: Sequence[Subject], report: OnProgress) -> list[ObjectId]:
    """Pulls the frames among them. Those whose video is not connected are left out."""
    moments = connected(survey, [subject for subject in subjects if isinstance(subject, Moment)])
    pulled = dict(
        zip(moments, samples_for(survey, moments, require_pictures=False, report=report), strict=True)
    )
    ids = [pulled.get(subject) if isinstance(subject, Moment) else subject for subject in subjects]
    survey.images.update({sample_id: {F.CANDIDATE: True} for sample_id in pulled.values()})
    return [sample_id for sample_id in ids if sample_id]


def connected(survey: Survey, moments: Sequence[Moment]) -> list[Moment]:
    videos = (
        survey.videos.with_ids({m.video_id for m in moments}, "filepath", F.MEDIA_ID) if survey.videos else []
    )
    contents = survey.work.media_ids.of([Path(video["filepath"]) for video in videos])
    there = {
        video["_id"] for video, content in zip(videos, contents, strict=True) if content == video[F.MEDIA_ID]
    }
    return [moment for moment in moments if moment.video_id in there]


@dataclass(frozen=True)
class Answered:
    """What people have settled already."""

    pictures: frozenset[str]
    empty_spans: dict[str, list[tuple[float, float]]]
    spans: dict[str, list[Document]]
    """The verdicts on each video and its sightings."""

    @classmethod
    def of(cls, survey: Survey) -> "Answered":
        reviewed = list(survey.images.find(F.REVIEWED, F.MEDIA_ID, F.SOURCE, F.VERDICT))
        answered = cls(frozenset(sample[F.MEDIA_ID] for sample in reviewed), {}, {})
        for sample in reviewed:
            if scope_of(sample) != "frame":
                verdict = sample[F.VERDICT]
                answered.spans.setdefault(sample[F.SOURCE], []).append(verdict)
                if label_of(sample) == "empty":
                    answered.empty_spans.setdefault(sample[F.SOURCE], []).append(
                        (verdict["start_seconds"], verdict["end_seconds"])
                    )
        return answered

    def covers(self, media_id: str, source: str, seconds: float) -> bool:
        return media_id in self.pictures or any(
            start <= seconds <= end for start, end in self.empty_spans.get(source, ())
        )


def most_instructive(
    survey: Survey,
    fields: F.OutputFields,
    count: int,
    *,
    within: Selection | None = None,
    new_frames_only: bool = False,
) -> list[Subject]:
    output, answered = survey.require_output(fields.prefix), Answered.of(survey)
    looks = stored_looks(survey, output.model_id)
    wanted = (F.MEDIA_ID, F.SOURCE, F.ORIGIN, F.SECONDS, F.RECORDING, F.REPLACED, fields.prob, fields.run)
    images = list(survey.images.find({**F.REAL, F.MEDIA_ID: {"$ne": None}}, *wanted))
    frames, sources = _video_candidates(survey, fields, within)
    pulled, subjects, candidates = {image[F.MEDIA_ID] for image in images}, [], []
    chosen_images = None if within is None else set(within.images)
    for image in [] if new_frames_only else images:
        in_scope = chosen_images is None or image["_id"] in chosen_images or image[F.SOURCE] in sources
        key, seconds = image[F.MEDIA_ID], image.get(F.SECONDS) or 0.0
        if (
            in_scope
            and image.get(fields.prob) is not None
            and not image.get(F.REPLACED)
            and not answered.covers(key, image[F.SOURCE], seconds)
        ):
            value = _value(
                image[fields.prob], frames[key][2]["odds"] if key in frames else 0.0, image, fields, output
            )
            subjects.append(image["_id"])
            candidates.append(
                Candidate(value, image.get(F.RECORDING), image[F.SOURCE], seconds, looks.get(key))
            )
    scored = {image[F.MEDIA_ID] for image in images if image.get(fields.prob) is not None}
    for key, (video, seconds, frame) in frames.items():
        if key not in (pulled if new_frames_only else scored) and not answered.covers(
            key, video[F.MEDIA_ID], seconds
        ):
            value = _value(frame["probability"], frame["odds"], video, fields, output)
            subjects.append(Moment(video["_id"], seconds))
            candidates.append(Candidate(value, video.get(F.RECORDING), video[F.MEDIA_ID], seconds))
    return [subjects[index] for index in rank(candidates, count)]


def _value(
    probability: float, odds: float, sample: Document, fields: F.OutputFields, output: Output
) -> float:
    return value_of(probability, output.threshold, odds) * (
        1 if scored_by(sample, fields, output) else _STALE_DISCOUNT
    )


def _video_candidates(
    survey: Survey, fields: F.OutputFields, within: Selection | None
) -> tuple[dict[str, tuple[Document, float, Document]], set[str]]:
    wanted = (F.MEDIA_ID, F.RECORDING, F.REPLACED, fields.instructive, fields.prob, fields.run)
    if survey.videos is None:
        return {}, set()
    videos = (
        list(survey.videos.find({}, *wanted))
        if within is None
        else survey.videos.with_ids(within.videos, *wanted)
    )
    frames = {
        frame_id(video[F.MEDIA_ID], frame["seconds"]): (video, frame["seconds"], frame)
        for video in videos
        if not video.get(F.REPLACED)
        for frame in video.get(fields.instructive) or ()
    }
    return frames, {video[F.MEDIA_ID] for video in videos if video.get(F.MEDIA_ID)}
