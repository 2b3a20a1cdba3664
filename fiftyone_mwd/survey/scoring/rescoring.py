"""New scores for some images alone, from our own copies where their cards are away."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial

from bson import ObjectId
from fiftyone.core.utils import iter_batches

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.stills import damage_of
from fiftyone_mwd.model.backends import Device
from fiftyone_mwd.model.folder import Model
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.scoring.records import Batch, FileScores, ScoringJob
from fiftyone_mwd.survey.answers.outcomes import refresh_outcomes
from fiftyone_mwd.survey.footage.pictures import picture_paths
from fiftyone_mwd.survey.scoring.engines import PICTURES_PER_WRITE
from fiftyone_mwd.survey.scoring.options import ScoreOptions
from fiftyone_mwd.survey.scoring.plan import Plan
from fiftyone_mwd.survey.scoring.run import ScoreRun
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.scores import MAIN_SCORES, ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.training.rescoring import score_pictures


def rescore(
    survey: Survey,
    ids: Iterable[ObjectId],
    model: Model,
    fields: ScoreFields,
    device: Device,
    report: OnProgress,
) -> int:
    """Returns how many of them could be read."""
    images = survey.images.plus(fields.heatmap_id).with_ids(ids)
    paths, active, plan = picture_paths(survey, images, report), survey.require_model(fields.prefix), Plan()
    for image in (image for image in images if image.id in paths):
        plan.add(image, ScoringJob(image.media_id, paths[image.id], "still"), active)
    run = ScoreRun(survey, model, active, ScoreOptions(field=fields.prefix), report)
    batches = partial(_batches, survey, model, plan, device, report)
    run.carry_out(plan, lambda jobs, every: nullcontext(("float32", batches())))
    refresh_outcomes(survey, list(paths))
    return run.result.files_scored


def score_unscored_frames(survey: Survey, ids: Iterable[str | ObjectId]) -> None:
    """A frame between the scored ones needs a score of its own, or its verdict would be neither a hit nor a miss."""
    unscored = survey.images.only().with_ids(ids, ~Q.ORIGINALS & Q.lacks(MAIN_SCORES.prob))
    if unscored and (active := survey.model()):
        with suppress(MwdError):  # without its model, the frame waits for the next scoring run
            rescore(survey, [image.id for image in unscored], active.load(), MAIN_SCORES, "auto", silent)


def _batches(survey: Survey, model: Model, plan: Plan, device: Device, report: OnProgress) -> Iterator[Batch]:
    originals = {job.key for job in plan.jobs if job.path == plan.samples[job.key][0].path}

    def with_status(scores: FileScores) -> FileScores:
        """Training accepts a picture that is cut short, and our copy of a still says nothing of the original."""
        image = plan.samples[scores.key][0]
        damage = image.error if image.status or scores.key not in originals else damage_of(image.path)
        return replace(scores, status="partial" if damage else "done", error=damage)

    scored = map(with_status, score_pictures(plan.jobs, model, survey.work.index, device, report))
    return ((len(batch), list(batch)) for batch in iter_batches(scored, PICTURES_PER_WRITE))
