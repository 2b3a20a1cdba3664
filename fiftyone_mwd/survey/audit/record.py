"""An audit as the survey stores it, and its blind answers."""

from datetime import datetime

import numpy as np
from pydantic import BaseModel

from fiftyone_mwd.audit_statistics.design import Band
from fiftyone_mwd.audit_statistics.estimate import PAPERS_TARGET, TargetOf
from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.changes import past_verdicts
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.survey import Survey

FORMAT_VERSION = 1
VIA = "audit"
_CURRENT = "audit"


class Drawn(BaseModel, frozen=True):
    media_id: str
    band: int
    place: int


class Audit(BaseModel, frozen=True):
    """It keeps the bands of the model that it was drawn for, so later scoring changes nothing in it."""

    format_version: int = FORMAT_VERSION
    field: str
    model_id: str
    model_name: str
    threshold: float
    population: str
    """The same only for the same frames with the same scores."""
    drawn_at: datetime
    bands: list[Band]
    unread_files: int
    scanned_videos: int = 0
    """With any, it measures the scan rather than the model, and is no evidence for calling a file empty."""
    videos: list[str] = []
    """The media ids of those that it speaks for."""
    counted: dict[str, tuple[float, float]] = {}
    """Of those that it speaks for in part, which part."""
    drawn: list[Drawn] = []
    target: float = PAPERS_TARGET
    target_of: TargetOf = "all"


def stored_audit(survey: Survey, population: str | None = None) -> Audit | None:
    """By default the one drawn last."""
    population = population or survey.settings.get(_CURRENT)
    stored = survey.settings.get(f"audit:{population}") if population else None
    if stored and stored["format_version"] > FORMAT_VERSION:
        raise MwdError(f"{survey.name} has audit format {stored['format_version']}. Upgrade fiftyone-mwd.")
    return Audit.model_validate(stored) if stored else None


def stored_audits(survey: Survey) -> list[Audit]:
    keys = (key.removeprefix("audit:") for key in survey.settings.list_keys() if key.startswith("audit:"))
    return list(filter(None, (stored_audit(survey, population) for population in keys)))


def answers_by_band(audit: Audit, answered: dict[str, bool]) -> tuple[np.ndarray, np.ndarray]:
    """How many answers each band has, and how many of them show an animal."""
    answers, present = np.zeros((2, len(audit.bands)), int)
    for one in audit.drawn:
        answers[one.band] += one.media_id in answered
        present[one.band] += answered.get(one.media_id, False)
    return answers, present


def store_audit(survey: Survey, audit: Audit) -> None:
    survey.write(f"audit:{audit.population}", audit)
    survey.settings.set(_CURRENT, audit.population)


def blind_answers(survey: Survey, audit: Audit) -> dict[str, bool]:
    """Whether each answered frame shows an animal. A verdict given with the score in sight changes none of them."""
    images = survey.images.only(Image.media_id, Image.history)
    drawn = images.having(Image.media_id, [one.media_id for one in audit.drawn], Q.has(Image.history))
    entries = [
        (s.at, one.media_id, label) for one in drawn for s, label in past_verdicts(one) if s.via == VIA
    ]
    latest = {media_id: label for _, media_id, label in sorted(entries, key=lambda entry: entry[0])}
    return {media_id: label != "empty" for media_id, label in latest.items() if label}
