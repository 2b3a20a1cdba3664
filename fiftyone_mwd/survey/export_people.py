"""What people said of each file, as the records that exports are written from."""

import getpass
import os
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from fiftyone_mwd.resolver.answers import Answer, Claim, Span
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey import sighting_edits as edits
from fiftyone_mwd.survey.claims import claims_in
from fiftyone_mwd.survey.frames import frame_rate
from fiftyone_mwd.survey.identity_fields import INDIVIDUAL
from fiftyone_mwd.survey.negatives import outlines_in
from fiftyone_mwd.survey.outcomes import label_of, scope_of
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document


@dataclass(frozen=True)
class Said:
    answers: tuple[Answer, ...]
    claims: tuple[Claim, ...]
    relabelled: tuple[Span, ...]


class People:
    def __init__(self, survey: Survey) -> None:
        self.answers, self._claims, self._target = _answers(survey), claims_in(survey), survey.target
        self.outputs = [F.OutputFields(field) for field in survey.outputs()]

    def said_of(self, media_id: str, file: Document) -> Said:
        """`file` has the sightings of all `outputs`, as a person may have drawn in any of them."""
        answers, claims, relabelled = self.answers.get(media_id, []), list(self._claims.get(media_id, ())), []
        for one in (one for fields in self.outputs for one in edits.stored_sightings(file, fields)):
            is_drawn, changes = edits.is_drawn(one, frame_rate(file)), edits.edits_of(one, self._target)
            if not (is_drawn or "label" in changes or (changes and not edits.is_the_models(one))):
                continue
            start, end = (round((number - 1) / frame_rate(file), 6) for number in one["support"])
            claims.append(Claim("a person drew or changed a sighting in it", (start, end)))
            middle = round((sum(one["support"]) // 2 - 1) / frame_rate(file), 6)
            if "label" in changes and (changes["label"] or "").casefold() != (self._target or "").casefold():
                relabelled.append((start, end))
            elif is_drawn and not any(
                a.scope == "sighting" and a.span and a.span[0] <= middle <= a.span[1] for a in answers
            ):
                answers = [Answer("present", middle, "sighting", (start, end)), *answers]
        return Said(tuple(answers), tuple(claims), tuple(relabelled))


def _is_given(verdict: Document) -> bool:
    """Release 0.2.0 did not note this. There, a name that could be some computer's login is taken for one."""
    by = verdict.get("by") or ""
    unlike_a_login = by != getpass.getuser() and (by != by.lower() or " " in by)
    return verdict.get("by_is_given", unlike_a_login or by == os.environ.get("MWD_REVIEWER"))


def _answers(survey: Survey) -> dict[str, list[Answer]]:
    """By the media id of their file. Naming an animal says that it is there."""
    spoken = {"$or": [F.REVIEWED, {**F.REAL, INDIVIDUAL: {"$gt": ""}}]}
    samples = survey.images.find(spoken, F.SOURCE, F.SECONDS, F.VERDICT, F.REGIONS, INDIVIDUAL)
    answers = defaultdict(list)
    for sample in sorted(samples, key=lambda s: (s.get(F.VERDICT) or {}).get("at") or datetime.min):
        verdict, scope, name = sample.get(F.VERDICT) or {}, scope_of(sample), sample.get(INDIVIDUAL)
        outlines = map(np.array, outlines_in(sample.get(F.REGIONS)))
        answers[sample.get(F.SOURCE) or str(sample["_id"])].append(
            Answer(
                label_of(sample) or "present",
                sample.get(F.SECONDS) or 0.0,
                scope,
                span=None if scope == "frame" else (verdict["start_seconds"], verdict["end_seconds"]),
                elsewhere=bool(verdict.get("elsewhere")) and not name,
                by=verdict.get("by"),
                by_is_given=_is_given(verdict),
                individual=name or None,
                boxes=tuple((*o.min(0).tolist(), *np.ptp(o, axis=0).tolist()) for o in outlines),
            )
        )
    return answers
