"""Changes a fact of the deployments in the view."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey.deployments.editing import COLUMNS

from .base import Context, VerbOperator
from .forms import ask_for_scope, chosen_samples


class SetDeployment(VerbOperator):
    verb = "set_deployment"
    settings: ClassVar[dict[str, Any]] = {
        "name": "set_deployment",
        "label": "Change deployments",
        "icon": "edit_location",
    }

    def form(self, ctx: Context, inputs: types.Object) -> None:
        ask_for_scope(ctx, inputs)
        about = "Videos that are given one name are joined into one deployment."
        inputs.enum("column", list(COLUMNS), default="site", label="What to change", description=about)
        inputs.str("value", label="Its new value", description="As in the sheet. Leave it empty to clear it.")

    def run(self, ctx: Context, progress: OnProgress) -> str:
        cell: dict[str, Any] = {ctx.params.get("column") or "site": ctx.params.get("value") or ""}
        return str(mwd.set_deployment(chosen_samples(ctx), progress=progress, **cell))
