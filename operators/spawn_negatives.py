"""Makes blurred negatives of the selected pictures."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.teaching.negatives import REGION_LABELS

from .base import Context, VerbOperator
from .forms import ask_for_choice, ask_for_scope, ask_to_overwrite, chosen_samples


class SpawnNegatives(VerbOperator):
    verb = "spawn_negatives"
    is_long = True
    settings: ClassVar[dict[str, Any]] = {
        "name": "spawn_negatives",
        "label": "Make blurred negatives",
        "icon": "blur_on",
    }

    def form(self, ctx: Context, inputs: types.Object) -> None:
        if ctx.dataset.media_type != "image":
            raise mwd.MwdError(f"Negatives are made from pictures. Open {ctx.dataset.name}-images.")
        ask_for_scope(ctx, inputs)
        present = Q.marked("present").view(chosen_samples(ctx))
        if not ctx.dataset.has_field(Image.verdict.name) or not len(present):
            raise mwd.MwdError("None of these pictures is marked present. Mark them first.")
        fields = ctx.dataset.get_field_schema(embedded_doc_type=REGION_LABELS)
        choices = {
            Image.regions.name: "Regions drawn in the Review panel, or else a proposal from the heatmap"
        }
        ask_for_choice(
            inputs,
            "regions",
            "Blur",
            choices | {name: f"The field {name}" for name in fields if name != Image.regions.name},
        )
        if ctx.params.get("regions") not in (None, Image.regions.name):
            ask_to_overwrite(inputs, "Replace regions that were drawn earlier")

    def run(self, ctx: Context, progress: OnProgress) -> str:
        regions = ctx.params.get("regions")
        return str(
            mwd.spawn_negatives(
                chosen_samples(ctx),
                regions=None if regions == Image.regions.name else regions,
                overwrite=bool(ctx.params.get("overwrite")),
                progress=progress,
            )
        )
