"""The `evaluate` verb: the model against the verdicts."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import fiftyone as fo

from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.survey.answers.outcomes import refresh_outcomes
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.answers.tags import collect_survey_tags
from fiftyone_mwd.survey.footage.preparing import prepare
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.columns import declare
from fiftyone_mwd.survey.store.datasets import Samples
from fiftyone_mwd.survey.store.records import Image, Video
from fiftyone_mwd.survey.store.rounds import Round, RoundScores, current_scores, kept_scores, rounds_of
from fiftyone_mwd.survey.store.scores import DEFAULT_FIELD, ScoreFields, Scores
from fiftyone_mwd.survey.store.selection import pictures_in
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.survey.store.views import keep_list
from fiftyone_mwd.survey.teaching.species_evaluation import SpeciesEvaluation, evaluate_species
from fiftyone_mwd.training.metrics import Metrics, measure


@dataclass(frozen=True)
class ModelComparison:
    """Two models on the pictures that both have scored. The lists hold sample ids."""

    other_name: str
    this: Metrics
    other: Metrics
    fixed: list[str]
    """The other model was wrong, and this one is right."""
    broke: list[str]

    def __str__(self) -> str:
        changes = f"fixed {len(self.fixed):,} and broke {len(self.broke):,}"
        return f"Against {self.other_name} it {changes} of {self.this.count:,}."


@dataclass(frozen=True)
class Evaluation:
    model_name: str
    threshold: float
    reviewed: Metrics
    unseen: Metrics
    """Without the pictures that trained the model or chose its threshold, which flatter it."""
    unscored: int
    """Reviewed, but not scored by this model, and so not counted."""
    missed_videos: list[Path]
    """A person saw an animal in them, and the model has no sighting in them at all."""
    rounds: list[Round]
    comparison: ModelComparison | None
    eval_key: str
    species: dict[str, SpeciesEvaluation]
    """By name, for those that the model has been taught."""

    def __str__(self) -> str:
        sentences = [f"{self.model_name} at {self.threshold:g}: {self.reviewed}."]
        if self.unseen.count != self.reviewed.count:
            sentences.append(f"Without those that trained it or chose its threshold: {self.unseen}.")
        if self.unscored:
            sentences.append(f"{plural(self.unscored, 'reviewed picture')} had no score from it.")
        if self.missed_videos:
            sentences.append(f"It missed {plural(len(self.missed_videos), 'video')} altogether.")
        sentences += [f"{name}: {one}." for name, one in self.species.items()]
        return " ".join([*sentences, *([str(self.comparison)] if self.comparison else [])])


def evaluate(samples: Samples, *, field: str = DEFAULT_FIELD, compare: str | int | None = None) -> Evaluation:
    """Measures on reviewed pictures only, and fills FiftyOne's Model Evaluation panel.

    `compare` is another model's field, or the number of an earlier round; 0 is the model from before round 1.
    """
    survey, within = prepare(samples)
    fields, model = ScoreFields(field), survey.require_model(field)
    other = None if compare is None else _scores_of(survey, compare, field)
    collect_survey_tags(survey)
    refresh_outcomes(survey)
    resolver = Resolver(survey, fields, *fields.of_species)
    judged = pictures_in(survey, within, resolver.judged)
    scored = {image: p for image in judged if (p := image.scores(fields).probability_by(model)) is not None}
    with_animal = {i.source for i in pictures_in(survey, within, resolver.reviewed) if i.label != "empty"}
    unsighted = Q.scored_by(fields, model.model_id) & Q.below(fields.prob, model.threshold)
    missed = [video.path for video in survey.videos.having(Video.media_id, with_animal, unsighted)]
    if not scored and not missed:
        next_step = "Score the survey again." if judged else "Mark some pictures as present or empty first."
        raise MwdError(f"There are no reviewed pictures with a score from {model.model_name}. {next_step}")
    seen = model.shaped_by()
    return Evaluation(
        model.model_name,
        model.threshold,
        reviewed=_metrics(scored, model.threshold),
        unseen=_metrics(
            {image: p for image, p in scored.items() if image.media_id not in seen}, model.threshold
        ),
        unscored=len(judged) - len(scored),
        missed_videos=missed,
        rounds=rounds_of(survey),
        comparison=_compare(survey, scored, model, other) if other else None,
        eval_key=_publish(survey, scored, fields, model.threshold),
        species=evaluate_species(survey, within, fields, resolver),
    )


def _metrics(scored: Mapping[Image, float], threshold: float) -> Metrics:
    return measure([image.label == "present" for image in scored], list(scored.values()), threshold)


def _scores_of(survey: Survey, other: str | int, field: str) -> RoundScores:
    if isinstance(other, int):
        return kept_scores(survey, other, field)
    scores = current_scores(survey, ScoreFields(other), Q.REVIEWED)
    return scores.model_copy(update={"model_name": f"{scores.model_name} ({other})"})


def _compare(
    survey: Survey, scored: Mapping[Image, float], model: ActiveModel, other: RoundScores
) -> ModelComparison:
    """Also saves the views Fixed and Broke."""
    theirs = {i: other.probabilities[i.media_id] for i in scored if i.media_id in other.probabilities}
    changes: dict[bool, list[str]] = {True: [], False: []}
    for image, probability in theirs.items():
        if (is_kept := scored[image] >= model.threshold) != (probability >= other.threshold):
            changes[is_kept == (image.label == "present")].append(str(image.id))
    for name, is_right, word in (("Fixed", True, "right"), ("Broke", False, "wrong")):
        description = f"{model.model_name} is {word}, and {other.model_name} was not."
        keep_list(name, survey.images.dataset, changes[is_right], description)
    this = _metrics({image: scored[image] for image in theirs}, model.threshold)
    that = _metrics(theirs, other.threshold)
    return ModelComparison(other.model_name, this, that, fixed=changes[True], broke=changes[False])


def _publish(survey: Survey, scored: Mapping[Image, float], fields: ScoreFields, threshold: float) -> str:
    """FiftyOne counts unlabelled samples as negatives, so it is shown the reviewed ones alone."""
    images, eval_key = survey.images.dataset, f"{fields.prefix}_eval"
    images.reload()
    declare(images, fields.schema([Scores.prediction]))
    calls = dict.fromkeys(survey.images.ids(Q.has(fields.prediction)))
    for image, probability in scored.items():
        label, confidence = (
            ("present", probability) if probability >= threshold else ("empty", 1 - probability)
        )
        calls[image.id] = fo.Classification(label=label, confidence=confidence)
    survey.images.set(Scores.prediction, calls, fields)
    if images.has_evaluation(eval_key):
        images.delete_evaluation(eval_key)
    if scored:
        view, truth, classes = images.exists(fields.prediction), Image.verdict.name, ["empty", "present"]
        view.evaluate_classifications(
            fields.prediction, truth, eval_key, classes, method="binary", progress=False
        )
    return eval_key
