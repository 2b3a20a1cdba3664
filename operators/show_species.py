"""Draws one species' heatmap."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey.scoring.species_scores import SpeciesScores

from .base import Context, VerbOperator
from .forms import ask_for_scope, ask_for_species, chosen_samples, scored_survey


class ShowSpecies(VerbOperator):
    verb = "show_species"
    settings: ClassVar[dict[str, Any]] = {
        "name": "show_species",
        "label": "Show where the model sees a species",
        "icon": "blur_on",
    }

    def form(self, ctx: Context, inputs: types.Object) -> None:
        taught = [one.name for one in SpeciesScores(scored_survey(ctx)).scored]
        if not taught:
            raise mwd.MwdError("The model knows no species yet. Name some sightings in Review, then train.")
        ask_for_scope(ctx, inputs)
        ask_for_species(inputs, "species", "Species", taught)

    def run(self, ctx: Context, progress: OnProgress) -> str:
        return str(mwd.show_species(chosen_samples(ctx), ctx.params["species"], progress=progress))
