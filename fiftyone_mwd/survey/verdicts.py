"""Storing verdicts with their history, and undoing them."""

import getpass
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bson import ObjectId

from fiftyone_mwd.labelled_files import Verdict
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import frames
from fiftyone_mwd.survey.outcomes import label_of, refresh_outcomes, scope_of
from fiftyone_mwd.survey.pulling import Moment, samples_for
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document, now

Subject = ObjectId | Moment
"""A sample of the images dataset, or a frame, sighting or video."""

_SPAN = ("scope", "start_seconds", "end_seconds")


@dataclass(frozen=True)
class MarkResult:
    action: str
    """Give it to `undo` to take back just these verdicts."""
    sample_ids: list[str]
    """In the images dataset."""

    @property
    def count(self) -> int:
        return len(set(self.sample_ids))


def reviewer(by: str | None = None) -> str:
    return by or os.environ.get("MWD_REVIEWER") or getpass.getuser()


def record(
    survey: Survey,
    answers: Sequence[tuple[Subject, Verdict | None]],
    *,
    by: str | None = None,
    via: str = "mark",
    report: OnProgress = silent,
) -> MarkResult:
    """Stores the answers as one action. None withdraws a verdict. `via` says how the question came up."""
    moments = [subject for subject, _ in answers if isinstance(subject, Moment)]
    pulled = dict(
        zip(moments, samples_for(survey, moments, require_pictures=False, report=report), strict=True)
    )
    stamp = {"by": reviewer(by), "at": now(), "via": via}
    action, output = str(ObjectId()), survey.output()
    ids: list[ObjectId] = []
    with survey.work.briefly("verdicts"):
        for subject, _ in answers:
            ids.append(
                _home_of(survey, subject, pulled[subject], ids) if isinstance(subject, Moment) else subject
            )
        wanted = (F.VERDICT, F.ORIGIN, F.OutputFields().prob)
        samples, steps = {sample["_id"]: sample for sample in survey.images.with_ids(ids, *wanted)}, {}
        for sample_id, (subject, label) in zip(ids, answers, strict=True):
            if (sample := samples.get(sample_id)) is None or (label is None and label_of(sample) is None):
                continue
            span = _span_of(subject, sample)
            verdict = label and {
                "_id": ObjectId(),
                "_cls": "Classification",
                "tags": [],
                "label": label,
                **stamp,
                **span,
            }
            if verdict and span["scope"] == "video" and label == "present":
                seen = output and (sample.get(F.OutputFields().prob) or 0) >= output.threshold
                verdict["elsewhere"] = not seen
            entry = {"action": action, "label": label, **stamp, "previous": _packed(sample.get(F.VERDICT))}
            steps[sample_id] = {"$set": {F.VERDICT: verdict}, "$push": {F.HISTORY: entry}}
        survey.images.update_where(
            {"_id": {"$in": list(steps)}, F.HISTORY: {"$type": "null"}}, {F.HISTORY: []}
        )
        survey.images.modify([({"_id": sample_id}, step) for sample_id, step in steps.items()], durably=True)
    _follow_up(survey, list(steps))
    return MarkResult(action, [str(sample_id) for sample_id in ids if sample_id in steps])


def take_back(survey: Survey, action: str | None, *, by: str | None = None) -> MarkResult:
    """Undoes an action; by default this person's last. A later verdict on the same sample stands."""
    with survey.work.briefly("verdicts"):
        action = action or _last_action(survey, reviewer(by)) or ""
        steps = {}
        for sample in survey.images.find(
            {F.HISTORY: {"$elemMatch": {"action": action, "undone_at": None}}}, F.HISTORY
        ):
            live = [entry for entry in sample[F.HISTORY] if not entry.get("undone_at")]
            index = next(index for index, entry in enumerate(live) if entry["action"] == action)
            live[index] |= {"undone_at": now(), "undone_by": reviewer(by)}
            change = {F.HISTORY: sample[F.HISTORY]}
            if index + 1 < len(live):
                live[index + 1]["previous"] = live[index]["previous"]
            else:
                change[F.VERDICT] = _unpacked(live[index]["previous"])
            steps[sample["_id"]] = {"$set": change}
        survey.images.modify([({"_id": sample_id}, step) for sample_id, step in steps.items()], durably=True)
    _follow_up(survey, list(steps))
    return MarkResult(action, list(map(str, steps)))


def remove_negatives(survey: Survey, negatives: Sequence[Document]) -> None:
    if negatives:
        survey.images.dataset.delete_samples([str(negative["_id"]) for negative in negatives])
    for path in (Path(negative["filepath"]) for negative in negatives):
        if path.is_relative_to(survey.work.path):
            path.unlink(missing_ok=True)


