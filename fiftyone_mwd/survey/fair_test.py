"""A model's hits and misses on pictures that neither trained it nor set its threshold.

Confirming a model's sightings can only ever find hits, so a hit counts only if its score did not bring it up.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from fiftyone_mwd.model.folder import CARD, Model, read_model
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.evaluation import shaped_by
from fiftyone_mwd.survey.outcomes import one_per_picture, picture_truth, scope_of, scored_by
from fiftyone_mwd.survey.outputs import Output
from fiftyone_mwd.survey.rounds import rounds_of
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document, now

_SAME_PASS_SECONDS = 10
"""Frames of one video that lie so close count as one picture."""


def fair_test(survey: Survey, fields: F.OutputFields, output: Output) -> tuple[int, int]:
    """How many animals it found, and how many it missed."""
    if not (output.model_folder and Path(output.model_folder, CARD).exists()):
        return 0, 0  # nothing says what it was trained on
    model = read_model(Path(output.model_folder))
    facts = (F.MEDIA_ID, F.SOURCE, F.SECONDS, F.ORIGIN, F.RECORDING, F.VERDICT, fields.prob, fields.run)
    reviewed = one_per_picture(survey.images.find(F.REVIEWED, *facts))
    trained_at = next((one.at for one in rounds_of(survey) if one.model_id == output.model_id), datetime.min)
    passes: dict[tuple[str, float], list[bool]] = defaultdict(list)
    later_hits = 0
    for sample in _new_animals(survey, reviewed, model, fields, output):
        verdict = sample[F.VERDICT]
        at = verdict.get("at") or datetime.min
        # A picture may have swayed a threshold that a person chose after it. Then only the model's own is fair to it.
        may_have_swayed = output.threshold != model.card.threshold and at <= (
            output.threshold_set_at or now()
        )
        hit = sample[fields.prob] >= max(output.threshold, model.card.threshold if may_have_swayed else 0)
        if hit and may_have_swayed and output.threshold > model.card.threshold:
            continue
        is_imported = verdict.get("via") == "import" and scope_of(sample) == "frame"
        if not hit or is_imported or at < (output.in_use_since or trained_at):
            passes[sample[F.SOURCE], (sample.get(F.SECONDS) or 0) // _SAME_PASS_SECONDS].append(hit)
        else:
            later_hits += sample.get(F.ORIGIN) == "still"
    found, (own_found, own_missed) = sum(map(all, passes.values())), _own_validation(model, reviewed, output)
    credited = int(later_hits * _low_scores_looked_at(survey, fields, output)) if later_hits else 0
    return found + own_found + credited, len(passes) - found + own_missed


def _new_animals(
    survey: Survey, reviewed: Sequence[Document], model: Model, fields: F.OutputFields, output: Output
) -> list[Document]:
    """From recordings that it never trained on. An audit's answers are weighed by the audit."""
    shaped = shaped_by(output)
    taught = survey.images.having(F.MEDIA_ID, model.examples.get("train", ()), F.RECORDING)
    recordings = {sample[F.RECORDING] for sample in taught if sample.get(F.RECORDING)}
    return [
        sample
        for sample in reviewed
        if picture_truth(sample)
        and scored_by(sample, fields, output)
        and sample[F.MEDIA_ID] not in shaped
        and sample.get(F.RECORDING) not in recordings
        and sample[F.VERDICT].get("via") != "audit"
    ]


def _own_validation(model: Model, reviewed: Sequence[Document], output: Output) -> tuple[int, int]:
    """Of a model that was trained elsewhere, from its card."""
    card, keys = model.card, set(model.examples.get("validation", ()))
    is_here = any(sample.get(F.MEDIA_ID) in keys for sample in reviewed)
    if is_here or not card.validation_is_independent or output.threshold > card.threshold:
        return 0, 0
    figures = (card.metrics or {}).get("validation", {})
    return figures.get("true_positives", 0), figures.get("false_negatives", 0)


def _low_scores_looked_at(survey: Survey, fields: F.OutputFields, output: Output) -> float:
    """How well people have reviewed the stills below the threshold, against those above it. At most 1."""

    def share(side: str) -> float:
        where = {
            F.ORIGIN: "still",
            fields.run: {"$regex": f"^{output.model_id}"},
            fields.prob: {side: output.threshold},
        }
        total = survey.images.count(where)
        return survey.images.count({**F.REVIEWED, **where}) / total if total else 1

    return min(1, share("$lt") / share("$gte"))
