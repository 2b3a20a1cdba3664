"""The Review panel's queues. Each is drawn once and stored, so that it resumes where it was left."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from bson import ObjectId
from fiftyone.core.collections import SampleCollection

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.frames import frame_id
from fiftyone_mwd.survey.holders import Subject
from fiftyone_mwd.survey.outputs import Output
from fiftyone_mwd.survey.pulling import Moment
from fiftyone_mwd.survey.queues import Answered, most_instructive
from fiftyone_mwd.survey.scorers import Scorers
from fiftyone_mwd.survey.selection import is_clips, is_frames, is_generated
from fiftyone_mwd.survey.sighting_edits import model_sightings
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.survey.verdicts import reviewer

Entry = dict[str, Any]
"""`sample` names an image. `video` comes with `seconds` or `frame`, with a sighting's `support`, or alone."""

QUEUE_LENGTH, LONGEST_VIEW_QUEUE = 100, 5000
_FIELDS = F.OutputFields()


def open_queue(
    survey: Survey, kind: str | None, view: Callable[[], SampleCollection], *, redraw: bool
) -> dict[str, Any]:
    """Without a `kind`, the queue that this person used last."""
    kind = kind or survey.store.get(_key("kind")) or ("instructive" if survey.output() else "view")
    output = survey.output()
    basis = f"{output.model_id}/{output.threshold}" if output and kind != "view" else None
    queue = None if redraw or kind == "audit" else survey.store.get(_key(kind))
    position = survey.store.get(_key(f"{kind}:position")) or 0
    in_view = _in_view(view().limit(LONGEST_VIEW_QUEUE)) if kind == "view" else None
    if (
        not queue
        or queue["basis"] != basis
        or position >= len(queue["entries"])
        or in_view not in (None, queue["entries"])
    ):
        queue, position = {"basis": basis, "entries": _draw(survey, kind) if in_view is None else in_view}, 0
        survey.store.set(_key(kind), queue)
        remember_position(survey, kind, 0)
    survey.store.set(_key("kind"), kind)
    return {"kind": kind, "entries": queue["entries"], "position": position, "scorer": _scorer(output)}


def current_scorer(survey: Survey) -> dict[str, Any]:
    """An open panel compares this with what its queue was drawn under."""
    return _scorer(survey.output())


def _scorer(output: Output | None) -> dict[str, Any]:
    return {"model": output and output.model_id, "threshold": output and output.threshold}


def remember_position(survey: Survey, kind: str, position: int) -> None:
    survey.store.set(_key(f"{kind}:position"), position)


def _key(name: str) -> str:
    return f"review:{reviewer()}:{name}"


def _draw(survey: Survey, kind: str) -> list[Entry]:
    if kind == "detections":
        found = survey.images.find({f"{F.DETECTED}.detections.0": {"$exists": True}, F.VERDICT: None}, "_id")
        return [_entry(sample["_id"]) for sample in islice(found, QUEUE_LENGTH)]
    if kind == "audit":
        from fiftyone_mwd.survey.auditing import waiting_for_audit

        return list(map(_entry, waiting_for_audit(survey)))
    if kind == "instructive":
        return list(map(_entry, most_instructive(survey, _FIELDS, QUEUE_LENGTH)))
    if kind not in ("sightings", "misses"):
        raise MwdError(f"There is no queue {kind!r}")
    scorers, answered = Scorers(survey, _FIELDS), Answered.of(survey)
    if kind == "sightings":
        sources = [
            _sightings(survey, answered),
            _images(survey, answered, {F.ORIGIN: "still", **scorers.where(sighted=True)}),
        ]
    else:
        sources = [
            _lone_dips(survey, answered, scorers),
            _images(survey, answered, {**F.REAL, **scorers.where(sighted=False)}),
        ]
    ranked = sorted(
        (pair for source in sources for pair in islice(source, QUEUE_LENGTH)), key=lambda pair: -pair[0]
    )
    return [entry for _, entry in ranked[:QUEUE_LENGTH]]


def _entry(subject: Subject) -> Entry:
    if isinstance(subject, Moment):
        return {"video": str(subject.video_id), "seconds": subject.seconds}
    return {"sample": str(subject)}


def _in_view(view: SampleCollection) -> list[Entry]:
    if is_frames(view) or is_clips(view):
        name, field = ("frame", "frame_number") if is_frames(view) else ("support", "support")
        return [
            {"video": video, name: value}
            for video, value in zip(*view.values(["sample_id", field]), strict=True)
        ]
    readable = view.match({F.STATUS: {"$ne": "failed"}})
    ids = dict.fromkeys(readable.values("sample_id" if is_generated(view) else "id"))
    return [{"video" if view.media_type == "video" else "sample": sample_id} for sample_id in ids]


def _images(survey: Survey, answered: Answered, where: Document) -> Iterator[tuple[float, Entry]]:
    unreviewed = {**where, _FIELDS.prob: {"$gte": 0}, F.VERDICT: None, F.REPLACED: None}
    for image in survey.images.samples.find(unreviewed, [F.MEDIA_ID, F.SOURCE, F.SECONDS, _FIELDS.prob]).sort(
        _FIELDS.prob, -1
    ):
        if not answered.covers(image[F.MEDIA_ID], image[F.SOURCE], image.get(F.SECONDS) or 0):
            yield image[_FIELDS.prob], _entry(image["_id"])


def _sightings(survey: Survey, answered: Answered) -> Iterator[tuple[float, Entry]]:
    where = {f"{_FIELDS.sightings}.detections.0": {"$exists": True}, _FIELDS.prob: {"$ne": None}}
    if (videos := survey.videos) is None:
        return
    ranked = sorted(videos.find(where, _FIELDS.prob), key=lambda video: -video[_FIELDS.prob])
    for video_id in (video["_id"] for video in ranked):
        (video,) = videos.with_ids([video_id], F.MEDIA_ID, _FIELDS.sightings)
        settled = [
            v
            for v in answered.spans.get(video[F.MEDIA_ID], ())
            if v["scope"] == "sighting" or v["label"] == "empty"
        ]
        for sighting in model_sightings(video, _FIELDS):
            if not any(v["start_seconds"] <= sighting["best_seconds"] <= v["end_seconds"] for v in settled):
                yield sighting["confidence"], {"video": str(video_id), "support": sighting["support"]}


def _lone_dips(survey: Survey, answered: Answered, scorers: Scorers) -> Iterator[tuple[float, Entry]]:
    """Low frames between high ones, which rank with the near misses."""
    dip = {"disagreement": {"$gt": 0.5}}
    videos = (
        survey.videos.find(
            {_FIELDS.instructive: {"$elemMatch": dip}},
            F.MEDIA_ID,
            _FIELDS.instructive,
            _FIELDS.run,
            _FIELDS.sighting_rule,
        )
        if survey.videos
        else ()
    )
    for video in videos:
        threshold = scorers.rule_for(video).threshold
        for frame in video[_FIELDS.instructive]:
            key, seconds = video[F.MEDIA_ID], frame["seconds"]
            if (
                frame["probability"] < threshold
                and frame["disagreement"] > 0.5
                and not answered.covers(frame_id(key, seconds), key, seconds)
            ):
                yield threshold * frame["disagreement"], _entry(Moment(ObjectId(video["_id"]), seconds))
