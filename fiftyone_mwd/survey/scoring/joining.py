"""Adding a pass's frames to those that a video has from the passes before it."""

from typing import cast

import numpy as np

from fiftyone_mwd.model.folder import Model
from fiftyone_mwd.scoring.index import Index
from fiftyone_mwd.scoring.passes import joined
from fiftyone_mwd.scoring.records import FileScores, Status
from fiftyone_mwd.survey.scoring.plan import Plan
from fiftyone_mwd.survey.store.active_model import RunKey
from fiftyone_mwd.survey.store.scores import ScoreFields
from fiftyone_mwd.survey.store.survey import Survey


def with_earlier_passes(
    survey: Survey, fields: ScoreFields, plan: Plan, scores: FileScores, model: Model, index: Index | None
) -> FileScores:
    run = plan.earlier.get(scores.key)
    if run is None or scores.status == "failed":
        return scores
    if index:
        indexed = index.video(scores.key, run.every or 1)
        earlier = indexed and indexed.scored_by(model.head)
    else:
        earlier = _stored(survey, fields, plan, scores.key, run)
    if earlier is None:
        return FileScores(scores.key, "failed", "its earlier pass was removed meanwhile", may_recover=True)
    return joined(earlier, scores)


def _stored(survey: Survey, fields: ScoreFields, plan: Plan, key: str, run: RunKey) -> FileScores | None:
    with survey.work.lock("scores"):
        video = survey.videos.plus(fields).get(plan.samples[key][0].id)
        if video is None or video.scores(fields).run != run:
            return None
        frames = survey.videos.scored_frames(video.id, fields, peaks=True, heatmaps=True)
    _, seconds, probabilities, peaks, heatmaps = map(np.array, zip(*frames, strict=True))
    status, was_reset = cast(Status, video.status), bool(video.clock_was_reset)
    return FileScores(key, status, video.error, False, was_reset, seconds, probabilities, heatmaps, peaks)
