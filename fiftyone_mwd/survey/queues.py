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
from fiftyone_mwd.survey.holders import Subject
from fiftyone_mwd.survey.outcomes import label_of, scope_of, scored_by
from fiftyone_mwd.survey.outputs import Output
from fiftyone_mwd.survey.pulling import Moment, samples_for
from fiftyone_mwd.survey.selection import Selection, narrowed, pictures_in
from fiftyone_mwd.survey.survey import Samples, Survey, as_collection
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.survey.views import keep_list
from fiftyone_mwd.training.queue import PeakEmbeddings, QueueCandidate, rank, value_of

_STALE_DISCOUNT = 0.3
_SHORTLIST = 2000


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
    """Weighs the images nearest to doubt, and the few frames that each video put forward when it was scored."""
    output, answered = survey.require_output(fields.prefix), Answered.of(survey)
    most = max(_SHORTLIST, 4 * count)
    frames = _frames_put_forward(survey, fields, output, within, answered, most)
    pulled = {image[F.MEDIA_ID]: image for image in survey.images.having(F.MEDIA_ID, frames, *_facts(fields))}
    images = {} if new_frames_only else _doubtful_images(survey, fields, output, within, most) | pulled
    looks = PeakEmbeddings(survey.work.cache, output.model_id).read()
    subjects: list[Subject] = []
    candidates = []
    for key, image in images.items():
        seconds = image.get(F.SECONDS) or 0.0
        if image.get(fields.prob) is not None and not answered.covers(key, image[F.SOURCE], seconds):
            value = _value(
                image[fields.prob], frames[key].odds if key in frames else 0.0, image, fields, output
            )
            subjects.append(image["_id"])
            candidates.append(
                QueueCandidate(value, image.get(F.RECORDING), image[F.SOURCE], seconds, looks.get(key))
            )
    for key, frame in frames.items():
        if key not in pulled:
            subjects.append(frame.moment)
            candidates.append(frame.candidate)
    return [subjects[index] for index in rank(candidates, count)]


@dataclass(frozen=True)
class _PutForward:
    moment: Moment
    candidate: QueueCandidate
    odds: float


def _facts(fields: F.OutputFields) -> list[str]:
    return [F.MEDIA_ID, F.SOURCE, F.SECONDS, F.RECORDING, fields.prob, fields.run]


def _value(
    probability: float, odds: float, sample: Document, fields: F.OutputFields, output: Output
) -> float:
    return value_of(probability, output.most_doubtful, odds) * (
        1 if scored_by(sample, fields, output) else _STALE_DISCOUNT
    )


def _doubtful_images(
    survey: Survey, fields: F.OutputFields, output: Output, within: Selection | None, most: int
) -> dict[str, Document]:
    waiting = {**F.REAL, F.VERDICT: None, F.REPLACED: None}
    if within is not None:
        images = pictures_in(survey, within, {**waiting, fields.prob: {"$ne": None}}, *_facts(fields))
    else:  # outwards from the most doubtful score, along the index
        sides = (("$gte", 1), ("$lt", -1))
        find = survey.images.samples.find
        images = [
            image
            for side, order in sides
            for image in find({**waiting, fields.prob: {side: output.most_doubtful}}, _facts(fields))
            .sort(fields.prob, order)
            .limit(most // 2)
        ]
        images += survey.images.find({**waiting, F.CANDIDATE: True}, *_facts(fields))
    return {image[F.MEDIA_ID]: image for image in images}


def _frames_put_forward(
    survey: Survey,
    fields: F.OutputFields,
    output: Output,
    within: Selection | None,
    answered: Answered,
    most: int,
) -> dict[str, _PutForward]:
    if survey.videos is None:
        return {}
    wanted = (*_facts(fields), F.REPLACED, fields.instructive)
    videos = (
        survey.videos.find({}, *wanted) if within is None else survey.videos.with_ids(within.videos, *wanted)
    )
    valued = [
        (_value(frame["probability"], frame["disagreement"], video, fields, output), video, frame)
        for video in videos
        if not video.get(F.REPLACED)
        for frame in video.get(fields.instructive) or ()
    ]
    frames: dict[str, _PutForward] = {}
    for value, video, frame in sorted(valued, key=lambda entry: -entry[0]):
        source, seconds = video[F.MEDIA_ID], frame["seconds"]
        if len(frames) < most and not answered.covers(frame_id(source, seconds), source, seconds):
            candidate = QueueCandidate(value, video.get(F.RECORDING), source, seconds)
            frames[frame_id(source, seconds)] = _PutForward(
                Moment(video["_id"], seconds), candidate, frame["disagreement"]
            )
    return frames
