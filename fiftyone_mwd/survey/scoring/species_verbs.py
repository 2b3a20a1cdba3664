"""The verbs that keep a survey's list of species."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeAlias

from fiftyone_mwd.errors import MwdError, plural, some_of
from fiftyone_mwd.progress import OnProgress, silent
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
from fiftyone_mwd.tables.sheets import read_sheet

GivenSpecies: TypeAlias = str | os.PathLike[str] | Iterable[str | Naming]
"""Names with commas between them, a list of names, or a table with the columns name, scientific name and family."""
_TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx")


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


def namings_in(given: GivenSpecies) -> list[Naming]:
    if isinstance(given, os.PathLike) or (isinstance(given, str) and given.lower().endswith(_TABLE_ENDINGS)):
        namings = _read_list(Path(given).expanduser())
    else:
        parts = _between_commas(given) if isinstance(given, str) else given
        namings = [(Naming.parse(one) if isinstance(one, str) else Naming(*one)).checked() for one in parts]
    if not namings:
        raise MwdError('Name at least one species, such as "green turtle (Chelonia mydas)".')
    SpeciesList().adding(namings, now())  # so that a bad name shows before any work is done
    return namings


def _between_commas(text: str) -> list[str]:
    """One inside brackets belongs to an author's name."""
    return [part for part in re.split(r"[,;\n](?![^()]*\))", text) if part.strip()]


def _read_list(path: Path) -> list[Naming]:
    scientific_headings = ("scientific name", "scientific", "latin name", "taxon")
    common = ("common name", "vernacular name", "english name", "species name")
    sheet = read_sheet(
        path,
        required={"name": (*common, *scientific_headings, "species")},
        optional={"latin": scientific_headings, "genus": (), "species": ("specific epithet",), "family": ()},
    )
    namings = []
    for row in sheet.rows:
        name, scientific, genus, species, family = map(
            row.optional, ("name", "latin", "genus", "species", "family")
        )
        if genus:  # the column species then holds the epithet
            scientific = scientific or f"{genus} {(species or '').removeprefix(genus).strip()}".strip()
            name = None if name == species else name
        elif name != species:
            scientific = scientific or species
        given = Naming.parse(name or scientific or family or "")
        try:
            if given.name:
                namings.append(Naming(given.name, scientific or given.scientific, family).checked())
        except MwdError as error:
            raise row.fault(str(error)) from None
    return namings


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
