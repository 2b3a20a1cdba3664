"""Adds, renames, merges or removes species."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.progress import OnProgress

from .base import Context, VerbOperator
from .forms import ask_for_choice, ask_for_path, ask_for_species, required_path

_ADDING = {"add": "Type names", "table": "Read a table"}
_CHANGING = {"rename": "Rename", "merge": "Merge", "remove": "Remove"}


class EditSpecies(VerbOperator):
    verb = "add_species"
    settings: ClassVar[dict[str, Any]] = {"name": "edit_species", "label": "List the species", "icon": "pets"}

    def form(self, ctx: Context, inputs: types.Object) -> None:
        names, change = [one.name for one in mwd.list_species(ctx.dataset)], ctx.params.get("change") or "add"
        ask_for_choice(inputs, "change", "What to do", _ADDING | _CHANGING if names else _ADDING)
        if change == "add":
            example = "With commas, as in: green turtle (Chelonia mydas), eagle ray"
            inputs.str("names", label="Names", description=example, required=True)
        elif change == "table":
            columns = "With a column headed name, and perhaps scientific name and family."
            ask_for_path(inputs, "table", "A CSV file or workbook", folder=False, description=columns)
        else:
            ask_for_species(inputs, "species", "Species", names)
        if change == "rename":
            inputs.str(
                "name",
                label="New name",
                description="A scientific name may follow in brackets.",
                required=True,
            )
        elif change == "merge":
            ask_for_species(
                inputs, "into", "Becomes part of", [n for n in names if n != ctx.params.get("species")]
            )

    def run(self, ctx: Context, progress: OnProgress) -> str:
        given, survey = ctx.params, ctx.dataset
        match given.get("change") or "add":
            case "add":
                action = mwd.add_species(survey, given["names"], progress=progress)
            case "table":
                action = mwd.add_species(survey, required_path(ctx, "table"), progress=progress)
            case "rename":
                action = mwd.rename_species(survey, given["species"], given["name"], progress=progress)
            case "merge":
                action = mwd.merge_species(survey, given["species"], given["into"], progress=progress)
            case _:
                action = mwd.remove_species(survey, given["species"], progress=progress)
        if not action.settings:
            return "The list is as it was."
        return f"Done: {action.summary}. The operator Undo my last step takes it back."
