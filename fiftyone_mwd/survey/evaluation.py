"""The `evaluate` verb: the model against the verdicts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import fiftyone as fo
from bson import ObjectId

from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.model.folder import read_examples, read_model
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.outcomes import label_of, one_per_picture, picture_truth, refresh_outcomes, scored_by
from fiftyone_mwd.survey.outputs import Output
from fiftyone_mwd.survey.rounds import Round, RoundScores, current_scores, kept_scores, rounds_of
from fiftyone_mwd.survey.selection import narrowed, pictures_in
from fiftyone_mwd.survey.survey import Samples, Survey, as_collection
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.survey.tags import collect_survey_tags
from fiftyone_mwd.survey.views import keep_list
from fiftyone_mwd.training.metrics import Metrics, measure


@dataclass(frozen=True)
class Comparison:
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
    comparison: Comparison | None
    eval_key: str

    def __str__(self) -> str:
        sentences = [f"{self.model_name} at {self.threshold:g}: {self.reviewed}."]
        if self.unseen.count != self.reviewed.count:
            sentences.append(f"Without those that trained it or chose its threshold: {self.unseen}.")
        if self.unscored:
            sentences.append(f"{plural(self.unscored, 'reviewed picture')} had no score from it.")
        if self.missed_videos:
            sentences.append(f"It missed {plural(len(self.missed_videos), 'video')} altogether.")
        return " ".join([*sentences, *([str(self.comparison)] if self.comparison else [])])


def evaluate(
    samples: Samples, *, field: str = F.DEFAULT_FIELD, compare: str | int | None = None
) -> Evaluation:
    """Measures on reviewed pictures only, and fills FiftyOne's Model Evaluation panel.

    `compare` is another model's field, or the number of an earlier round; 0 is the model from before round 1.
    """
    collection = as_collection(samples)
    survey, fields = Survey.of(collection), F.OutputFields(field)
    output = survey.require_output(field)
    other = None if compare is None else _scores_of(survey, compare, field)
    collect_survey_tags(survey)
    refresh_outcomes(survey)
    facts = (F.MEDIA_ID, F.SOURCE, F.VERDICT, fields.prob, fields.run)
    reviewed = list(pictures_in(survey, narrowed(survey, collection), F.REVIEWED, *facts))
    judged = [sample for sample in one_per_picture(reviewed) if picture_truth(sample) is not None]
    scored = [sample for sample in judged if scored_by(sample, fields, output)]
    missed = missed_videos(survey, reviewed, fields, output)
    if not scored and not missed:
        next_step = "Score the survey again." if judged else "Mark some pictures as present or empty first."
        raise MwdError(f"There are no reviewed pictures with a score from {output.model_name}. {next_step}")
    seen = shaped_by(output)

    def metrics_on(part: Sequence[Document]) -> Metrics:
        return measure(
            [bool(picture_truth(s)) for s in part], [s[fields.prob] for s in part], output.threshold
        )

    comparison = _compared(scored, fields, output, other) if other else None
    if comparison:
        for name, ids, right in (("Fixed", comparison.fixed, "right"), ("Broke", comparison.broke, "wrong")):
            keep_list(
                name,
                survey.images.dataset,
                ids,
                f"{output.model_name} is {right}, and {comparison.other_name} was not.",
            )
    return Evaluation(
        output.model_name,
        output.threshold,
        reviewed=metrics_on(scored),
        unseen=metrics_on([sample for sample in scored if sample[F.MEDIA_ID] not in seen]),
        unscored=len(judged) - len(scored),
        missed_videos=[Path(video["filepath"]) for video in missed],
        rounds=rounds_of(survey),
        comparison=comparison,
        eval_key=_publish(survey, scored, fields, output),
    )


def shaped_by(output: Output) -> frozenset[str]:
    """The media ids of the pictures that trained the model or chose its threshold."""
    folder = Path(output.model_folder)
    parts, used = read_examples(folder) if output.model_folder else {}, ["train", "thinned", "held_out"]
    if parts.get("validation") and not read_model(folder).card.validation_is_independent:
        used.append("validation")
    return frozenset(key for part in used for key in parts.get(part, ()))


def missed_videos(
    survey: Survey, reviewed: Sequence[Document], fields: F.OutputFields, output: Output
) -> list[Document]:
    """Among those that this model has scored."""
    with_animal = {sample[F.SOURCE] for sample in reviewed if label_of(sample) in ("present", "unusable")}
    videos = (
        survey.videos.having(F.MEDIA_ID, with_animal, "filepath", fields.prob, fields.run)
        if survey.videos
        else ()
    )
    return [v for v in videos if scored_by(v, fields, output) and v[fields.prob] < output.threshold]


def _scores_of(survey: Survey, other: str | int, field: str) -> RoundScores:
    if isinstance(other, int):
        return kept_scores(survey, other, field)
    scores = current_scores(survey, F.OutputFields(other), F.REVIEWED)
    return scores.model_copy(update={"model_name": f"{scores.model_name} ({other})"})


def _compared(
    scored: Sequence[Document], fields: F.OutputFields, output: Output, other: RoundScores
) -> Comparison:
    shared = [sample for sample in scored if sample[F.MEDIA_ID] in other.probabilities]
    truth = [bool(picture_truth(sample)) for sample in shared]
    ours, theirs = [s[fields.prob] for s in shared], [other.probabilities[s[F.MEDIA_ID]] for s in shared]
    by_who_is_right: dict[tuple[bool, bool], list[str]] = defaultdict(list)
    for sample, present, this, that in zip(shared, truth, ours, theirs, strict=True):
        by_who_is_right[(this >= output.threshold) == present, (that >= other.threshold) == present].append(
            str(sample["_id"])
        )
    return Comparison(
        other.model_name,
        measure(truth, ours, output.threshold),
        measure(truth, theirs, other.threshold),
        fixed=by_who_is_right[True, False],
        broke=by_who_is_right[False, True],
    )


def _publish(survey: Survey, scored: Sequence[Document], fields: F.OutputFields, output: Output) -> str:
    """FiftyOne counts unlabelled samples as negatives, so it is shown the reviewed ones alone."""
    images, eval_key = survey.images.dataset, f"{fields.prefix}_eval"
    images.reload()
    F.declare(images, fields.prediction_schema())
    changes: dict[ObjectId, Document] = {
        s["_id"]: {fields.prediction: None}
        for s in survey.images.find({fields.prediction: {"$ne": None}}, "_id")
    }
    for sample in scored:
        probability = sample[fields.prob]
        label, confidence = (
            ("present", probability) if probability >= output.threshold else ("empty", 1 - probability)
        )
        changes[sample["_id"]] = {
            fields.prediction: fo.Classification(label=label, confidence=confidence).to_dict()
        }
    survey.images.update(changes)
    if images.has_evaluation(eval_key):
        images.delete_evaluation(eval_key)
    if scored:
        view = images.exists(fields.prediction)
        view.evaluate_classifications(
            fields.prediction, F.VERDICT, eval_key, ["empty", "present"], method="binary", progress=False
        )
    return eval_key
