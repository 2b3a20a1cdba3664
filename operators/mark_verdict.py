"""Records a verdict on the selection or the view."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.errors import plural
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey.answers.verdicts import MANY_ANSWERS, replaced_by
from fiftyone_mwd.survey.store.internals import is_clips, is_frames
from fiftyone_mwd.survey.store.opening import find_survey
from fiftyone_mwd.survey.teaching.marking import subjects_in

from .base import Context, VerbOperator
from .forms import ask_for_choice, ask_for_scope, ask_to_overwrite, chosen_samples

_ANSWERS = {
    "present": "Present",
    "empty": "Empty",
    "unusable": "Unusable: an animal, but too little of it",
    "withdraw": "Withdraw the verdict that it shows, even one on a whole sighting or video",
}


class MarkVerdict(VerbOperator):
    verb = "mark"
    settings: ClassVar[dict[str, Any]] = {
        "name": "mark_verdict",
        "label": "Mark present or empty",
        "icon": "how_to_vote",
    }

    def form(self, ctx: Context, inputs: types.Object) -> None:
        ask_for_scope(ctx, inputs)
        samples = chosen_samples(ctx)
        if not len(samples):
            raise mwd.MwdError("There is nothing here to mark.")
        kind = (
            "picture"
            if is_frames(samples) or samples.media_type == "image"
            else "sighting"
            if is_clips(samples)
            else "whole video"
        )
        ask_for_choice(inputs, "verdict", f"Verdict on {plural(len(samples), kind)}", _ANSWERS, default=False)
        survey, verdict = find_survey(ctx.dataset), ctx.params.get("verdict")
        if survey and verdict:
            label = None if verdict == "withdraw" else verdict
            replaced = replaced_by(survey, [(subject, label) for subject in subjects_in(survey, samples)])
            if replaced >= MANY_ANSWERS:
                ask_to_overwrite(inputs, f"Yes, replace {plural(replaced, 'earlier verdict')}")
                if not ctx.params.get("overwrite"):
                    raise mwd.MwdError("Tick the box, or choose fewer samples.")

    def run(self, ctx: Context, progress: OnProgress) -> str:
        verdict = ctx.params["verdict"]
        label, overwrite = None if verdict == "withdraw" else verdict, bool(ctx.params.get("overwrite"))
        result = mwd.mark(chosen_samples(ctx), label, overwrite=overwrite, progress=progress)
        return f"Stored {plural(result.count, 'change')}. The operator Undo my last step takes it back."
