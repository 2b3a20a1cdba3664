"""Working out what is left to score."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

from fiftyone_mwd.scoring.records import ScoringJob
from fiftyone_mwd.survey.footage.connection import connected
from fiftyone_mwd.survey.footage.places import settings_for, stored_sheet
from fiftyone_mwd.survey.scoring.options import ScoreOptions
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.records import File, Video
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.table import Selection


@dataclass
class Plan:
    """By media id. A job has several samples where a dataset lists one content twice."""

    jobs: list[ScoringJob] = field(default_factory=list)
    samples: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))
    settings: dict[str, ActiveModel] = field(default_factory=dict)
    """The stride and gap, which differ for a time-lapse."""

    def add(self, file: File, job: ScoringJob, settings: ActiveModel) -> None:
        self.jobs += [] if job.key in self.samples else [replace(job, identity=file.identity)]
        self.samples[job.key].append(file)
        self.settings.setdefault(job.key, settings)


def plan_scoring(
    survey: Survey, chosen: Selection, model: ActiveModel, options: ScoreOptions
) -> tuple[Plan, list[File]]:
    """Also gives the files that are not connected. Asking for float32 makes scores of less precision unfinished."""
    fields, plan, sheet, exact = options.fields, Plan(), stored_sheet(survey), options.precision == "float32"
    is_finished = Q.has(File.status) & Q.scored_by(fields, model.model_id + "/float32" * exact)
    videos = survey.videos.plus(fields).within(chosen)
    unfinished: list[File] = [
        v for v in videos if not _is_finished(v, settings_for(v, model, sheet), options)
    ]
    unfinished += survey.images.plus(fields.heatmap_id).within(chosen, ~is_finished)
    readable = [file for file in unfinished if file.is_readable]
    there = {*connected(survey, [file for file in readable if file.is_original])}
    there.update(file for file in readable if not file.is_original and file.path.exists())
    for file in filter(there.__contains__, readable):
        if isinstance(file, Video):
            own = settings_for(file, model, sheet)
            frames = math.ceil(file.frame_count / own.every)
            plan.add(file, ScoringJob(file.media_id, file.path, "video", file.duration, frames), own)
        else:
            shown, key = bool(file.browser_ready), file.media_id
            preview = None if shown else survey.work.preview(key)
            job = ScoringJob(key, file.path, "still", browser_can_show=shown, preview=preview)
            plan.add(file, replace(job, is_original=file.is_original), model)
    left = (file for file in unfinished if file not in there)
    return plan, [file for file in left if file.is_readable or file.status != "failed"]


def _is_finished(video: Video, settings: ActiveModel, options: ScoreOptions) -> bool:
    """A finer stride will do, unless one was asked for."""
    run = video.scores(options.fields).run
    if not (run and video.status) or run.model_id != settings.model_id:
        return False
    is_finer = options.every is None and video.status != "failed" and (run.every or 0) < settings.every
    is_exact_enough = options.precision != "float32" or run.precision == "float32"
    return is_exact_enough and (run.every == settings.every or is_finer)
