"""Takes back this person's last change to the catalogue."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.errors import plural
from fiftyone_mwd.progress import OnProgress

from .base import Context, VerbOperator

_ABOUT = "Takes back your last naming, import, merge, split or correction. The history keeps both."


class UndoNames(VerbOperator):
    verb = "undo_naming"
    settings: ClassVar[dict[str, Any]] = {
        "name": "undo_names",
        "label": "Undo my last change of names",
        "icon": "undo",
    }

    def form(self, ctx: Context, inputs: types.Object) -> None:
        inputs.view("about", types.Notice(label=_ABOUT))

    def run(self, ctx: Context, progress: OnProgress) -> str:
        return f"Took back the change to {plural(mwd.undo_naming(ctx.dataset).count, 'photo')}."
