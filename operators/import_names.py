"""Brings in a catalogue of named individuals."""

from typing import Any, ClassVar

import fiftyone as fo
from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.progress import OnProgress

from .base import Context, VerbOperator
from .forms import ask_for_choice, ask_for_path, ask_to_overwrite, required_path

_SOURCES = {
    "table": "A CSV file or workbook (file,label,date)",
    "folders": "A folder for each name",
    "field": "A field",
}


class ImportNames(VerbOperator):
    verb = "import_names"
    is_long = True
    settings: ClassVar[dict[str, Any]] = {
        "name": "import_names",
        "label": "Import names of individuals",
        "icon": "badge",
    }

    def form(self, ctx: Context, inputs: types.Object) -> None:
        ask_for_choice(inputs, "kind", "From", _SOURCES)
        kind = ctx.params.get("kind") or "table"
        if kind == "field":
            names = [
                name for name, field in ctx.dataset.get_field_schema().items() if _may_hold_names(name, field)
            ]
            if not names:
                raise mwd.MwdError("This dataset has no field of your own that could hold names.")
            inputs.enum("from_field", names, required=True, label="Field", view=types.DropdownView())
        else:
            ask_for_path(inputs, "source", _SOURCES[kind], folder=kind == "folders")
        ask_to_overwrite(inputs, "Replace names that are there already")

    def run(self, ctx: Context, progress: OnProgress) -> str:
        from_field = ctx.params["from_field"] if ctx.params.get("kind") == "field" else None
        source = None if from_field else required_path(ctx, "source")
        overwrite = bool(ctx.params.get("overwrite"))
        return str(
            mwd.import_names(
                ctx.dataset, source, from_field=from_field, overwrite=overwrite, progress=progress
            )
        )


def _may_hold_names(name: str, field: Any) -> bool:
    is_label = getattr(field, "document_type", None) is fo.Classification
    is_users = name != "filepath" and not name.startswith("mwd_")
    return is_users and (is_label or isinstance(field, fo.StringField | fo.IntField))
