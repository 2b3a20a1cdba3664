"""Trains the next round."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey.store.opening import find_survey
from fiftyone_mwd.survey.teaching.training_set import require_enough_verdicts
from fiftyone_mwd.training.metrics import DEFAULT_RECALL_TARGET

from .base import Context, VerbOperator
from .forms import ask_for_choice, ask_for_path, ask_for_scope, chosen_path, chosen_samples

_RECIPES = {
    "quick": "Quick: minutes on a laptop",
    "paper": "Paper: hours on a GPU, and thousands of verdicts",
}


class TrainModel(VerbOperator):
    verb = "train"
    is_long = True
    settings: ClassVar[dict[str, Any]] = {
        "name": "train_model",
        "label": "Train on the verdicts",
        "icon": "school",
    }

    def form(self, ctx: Context, inputs: types.Object) -> None:
        require_enough_verdicts(find_survey(ctx.dataset))
        ask_for_scope(ctx, inputs, whole_first=True)
        ask_for_choice(inputs, "recipe", "Recipe", _RECIPES)
        if ctx.params.get("recipe") == "paper":
            ask_for_choice(inputs, "backbone", "Backbone", {"resnet50": "ResNet-50", "vgg13_bn": "VGG-13"})
            inputs.int("epochs", default=100, min=1, label="Epochs")
            ask_for_path(
                inputs, "everyday", "Everyday photos, as extra negatives", folder=True, required=False
            )
        else:
            inputs.float(
                "recall_target",
                default=DEFAULT_RECALL_TARGET,
                min=0.5,
                max=1,
                label="Share of animals to keep",
                description="The threshold is chosen for this. A higher share costs more false alarms.",
            )

    def run(self, ctx: Context, progress: OnProgress) -> str:
        options: dict[str, Any] = {"recall_target": ctx.params.get("recall_target")}
        if ctx.params.get("recipe") == "paper":
            settings = {
                "backbone": ctx.params.get("backbone") or "resnet50",
                "epochs": int(ctx.params.get("epochs") or 100),
            }
            options = {"recipe": "paper", "settings": settings, "everyday": chosen_path(ctx, "everyday")}
        return str(mwd.train(chosen_samples(ctx, whole_first=True), progress=progress, **options))
