"""Takes back this person's last verdicts, blur, naming or import."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.progress import OnProgress

from .base import Context, VerbOperator
from .forms import say_what_would_be_undone


class UndoVerdicts(VerbOperator):
    verb = "undo"
    settings: ClassVar[dict[str, Any]] = {
        "name": "undo_verdicts",
        "label": "Undo my last step",
        "icon": "undo",
    }

    def form(self, ctx: Context, inputs: types.Object) -> None:
        say_what_would_be_undone(ctx, inputs)

    def run(self, ctx: Context, progress: OnProgress) -> str:
        return f"Took back {mwd.undo(ctx.dataset).summary}."
