"""A model's hits and misses on pictures that neither trained it nor set its threshold.

Confirming a model's sightings can only ever find hits, so a hit counts only if its score did not bring it up.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from fiftyone_mwd.media.content import frame_of
from fiftyone_mwd.model.folder import CARD, Model, read_model
from fiftyone_mwd.resolver.answers import Answer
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


class Bar(NamedTuple):
    threshold: float
    models_own: float
    set_at: datetime | None
    """When a person last chose it."""


class Shown(NamedTuple):
    """A picture with the animal, and the model's probability for it."""

    image: Image
    answer: Answer
    probability: float


def fair_test(
    survey: Survey, fields: ScoreFields, active: ActiveModel, resolver: Resolver
) -> tuple[int, int]:
    """How many animals it found, and how many it missed."""
    if not (active.model_folder and Path(active.model_folder, CARD).exists()):
        return 0, 0  # nothing says what it was trained on
    model = read_model(Path(active.model_folder))
    card, animals = model.card, [image for image in resolver.judged if image.label == "present"]
    bar = Bar(active.threshold, card.threshold, active.threshold_set_at)
    shown = [
        Shown(image, answer, probability)
        for image in untaught(survey, animals, model, active)
        if (answer := image.answer)
        and (probability := image.scores(fields).probability_by(active)) is not None
        and answer.via != "audit"  # an audit weighs its own answers
    ]
    found, missed, later_hits = hits_and_misses(survey, active, bar, shown)
    figures = (card.metrics or {}).get("validation") if card.validation_is_independent else None
    own_found, own_missed = own_validation(model, resolver.reviewed, bar, figures)
    credited = int(later_hits * _low_scores_looked_at(survey, fields, active)) if later_hits else 0
    return found + own_found + credited, missed + own_missed


def hits_and_misses(
    survey: Survey, active: ActiveModel, bar: Bar, shown: Iterable[Shown]
) -> tuple[int, int, int]:
    """And, apart from those, the hits on stills that the score may have brought up."""
    trained_at = next((one.at for one in rounds_of(survey) if one.model_id == active.model_id), datetime.min)
    in_use_since, chosen_at = active.in_use_since or trained_at, bar.set_at or now()
    passes: dict[tuple[str, float], list[bool]] = defaultdict(list)
    later_hits = 0
    for image, answer, probability in shown:
        # A picture may have swayed a threshold that a person chose after it. Then only the model's own is fair to it.
        may_have_swayed = bar.threshold != bar.models_own and answer.at <= chosen_at
        hit = probability >= max(bar.threshold, bar.models_own if may_have_swayed else 0)
        if hit and may_have_swayed and bar.threshold > bar.models_own:
            continue
        if not hit or (answer.via, answer.scope) == ("import", "frame") or answer.at < in_use_since:
            passes[image.source, image.seconds // _SAME_PASS_SECONDS].append(hit)
        else:
            later_hits += image.origin == "still"
    found = sum(map(all, passes.values()))
    return found, len(passes) - found, later_hits


def untaught(survey: Survey, pictures: Iterable[Image], model: Model, active: ActiveModel) -> list[Image]:
    """Those from recordings that it never trained on."""
    keys = set(model.examples.get("train", ()))
    # Frames that were answered in another survey have no image here, but their video may be here too.
    keys |= {frame[0] for key in keys if (frame := frame_of(key))}
    taught = (
        file for table in survey.tables for file in table.only(File.recording).having(File.media_id, keys)
    )
    shaped, recordings = active.shaped_by(), {file.recording for file in taught} - {None}
    return [image for image in pictures if image.media_id not in shaped and image.recording not in recordings]


def own_validation(
    model: Model, answered: Iterable[Image], bar: Bar, figures: Mapping[str, Any] | None
) -> tuple[int, int]:
    """Of a model that was trained elsewhere, from the `figures` on its card."""
    keys = set(model.examples.get("validation", ()))
    if not figures or any(image.media_id in keys for image in answered) or bar.threshold > bar.models_own:
        return 0, 0
    return figures.get("true_positives", 0), figures.get("false_negatives", 0)


def _low_scores_looked_at(survey: Survey, fields: ScoreFields, active: ActiveModel) -> float:
    """How well people have reviewed the stills below the threshold, against those above it. At most 1."""

    def share(side: Callable[[str, float], Q.Query]) -> float:
        stills = Q.STILLS & Q.scored_by(fields, active.model_id) & side(fields.prob, active.threshold)
        total = survey.images.count(stills)
        return survey.images.count(Q.REVIEWED & stills) / total if total else 1

    return min(1, share(Q.below) / share(Q.at_least))
