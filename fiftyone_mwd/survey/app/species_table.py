"""The species list as the App shows it: what people have said of each species, and what the model has learnt."""

from collections import defaultdict

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.payloads import SpeciesHeadFacts, SpeciesRow
from fiftyone_mwd.survey.answers.history import Action
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.answers.settings_history import change_setting
from fiftyone_mwd.survey.answers.species_resolver import SpeciesResolver
from fiftyone_mwd.survey.scoring.species_scores import ScoredSpecies, SpeciesScores
from fiftyone_mwd.survey.store.species_history import SPECIES_KEY, species_list
from fiftyone_mwd.survey.store.survey import Survey
from fiftyone_mwd.training.examples import Example, SpeciesLabel
from fiftyone_mwd.training.species_needs import FEWEST_OF_A_CLASS, Tally, tallies_of, what_species_lack


def species_rows(survey: Survey) -> list[SpeciesRow]:
    listed = species_list(survey)
    if not listed.species:
        return []
    scores, examples = SpeciesScores(survey), _examples(SpeciesResolver(survey, Resolver(survey)))
    tallies = defaultdict(Tally, tallies_of(examples))
    lacks = what_species_lack(examples, examples)
    unlearnt = scores.model.card.unlearnt_species if scores.model else {}
    untaught = {listed.find(name): lack for name, lack in unlearnt.items()}
    return [
        {
            "key": one.key,
            "name": one.name,
            "scientific": one.scientific,
            "family": one.family,
            "present": tallies[one.key].present,
            "absent": tallies[one.key].absent,
            "counted": tallies[one.key].counted,
            "lacks": lacks.get(
                one.key, f"{FEWEST_OF_A_CLASS} pictures with it and {FEWEST_OF_A_CLASS} without it"
            ),
            "lacked_in_training": untaught.get(one),
            "head": _head(scores, scores.scored[one]) if one in scores.scored else None,
        }
        for one in listed.species
    ]


def move_species(survey: Survey, key: str, place: int) -> Action:
    """It changes places with the species at that place, so that all others keep their number keys."""
    with survey.work.lock("history"):
        listed = species_list(survey)
        if (one := listed.current(key)) is None or not 0 <= place < len(listed.species):
            raise MwdError("The list of species has changed meanwhile.")
        other = listed.species[place]
        moved = {
            a.key: a.model_copy(update={"position": b.position}) for a, b in ((one, other), (other, one))
        }
        changed = listed.model_copy(update={"entries": listed.entries | moved})
        return change_setting(survey, SPECIES_KEY, changed, f"giving {one.name} the key {place + 1}")


def _examples(answers: SpeciesResolver) -> list[Example]:
    return [
        Example(
            image.key,
            image.path,
            species=tuple(
                SpeciesLabel(species.key, said.has_animal, said.count)
                for species, said in answers.on_picture(image).items()
            ),
        )
        for image in answers.pictures
    ]


def _head(scores: SpeciesScores, scored: ScoredSpecies) -> SpeciesHeadFacts:
    """A head's validation says nothing of a species that another has since been merged into."""
    card = scores.model.card.species[scored.columns[0]] if scores.model and not scored.is_merged else None
    figures = (card and card.validation) or {}
    return {
        "threshold": scored.threshold,
        "counts": scored.counts,
        "is_merged": scored.is_merged,
        "validated_at": card.threshold if card else None,
        "recall": figures.get("recall"),
        "precision": figures.get("precision"),
        "auc": figures.get("auc"),
        "is_independent": bool(card and card.validation_is_independent),
    }
