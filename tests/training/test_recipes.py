import json

import numpy as np
import pytest
import torch

import fiftyone_mwd as mwd
from fiftyone_mwd.media.stills import resized
from fiftyone_mwd.model.backends import choose_device
from fiftyone_mwd.model.network import Localiser
from fiftyone_mwd.progress import silent
from fiftyone_mwd.scoring.records import peaks_of
from fiftyone_mwd.scoring.setup import BackendPlan
from fiftyone_mwd.training import paper
from fiftyone_mwd.training.cross_validation import cross_validate_examples
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.training.from_files import read_examples
from fiftyone_mwd.training.options import TrainOptions
from tests.support import footage
from tests.support.commands import run_mwd
from tests.support.labelled import SMALL_QUICK, write_class_folders

SHORT_PAPER = {"side": 64, "epochs": 2, "epoch_images": 12, "batch_size": 4, "accumulated_batches": 2}


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    return write_class_folders(tmp_path_factory.mktemp("labels"))


def test_mwd_train_writes_a_model_that_finds_and_places_the_animal(labels, tmp_path):
    rows = [
        f"{path.relative_to(labels)};{path.parent.name.upper()}" for path in sorted(labels.glob("*/*.jpg"))
    ]
    sheet = labels.parent / "labels.csv"
    sheet.write_text("\n".join(["File;Label", *(f"{labels.name}/{row}" for row in rows)]))
    done = run_mwd("train", "--labels", sheet, "--out", tmp_path / "model", "--seed", 3)
    assert done.returncode == 0, done.stderr

    card = json.loads((tmp_path / "model" / "card.json").read_text())
    assert (card["format_version"], card["training"]["seed"], card["training"]["recall_target"]) == (
        2,
        3,
        0.97,
    )
    assert card["training"]["data"]["validation"] == {"present": 2, "empty": 2}
    assert card["metrics"]["validation"]["auc"] == 1
    model = mwd.load_model(tmp_path / "model")
    unseen = [
        resized(footage.scene(place, seed=9), model.card.preprocessing.size)
        for place in (footage.ANIMAL_AT, None)
    ]
    probabilities, heatmaps = BackendPlan(choose_device()).start(model).predict(np.stack(unseen))[:2]
    assert probabilities[0] > card["threshold"] > probabilities[1]
    assert peaks_of(heatmaps)[0] == pytest.approx(footage.ANIMAL_AT, abs=0.15)  # its radius and half a patch

    again = run_mwd("train", "--labels", sheet, "--out", tmp_path / "model")
    assert again.returncode == 2 and "exists already" in again.stderr


@pytest.mark.parametrize(("backbone", "side", "channels"), [("resnet50", 512, 2048), ("vgg13_bn", 256, 512)])
def test_the_papers_network_has_the_papers_shape(backbone, side, channels):
    card = paper.PaperSettings(backbone=backbone).card()
    network = Localiser(card).eval()
    assert (card.preprocessing.size, card.threshold) == ((side, side), 0.5)
    assert network.stem.from_grey.weight.shape == (3, 1, 1, 1) and network.head.project.weight.shape == (
        1,
        channels,
        1,
        1,
    )
    with torch.no_grad():
        probability, heatmap = network(torch.from_numpy(footage.scene(size=(side, side))[None]))
    assert heatmap.shape == (1, side // 32, side // 32) and probability == heatmap.max()


def test_the_papers_schedule_and_sampling():
    settings = paper.PaperSettings()
    assert [settings.learning_rate(epoch) for epoch in (0, 33, 99)] == pytest.approx([1e-3, 0.67e-3, 1e-5])
    assert (settings.epochs, settings.epoch_images, settings.batch_size, settings.accumulated_batches) == (
        100,
        1000,
        8,
        4,
    )
    train = [Example(str(index), None, index < 95) for index in range(100)]
    everyday = [Example(f"everyday {index}", None) for index in range(3000)]
    drawn = paper.draw_epoch(train, everyday, 1000, np.random.default_rng(0))
    assert len(drawn) == 1000 and 450 < sum(example.present for example in drawn) < 550
    assert sum(example.key.startswith("everyday") for example in drawn) > 400


def test_paper_says_that_it_learns_no_species(labels, tmp_path):
    rows = [f"{path},{path.parent.name},disc" for path in labels.glob("*/*.jpg")]
    (tmp_path / "labels.csv").write_text("\n".join(["file,label,species", *rows]))
    settings = SHORT_PAPER | {"epochs": 1, "epoch_images": 4}
    trained = mwd.train_from_labels(
        tmp_path / "labels.csv", tmp_path / "out", recipe="paper", settings=settings
    )
    assert trained.model.species_head is None and "disc needs the recipe quick" in str(trained)


def test_an_interrupted_paper_run_resumes_to_the_weights_of_an_unbroken_one(labels, tmp_path):
    def train(out, progress=silent):
        return mwd.train_from_labels(
            labels, tmp_path / out, recipe="paper", settings=SHORT_PAPER, progress=progress
        ).model

    def interrupt(progress):
        if progress.stage == "Training" and progress.done > 12:
            raise KeyboardInterrupt

    unbroken, seen = train("unbroken"), []
    with pytest.raises(KeyboardInterrupt):
        train("resumed", interrupt)
    assert not (tmp_path / "resumed").exists()
    resumed = train("resumed", seen.append)
    assert "Resuming after epoch 1" in [progress.note for progress in seen]
    assert resumed.id == unbroken.id and resumed.card.training["curve"] == unbroken.card.training["curve"]
    assert resumed.card.threshold == 0.5


def test_untrained_vgg_trains_with_everyday_photos(labels, tmp_path):
    for seed in range(10):
        footage.write_still(tmp_path / "everyday" / f"{seed}.jpg", seed=seed)
    settings = SHORT_PAPER | {"backbone": "vgg13_bn", "pretrained": False, "epochs": 1}
    card = mwd.train_from_labels(
        labels, tmp_path / "m", recipe="paper", settings=settings, everyday=tmp_path / "everyday"
    ).model.card
    assert card.training["data"]["everyday"] == 10 and np.isfinite(
        card.training["curve"][0]["validation_loss"]
    )


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [("quick", SMALL_QUICK), ("paper", SHORT_PAPER | {"epochs": 1, "epoch_images": 4})],
)
def test_cross_validation_tests_each_picture_once_in_each_pass(labels, tmp_path, recipe, settings):
    options = TrainOptions(recipe=recipe, settings=settings)
    result = cross_validate_examples(
        read_examples(labels, None), options, folds=2, second_pass=True, cache=tmp_path, report=silent
    )
    assert [[fold.count for fold in one_pass] for one_pass in result.passes] == [[8, 8], [8, 8]]
    assert recipe == "paper" or result.mean("auc") == 1


@pytest.mark.parametrize(
    ("option", "message"),
    [({"recipe": "slow"}, "quick, paper"), ({"settings": {"epochs": 3}}, "no setting epochs")],
)
def test_bad_options_name_the_good_ones(labels, tmp_path, option, message):
    with pytest.raises(mwd.MwdError, match=message):
        mwd.train_from_labels(labels, tmp_path / "m", **option)
