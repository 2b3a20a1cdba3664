"""The verbs `train`, `cross_validate` and `rounds`."""

import hashlib
import json
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fiftyone_mwd.arguments import options_among
from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.files import Folder
from fiftyone_mwd.model.backends import Device
from fiftyone_mwd.model.folder import Model, copy_model, read_model, require_vacant
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey.answers.outcomes import refresh_outcomes
from fiftyone_mwd.survey.answers.tags import unsettled_sentence
from fiftyone_mwd.survey.footage.preparing import prepare
from fiftyone_mwd.survey.scoring.species_scores import with_its_species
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
from fiftyone_mwd.survey.teaching.after_round import fill_pool, is_soon_described, rescore_season
from fiftyone_mwd.survey.teaching.included_answers import with_included
from fiftyone_mwd.survey.teaching.including import Include, forgotten_sentence, included_surveys
from fiftyone_mwd.survey.teaching.training_set import training_set
from fiftyone_mwd.training.cross_validation import CrossValidation, cross_validate_examples
from fiftyone_mwd.training.describing import Describers
from fiftyone_mwd.training.options import Recipe, TrainOptions
from fiftyone_mwd.training.quick import small_size_sentence
from fiftyone_mwd.training.recipes import Trained, train_model, validation_sentence
from fiftyone_mwd.training.species import species_sentence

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
    forgotten: str = ""
    """Says so if the earlier model was trained on answers that this round left out."""

    def __str__(self) -> str:
        done = self.round
        sentences = [
            f"Round {done.number} trained on {done.present:,} present, {done.empty:,} empty "
            f"and {plural(done.negatives, 'blurred negative')}.",
            *(f"{name} gave {count:,} of the pictures." for name, count in done.included.items()),
            validation_sentence(self.model.card, done.validation),
            species_sentence(self.model.card),
            small_size_sentence(self.model.card),
            unsettled_sentence(self.unsettled_tags),
            f"Left out {plural(self.unused_negatives, 'blurred negative')} of recordings kept for validation."
            if self.unused_negatives
            else "",
            f"{plural(self.unavailable, 'reviewed picture')} could not be read or reached."
            if self.unavailable
            else "",
            f"{plural(self.stale_videos, 'video')} will show as stale until scored again from the footage."
            if self.stale_videos
            else "",
            self.forgotten,
        ]
        return " ".join(filter(None, sentences))


def train(
    samples: Samples,
    *,
    out: Folder | None = None,
    field: str = DEFAULT_FIELD,
    pool: int = DEFAULT_POOL,
    new_validation: bool = False,
    include: Include = None,
    recipe: Recipe = "quick",
    recall_target: float | None = None,
    everyday: Folder | None = None,
    seed: int = 0,
    device: Device = "auto",
    settings: Mapping[str, Any] | None = None,
    progress: OnProgress = silent,
) -> TrainResult:
    """One round: trains on the verdicts, makes the model the survey's, and rescores all that the index holds.

    `pool` instructive frames are pulled, so that teaching can go on once the drives are unplugged.
    The model is kept in the work folder, and copied to `out`. `settings` changes the recipe's own.
    `new_validation` draws the validation set again, so earlier rounds no longer compare.
    `include` names other surveys whose answers train too. Later rounds keep them, until given `include=[]`.
    """
    training, fields = options_among(TrainOptions, locals()), ScoreFields(field)
    if copy := (Path(out).expanduser().absolute() if out else None):
        require_vacant(copy)
    survey, within = prepare(samples, progress)
    with survey.work.exclusive("training on"):
        others, earlier = included_surveys(survey, include), rounds_of(survey)
        data = with_included(survey, training_set(survey, within, progress), others)
        forgotten = forgotten_sentence(survey, others, field)
        number = earlier[-1].number + 1 if earlier else 1
        folder, current = survey.work.round_model(number), survey.model(field)
        shutil.rmtree(folder, ignore_errors=True)  # from a round that was interrupted before it was recorded
        validation = [] if new_validation else survey.settings.get("validation") or []
        facts = {"name": f"round {number}", "target": survey.target, "parent": current and current.model_id}
        training, describers = _on_the_surveys_index(survey, current, training, others)
        trained = train_model(
            data.examples,
            folder,
            training,
            cache=survey.work.cache,
            describers=describers,
            validation=validation,
            facts=facts,
            survey=survey.name,
            included=[other.name for other in others],
            report=progress,
        )
        model = trained.model
        if copy:
            copy_model(model, copy)

        declare_scores(survey, fields)
        active = with_its_species(survey, ActiveModel.of(model, current), model)
        keeps_index = bool(current and active.encoder_id and current.encoder_id == active.encoder_id)
        if (
            not keeps_index
        ):  # the videos' scores will be stale, and their own model knows best what is doubtful
            fill_pool(survey, fields, pool, progress)
        keep_scores(survey, fields)
        finished = _record(survey, number, field, training, trained, validation)
        survey.activate(field, active)
        try:
            rescored = rescore_season(survey, model, fields, training.device, progress)
            if keeps_index:
                fill_pool(survey, fields, pool, progress)
        finally:
            refresh_outcomes(survey)
            configure_app(survey)
    stale = survey.videos.count(Q.scored_by_another(fields, model.id))
    unused = sum(bool(example.source) for example in data.examples) - finished.negatives
    model = read_model(copy) if copy else model
    return TrainResult(
        model, finished, rescored, stale, data.unavailable, unused, data.unsettled_tags, forgotten
    )


