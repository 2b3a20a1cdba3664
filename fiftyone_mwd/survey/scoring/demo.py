"""The `demo` verb: the whole loop for someone without footage."""

from pathlib import Path

import fiftyone as fo

from fiftyone_mwd.files import written_whole
from fiftyone_mwd.media.synthetic import write_synthetic_survey
from fiftyone_mwd.progress import OnProgress, Progress, silent
from fiftyone_mwd.survey.scoring.sorting import SortResult, sort

NAME = "synthetic-demo"


def demo(*, progress: OnProgress = silent) -> SortResult:
    """Draws a small synthetic survey of turtles, and sorts it with the starter. Repeating it keeps the verdicts."""
    folder = Path(fo.config.default_dataset_dir, "mwd", "synthetic-footage")
    if not folder.exists():
        progress(Progress("Drawing synthetic footage"))
        with written_whole(folder) as draft:
            write_synthetic_survey(draft)
    return sort(folder, name=NAME, target="synthetic turtle", progress=progress)
