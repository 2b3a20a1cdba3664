"""A model's hits and misses on pictures that neither trained it nor set its threshold.

Confirming a model's sightings can only ever find hits, so a hit counts only if its score did not bring it up.
"""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from fiftyone_mwd.media.content import frame_of
from fiftyone_mwd.model.folder import CARD, Model, read_model
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.columns import now
from fiftyone_mwd.survey.store.records import File, Image
from fiftyone_mwd.survey.store.rounds import rounds_of
from fiftyone_mwd.survey.store.scores import ScoreFields
from fiftyone_mwd.survey.store.survey import Survey

_SAME_PASS_SECONDS = 10
"""Frames of one video that lie so close count as one picture."""


def fair_test(
    survey: Survey, fields: ScoreFields, active: ActiveModel, resolver: Resolver
) -> tuple[int, int]:
    """How many animals it found, and how many it missed."""
    if not (active.model_folder and Path(active.model_folder, CARD).exists()):
        return 0, 0  # nothing says what it was trained on
    model, chosen_at = read_model(Path(active.model_folder)), active.threshold_set_at or now()
    trained_at = next((one.at for one in rounds_of(survey) if one.model_id == active.model_id), datetime.min)
    in_use_since = active.in_use_since or trained_at
    passes: dict[tuple[str, float], list[bool]] = defaultdict(list)
    later_hits = 0
    for image in _new_animals(survey, resolver, model, active):
        answer, probability = image.answer, image.scores(fields).probability_by(active)
        if probability is None or answer is None or answer.via == "audit":  # an audit weighs its own answers
            continue
        # A picture may have swayed a threshold that a person chose after it. Then only the model's own is fair to it.
        may_have_swayed = active.threshold != model.card.threshold and answer.at <= chosen_at
        hit = probability >= max(active.threshold, model.card.threshold if may_have_swayed else 0)
        if hit and may_have_swayed and active.threshold > model.card.threshold:
            continue
        if not hit or (answer.via, answer.scope) == ("import", "frame") or answer.at < in_use_since:
            passes[image.source, image.seconds // _SAME_PASS_SECONDS].append(hit)
        else:
            later_hits += image.origin == "still"
    found, (own_found, own_missed) = sum(map(all, passes.values())), _own_validation(model, resolver, active)
    credited = int(later_hits * _low_scores_looked_at(survey, fields, active)) if later_hits else 0
    return found + own_found + credited, len(passes) - found + own_missed


def _new_animals(survey: Survey, resolver: Resolver, model: Model, active: ActiveModel) -> list[Image]:
    """From recordings that it never trained on."""
    keys = set(model.examples.get("train", ()))
    # Frames that were answered in another survey have no image here, but their video may be here too.
    keys |= {frame[0] for key in keys if (frame := frame_of(key))}
    taught = (
        file for table in survey.tables for file in table.only(File.recording).having(File.media_id, keys)
    )
    shaped, recordings = active.shaped_by(), {file.recording for file in taught} - {None}
    animals = (image for image in resolver.judged if image.label == "present")
    return [image for image in animals if image.media_id not in shaped and image.recording not in recordings]


def _own_validation(model: Model, resolver: Resolver, active: ActiveModel) -> tuple[int, int]:
    """Of a model that was trained elsewhere, from its card."""
    card, keys = model.card, set(model.examples.get("validation", ()))
    is_here = any(image.media_id in keys for image in resolver.reviewed)
    if is_here or not card.validation_is_independent or active.threshold > card.threshold:
        return 0, 0
    figures = (card.metrics or {}).get("validation", {})
    return figures.get("true_positives", 0), figures.get("false_negatives", 0)


def _low_scores_looked_at(survey: Survey, fields: ScoreFields, active: ActiveModel) -> float:
    """How well people have reviewed the stills below the threshold, against those above it. At most 1."""

    def share(side: Callable[[str, float], Q.Query]) -> float:
        stills = Q.STILLS & Q.scored_by(fields, active.model_id) & side(fields.prob, active.threshold)
        total = survey.images.count(stills)
        return survey.images.count(Q.REVIEWED & stills) / total if total else 1

    return min(1, share(Q.below) / share(Q.at_least))