def cross_validate(
    samples: Samples,
    *,
    folds: int = 5,
    second_pass: bool = True,
    include: Include = None,
    recipe: Recipe = "quick",
    recall_target: float | None = None,
    everyday: Folder | None = None,
    seed: int = 0,
    device: Device = "auto",
    settings: Mapping[str, Any] | None = None,
    progress: OnProgress = silent,
) -> CrossValidation:
    """Trains and tests once for each fold, with `train`'s options. The survey's model stays as it is.

    Included answers only train, and `include` holds for this call alone.
    """
    training = options_among(TrainOptions, locals())
    survey, within = prepare(samples, progress)
    others = included_surveys(survey, include)
    examples = with_included(survey, training_set(survey, within, progress), others).examples
    training, describers = _on_the_surveys_index(survey, survey.model(), training, others)
    return cross_validate_examples(
        examples,
        training,
        folds=folds,
        second_pass=second_pass,
        cache=survey.work.cache,
        describers=describers,
        report=progress,
    )


def rounds(samples: Samples) -> list[Round]:
    """The survey's rounds of training, oldest first."""
    return rounds_of(survey) if (survey := find_survey(samples)) else []


def _on_the_surveys_index(
    survey: Survey, current: ActiveModel | None, options: TrainOptions, others: Sequence[Survey]
) -> tuple[TrainOptions, Describers]:
    """`quick` keeps to the size that the survey is indexed at, unless this round could describe it all again."""
    encoder = None
    with suppress(MwdError):  # its folder may be gone
        encoder = current.load().encoder if current and current.encoder_id else None
    if (
        encoder
        and options.recipe == "quick"
        and not options.settings.get("size")
        and not is_soon_described(survey)
    ):
        options = replace(options, settings={**options.settings, "size": encoder.size})
    return options, Describers(
        survey.work.index, options.device, encoder, tuple(one.work.index for one in others)
    )


def _record(
    survey: Survey, number: int, field: str, options: TrainOptions, trained: Trained, fixed: list[str]
) -> Round:
    parts = trained.model.examples
    if not (trained.split.validates_on_included or set(parts["validation"]) <= set(fixed)):
        survey.settings.set("validation", parts["validation"])
    part_of = {key: part for part, keys in parts.items() for key in keys}
    images = list(survey.images.find(Q.has(Image.verdict) | Q.has(Image.split)))
    for image in images:
        image.split = part_of.get(image.media_id)
    survey.images.save(images)
    training = trained.model.card.training or {}
    data = training["data"]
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
        included=training["included"],
        validated_on_included=trained.split.validates_on_included,
    )
    survey.write(f"round:{number}", finished)
    return finished
