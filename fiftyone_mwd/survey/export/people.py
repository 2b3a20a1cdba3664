"""What people said of each file, in verdicts and names, and by drawing in its sightings."""

from itertools import chain
from typing import NamedTuple

from fiftyone_mwd.resolver.answers import Answer, Claim, Span
from fiftyone_mwd.survey.answers.claims import claims_in
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.store.records import File, Image, Video
from fiftyone_mwd.survey.store.scores import ScoreFields
from fiftyone_mwd.survey.store.survey import Survey


class Said(NamedTuple):
    answers: tuple[Answer, ...]
    claims: tuple[Claim, ...]
    relabelled: tuple[Span, ...]


class People:
    def __init__(self, survey: Survey, fields: ScoreFields) -> None:
        self.resolver, self.outputs = (
            Resolver(survey, Image.regions, fields, *fields.of_species),
            survey.score_fields(),
        )
        self._claims, self._target = claims_in(survey, self.resolver), survey.target

    def said_of(self, file: File) -> Said:
        """A video comes with the sightings of all `outputs`, as a person may have drawn in any of them."""
        given, claims, target = self.resolver.of(file.key), list(self._claims.get(file.key, ())), self._target
        if not isinstance(file, Video):
            return Said(tuple(given.answers), tuple(claims), ())
        drawn, relabelled = [], []
        for one in chain(*(file.scores(fields).sightings for fields in self.outputs)):
            is_drawn, is_relabelled = one.is_drawn(file.frame_rate), one.is_relabelled(target)
            if not (is_drawn or is_relabelled or (one.edits(target) and not one.is_the_models)):
                continue
            span = file.seconds_of(one.support[0]), file.seconds_of(one.support[1])
            claims.append(Claim("a person drew or changed a sighting in it", span))
            around = given.around(middle := sum(one.support) // 2)
            if is_relabelled and (one.label or "").casefold() != (target or "").casefold():
                relabelled.append(span)
            elif is_drawn and not (around and around.scope == "sighting"):
                drawn.append(Answer("present", file.seconds_of(middle), "sighting", span))
        return Said((*drawn, *given.answers), tuple(claims), tuple(relabelled))
