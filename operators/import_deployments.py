"""Keeps a deployments sheet with the survey, or names the fields that stand in for one."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.deployments.sheet import COLUMNS
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey.footage.own_fields import STAND_INS
from fiftyone_mwd.survey.footage.places import stored_fields
from fiftyone_mwd.survey.store.opening import find_survey

from .base import Context, VerbOperator
from .forms import ask_for_choice, ask_for_path, required_path

_BUILT_IN = ("id", "tags", "filepath", "metadata", "created_at", "last_modified_at")


class ImportDeployments(VerbOperator):
    verb = "import_deployments"
    is_long = True
    settings: ClassVar[dict[str, Any]] = {
        "name": "import_deployments",
        "label": "Import a deployments sheet",
        "icon": "place",
    }

    def form(self, ctx: Context, inputs: types.Object) -> None:
        own = [
            name
            for name in ctx.dataset.get_field_schema()
            if not (name.startswith("mwd_") or name in _BUILT_IN)
        ]
        if own:
            ask_for_choice(
                inputs, "source", "Take them from", {"sheet": "A sheet", "fields": "My own fields"}
            )
        if ctx.params.get("source") == "fields":
            in_use = stored_fields(survey).fields if (survey := find_survey(ctx.dataset)) else {}
            for column in STAND_INS:
                label, view = column.replace("_", " ").capitalize(), types.AutocompleteView()
                for name in own:
                    view.add_choice(name, label=name)
                inputs.str(f"{column}_field", default=in_use.get(column), label=label, view=view)
        else:
            columns = f"A CSV file or workbook with the column folder, and any of {', '.join(COLUMNS)}."
            ask_for_path(inputs, "sheet", "Deployments sheet", folder=False, description=columns)

    def run(self, ctx: Context, progress: OnProgress) -> str:
        if ctx.params.get("source") == "fields":
            fields = {column: name for column in STAND_INS if (name := ctx.params.get(f"{column}_field"))}
            return str(mwd.import_deployments(ctx.dataset, fields=fields, progress=progress))
        return str(mwd.import_deployments(ctx.dataset, required_path(ctx, "sheet"), progress=progress))
