"""Takes back this person's last change to the catalogue."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.progress import OnProgress

from .base import Context, VerbOperator
from .forms import say_what_would_be_undone


class UndoNames(VerbOperator):
    verb = "undo_naming"
    settings: ClassVar[dict[str, Any]] = {
        "name": "undo_names",
        "label": "Undo my last change of names",
        "icon": "undo",
    }

    def form(self, ctx: Context, inputs: types.Object) -> None:
        say_what_would_be_undone(ctx, inputs, names_only=True)

    def run(self, ctx: Context, progress: OnProgress) -> str:
        return f"Took back {mwd.undo_naming(ctx.dataset).summary}."
