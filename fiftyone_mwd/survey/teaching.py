"""The verbs `train` and `cross_validate`."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fiftyone_mwd.errors import plural
from fiftyone_mwd.model.folder import Model, copy_model, read_model, require_vacant
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import rescoring, rounds
from fiftyone_mwd.survey.display import configure_app, declare_output
from fiftyone_mwd.survey.outcomes import refresh_outcomes, scored_by_another
from fiftyone_mwd.survey.outputs import Output
from fiftyone_mwd.survey.rounds import Round
from fiftyone_mwd.survey.selection import narrowed
from fiftyone_mwd.survey.survey import Folder, Samples, Survey, as_collection
from fiftyone_mwd.survey.table import now
from fiftyone_mwd.survey.tags import unsettled_sentence
from fiftyone_mwd.survey.training_set import training_set
from fiftyone_mwd.training.cross_validation import CrossValidation, cross_validate_examples
from fiftyone_mwd.training.options import TrainOptions
from fiftyone_mwd.training.recipes import Trained, train_model, validation_sentence

DEFAULT_POOL = 200


@dataclass(frozen=True)
class TrainResult:
    model: Model
    round: Round
    rescored: int
    stale_videos: int
    unavailable: int
    """Reviewed pictures left out, because they are unreadable or not connected."""
    unused_negatives: int = 0
    """Made from a recording that is kept for validation."""
    unsettled_tags: int = 0

    def __str__(self) -> str:
        done = self.round
        sentences = [
            f"Round {done.number} trained on {done.present:,} present, {done.empty:,} empty "
            f"and {plural(done.negatives, 'blurred negative')}.",
            validation_sentence(self.model.card, done.validation),
            unsettled_sentence(self.unsettled_tags),
            f"Left out {plural(self.unused_negatives, 'blurred negative')} of recordings kept for validation."
            if self.unused_negatives
            else "",
            f"{plural(self.unavailable, 'reviewed picture')} could not be read or reached."
            if self.unavailable
            else "",
            f"{plural(self.stale_videos, 'video')} will show as stale until rescored."
            if self.stale_videos
            else "",
        ]
        return " ".join(filter(None, sentences))


def train(
    samples: Samples,
    *,
    out: Folder | None = None,
    field: str = F.DEFAULT_FIELD,
    pool: int = DEFAULT_POOL,
    new_validation: bool = False,
    progress: OnProgress = silent,
    **options: Any,
) -> TrainResult:
    """One round: trains on the verdicts, makes the model the survey's, and rescores the images and `pool` frames.

    The model is kept in the work folder, and copied to `out`. `options` are recipe, recall_target, everyday,
    seed, device and settings. `new_validation` draws the validation set again, so earlier rounds no longer compare.
    """
    training, fields, copy = (
        TrainOptions(**options),
        F.OutputFields(field),
        Path(out).expanduser().absolute() if out else None,
    )
    if copy:
        require_vacant(copy)
    collection = as_collection(samples)
    survey = Survey.of(collection)
    with survey.work.alone("training on"):
        data, earlier = training_set(survey, narrowed(survey, collection), progress), rounds.rounds_of(survey)
        number = earlier[-1].number + 1 if earlier else 1
        folder, current = rounds.model_folder(survey, number), survey.output(field)
        shutil.rmtree(folder, ignore_errors=True)  # from a round that was interrupted before it was recorded
        validation = [] if new_validation else survey.store.get("validation") or []
        facts = {
            "name": f"round {number}",
            "target": survey.target,
            "parent": current.model_id if current else None,
        }
        trained = train_model(
            data.examples,
            folder,
            training,
            cache=survey.work.cache,
            validation=validation,
            facts=facts,
            report=progress,
        )
        model = trained.model
        if copy:
            copy_model(model, copy)

        declare_output(survey, fields)
        rescoring.top_up_pool(survey, fields, pool, progress)
        images = rescoring.images_to_rescore(survey, fields, progress)
        rounds.keep_scores(survey, fields)
        finished = _record(survey, number, field, training, trained, validation)
        survey.set_output(field, Output.of(model, current))
        try:
            rescored = rescoring.rescore(survey, images, model, fields, training.torch_device, progress)
        finally:
            refresh_outcomes(survey)
            configure_app(survey)
    stale = (
        survey.videos.count(scored_by_another(fields, survey.require_output(field))) if survey.videos else 0
    )
    unused = sum(bool(example.source) for example in data.examples) - finished.negatives
    return TrainResult(
        read_model(copy) if copy else model,
        finished,
        rescored,
        stale,
        data.unavailable,
        unused,
        data.unsettled_tags,
    )


def cross_validate(
    samples: Samples,
    *,
    folds: int = 5,
    second_pass: bool = True,
    progress: OnProgress = silent,
    **options: Any,
) -> CrossValidation:
    """Trains and tests once for each fold, with `train`'s options. The survey's model stays as it is."""
    training, collection = TrainOptions(**options), as_collection(samples)
    survey = Survey.of(collection)
    examples = training_set(survey, narrowed(survey, collection), progress).examples
    return cross_validate_examples(
        examples, training, folds=folds, second_pass=second_pass, cache=survey.work.cache, report=progress
    )


def _record(
    survey: Survey, number: int, field: str, options: TrainOptions, trained: Trained, fixed: list[str]
) -> Round:
    parts = trained.model.examples
    if not set(parts["validation"]) <= set(fixed):
        survey.store.set("validation", parts["validation"])
    part_of = {key: part for part, keys in parts.items() for key in keys}
    samples = survey.images.find(
        {"$or": [{F.VERDICT: {"$ne": None}}, {F.SPLIT: {"$ne": None}}]}, F.MEDIA_ID, F.SPLIT
    )
    survey.images.update(
        {
            s["_id"]: {F.SPLIT: part}
            for s in samples
            if (part := part_of.get(s.get(F.MEDIA_ID, ""))) != s.get(F.SPLIT)
        }
    )
    data = (trained.model.card.training or {})["data"]
    finished = Round(
        number=number,
        field=field,
        recipe=options.recipe,
        model_id=trained.model.id,
        threshold=trained.model.card.threshold,
        at=now(),
        **data["train"],
        negatives=data["blurred_negatives"],
        validation=trained.validation,
        validation_set=rounds.fingerprint(parts["validation"]),
        validation_is_independent=trained.model.card.validation_is_independent,
    )
    rounds.store_round(survey, finished)
    return finished
