"""What people said of each file, in verdicts and names, and by drawing in its sightings."""

from itertools import chain
from typing import NamedTuple

from fiftyone_mwd.resolver.answers import Answer, Claim, Span
from fiftyone_mwd.survey.answers.claims import claims_in
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.store.records import File, Image, Video
from fiftyone_mwd.survey.store.survey import Survey


class Said(NamedTuple):
    answers: tuple[Answer, ...]
    claims: tuple[Claim, ...]
    relabelled: tuple[Span, ...]


class People:
    def __init__(self, survey: Survey) -> None:
        self.resolver, self.outputs, self._target = (
            Resolver(survey, Image.regions),
            survey.score_fields(),
            survey.target,
        )
        self._claims = claims_in(survey, self.resolver)

    def said_of(self, file: File) -> Said:
        """A video comes with the sightings of all `outputs`, as a person may have drawn in any of them."""
        given, target = self.resolver.of(file.key), self._target
        drawn, claims, relabelled = [], list(self._claims.get(file.key, ())), []
        for one in (
            chain(*(file.scores(fields).sightings for fields in self.outputs))
            if isinstance(file, Video)
            else ()
        ):
            assert isinstance(file, Video)
            is_drawn, is_relabelled = one.is_drawn(file.frame_rate), one.is_relabelled(target)
            if not (is_drawn or is_relabelled or (one.edits(target) and not one.is_the_models)):
                continue
            span, middle = (
                (file.seconds_of(one.support[0]), file.seconds_of(one.support[1])),
                sum(one.support) // 2,
            )
            claims.append(Claim("a person drew or changed a sighting in it", span))
            if is_relabelled and (one.label or "").casefold() != (target or "").casefold():
                relabelled.append(span)
            elif is_drawn and not ((around := given.around(middle)) and around.scope == "sighting"):
                drawn.append(Answer("present", file.seconds_of(middle), "sighting", span))
        return Said((*drawn, *given.answers), tuple(claims), tuple(relabelled))
