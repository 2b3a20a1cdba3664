"""The model behind each stored score. A score is only ever held against the threshold of the model that gave it."""

from functools import cached_property
from typing import NamedTuple

from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.records import File
from fiftyone_mwd.survey.store.rounds import comparable_rounds, kept_scores, rounds_of
from fiftyone_mwd.survey.store.scores import MAIN_SCORES, ScoreFields
from fiftyone_mwd.survey.store.survey import Survey


class ModelThreshold(NamedTuple):
    model_name: str
    threshold: float


class Thresholds:
    def __init__(self, survey: Survey, fields: ScoreFields = MAIN_SCORES) -> None:
        self._survey, self._fields, self.active = survey, fields, survey.require_model(fields.prefix)
        known = {one.model_id: (f"round {one.number}", one.threshold) for one in rounds_of(survey)}
        for key, model in survey.remembered_models(fields.prefix).items():
            known[key] = model.model_name, model.threshold
        self._known = {key: ModelThreshold(*known[key]) for key in sorted(known)}

    @cached_property
    def _unknown(self) -> ModelThreshold:
        """A survey from release 0.2.0 remembers of its first model only the scores kept for comparison."""
        survey, field = self._survey, self._fields.prefix
        first = kept_scores(survey, 0, field) if 0 in comparable_rounds(survey, field) else self.active
        return ModelThreshold("an earlier model", first.threshold)

    def __str__(self) -> str:
        return ", ".join(f"{one.threshold} for {one.model_name} ({key})" for key, one in self._known.items())

    def of(self, file: File) -> ModelThreshold:
        scores = file.scores(self._fields)
        run, rule = scores.run, scores.sighting_rule
        model = (run and self._known.get(run.model_id)) or self._unknown
        return ModelThreshold(model.model_name, rule.threshold) if rule else model

    def is_sighted(self, file: File) -> bool:
        probability = file.scores(self._fields).probability
        return probability is not None and probability >= self.of(file).threshold

    def query(self, *, sighted: bool) -> Q.Query:
        """The scores at or above their own model's threshold, or below it."""
        fields, side = self._fields, Q.at_least if sighted else Q.below
        known = [Q.scored_by(fields, key) & side(fields.prob, at) for key, (_, at) in self._known.items()]
        others = Q.scored_by_another(fields, *self._known) & side(fields.prob, self._unknown.threshold)
        return Q.any_of([*known, others])