def remove_unfounded_negatives(survey: Survey, sources: Sequence[str] | None = None) -> None:
    """A negative goes when its source is no longer marked present, or when a person still sees an animal in it."""
    among = {} if sources is None else {F.SOURCE: {"$in": list(sources)}}
    negatives = list(survey.images.find({F.ORIGIN: "negative", **among}, "filepath", F.SOURCE, F.VERDICT))
    found = survey.images.having(
        F.MEDIA_ID, {negative[F.SOURCE] for negative in negatives}, F.MEDIA_ID, F.VERDICT
    )
    present = {source[F.MEDIA_ID] for source in found if label_of(source) == "present"}
    remove_negatives(
        survey, [n for n in negatives if n[F.SOURCE] not in present or label_of(n) not in (None, "empty")]
    )


def _follow_up(survey: Survey, ids: list[ObjectId]) -> None:
    refresh_outcomes(survey, ids)
    changed = survey.images.with_ids(ids, F.MEDIA_ID, F.SOURCE, F.ORIGIN)
    remove_unfounded_negatives(
        survey, [s.get(F.SOURCE if s.get(F.ORIGIN) == "negative" else F.MEDIA_ID, "") for s in changed]
    )


def _span_of(subject: Subject, sample: Document) -> Document:
    if isinstance(subject, Moment):
        return dict(zip(_SPAN, (subject.scope, *(subject.span or ())), strict=False))
    # A sample that stands for a sighting or a video goes on doing so.
    return {"scope": "frame"} | {
        name: value for name, value in (sample.get(F.VERDICT) or {}).items() if name in _SPAN
    }


def _home_of(survey: Survey, moment: Moment, pulled_id: ObjectId, taken: Sequence[ObjectId]) -> ObjectId:
    """The sample that holds this moment's verdict. One frame has several if it speaks for several spans."""
    (pulled,) = survey.images.with_ids([pulled_id])
    samples = _related(survey, moment, pulled)
    if holder := _holder(samples, moment):
        return holder["_id"]
    for sample in samples:
        free = not label_of(sample) and (moment.span is None or sample["_id"] not in taken)
        if free and sample[F.MEDIA_ID] == pulled[F.MEDIA_ID]:
            return sample["_id"]
    assert survey.videos
    (video,) = survey.videos.with_ids([moment.video_id], *frames.VIDEO_FACTS)
    outputs = [F.OutputFields(field) for field in survey.outputs()]
    scores: Document = {
        name: pulled.get(name)
        for fields in outputs
        for name in (fields.prob, fields.peak, fields.heatmap, fields.run)
    }
    scores |= {
        fields.heatmap: scores[fields.heatmap] | {"_id": ObjectId(), "tags": []}
        for fields in outputs
        if scores[fields.heatmap]
    }
    return survey.images.insert(
        [frames.frame_sample(survey, video, moment.seconds) | scores | {F.STATUS: pulled.get(F.STATUS)}]
    )[0]


def verdict_on(survey: Survey, moment: Moment, pulled: Document) -> str | None:
    """`pulled` is the sample of the moment's frame, which may hold another span's verdict."""
    return label_of(_holder(_related(survey, moment, pulled), moment) or {})


def _related(survey: Survey, moment: Moment, pulled: Document) -> list[Document]:
    where = (
        {F.SOURCE: pulled[F.SOURCE], F.ORIGIN: "frame"} if moment.span else {F.MEDIA_ID: pulled[F.MEDIA_ID]}
    )
    return list(survey.images.find(where, F.MEDIA_ID, F.VERDICT))


def _holder(samples: Sequence[Document], moment: Moment) -> Document | None:
    return next(
        (
            s
            for s in samples
            if label_of(s) and scope_of(s) == moment.scope and _same_span(s[F.VERDICT], moment)
        ),
        None,
    )


def _same_span(verdict: Document, moment: Moment) -> bool:
    return moment.scope != "sighting" or (verdict["start_seconds"], verdict["end_seconds"]) == moment.span


def _last_action(survey: Survey, by: str) -> str | None:
    steps = [
        {"$match": {f"{F.HISTORY}.by": by}},
        {"$unwind": f"${F.HISTORY}"},
        {"$replaceRoot": {"newRoot": f"${F.HISTORY}"}},
        {"$match": {"by": by, "undone_at": None}},
        {"$sort": {"at": -1, "action": -1}},
        {"$limit": 1},
    ]
    return next((entry["action"] for entry in survey.images.samples.aggregate(steps)), None)


def _packed(verdict: Document | None) -> Document | None:
    """Without `_cls`, which FiftyOne would take for a label nested in the history."""
    return verdict and {name: value for name, value in verdict.items() if name not in ("_id", "_cls")}


def _unpacked(previous: Document | None) -> Document | None:
    return previous and {"_id": ObjectId(), "_cls": "Classification", **previous}
