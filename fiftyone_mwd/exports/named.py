"""The observations that can go out under a scientific name, and how many cannot."""

from collections import Counter
from collections.abc import Iterator

from fiftyone_mwd.deployments.species import scientific_name
from fiftyone_mwd.errors import MwdError, plural, some_of
from fiftyone_mwd.exports.observations import Observation, observations_in
from fiftyone_mwd.exports.occurrences import Occurrences, is_confirmed, is_vouched_for
from fiftyone_mwd.exports.records import Season
from fiftyone_mwd.resolver.timelines import Timeline


def taxon_of(observation: Observation) -> str | None:
    """The scientific name, or else the family."""
    species = observation.species
    given = species and (observation.first.footage.place.species or species.family)
    return scientific_name(given).text if given else None


class NamedObservations:
    """A survey about one animal gives all that somebody vouches for, as it is the sheet that names them."""

    def __init__(self, season: Season, *, confirmed_only: bool, needs_an_epithet: bool = False) -> None:
        self._season, self._needs_an_epithet = season, needs_an_epithet
        self._confirmed_only = confirmed_only
        self._occurrences = Occurrences(is_confirmed if confirmed_only else is_vouched_for)
        self._unnamed, self._suggested, self._nameless = 0, 0, Counter[str]()

    def of(self, timeline: Timeline) -> Iterator[Observation]:
        for one in observations_in(timeline, self._season, self._occurrences):
            if one.species is None:
                self._unnamed += 1
                self._suggested += one.suggestion is not None
            elif self._season.lists_species and not self._is_name_enough(taxon_of(one)):
                self._nameless[one.species.name] += 1
            else:
                yield one.by_people_alone() if self._confirmed_only else one

    def refuse_if_names_are_all_it_lacks(self, reader: str) -> None:
        """For an export that has come out empty."""
        if self._nameless:
            raise MwdError(" ".join([f"{reader} needs scientific names.", *self.sentences()]))

    def sentences(self) -> list[str]:
        sentences = self._occurrences.sentences()
        if self._unnamed:
            suggested = f" ({self._suggested:,} with a suggestion)" if self._suggested else ""
            sentences.append(
                f"Left out {plural(self._unnamed, 'sighting')} with no species{suggested}. Name them in Review."
            )
        if self._nameless:
            lacking = "genus and epithet" if self._needs_an_epithet else "scientific name"
            sentences.append(
                f"Left out {plural(self._nameless.total(), 'sighting')} of {some_of(self._nameless)}, "
                f"for which the species list has no {lacking}."
            )
        return sentences

    def _is_name_enough(self, taxon: str | None) -> bool:
        return taxon is not None and bool(not self._needs_an_epithet or scientific_name(taxon).epithets)
