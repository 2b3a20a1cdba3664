"""What shows that a model misses few enough animals for its low scores to be called empty."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from fiftyone_mwd.audit_statistics.estimate import Interval, estimate
from fiftyone_mwd.deployments.records import NOTHING
from fiftyone_mwd.errors import plural
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.audit.fair_test import fair_test
from fiftyone_mwd.survey.audit.record import Audit, answers_by_band, blind_answers, stored_audits
from fiftyone_mwd.survey.footage.places import counted_spans
from fiftyone_mwd.survey.store.records import File, Video
from fiftyone_mwd.survey.store.scores import ScoreFields
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.training.metrics import lowest_recall

LOWEST_RECALL = 0.9
FEWEST_ANIMALS = 36
"""With no miss among them, so many bring the interval up to that."""


@dataclass(frozen=True)
class RecallEvidence:
    doubt: str | None
    """None if the model may say empty. Otherwise why not, and what would change that."""
    audited: Mapping[str, datetime]
    """The videos for which an audit shows the same, by media id, with when the last such audit was drawn."""

    def has_audited(self, file: File) -> bool:
        """An audit of half a copy says nothing of the rest."""
        finished = file.copy_finished_at if isinstance(file, Video) else None
        return self.audited.get(file.media_id, datetime.min) > (finished or datetime.min)


def evidence_for(survey: Survey, fields: ScoreFields, resolver: Resolver) -> RecallEvidence:
    """For the field's current model, at its threshold."""
    model, shortfalls, is_shown = survey.require_model(fields.prefix), list[Interval](), False
    audited: dict[str, datetime] = {}
    audits = [
        one for one in stored_audits(survey) if (one.field, one.model_id) == (fields.prefix, model.model_id)
    ]
    scan_shortfalls: list[Interval] = []
    for audit in sorted(audits, key=lambda audit: audit.drawn_at):
        answers, animals = answers_by_band(audit, blind_answers(survey, audit))
        figures = estimate(audit.bands, answers, animals)
        if not (recall := figures and figures.recall):
            continue
        # A lower threshold finds all that a higher one does.
        if recall.low >= LOWEST_RECALL and model.threshold <= audit.threshold and not audit.scanned_videos:
            scan_shortfalls = []  # what a scan missed, the later passes have found
            audited |= dict.fromkeys(_still_spoken_for(survey, audit), audit.drawn_at)
            # An audit of little footage can be sure of that footage, and still say nothing of any other.
            is_shown |= animals.sum() >= FEWEST_ANIMALS
        elif recall.value < LOWEST_RECALL and model.threshold >= audit.threshold:
            (scan_shortfalls if audit.scanned_videos else shortfalls).append(recall)
    if shortfalls := shortfalls + scan_shortfalls:
        doubt = f"an audit found that {model.model_name} keeps only {shortfalls[0]} of the animals"
        cure = "Lower the threshold or train again, then audit again"
        return RecallEvidence(f"{doubt}. {cure}", audited)
    found, missed = (0, 0) if is_shown else fair_test(survey, fields, model, resolver)
    if is_shown or lowest_recall(found, missed) >= LOWEST_RECALL:
        return RecallEvidence(None, audited)
    tested = f"in a fair test it found {found:,} of {plural(found + missed, 'animal')}"
    return RecallEvidence(
        f"{model.model_name} has not been shown to find {LOWEST_RECALL:.0%} of the animals, as "
        f"{tested if found + missed else 'nothing tests it fairly yet'}. Run an audit, or import and score "
        f"labelled pictures, at least {FEWEST_ANIMALS} new ones with the animal",
        audited,
    )


def _still_spoken_for(survey: Survey, audit: Audit) -> list[str]:
    """Its videos, but for those of which more counts now than it drew from."""
    spans = counted_spans(survey) if audit.counted else {}

    def has_grown(key: str) -> bool:
        then, now = audit.counted.get(key), spans.get(key)
        return then is not None and now != NOTHING and not (now and then[0] <= now[0] and now[1] <= then[1])

    return [key for key in audit.videos if not has_grown(key)]
