"""The model behind each stored score. A score is only ever held against the threshold of the model that gave it."""

from dataclasses import dataclass
from functools import cached_property

from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.outputs import RunKey, threshold_and_gap
from fiftyone_mwd.survey.rounds import comparable_rounds, kept_scores, rounds_of
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document


@dataclass(frozen=True)
class Rule:
    model_name: str
    threshold: float


class Scorers:
    def __init__(self, survey: Survey, fields: F.OutputFields) -> None:
        self._fields, self.current = fields, survey.require_output(fields.prefix)
        self._rules = {one.model_id: Rule(f"round {one.number}", one.threshold) for one in rounds_of(survey)}
        remembered = survey.remembered_outputs(fields.prefix)
        self._rules |= {key: Rule(one.model_name, one.threshold) for key, one in remembered.items()}
        self._survey = survey

    @cached_property
    def _unknown(self) -> Rule:
        """A survey from release 0.2.0 remembers of its first model only the scores kept for comparison."""
        field = self._fields.prefix
        first = (
            kept_scores(self._survey, 0, field)
            if 0 in comparable_rounds(self._survey, field)
            else self.current
        )
        return Rule("an earlier model", first.threshold)

    def __str__(self) -> str:
        return ", ".join(
            f"{rule.threshold} for {rule.model_name} ({key})" for key, rule in sorted(self._rules.items())
        )

    def rule_for(self, sample: Document) -> Rule:
        run = sample.get(self._fields.run)
        rule = (run and self._rules.get(RunKey.parse(run).model_id)) or self._unknown
        own = sample.get(self._fields.sighting_rule)
        return Rule(rule.model_name, threshold_and_gap(own)[0]) if own else rule

    def is_sighted(self, sample: Document) -> bool:
        probability = sample.get(self._fields.prob)
        return probability is not None and probability >= self.rule_for(sample).threshold

    def where(self, *, sighted: bool) -> Document:
        """A filter for the scores at or above their own model's threshold, or below it."""
        run, prob, side = self._fields.run, self._fields.prob, "$gte" if sighted else "$lt"
        known = [
            {run: {"$regex": f"^{key}"}, prob: {side: rule.threshold}}
            for key, rule in sorted(self._rules.items())
        ]
        others = {
            run: {"$not": {"$regex": f"^({'|'.join(sorted(self._rules))})"}},
            prob: {side: self._unknown.threshold},
        }
        return {"$or": [*known, others]}
