"""Brings in another detector's boxes."""

from typing import Any, ClassVar

from fiftyone.operators import types

import fiftyone_mwd as mwd
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.survey.answers.detector_import import DEFAULT_CONFIDENCE, DEFAULT_PER_VIDEO

from .base import Context, VerbOperator
from .forms import ask_for_path, chosen_path, required_path


class ImportDetections(VerbOperator):
    verb = "import_detections"
    is_long = True
    settings: ClassVar[dict[str, Any]] = {
        "name": "import_detections",
        "label": "Import MegaDetector boxes",
        "icon": "crop_free",
    }

    def form(self, ctx: Context, inputs: types.Object) -> None:
        ask_for_path(inputs, "file", "MegaDetector JSON", folder=False)
        inputs.float("min_confidence", default=DEFAULT_CONFIDENCE, min=0, max=1, label="Lowest confidence")
        inputs.int("per_video", default=DEFAULT_PER_VIDEO, min=1, label="Most frames from one video")
        hint = "Needed only if a name in the JSON fits several files."
        ask_for_path(
            inputs, "root", "Folder that the detector ran on", folder=True, required=False, description=hint
        )

    def run(self, ctx: Context, progress: OnProgress) -> str:
        options = {name: ctx.params.get(name) for name in ("min_confidence", "per_video")}
        result = mwd.import_detections(
            ctx.dataset,
            required_path(ctx, "file"),
            root=chosen_path(ctx, "root"),
            progress=progress,
            **{name: value for name, value in options.items() if value is not None},
        )
        return str(result)
