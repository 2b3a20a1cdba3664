"""The verbs `train`, `cross_validate` and `rounds`."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bson import ObjectId

from fiftyone_mwd.arguments import options_among
from fiftyone_mwd.errors import plural
from fiftyone_mwd.files import Folder
from fiftyone_mwd.model.backends import Device
from fiftyone_mwd.model.folder import Model, copy_model, read_model, require_vacant
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey.answers.outcomes import refresh_outcomes
from fiftyone_mwd.survey.answers.tags import unsettled_sentence
from fiftyone_mwd.survey.footage.preparing import prepare
from fiftyone_mwd.survey.scoring.rescoring import rescore
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.columns import now
from fiftyone_mwd.survey.store.datasets import Samples
from fiftyone_mwd.survey.store.display import configure_app
from fiftyone_mwd.survey.store.opening import find_survey
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.rounds import Round, keep_scores, rounds_of
from fiftyone_mwd.survey.store.schema import declare_scores
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD, ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.teaching.queue import most_instructive, pull_candidates
from fiftyone_mwd.survey.teaching.training_set import training_set
from fiftyone_mwd.training.cross_validation import CrossValidation, cross_validate_examples
from fiftyone_mwd.training.options import Recipe, TrainOptions
from fiftyone_mwd.training.queue import EVEN_ODDS, value_of
from fiftyone_mwd.training.recipes import Trained, train_model, validation_sentence

DEFAULT_POOL = 200
MOST_UNREVIEWED_IMAGES = 2000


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
    field: str = DEFAULT_FIELD,
    pool: int = DEFAULT_POOL,
    new_validation: bool = False,
    recipe: Recipe = "quick",
    recall_target: float | None = None,
    everyday: Folder | None = None,
    seed: int = 0,
    device: Device = "auto",
    settings: Mapping[str, Any] | None = None,
    progress: OnProgress = silent,
) -> TrainResult:
    """One round: trains on the verdicts, makes the model the survey's, and rescores the images and `pool` frames.

    The model is kept in the work folder, and copied to `out`. `settings` changes the recipe's own.
    `new_validation` draws the validation set again, so earlier rounds no longer compare.
    """
    training, fields = options_among(TrainOptions, locals()), ScoreFields(field)
    if copy := (Path(out).expanduser().absolute() if out else None):
        require_vacant(copy)
    survey, within = prepare(samples, progress)
    with survey.work.exclusive("training on"):
        data, earlier = training_set(survey, within, progress), rounds_of(survey)
        number = earlier[-1].number + 1 if earlier else 1
        folder, current = survey.work.round_model(number), survey.model(field)
        shutil.rmtree(folder, ignore_errors=True)  # from a round that was interrupted before it was recorded
        validation = [] if new_validation else survey.settings.get("validation") or []
        facts = {"name": f"round {number}", "target": survey.target, "parent": current and current.model_id}
        examples, cache = data.examples, survey.work.cache
        trained = train_model(
            examples, folder, training, cache=cache, validation=validation, facts=facts, report=progress
        )
        model = trained.model
        if copy:
            copy_model(model, copy)

        declare_scores(survey, fields)
        ids = _images_to_rescore(survey, fields, pool, progress)
        keep_scores(survey, fields)
        finished = _record(survey, number, field, training, trained, validation)
        survey.activate(field, ActiveModel.of(model, current))
        try:
            rescored = rescore(survey, ids, model, fields, training.torch_device, progress)
        finally:
            refresh_outcomes(survey)
            configure_app(survey)
    stale = survey.videos.count(Q.scored_by_another(fields, model.id))
    unused = sum(bool(example.source) for example in data.examples) - finished.negatives
    model = read_model(copy) if copy else model
    return TrainResult(model, finished, rescored, stale, data.unavailable, unused, data.unsettled_tags)


def cross_validate(
    samples: Samples,
    *,
    folds: int = 5,
    second_pass: bool = True,
    recipe: Recipe = "quick",
    recall_target: float | None = None,
    everyday: Folder | None = None,
    seed: int = 0,
    device: Device = "auto",
    settings: Mapping[str, Any] | None = None,
    progress: OnProgress = silent,
) -> CrossValidation:
    """Trains and tests once for each fold, with `train`'s options. The survey's model stays as it is."""
    training = options_among(TrainOptions, locals())
    survey, within = prepare(samples, progress)
    examples = training_set(survey, within, progress).examples
    return cross_validate_examples(
        examples, training, folds=folds, second_pass=second_pass, cache=survey.work.cache, report=progress
    )


def rounds(samples: Samples) -> list[Round]:
    """The survey's rounds of training, oldest first."""
    return rounds_of(survey) if (survey := find_survey(samples)) else []


def _images_to_rescore(survey: Survey, fields: ScoreFields, pool: int, report: OnProgress) -> list[ObjectId]:
    """Everything reviewed, a `pool` of candidates pulled from the videos, and the stills most in doubt."""
    model, candidates = survey.model(fields.prefix), Q.equal(Image.is_candidate, True)
    if model and survey.videos.exists and (room := pool - survey.images.count(candidates & Q.UNREVIEWED)) > 0:
        pull_candidates(survey, most_instructive(survey, fields, room, only_new=True), report)
    certain = Q.REVIEWED | Q.NEGATIVES | candidates
    others = {
        one.id: one.scores(fields).probability for one in survey.images.only(fields.prob).find(~certain)
    }
    doubtful = model.most_doubtful if model else EVEN_ODDS
    values = {key: value_of(doubtful if p is None else p, doubtful) for key, p in others.items()}
    return survey.images.ids(certain) + sorted(values, key=lambda key: -values[key])[:MOST_UNREVIEWED_IMAGES]


def _record(
    survey: Survey, number: int, field: str, options: TrainOptions, trained: Trained, fixed: list[str]
) -> Round:
    parts = trained.model.examples
    if not set(parts["validation"]) <= set(fixed):
        survey.settings.set("validation", parts["validation"])
    part_of = {key: part for part, keys in parts.items() for key in keys}
    images = list(survey.images.find(Q.has(Image.verdict) | Q.has(Image.split)))
    for image in images:
        image.split = part_of.get(image.media_id)
    survey.images.save(images)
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
        validation_set=hashlib.sha256(json.dumps(sorted(parts["validation"])).encode()).hexdigest()[:6],
        validation_is_independent=trained.model.card.validation_is_independent,
    )
    survey.write(f"round:{number}", finished)
    return finished
