from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import fiftyone_mwd as mwd
from fiftyone_mwd.model.encoder import Descriptions
from fiftyone_mwd.model.folder import COUNTER, SPECIES, Model, copy_model, read_model
from fiftyone_mwd.progress import silent
from fiftyone_mwd.scoring.counting import propose_points
from fiftyone_mwd.training.cross_validation import cross_validate_examples
from fiftyone_mwd.training.examples import Example, SpeciesLabel
from fiftyone_mwd.training.from_files import read_examples
from fiftyone_mwd.training.options import TrainOptions
from fiftyone_mwd.training.recipes import train_model
from fiftyone_mwd.training.species_fitting import fit_members
from fiftyone_mwd.training.species_truth import SpeciesTruth
from fiftyone_mwd.training.splits import Groups, require_enough, split_examples
from tests.support.species import SMALL_SPECIES, describe, shoal, write_species_table


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_species_table(tmp_path_factory.mktemp("pictures"), points=True)


@pytest.fixture(scope="module")
def trained(table):
    return mwd.train_from_labels(table, table.parent / "model", settings=SMALL_SPECIES)


def test_a_table_teaches_species_and_counts(trained):
    model = read_model(trained.model.folder)
    disc, square = model.card.species
    assert [(one.name, one.counts, one.points) for one in (disc, square)] == [
        ("disc", True, True),
        ("square", False, False),
    ]
    assert disc.validation_is_independent and disc.validation["auc"] > 0.9
    assert "triangle needs 3 more pictures with it" in str(trained)

    described = describe(model, [shoal(1, disc=3)[0], shoal(2, disc=1, square=1)[0], shoal(3)[0]])
    scores = model.species_head.predict(described)
    called = scores.probabilities >= [disc.threshold, square.threshold]
    assert called.tolist() == [[True, False], [True, True], [False, False]]
    assert scores.counts[:, 0] == pytest.approx([3, 1, 0], abs=0.9) and np.isnan(scores.counts[:, 1]).all()
    heatmaps = model.species_head.heatmaps(described, 1)
    assert heatmaps.max((1, 2)) == pytest.approx(scores.probabilities[:, 1], abs=1e-4)
    assert model.species_head.predict(described[:0]).counts.shape == (0, 2)


@pytest.mark.parametrize(
    ("name", "index", "counts"), [("disc", 0, (1, 2, 3, 4)), ("square", 1, (1,)), ("disc", None, (1,))]
)
def test_points_are_proposed_on_the_animals(trained, name, index, counts):
    errors = []
    for count in counts:
        picture, where = shoal(6 + count, **{name: count})
        points = propose_points(trained.model, picture, describe(trained.model, [picture]), index)
        assert np.abs(np.array(points)[:, None] - where[name]).max(2).min(1).max() < 0.15
        errors.append(abs(len(points) - count))
    assert np.mean(errors) < 1


def test_species_weights_are_part_of_the_model(trained, tmp_path):
    model, copy = trained.model, tmp_path / "copy"
    copy_model(model, copy)
    assert read_model(copy).id == model.id and read_model(copy).counter
    assert Model(model.card.model_copy(update={"species": ()}), copy).id != model.id
    (copy / COUNTER).replace(copy / SPECIES)
    assert Model(model.card, copy).id != model.id
    with pytest.raises(mwd.MwdError, match="do not fit"):
        assert Model(model.card, copy).species_head
    with pytest.raises(mwd.MwdError, match="damaged or missing"):
        read_model(copy)


