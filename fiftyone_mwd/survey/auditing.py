"""The `audit` verb: a blind random sample that says how much one model missed."""

from collections import defaultdict
from pathlib import Path
from typing import get_args

import numpy as np
from bson import ObjectId

from fiftyone_mwd.audit_statistics.design import draw_more
from fiftyone_mwd.audit_statistics.estimate import TargetOf, answers_to_settle, estimate
from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import frames
from fiftyone_mwd.survey.audit_population import Population
from fiftyone_mwd.survey.audit_record import (
    Audit,
    Drawn,
    answers_by_band,
    blind_answers,
    store_audit,
    stored_audit,
)
from fiftyone_mwd.survey.audit_result import AuditResult
from fiftyone_mwd.survey.outcomes import scope_of
from fiftyone_mwd.survey.pulling import restore_frame_pictures, samples_for
from fiftyone_mwd.survey.selection import select
from fiftyone_mwd.survey.survey import Samples, Survey, as_collection
from fiftyone_mwd.survey.table import Document, now

DEFAULT_SIZE, LARGEST_SIZE = 500, 50_000
_SAMPLE_FACTS = ("filepath", F.MEDIA_ID, F.ORIGIN, F.SOURCE, F.SECONDS, F.VERDICT, F.REPLACED)


def audit(
    samples: Samples,
    *,
    size: int = DEFAULT_SIZE,
    target: float | None = None,
    target_of: TargetOf | None = None,
    seed: int | None = None,
    field: str = F.DEFAULT_FIELD,
    progress: OnProgress = silent,
) -> AuditResult:
    """Draws frames for the review panel to show blind, until the audit has `size`, and estimates from the answers.

    The same footage, model and threshold go on with the same audit; anything else starts a new one.
    `target` is the share that may be missed: of "all" frames, as in the paper, or of those "present".
    """
    _require_options(size, target, target_of)
    collection, fields = as_collection(samples), F.OutputFields(field)
    survey = Survey.of(collection)
    output = survey.require_output(field)
    with survey.work.alone("auditing"):
        population = Population(survey, select(survey, collection), fields, output, progress)
        earlier = stored_audit(survey, population.fingerprint) or Audit(
            field=field,
            model_id=output.model_id,
            model_name=output.model_name,
            threshold=output.threshold,
            population=population.fingerprint,
            drawn_at=now(),
            bands=population.bands,
            unread_files=population.unread_files,
        )
        taken = [(one.band, one.place) for one in earlier.drawn]
        places = draw_more(population.bands, size, taken, np.random.default_rng(seed))
        picks = population.picks(places, progress)
        restore_frame_pictures(survey, _samples_to_ask(survey, earlier), progress)
        samples_for(survey, [p.moment for p in picks if p.moment], require_pictures=False, report=progress)
        drawn = [
            Drawn(media_id=pick.media_id, band=band, place=place)
            for pick, (band, place) in zip(picks, places, strict=True)
        ]
        changes = {
            "videos": population.videos,
            "drawn": [*earlier.drawn, *drawn],
            "target": target or earlier.target,
            "target_of": target_of or earlier.target_of,
        }
        current = earlier.model_copy(update=changes)
        store_audit(survey, current)
    return _result(survey, current)


def audit_estimate(survey: Survey) -> AuditResult | None:
    """Where the audit drawn last stands. Draws nothing."""
    current = stored_audit(survey)
    return _result(survey, current) if current else None


def waiting_for_audit(survey: Survey) -> list[ObjectId]:
    """The samples to show blind, in the order to show them. Those with another verdict are asked all the same."""
    current = stored_audit(survey)
    return [s["_id"] for s in _samples_to_ask(survey, current) if _can_be_shown(s)] if current else []


def _samples_to_ask(survey: Survey, current: Audit) -> list[Document]:
    answered = blind_answers(survey, current)
    waiting = [one.media_id for one in current.drawn if one.media_id not in answered]
    with survey.work.briefly("frames"):
        samples = defaultdict(list)
        for sample in survey.images.having(F.MEDIA_ID, waiting, *_SAMPLE_FACTS):
            samples[sample[F.MEDIA_ID]].append(sample)
        homes = (_home(survey, media_id, samples[media_id]) for media_id in waiting)
        return [home for home in homes if home]


def _home(survey: Survey, media_id: str, samples: list[Document]) -> Document | None:
    """A sample that speaks for this frame alone. An answer on any other would replace a sighting's verdict."""
    if own := [sample for sample in samples if scope_of(sample) == "frame"]:
        return max(own, key=lambda sample: bool(sample.get(F.VERDICT)))
    source, _, seconds = media_id.partition("@")
    video = survey.videos.first({F.MEDIA_ID: source}, *frames.VIDEO_FACTS) if survey.videos else None
    if video is None:
        return None
    sample = frames.frame_sample(survey, video, float(seconds))
    return sample | {"_id": survey.images.insert([sample])[0]}


def _can_be_shown(sample: Document) -> bool:
    return not sample.get(F.REPLACED) and Path(sample["filepath"]).exists()


def _result(survey: Survey, current: Audit) -> AuditResult:
    answered = blind_answers(survey, current)
    answers, present = answers_by_band(current, answered)
    output = survey.require_output(current.field)
    return AuditResult(
        current.model_name,
        current.threshold,
        is_current=(output.model_id, output.threshold) == (current.model_id, current.threshold),
        frames=sum(band.frames for band in current.bands),
        unread_files=current.unread_files,
        drawn=len(current.drawn),
        answered=len(answered),
        away=len(current.drawn) - len(answered) - sum(map(_can_be_shown, _samples_to_ask(survey, current))),
        estimate=estimate(current.bands, answers, present),
        target=current.target,
        target_of=current.target_of,
        more_answers=answers_to_settle(
            tuple(current.bands), tuple(answers), tuple(present), current.target, current.target_of
        ),
    )


def _require_options(size: int, target: float | None, target_of: str | None) -> None:
    if not (isinstance(size, int) and 1 <= size <= LARGEST_SIZE):
        raise MwdError(f"size must be a whole number from 1 to {LARGEST_SIZE:,}, not {size!r}")
    if target is not None and not 0 < target < 1:
        raise MwdError(f"target must lie between 0 and 1, such as 0.001 for 0.1%, not {target!r}")
    if target_of not in (None, *get_args(TargetOf)):
        raise MwdError(f"target_of must be all or present, not {target_of!r}")
