"""Storing verdicts with their history, and undoing them."""

import getpass
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bson import ObjectId

from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.holders import Holders, Subject
from fiftyone_mwd.survey.outcomes import label_of, refresh_outcomes
from fiftyone_mwd.survey.pictures import keep_pictures
from fiftyone_mwd.survey.pulling import Moment, samples_for
from fiftyone_mwd.survey.scorers import Scorers
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document, now
from fiftyone_mwd.tables.labelled_files import Verdict

MANY_ANSWERS = 5
"""A step that would replace so many asks first."""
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


def require_few_replaced(count: int, what: str, *, overwrite: bool) -> None:
    if count >= MANY_ANSWERS and not overwrite:
        raise MwdError(
            f"That would replace {plural(count, what)} from earlier, so nothing was changed. Choose fewer samples, "
            "or say that you mean it, with overwrite=True or the form's tick box."
        )


def replaced_by(survey: Survey, answers: Sequence[tuple[Subject, Verdict | None]]) -> int:
    """How many verdicts these answers would change or withdraw."""
    holders = Holders(survey, [subject for subject, _ in answers])
    found = ((_holder(holders, subject, label), label) for subject, label in answers)
    return len({holder["_id"] for holder, label in found if holder and label_of(holder) not in (None, label)})


def record(
    survey: Survey,
    answers: Sequence[tuple[Subject, Verdict | None]],
    *,
    by: str | None = None,
    via: str = "mark",
    report: OnProgress = silent,
) -> MarkResult:
    """Stores the answers as one action. None withdraws a verdict. `via` says how the question came up."""
    moments = [subject for subject, label in answers if label and isinstance(subject, Moment)]
    samples_for(survey, moments, require_pictures=False, report=report)
    stamp = {"by": reviewer(by), "at": now(), "via": via}
    own_name = {"by_is_given": bool(by or os.environ.get("MWD_REVIEWER"))}
    action, ids, steps = str(ObjectId()), [], dict[ObjectId, Document]()
    with survey.work.briefly("verdicts"):
        holders = Holders(survey, [subject for subject, _ in answers])
        scorers = (
            Scorers(survey, F.OutputFields())
            if any(m.scope == "video" for m in moments) and survey.output()
            else None
        )
        for subject, label in answers:
            sample = holders.home(subject) if label else _holder(holders, subject, label)
            if sample is None or (label is None and label_of(sample) is None):
                continue
            span = _span_of(subject)
            verdict = label and {
                "_id": ObjectId(),
                "_cls": "Classification",
                "tags": [],
                "label": label,
                **stamp,
                **own_name,
                **span,
            }
            if verdict and span["scope"] == "video" and label == "present":
                verdict["elsewhere"] = not (scorers and scorers.is_sighted(sample))
            entry = {"action": action, "label": label, **stamp, "previous": _packed(sample.get(F.VERDICT))}
            steps[sample["_id"]] = {"$set": {F.VERDICT: verdict}, "$push": {F.HISTORY: entry}}
            ids.append(sample["_id"])
        histories = survey.images.with_ids(steps, F.HISTORY)
        survey.images.update({s["_id"]: {F.HISTORY: []} for s in histories if s.get(F.HISTORY, []) is None})
        survey.images.modify([({"_id": sample_id}, step) for sample_id, step in steps.items()], durably=True)
    _follow_up(survey, list(steps))
    keep_pictures(survey, [sample_id for sample_id, step in steps.items() if step["$set"][F.VERDICT]], report)
    return MarkResult(action, list(map(str, ids)))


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
        if path.is_relative_to(survey.work.path) and not survey.images.count({F.MEDIA_ID: path.stem}):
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


def _span_of(subject: Subject) -> Document:
    if isinstance(subject, Moment):
        return dict(zip(_SPAN, (subject.scope, *(subject.span or ())), strict=False))
    return {"scope": "frame"}


def _holder(holders: Holders, subject: Subject, label: Verdict | None) -> Document | None:
    """A new verdict on a sample is about its picture alone, but withdrawing takes away whichever verdict it shows."""
    return (
        holders.named.get(subject)
        if label is None and isinstance(subject, ObjectId)
        else holders.existing(subject)
    )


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
