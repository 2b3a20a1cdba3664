"""The record of a survey's rounds of training."""

import hashlib
import json
from collections.abc import Collection
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.files import written_whole
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.outcomes import scored_by
from fiftyone_mwd.survey.survey import Samples, Survey
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.training.metrics import Metrics


class Round(BaseModel, frozen=True):
    number: int
    field: str
    recipe: str
    model_id: str
    threshold: float
    at: datetime
    present: int
    empty: int
    negatives: int
    """These three count what it trained on."""
    validation: Metrics
    validation_set: str
    """Rounds compare if this is the same."""
    validation_is_independent: bool = False
    """The validation pictures had no part in choosing the threshold."""


class RoundScores(BaseModel):
    """One model's probabilities for the images, by media id."""

    model_name: str
    threshold: float
    probabilities: dict[str, float]


def rounds(samples: Samples) -> list[Round]:
    """The survey's rounds of training, oldest first."""
    survey = Survey.find(samples)
    return rounds_of(survey) if survey else []


def rounds_of(survey: Survey) -> list[Round]:
    stored = (survey.store.get(key) for key in survey.store.list_keys() if key.startswith("round:"))
    return sorted(map(Round.model_validate, stored), key=lambda one: one.number)


def store_round(survey: Survey, finished: Round) -> None:
    survey.store.set(f"round:{finished.number}", finished.model_dump(mode="json"))


def model_folder(survey: Survey, number: int) -> Path:
    return survey.work.round(number) / "model"


def fingerprint(keys: Collection[str]) -> str:
    return hashlib.sha256(json.dumps(sorted(keys)).encode()).hexdigest()[:6]


def current_scores(survey: Survey, fields: F.OutputFields, where: Document) -> RoundScores:
    """Of the images that match `where`, those that the field's present model has scored."""
    output = survey.require_output(fields.prefix)
    samples = survey.images.find(where, F.MEDIA_ID, fields.prob, fields.run)
    probabilities = {s[F.MEDIA_ID]: s[fields.prob] for s in samples if scored_by(s, fields, output)}
    return RoundScores(model_name=output.model_name, threshold=output.threshold, probabilities=probabilities)


def keep_scores(survey: Survey, fields: F.OutputFields) -> None:
    """Keeps the current model's scores for later comparison. A model from before any round is round 0."""
    output = survey.output(fields.prefix)
    if output is None:
        return
    own = [one for one in rounds_of(survey) if one.field == fields.prefix]
    number = next(
        (one.number for one in reversed(own) if one.model_id == output.model_id), None if own else 0
    )
    if number is None:
        return
    scores, file = current_scores(survey, fields, F.REAL), _scores_file(survey, number, fields.prefix)
    if number and file.exists():  # the survey has come back to this round
        scores.probabilities = kept_scores(survey, number).probabilities | scores.probabilities
    with written_whole(file) as draft:
        draft.write_text(scores.model_dump_json(), encoding="utf-8")


def _scores_file(survey: Survey, number: int, field: str) -> Path:
    """Each field has a round 0 of its own. The field that was trained first has the plain name."""
    first = next(iter(rounds_of(survey)), None) if number == 0 else None
    return survey.work.round(number) / (
        "scores.json" if not first or first.field == field else f"scores-{field}.json"
    )


def comparable_rounds(survey: Survey, field: str = F.DEFAULT_FIELD) -> list[int]:
    """The latest first."""
    numbers = [0, *(one.number for one in rounds_of(survey))]
    return [number for number in reversed(numbers) if _scores_file(survey, number, field).exists()]


def kept_scores(survey: Survey, number: int, field: str = F.DEFAULT_FIELD) -> RoundScores:
    stored = _scores_file(survey, number, field)
    if not stored.exists():
        known = ", ".join(map(str, comparable_rounds(survey, field))) or "none"
        raise MwdError(f"There is no earlier round {number} to compare with. Earlier rounds: {known}.")
    return RoundScores.model_validate_json(stored.read_bytes())