@pytest.mark.parametrize("recording", [None, "one dive"])
def test_species_train_without_empties_and_claim_no_validation_that_they_lack(table, tmp_path, recording):
    examples = [
        replace(one, recording=recording, species=tuple(replace(label, points=None) for label in one.species))
        for one in read_examples(table, None)
        if one.present
    ]
    trained = train_model(examples, tmp_path / "model", TrainOptions(settings=SMALL_SPECIES), cache=tmp_path)
    card = read_model(trained.model.folder).card
    assert not card.is_starter and not card.validation_is_independent and trained.validation.precision is None
    assert "The starter still says" in str(trained)
    assert [species.validation is None for species in card.species] == [bool(recording)] * 2
    described = describe(trained.model, [shoal(1, disc=2)[0], shoal(2, square=1)[0]])
    probabilities = trained.model.species_head.predict(described).probabilities
    assert (probabilities >= [one.threshold for one in card.species]).tolist() == [
        [True, False],
        [False, True],
    ]


def test_a_species_that_was_not_asked_is_not_taken_for_absent():
    """The same animal is in 90 pictures, and only 10 of them were asked about."""
    centres = np.random.default_rng(0).integers(-5, 5, (100, 4, 256)).astype(np.int8)
    centres[:90, 0, :20] += 40
    described = Descriptions(centres, np.tile(np.arange(4, dtype=np.int16).reshape(2, 2), (100, 1, 1)))
    labels = [(SpeciesLabel("ray", True),)] * 10 + [()] * 80 + [(SpeciesLabel("ray", False),)] * 10
    truth = SpeciesTruth.of([Example("", Path(), None, species=one) for one in labels], ["ray"])
    sees = np.ones((100, 1), bool)
    head = fit_members(described, truth, sees, steps=40, batch_size=32, seed=0, on_step=lambda step: None)
    probabilities = head.predict(described).probabilities[:, 0]
    assert probabilities[10:90].mean() > 0.8 and probabilities[90:].mean() < 0.2


def dives(rare_in):
    """Ten dives of ten pictures, half of them empty. Some dives show the rare species."""
    examples = [
        Example(f"{dive}-{n}", Path(), n < 5, species=(SpeciesLabel("rare", n < 5 and dive in rare_in),))
        for dive in range(10)
        for n in range(10)
    ]
    return examples, Groups({example.key: int(example.key[0]) for example in examples}, frozenset())


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("rare_in", [{3}, {3, 7}, {1, 3, 7}])
def test_a_rare_species_reaches_training_first_and_then_validation(seed, rare_in):
    split = split_examples(*dives(rare_in), share=0.2, seed=seed)
    assert split.species == ["rare"] and split.has_both_verdicts
    assert any(example.species[0].is_present for example in split.validation) == (len(rare_in) > 1)


def test_the_recording_with_most_of_a_species_is_trained_on():
    examples, groups = dives({3, 7})
    examples = [
        replace(one, species=(*one.species, SpeciesLabel("rarer", one.key in ("7-0", "7-1"))))
        for one in examples
        if one.key not in ("7-3", "7-4")
    ]
    assert {"3-0", "7-0"} <= {one.key for one in split_examples(examples, groups, share=0.2, seed=0).train}


def test_validation_is_kept_unless_it_hides_a_species_from_training():
    fixed = {f"3-{n}" for n in range(10)}
    assert {
        one.key for one in split_examples(*dives({3, 7}), share=0.2, seed=0, fixed=fixed).validation
    } == fixed
    assert split_examples(*dives({3}), share=0.2, seed=0, fixed=fixed).species == ["rare"]


def test_pictures_without_a_verdict_are_not_empties():
    unknown = [Example(str(n), Path(), None, species=(SpeciesLabel("ray", False),)) for n in range(9)]
    with pytest.raises(
        mwd.MwdError, match=r"5 more pictures without it as empty.*ray needs 5 more pictures with"
    ):
        require_enough(unknown + [Example(f"p{n}", Path(), True) for n in range(9)])


def test_cross_validation_says_why_it_needs_empties(tmp_path):
    examples = [example for example in dives({1, 3, 7})[0] if example.present]
    with pytest.raises(mwd.MwdError, match="no picture is marked empty"):
        cross_validate_examples(
            examples, TrainOptions(), folds=2, second_pass=False, cache=tmp_path, report=silent
        )
