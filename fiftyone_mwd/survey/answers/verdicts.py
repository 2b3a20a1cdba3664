"""Storing verdicts."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.resolver.answers import Answer, SpeciesAnswer
from fiftyone_mwd.survey.answers.history import Action, commit, editing, new_stamp
from fiftyone_mwd.survey.answers.holders import Holders
from fiftyone_mwd.survey.answers.negative_samples import answer_negative
from fiftyone_mwd.survey.answers.species_words import (
    SpeciesAnswers,
    about,
    contradicts,
    in_words,
    standing_words,
    store_species,
)
from fiftyone_mwd.survey.footage.moments import Moment, Subject
from fiftyone_mwd.survey.footage.pictures import keep_pictures
from fiftyone_mwd.survey.footage.pulling import pulled_samples
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.changes import PEOPLES_WORK, Stamp
from fiftyone_mwd.survey.store.columns import now
from fiftyone_mwd.survey.store.records import Image, Video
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


def replaced_by(survey: Survey, verdicts: Verdicts, species: SpeciesAnswers | None = None) -> int:
    """On how many subjects these would change or withdraw an earlier answer."""
    holders = Holders(survey, [subject for subject, _ in verdicts])
    found = ((subject, holders.affected_by(subject, label), label) for subject, label in verdicts)
    replaced = {
        holder.id: one for one, holder, label in found if holder and holder.label not in (None, label)
    }
    earlier = standing_words(survey, survey.images.plus(Image.species_history), species or ())
    contradicted = {
        subject
        for subject, words in earlier.items()
        for new in (species or {})[subject]
        if (old := words.get(new.species)) and contradicts(new, old.said)
    }
    return len(contradicted.union(replaced.values()))


def record(
    survey: Survey,
    verdicts: Verdicts,
    *,
    by: str | None = None,
    via: str = "mark",
    species: SpeciesAnswers | None = None,
    part_of: Stamp | None = None,
    report: OnProgress = silent,
) -> Action:
    """Stores the answers as one action, or as `part_of` a larger one. `via` says how the question came up."""
    species = species or {}
    wanted = [*(subject for subject, label in verdicts if label), *species]
    moments = [subject for subject in wanted if isinstance(subject, Moment)]
    pulled = pulled_samples(survey, moments, report)
    with editing(survey) as images:
        holders = Holders(survey, [subject for subject, _ in verdicts], MAIN_SCORES, *PEOPLES_WORK)
        stamp = replace(part_of, at=now()) if part_of else new_stamp(via, by, "")
        is_on_a_video = any(moment.scope == "video" for moment in moments)
        thresholds = Thresholds(survey) if is_on_a_video and survey.model() else None
        answered: list[tuple[Image, Verdict | None]] = []
        homes: dict[Subject, Image] = {}
        denied: dict[Subject, Verdict | None] = {}
        for subject, label in verdicts:
            image = holders.home(subject) if label else holders.affected_by(subject, label)
            if label in (None, "empty"):
                denied[subject] = label
            if image is None or not (label or image.label):
                continue
            answered.append((image, label))
            homes[subject] = image
            if label is None and (shown := image.answer) and shown.span:  # a sample may stand for a span
                video = survey.videos.only().first(Q.equal(Video.media_id, image.source))
                denied |= {Moment(video.id, image.seconds, shown.scope, shown.span): None} if video else {}
            if image.origin != "negative":
                answer = label and about(subject, new_answer(label, stamp, by))
                if answer and (answer.scope, label) == ("video", "present"):
                    answer = replace(answer, elsewhere=not (thresholds and thresholds.is_sighted(image)))
                image.answer = answer
        changed = {image.id: image for image, _ in answered}
        on_negatives = {image.source: label for image, label in answered if image.origin == "negative"}
        for picture in images.having(Image.media_id, on_negatives, Q.has(Image.negative)):
            answer_negative(changed.setdefault(picture.id, picture), on_negatives[picture.media_id], stamp)
        others = {s: pulled[s] if isinstance(s, Moment) else s for s in species if s not in homes}
        found = {image.id: changed.get(image.id, image) for image in images.with_ids(others.values(), Q.REAL)}
        homes |= {subject: found[key] for subject, key in others.items() if key in found}
        summary = _summary(survey, answered, via, {homes[s]: own for s, own in species.items() if s in homes})
        stamp = replace(stamp, summary=stamp.summary or summary)
        said = store_species(survey, species, homes, denied, changed, new_answer("present", stamp, by), stamp)
        action = commit(survey, changed.values(), stamp)
    keep_pictures(survey, [*(image.id for image, label in answered if label), *said], report)
    return replace(action, sample_ids=list(map(str, dict.fromkeys([*(i.id for i, _ in answered), *said]))))


def new_answer(label: Verdict, stamp: Stamp, by: str | None) -> Answer:
    is_given = bool(by or os.environ.get("MWD_REVIEWER"))
    return Answer(label, by=stamp.by, by_is_given=is_given, at=stamp.at, via=stamp.via)


def _summary(
    survey: Survey,
    answered: Sequence[tuple[Image, Verdict | None]],
    via: str,
    species: Mapping[Image, Sequence[SpeciesAnswer]],
) -> str:
    words = " or ".join(sorted({label or "no verdict" for _, label in answered}))
    if species:
        words = in_words(survey, [one for own in species.values() for one in own]) or words
        answered = list((dict.fromkeys(species) | dict(answered)).items())
    if via == "import":
        return f"the import of {plural(len(answered), 'label')}"
    if len(answered) != 1:
        return f"{words} for {len(answered):,} pictures or stretches"
    ((image, _),) = answered
    is_timed = image.origin == "frame" and image.scope != "video"
    return f"{words} for {image.name}" + (f" at {image.seconds:.1f} s" if is_timed else "")
