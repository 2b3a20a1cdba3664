"""Takes back this person's last verdicts."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.errors import plural
from fiftyone_mwd.progress import OnProgress

from .base import Context, VerbOperator


class UndoVerdicts(VerbOperator):
    verb = "undo"
    settings: ClassVar[dict[str, Any]] = {
        "name": "undo_verdicts",
        "label": "Undo my last verdicts",
        "icon": "undo",
    }

    def form(self, ctx: Context, inputs: types.Object) -> None:
        inputs.view(
            "about",
            types.Notice(label="Takes back all that your last marking changed. The history keeps both."),
        )

    def run(self, ctx: Context, progress: OnProgress) -> str:
        return f"Took back {plural(mwd.undo(ctx.dataset).count, 'verdict')}."
