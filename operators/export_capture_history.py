"""Writes which individual was seen on which occasion."""

from typing import Any, ClassVar

import fiftyone as fo
from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.identity.capture_files import CaptureFormat
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey.individuals.captures import COVARIATE_FIELDS, DATE_FIELDS
from fiftyone_mwd.survey.store.opening import find_survey

from .base import Context, VerbOperator
from .forms import ask_for_choice, ask_for_path, ask_for_scope, chosen_samples, dated_name, required_path

_OCCASIONS = {"day": "Day", "month": "Month", "year": "Year", "group": "The catalogue's group"}
_FORMATS = {"table": "A spreadsheet", "mark": "MARK", "rmark": "RMark"}
_ENDINGS = {"table": "csv", "mark": "inp", "rmark": "txt"}
_UNITS = {"day": "Days", "month": "Months", "year": "Years"}
_OWN = "own"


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
        ask_for_choice(inputs, "format", "For", _FORMATS)
        ask_for_choice(inputs, "occasion", "A column for each", _OCCASIONS | {_OWN: "Row of my own table"})
        if ctx.params.get("occasion") == _OWN:
            ask_for_path(inputs, "occasions", "Table with the columns occasion, start and end", folder=False)
            ask_for_choice(inputs, "interval_unit", "Time between occasions in", _UNITS)
        else:
            label = "Also occasions on which no individual was named"
            inputs.bool("empty_occasions", default=False, label=label, view=types.CheckboxView())
        if fields := _own_fields(survey.images.dataset, COVARIATE_FIELDS):
            choices = types.DropdownView(
                multiple=True, choices=[types.Choice(one, label=one) for one in fields]
            )
            inputs.list("covariates", types.String(), label="Covariates", view=choices)
        if fields := _own_fields(survey.images.dataset, DATE_FIELDS):
            inputs.enum("date_field", fields, label="Take dates from", view=types.DropdownView())
        ask_for_path(inputs, "folder", "Folder to export into", folder=True)

    def run(self, ctx: Context, progress: OnProgress) -> str:
        format: CaptureFormat = ctx.params.get("format") or "table"
        out = required_path(ctx, "folder") / f"{dated_name(ctx, 'captures')}.{_ENDINGS.get(format)}"
        is_own = ctx.params.get("occasion") == _OWN
        history = mwd.capture_history(
            chosen_samples(ctx, whole_first=True),
            out,
            occasion="day" if is_own else ctx.params.get("occasion") or "day",
            empty_occasions=bool(ctx.params.get("empty_occasions")),
            occasions=required_path(ctx, "occasions") if is_own else None,
            format=format,
            interval_unit=ctx.params.get("interval_unit") if is_own else None,
            covariates=ctx.params.get("covariates") or (),
            date_field=ctx.params.get("date_field") or None,
        )
        return f"{history} Written to {out}"


def _own_fields(images: fo.Dataset, kinds: tuple[type, ...]) -> list[str]:
    built_in = ("mwd_", "filepath", "created_at", "last_modified_at")
    return [name for name in images.get_field_schema(ftype=kinds) if not name.startswith(built_in)]
