"""The verbs that keep a survey's list of species."""

from collections.abc import Callable

from fiftyone_mwd.errors import MwdError, plural, some_of
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.resolver.given_species import GivenSpecies, namings_in
from fiftyone_mwd.resolver.species_list import Naming, Species, SpeciesList
from fiftyone_mwd.survey.answers.history import Action
from fiftyone_mwd.survey.answers.settings_history import change_setting
from fiftyone_mwd.survey.scoring.undoing import follow_settings
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.columns import now
from fiftyone_mwd.survey.store.datasets import Samples
from fiftyone_mwd.survey.store.opening import find_survey, open_survey
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.schema import declare_species
from fiftyone_mwd.survey.store.species_history import (
    SPECIES_KEY,
    species_list,
    standing,
    with_species,
    words_on,
)
from fiftyone_mwd.survey.store.survey import Survey


def list_species(samples: Samples) -> list[Species]:
    """The species that the survey asks about, in the order of their number keys."""
    return species_list(survey).species if (survey := find_survey(samples)) else []


def add_species(
    samples: Samples, species: GivenSpecies, *, by: str | None = None, progress: OnProgress = silent
) -> Action:
    """Lists further species. A scientific name may follow in brackets: "green turtle (Chelonia mydas)".

    Earlier answers say nothing about them, but for `empty` from before the list began, in a survey with no target.
    """
    namings = namings_in(species)
    return add_to_list(open_survey(samples, report=progress), namings, by=by, report=progress)


def rename_species(
    samples: Samples,
    species: str,
    name: str | None = None,
    *,
    scientific: str | None = None,
    family: str | None = None,
    by: str | None = None,
    progress: OnProgress = silent,
) -> Action:
    """Changes those of its names that are given. An empty text takes away a scientific name or a family."""

    def change(listed: SpeciesList) -> tuple[SpeciesList, str]:
        old = listed.require(species)
        given = Naming(old.name) if name is None else Naming.parse(name)
        new = Naming(
            given.name,
            given.scientific or old.scientific if scientific is None else scientific,
            old.family if family is None else family,
        )
        renamed = f"renaming {old.name} to {new.name}" if new.name != old.name else f"the names of {old.name}"
        return listed.renaming(old, new), renamed

    return _change_list(open_survey(samples), change, by, progress)


def merge_species(
    samples: Samples, species: str, into: str, *, by: str | None = None, progress: OnProgress = silent
) -> Action:
    """From now on the two are one: present where either was, and absent where both were. Counts of a frame add up."""

    def change(listed: SpeciesList) -> tuple[SpeciesList, str]:
        one, other = listed.require(species), listed.require(into)
        return listed.merging(one, other, now()), f"merging {one.name} into {other.name}"

    return _change_list(open_survey(samples), change, by, progress)


def remove_species(
    samples: Samples, species: str, *, by: str | None = None, progress: OnProgress = silent
) -> Action:
    """Takes a species off the list, unless somebody has seen it."""
    survey = open_survey(samples)

    def change(listed: SpeciesList) -> tuple[SpeciesList, str]:
        gone = listed.require(species)
        keys = {one.key for one in listed.members(gone.key)}
        words = standing(words_on(survey.images.plus(Image.species_history).find(Q.WITH_SPECIES)))
        if seen := sum(any(own[key].said.is_present for key in keys & own.keys()) for own in words.values()):
            raise MwdError(
                f"{gone.name} is named in {plural(seen, 'answer')}, so it stays. Merge it into another species."
            )
        return listed.without(gone), f"removing {gone.name} from the list"

    return _change_list(survey, change, by, progress)


def add_to_list(
    survey: Survey, namings: list[Naming], *, by: str | None = None, report: OnProgress = silent
) -> Action:
    def change(listed: SpeciesList) -> tuple[SpeciesList, str]:
        new = [one.name for one in namings if not listed.find(one.name)] or [one.name for one in namings]
        return with_species(survey, listed, namings), f"listing {some_of(new)}"

    return _change_list(survey, change, by, report)


def _change_list(
    survey: Survey,
    change: Callable[[SpeciesList], tuple[SpeciesList, str]],
    by: str | None,
    report: OnProgress,
) -> Action:
    with survey.work.lock("history"):
        changed, summary = change(species_list(survey))
        declare_species(survey)
        action = change_setting(survey, SPECIES_KEY, changed, summary, by=by)
    if action.settings:
        follow_settings(survey, report)
    return action
