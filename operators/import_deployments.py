"""Keeps a deployments sheet with the survey."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.deployments.sheet import COLUMNS
from fiftyone_mwd.progress import OnProgress

from .base import Context, VerbOperator
from .forms import ask_for_path, required_path


class ImportDeployments(VerbOperator):
    verb = "import_deployments"
    is_long = True
    settings: ClassVar[dict[str, Any]] = {
        "name": "import_deployments",
        "label": "Import a deployments sheet",
        "icon": "place",
    }

    def form(self, ctx: Context, inputs: types.Object) -> None:
        columns = f"A CSV file or workbook with the column folder, and any of {', '.join(COLUMNS)}."
        ask_for_path(inputs, "sheet", "Deployments sheet", folder=False, description=columns)

    def run(self, ctx: Context, progress: OnProgress) -> str:
        return str(mwd.import_deployments(ctx.dataset, required_path(ctx, "sheet"), progress=progress))
