"""The record of a survey's rounds of training, and the scores that each gave."""

from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.files import written_whole
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD, ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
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
    included: dict[str, int] = {}
    """The other surveys whose answers it included, and how many pictures of each it trained on."""
    validated_on_included: bool = False
    """The survey had too few answers of its own, so the validation figures are about the others' footage."""


class RoundScores(BaseModel):
    """One model's probabilities for the images, by media id."""

    model_name: str
    threshold: float
    probabilities: dict[str, float]


def rounds_of(survey: Survey) -> list[Round]:
    return sorted(survey.read_all("round:", Round).values(), key=lambda one: one.number)


def current_scores(survey: Survey, fields: ScoreFields, query: Q.Query) -> RoundScores:
    """Of these images, those that the field's active model has scored."""
    model = survey.require_model(fields.prefix)
    images = survey.images.only(Image.media_id, fields.prob).find(query & Q.scored_by(fields, model.model_id))
    probabilities = {i.media_id: p for i in images if (p := i.scores(fields).probability) is not None}
    return RoundScores(model_name=model.model_name, threshold=model.threshold, probabilities=probabilities)


def keep_scores(survey: Survey, fields: ScoreFields) -> None:
    """Keeps the active model's scores for later comparison. A model from before any round is round 0."""
    model, own = survey.model(fields.prefix), [one for one in rounds_of(survey) if one.field == fields.prefix]
    numbers = [one.number for one in own if model and one.model_id == model.model_id] if own else [0]
    if model is None or not numbers:
        return
    scores, file = current_scores(survey, fields, Q.REAL), _scores_file(survey, numbers[-1], fields.prefix)
    if own and file.exists():  # the survey has come back to this round
        scores.probabilities = kept_scores(survey, numbers[-1]).probabilities | scores.probabilities
    with written_whole(file) as draft:
        draft.write_text(scores.model_dump_json(), encoding="utf-8")


def comparable_rounds(survey: Survey, field: str = DEFAULT_FIELD) -> list[int]:
    """The latest first."""
    numbers = [0, *(one.number for one in rounds_of(survey))]
    return [number for number in reversed(numbers) if _scores_file(survey, number, field).exists()]


def kept_scores(survey: Survey, number: int, field: str = DEFAULT_FIELD) -> RoundScores:
    stored = _scores_file(survey, number, field)
    if not stored.exists():
        known = ", ".join(map(str, comparable_rounds(survey, field))) or "none"
        raise MwdError(f"There is no earlier round {number} to compare with. Earlier rounds: {known}.")
    return RoundScores.model_validate_json(stored.read_bytes())


def _scores_file(survey: Survey, number: int, field: str) -> Path:
    """Each field has a round 0 of its own. The field that was trained first has the plain name."""
    first = next(iter(rounds_of(survey)), None) if number == 0 else None
    name = "scores.json" if not first or first.field == field else f"scores-{field}.json"
    return survey.work.round(number) / name
