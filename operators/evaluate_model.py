"""Measures the model against the verdicts, and against another model."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.rounds import comparable_rounds
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD

from .base import Context, VerbOperator
from .forms import ask_for_choice, ask_for_scope, chosen_samples, scored_survey


class EvaluateModel(VerbOperator):
    verb = "evaluate"
    settings: ClassVar[dict[str, Any]] = {
        "name": "evaluate_model",
        "label": "Evaluate and compare models",
        "icon": "balance",
    }

    def form(self, ctx: Context, inputs: types.Object) -> None:
        survey = scored_survey(ctx)
        if not survey.images.count(Q.REVIEWED):
            raise mwd.MwdError("Only reviewed pictures count, and there are none yet. Mark some first.")
        ask_for_scope(ctx, inputs, whole_first=True)
        others = {
            str(number): f"Round {number}" if number else "The model before round 1"
            for number in comparable_rounds(survey)
        }
        others |= {
            field: f"{output.model_name}, in the field {field}"
            for field, output in survey.models().items()
            if field != DEFAULT_FIELD
        }
        if others:
            ask_for_choice(inputs, "compare", "Compare with", others | {"-": "Nothing"})

    def run(self, ctx: Context, progress: OnProgress) -> str:
        other = ctx.params.get("compare") or "-"
        compare = None if other == "-" else int(other) if other.isdigit() else other
        result = mwd.evaluate(chosen_samples(ctx, whole_first=True), compare=compare)
        views = ", and the saved views Fixed and Broke" if result.comparison else ""
        return f"{result} See the Model Evaluation panel of the images{views}."
