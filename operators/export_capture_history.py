"""Writes which individual was seen on which occasion."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey.store.opening import find_survey

from .base import Context, VerbOperator
from .forms import ask_for_choice, ask_for_path, ask_for_scope, chosen_samples, dated_name, required_path

_OCCASIONS = {"day": "Day", "month": "Month", "year": "Year", "group": "The catalogue's group"}


class ExportCaptureHistory(VerbOperator):
    verb = "capture_history"
    settings: ClassVar[dict[str, Any]] = {
        "name": "export_capture_history",
        "label": "Export the capture history",
        "icon": "grid_on",
    }

    def form(self, ctx: Context, inputs: types.Object) -> None:
        survey = find_survey(ctx.dataset)
        if survey is None or not survey.images.names():
            raise mwd.MwdError("No photo has a confirmed name yet. Open the Identify panel.")
        ask_for_scope(ctx, inputs, whole_first=True)
        ask_for_choice(inputs, "occasion", "A column for each", _OCCASIONS)
        label = "Also occasions on which no individual was named"
        inputs.bool("empty_occasions", default=False, label=label, view=types.CheckboxView())
        ask_for_path(inputs, "folder", "Folder to export into", folder=True)

    def run(self, ctx: Context, progress: OnProgress) -> str:
        out = required_path(ctx, "folder") / f"{dated_name(ctx, 'captures')}.csv"
        history = mwd.capture_history(
            chosen_samples(ctx, whole_first=True),
            out,
            occasion=ctx.params.get("occasion") or "day",
            empty_occasions=bool(ctx.params.get("empty_occasions")),
        )
        return f"{history} Written to {out}"
