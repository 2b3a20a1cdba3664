"""What people said of species on one image. Entries are only added, and undo marks them, so none is ever lost."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import NamedTuple

from fiftyone_mwd.resolver.answers import Answer, SpeciesAnswer
from fiftyone_mwd.resolver.species_list import THE_ANIMAL, Naming, SpeciesList, key_for
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.changes import Stamp
from fiftyone_mwd.survey.store.columns import now
from fiftyone_mwd.survey.store.labels import answer_in, verdict_values
from fiftyone_mwd.survey.store.records import Image
from fiftyone_mwd.survey.store.survey import Survey

SPECIES_KEY = "species"


class Word(NamedTuple):
    """One answer on one species."""

    image: Image
    about: Answer
    """Who, when, and about which frame or span. Its label means nothing."""
    said: SpeciesAnswer

    @property
    def subject(self) -> tuple:
        """Equal for words that replace each other."""
        scope = self.about.scope
        place = {"frame": self.image.key, "sighting": self.about.span, "video": None}[scope]
        return self.image.source_key, scope, place


def species_list(survey: Survey) -> SpeciesList:
    return survey.read(SPECIES_KEY, SpeciesList) or SpeciesList()


def with_species(
    survey: Survey, listed: SpeciesList, namings: Sequence[Naming], target: str | None = None
) -> SpeciesList:
    """A new list begins with the survey's one animal, if people have seen or counted that, so that their work holds."""
    target = survey.target or target
    if namings and not listed.began_at:
        is_known = survey.images.first(Q.REAL & Q.marked("present") if survey.target else Q.WITH_SPECIES)
        namings = [Naming(target or THE_ANIMAL), *namings] if is_known else namings
    return listed.adding(namings, now(), target)


def list_what_was_seen(survey: Survey) -> None:
    """A species that somebody has seen stays listed, after an undo and in a dataset copied without its list."""
    if not survey.images.can_hold(Image.species_history):
        return
    with survey.work.lock("history"):
        listed = species_list(survey)
        images = survey.images.plus(Image.species_history).find(Q.WITH_SPECIES)
        words = [word for own in standing(words_on(images)).values() for word in own.values()]
        lost = {word.said.species: word for word in words if word.said.is_present}
        keys = [key for key in lost if key not in (*listed.entries, THE_ANIMAL)]
        for key in keys:
            shown = [name for name in lost[key].image.species or () if not listed.find(name)]
            name = next((one for one in shown if key_for(one) == key), shown[0] if len(shown) == 1 else key)
            listed = listed.with_key(key, name, min(w.about.at for w in words if w.said.species == key))
        if keys:
            survey.write(SPECIES_KEY, listed)


def add_words(image: Image, about: Answer, said: Iterable[SpeciesAnswer], stamp: Stamp) -> None:
    parts = [{key: value for key, value in asdict(one).items() if value is not None} for one in said]
    entry = verdict_values(about) | vars(stamp) | {"species": parts}
    del entry["label"]
    image.species_history = [*image.species_history, entry]


def words_on(images: Iterable[Image]) -> list[Word]:
    """Those that are not undone, oldest first."""
    return sorted(_words(images), key=lambda word: word.about.at)


def standing(words: Iterable[Word]) -> dict[tuple, dict[str, Word]]:
    """The last on each subject, by the key of its species. One that withdraws leaves none."""
    last: dict[tuple, dict[str, Word]] = {}
    for word in words:
        last.setdefault(word.subject, {})[word.said.species] = word
    return {
        subject: {key: word for key, word in own.items() if word.said.is_present is not None}
        for subject, own in last.items()
    }


def refresh_species(survey: Survey, sources: Collection[str] | None = None) -> None:
    """Fills the fields by which the App filters and draws, under today's names, in these files or in all."""
    if sources is not None and not sources:
        return
    table, listed = survey.images.plus(Image.species_history, Image.points), species_list(survey)
    query = Q.WITH_SPECIES
    images = list(table.find(query) if sources is None else table.having(Image.source, sources, query))
    seen: dict[Image, list[SpeciesAnswer]] = {image: [] for image in images}
    for word in (word for own in standing(words_on(images)).values() for word in own.values()):
        if word.said.is_present:
            species = listed.current(word.said.species)
            seen[word.image].append(
                replace(word.said, species=species.name if species else word.said.species)
            )
    for image, own in seen.items():
        image.species = sorted({one.species for one in own}) or None
        image.points = tuple((one.species, one.points) for one in own if one.points)
    table.save(images)


def _words(images: Iterable[Image]) -> Iterator[Word]:
    for image in images:
        for entry in (entry for entry in image.species_history if not entry.get("undone_at")):
            about = answer_in(entry | {"label": "present"}, image.seconds)
            for one in entry["species"]:
                points = one.get("points") and tuple(map(tuple, one["points"]))
                yield Word(image, about, SpeciesAnswer(**one | {"points": points or None}))
