"""Storing verdicts."""

import os
from collections.abc import Sequence
from dataclasses import replace

from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.resolver.answers import Answer, SpeciesAnswer
from fiftyone_mwd.survey.answers.history import Action, commit, editing, new_stamp
from fiftyone_mwd.survey.answers.holders import Holders
from fiftyone_mwd.survey.answers.negative_samples import answer_negative
from fiftyone_mwd.survey.footage.moments import Moment, Subject
from fiftyone_mwd.survey.footage.pictures import keep_pictures
from fiftyone_mwd.survey.footage.pulling import pulled_samples
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.changes import PEOPLES_WORK, Stamp
from fiftyone_mwd.survey.store.columns import now
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.scores import MAIN_SCORES
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.thresholds import Thresholds
from fiftyone_mwd.tables.labelled_files import Verdict

MANY_ANSWERS = 5
"""A step that would replace so many asks first."""
Verdicts = Sequence[tuple[Subject, Verdict | None]]
"""None withdraws one."""


def require_few_replaced(count: int, what: str, *, overwrite: bool) -> None:
    if count >= MANY_ANSWERS and not overwrite:
        raise MwdError(
            f"That would replace {plural(count, what)} from earlier, so nothing was changed. Choose fewer samples, "
            "or say that you mean it, with overwrite=True or the form's tick box."
        )


def replaced_by(survey: Survey, verdicts: Verdicts) -> int:
    """How many earlier verdicts these would change or withdraw."""
    holders = Holders(survey, [subject for subject, _ in verdicts])
    found = ((holders.affected_by(subject, label), label) for subject, label in verdicts)
    return len({holder.id for holder, label in found if holder and holder.label not in (None, label)})


def record(
    survey: Survey,
    verdicts: Verdicts,
    *,
    by: str | None = None,
    via: str = "mark",
    species: Sequence[SpeciesAnswer] = (),
    part_of: Stamp | None = None,
    report: OnProgress = silent,
) -> Action:
    """Stores the verdicts as one action, or as `part_of` a larger one. `via` says how the question came up."""
    moments = [subject for subject, label in verdicts if label and isinstance(subject, Moment)]
    pulled_samples(survey, moments, report)
    with editing(survey) as images:
        holders = Holders(survey, [subject for subject, _ in verdicts], MAIN_SCORES, *PEOPLES_WORK)
        stamp = replace(part_of, at=now()) if part_of else new_stamp(via, by, "")
        is_on_a_video = any(moment.scope == "video" for moment in moments)
        thresholds = Thresholds(survey) if is_on_a_video and survey.model() else None
        answered: list[tuple[Image, Verdict | None]] = []
        for subject, label in verdicts:
            image = holders.home(subject) if label else holders.affected_by(subject, label)
            if image is None or not (label or image.label):
                continue
            answered.append((image, label))
            if image.origin != "negative":
                answer = label and replace(new_answer(label, stamp, by), species=tuple(species))
                if answer and isinstance(subject, Moment):
                    is_unplaced = (subject.scope, label) == ("video", "present")
                    elsewhere = is_unplaced and not (thresholds and thresholds.is_sighted(image))
                    answer = replace(answer, scope=subject.scope, span=subject.span, elsewhere=elsewhere)
                image.answer = answer
        changed = {image.id: image for image, _ in answered}
        on_negatives = {image.source: label for image, label in answered if image.origin == "negative"}
        for picture in images.having(Image.media_id, on_negatives, Q.has(Image.negative)):
            answer_negative(changed.setdefault(picture.id, picture), on_negatives[picture.media_id], stamp)
        stamp = replace(stamp, summary=stamp.summary or _summary(answered, via))
        action = commit(survey, changed.values(), stamp)
    keep_pictures(survey, [image.id for image, label in answered if label], report)
    return replace(action, sample_ids=[str(image.id) for image, _ in answered])


def new_answer(label: Verdict, stamp: Stamp, by: str | None) -> Answer:
    is_given = bool(by or os.environ.get("MWD_REVIEWER"))
    return Answer(label, by=stamp.by, by_is_given=is_given, at=stamp.at, via=stamp.via)


def _summary(answered: Sequence[tuple[Image, Verdict | None]], via: str) -> str:
    words = " or ".join(sorted({label or "no verdict" for _, label in answered}))
    if via == "import":
        return f"the import of {plural(len(answered), 'label')}"
    if len(answered) != 1:
        return f"{words} for {len(answered):,} pictures or stretches"
    ((image, _),) = answered
    is_timed = image.origin == "frame" and image.scope != "video"
    return f"{words} for {image.name}" + (f" at {image.seconds:.1f} s" if is_timed else "")
