"""Random answers, renames and undos, against a table kept by hand."""

import random

import fiftyone as fo
import pytest

import fiftyone_mwd as mwd
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.answers.species_resolver import SpeciesResolver
from fiftyone_mwd.survey.store.opening import open_survey
from tests.support import footage

PHOTOS, KEYS = 3, ("a", "b", "c")


def known_of(dataset):
    """By photo and species key: 0 for absent, a count, or True. What was not asked is left out."""
    survey = open_survey(dataset)
    answers = SpeciesResolver(survey, Resolver(survey))
    return {
        (int(image.path.stem), species.key): said.count or said.has_animal
        for image in answers.pictures
        for species, said in answers.on_picture(image).items()
    }


@pytest.mark.parametrize("seed", range(2))
def test_each_species_is_yes_no_or_not_asked_whatever_is_done_and_undone(seed, name, tmp_path):
    dataset, chance = fo.Dataset(name), random.Random(seed)
    dataset.add_samples(
        fo.Sample(str(footage.write_still(tmp_path / f"{n}.jpg", seed=n))) for n in range(PHOTOS)
    )
    mwd.add_species(dataset, KEYS)
    words, empty, names, earlier = {}, set(), dict(zip(KEYS, KEYS, strict=True)), []
    for step in range(40):
        photo, key = chance.randrange(PHOTOS), chance.choice(KEYS)
        view, before = dataset.skip(photo).limit(1), (dict(words), set(empty), dict(names))
        kind = chance.choice(["yes", "count", "only", "no", "empty", "withdraw", "rename", "undo", "undo"])
        if kind == "undo" and earlier:
            action, (words, empty, names) = mwd.undo(dataset), earlier.pop()
        elif kind in ("yes", "count", "only"):
            count = chance.randint(2, 9) if kind == "count" else None
            action = mwd.mark(view, "present", species=names[key], count=count, only=kind == "only")
            words |= {(photo, other): 0 for other in KEYS if kind == "only" and other != key}
            words[photo, key] = count or words.get((photo, key)) or True
            empty.discard(photo)
        elif kind == "no":
            action, words[photo, key] = mwd.mark(view, "empty", species=names[key]), 0
        elif kind in ("empty", "withdraw"):
            action = mwd.mark(view, "empty" if kind == "empty" else None)
            words = {
                at: said for at, said in words.items() if at[0] != photo or (kind == "empty" and not said)
            }
            empty = empty | {photo} if kind == "empty" else empty - {photo}
        else:
            kind, action = "rename", mwd.rename_species(dataset, names[key], f"name {step}")
            names[key] = f"name {step}"
        if kind != "undo" and (action.sample_ids or action.settings):
            earlier.append(before)
        assert known_of(dataset) == {(n, one): 0 for n in empty for one in KEYS} | words
        shown = [sorted(names[one] for one in KEYS if words.get((n, one))) or None for n in range(PHOTOS)]
        assert dataset.values("mwd_species") == shown
