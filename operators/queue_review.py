"""Draws the next review queue, as a saved view of the images."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.errors import plural
from fiftyone_mwd.progress import OnProgress

from .base import Context, VerbOperator
from .forms import ask_for_scope, chosen_samples, scored_survey

_VIEW = "To review"


class QueueReview(VerbOperator):
    verb = "review_queue"
    settings: ClassVar[dict[str, Any]] = {
        "name": "queue_review",
        "label": "Find what to review next",
        "icon": "playlist_add_check",
    }

    def form(self, ctx: Context, inputs: types.Object) -> None:
        scored_survey(ctx)
        ask_for_scope(ctx, inputs, whole_first=True)
        inputs.int("size", default=50, min=1, label="How many pictures")

    def run(self, ctx: Context, progress: OnProgress) -> str:
        size = int(ctx.params.get("size") or 50)
        queue = mwd.review_queue(
            chosen_samples(ctx, whole_first=True), size=size, save_as=_VIEW, progress=progress
        )
        return f"The saved view '{_VIEW}' of {queue.dataset_name} holds {plural(len(queue), 'picture')}."
