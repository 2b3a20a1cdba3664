"""Applies a new threshold to the stored scores."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.progress import OnProgress

from .base import Context, VerbOperator
from .forms import scored_survey


class ApplyThreshold(VerbOperator):
    verb = "apply_threshold"
    is_long = True
    settings: ClassVar[dict[str, Any]] = {
        "name": "apply_threshold",
        "label": "Apply a threshold",
        "icon": "tune",
    }

    def form(self, ctx: Context, inputs: types.Object) -> None:
        current = scored_survey(ctx).require_model().threshold
        about = "Sightings and outcomes follow it. Nothing is scored again."
        inputs.float(
            "threshold",
            default=current,
            min=0.0001,
            max=0.9999,
            required=True,
            label="Threshold",
            description=about,
        )

    def run(self, ctx: Context, progress: OnProgress) -> str:
        return mwd.apply_threshold(ctx.dataset, float(ctx.params["threshold"]), progress=progress).findings
