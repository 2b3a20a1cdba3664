"""The `audit` verb: a blind random sample that says how much one model missed."""

from typing import get_args

import numpy as np
from bson import ObjectId

from fiftyone_mwd.audit_statistics.design import draw_more
from fiftyone_mwd.audit_statistics.estimate import TargetOf, answers_to_settle, estimate
from fiftyone_mwd.audit_statistics.result import AuditResult
from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.content import frame_of
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey.audit.population import Population
from fiftyone_mwd.survey.audit.record import (
    Audit,
    Drawn,
    answers_by_band,
    blind_answers,
    store_audit,
    stored_audit,
)
from fiftyone_mwd.survey.footage.moments import Moment
from fiftyone_mwd.survey.footage.pulling import pulled_samples
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.columns import now
from fiftyone_mwd.survey.store.datasets import Samples, as_collection
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD, ScoreFields
from fiftyone_mwd.survey.store.selection import everything, narrowed
from fiftyone_mwd.survey.store.survey import Survey

DEFAULT_SIZE, LARGEST_SIZE = 500, 50_000


def audit(
    samples: Samples,
    *,
    size: int = DEFAULT_SIZE,
    target: float | None = None,
    target_of: TargetOf | None = None,
    seed: int | None = None,
    field: str = DEFAULT_FIELD,
    progress: OnProgress = silent,
) -> AuditResult:
    """Draws frames for the review panel to show blind, until the audit has `size`, and estimates from the answers.

    The same footage, model and threshold go on with the same audit; anything else starts a new one.
    `target` is the share that may be missed: of "all" frames, as in the paper, or of those "present".
    """
    _require_options(size, target, target_of)
    survey, within = open_survey(samples, report=progress), narrowed(as_collection(samples))
    model = survey.require_model(field)
    with survey.work.exclusive("auditing"):
        # A scoring run must not change the frames between counting and drawing.
        with survey.work.lock("scores"):
            population = Population(survey, within or everything(survey), ScoreFields(field), model, progress)
            earlier = stored_audit(survey, population.fingerprint) or _new_audit(field, model, population)
            taken = [(one.band, one.place) for one in earlier.drawn]
            places = draw_more(population.bands, size, taken, np.random.default_rng(seed))
            picks = population.picks(places, progress)
        again = list(filter(None, map(frame_of, _unanswered(survey, earlier))))  # pictures may be lacking
        videos = survey.videos.only().by_media_id(source for source, _ in again)
        moments = [Moment(videos[source].id, time) for source, time in again if source in videos]
        pulled_samples(survey, moments + [pick.moment for pick in picks if pick.moment], progress)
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


def _new_audit(field: str, model: ActiveModel, population: Population) -> Audit:
    return Audit(
        field=field,
        model_id=model.model_id,
        model_name=model.model_name,
        threshold=model.threshold,
        population=population.fingerprint,
        drawn_at=now(),
        bands=population.bands,
        unread_files=population.unread_files,
        scanned_videos=population.scanned_videos,
        counted=population.counted,
    )


def audit_estimate(survey: Survey) -> AuditResult | None:
    """Where the audit drawn last stands. Draws nothing."""
    current = stored_audit(survey)
    return _result(survey, current) if current else None


def waiting_for_audit(survey: Survey) -> list[ObjectId]:
    """The samples to show blind, in the order to show them. Those with another verdict are asked all the same."""
    current = stored_audit(survey)
    with survey.work.lock("frames"):
        waiting = _unanswered(survey, current).values() if current else ()
        return [_home(survey, samples).id for samples in waiting if _can_be_shown(samples)]


def _unanswered(survey: Survey, current: Audit) -> dict[str, list[Image]]:
    """The samples of each drawn frame, by its media id."""
    answered = blind_answers(survey, current)
    waiting: dict[str, list[Image]] = {
        one.media_id: [] for one in current.drawn if one.media_id not in answered
    }
    for image in survey.images.having(Image.media_id, waiting):
        waiting[image.media_id].append(image)
    return waiting


def _home(survey: Survey, samples: list[Image]) -> Image:
    """A sample that speaks for this frame alone. An answer on any other would replace a sighting's verdict."""
    own = max((one for one in samples if one.scope == "frame"), key=lambda one: bool(one.label), default=None)
    return own or survey.images.add_copy(samples[0], survey.score_fields())


def _can_be_shown(samples: list[Image]) -> bool:
    return any(not sample.is_replaced and sample.path.exists() for sample in samples)


def _result(survey: Survey, current: Audit) -> AuditResult:
    answered = blind_answers(survey, current)
    answers, present = answers_by_band(current, answered)
    model = survey.require_model(current.field)
    return AuditResult(
        current.model_name,
        current.threshold,
        is_current=(model.model_id, model.threshold) == (current.model_id, current.threshold),
        frames=sum(band.frames for band in current.bands),
        unread_files=current.unread_files,
        drawn=len(current.drawn),
        answered=len(answered),
        away=sum(not _can_be_shown(samples) for samples in _unanswered(survey, current).values()),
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
