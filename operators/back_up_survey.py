"""Writes all human work and models to plain files."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey.store.opening import find_survey

from .base import Context, VerbOperator
from .forms import ask_for_path, dated_name, required_path


class BackUpSurvey(VerbOperator):
    verb = "backup"
    is_long = True
    settings: ClassVar[dict[str, Any]] = {
        "name": "back_up_survey",
        "label": "Back up the survey",
        "icon": "save",
    }

    def form(self, ctx: Context, inputs: types.Object) -> None:
        if find_survey(ctx.dataset) is None:
            raise mwd.MwdError("There is nothing to back up yet. Add a folder of footage first.")
        hint = "Best on another drive. It gets your verdicts, names and models, and none of the footage."
        ask_for_path(inputs, "folder", "Folder to back up into", folder=True, description=hint)

    def run(self, ctx: Context, progress: OnProgress) -> str:
        out = required_path(ctx, "folder") / dated_name(ctx, "backup")
        return f"Backed up {mwd.backup(ctx.dataset, out, progress=progress)} It is in {out}"
