"""Makes the map of sightings that the Embeddings panel shows."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey.teaching.indexed_model import indexed_model

from .base import Context, VerbOperator
from .forms import ask_for_scope, chosen_samples, scored_survey

_ABOUT = "Sightings that look alike will lie together in the Embeddings panel. This replaces the last map."


class MapSightings(VerbOperator):
    verb = "map_sightings"
    settings: ClassVar[dict[str, Any]] = {
        "name": "map_sightings",
        "label": "Map the sightings",
        "icon": "scatter_plot",
    }
    is_long = True

    def form(self, ctx: Context, inputs: types.Object) -> None:
        indexed_model(scored_survey(ctx))
        inputs.view("about", types.Notice(label=_ABOUT))
        ask_for_scope(ctx, inputs, whole_first=True)

    def run(self, ctx: Context, progress: OnProgress) -> str:
        return str(mwd.map_sightings(chosen_samples(ctx, whole_first=True), progress=progress))
