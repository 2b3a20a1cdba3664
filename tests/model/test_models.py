import json
import os
import shutil

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import load_file

import fiftyone_mwd as mwd
from fiftyone_mwd.media.stills import resized
from fiftyone_mwd.model.backends import OpenVinoBackend, TorchBackend, choose_device
from fiftyone_mwd.model.starter import imagenet_starter
from fiftyone_mwd.model.weights import pretrained_weights
from fiftyone_mwd.scoring.setup import compiled_network
from tests.support import footage
from tests.support.commands import run_mwd
from tests.support.database import free_port


def scenes(model):
    return np.stack(
        [resized(footage.scene(place), model.card.preprocessing.size) for place in (footage.ANIMAL_AT, None)]
    )


def test_the_imagenet_starter_sums_imagenets_own_probabilities_for_the_chosen_animals():
    model = mwd.load_model(imagenet_starter(), animals=["Turtle", "whales"])
    pictures = scenes(model)
    reference = timm.create_model("resnet50")
    reference.load_state_dict(load_file(pretrained_weights("resnet50.tv_in1k")))
    normalised = (pictures / 255 - timm.data.IMAGENET_DEFAULT_MEAN) / timm.data.IMAGENET_DEFAULT_STD
    with torch.no_grad():
        expected = reference.eval()(torch.tensor(normalised).float().permute(0, 3, 1, 2)).softmax(1)
    for backend in (TorchBackend(model, "cpu"), OpenVinoBackend(compiled_network(model))):
        probabilities, heatmaps = backend.predict(pictures)
        assert probabilities == pytest.approx(
            expected[:, [2, 3, 4, 5, 6, 33, 34, 147, 148, 149, 150]].sum(1).numpy(), rel=1e-3
        )
        assert heatmaps.max((1, 2)) == pytest.approx(probabilities, rel=1e-3)
    assert model.id != imagenet_starter().id


def test_half_precision_keeps_the_scores(tiny):
    exact, half = (TorchBackend(tiny, "cpu", half=half).predict(scenes(tiny))[0] for half in (False, True))
    assert half == pytest.approx(exact, abs=0.01)


def test_a_copied_model_folder_is_the_same_model(tiny, tmp_path):
    assert mwd.load_model(shutil.copytree(tiny.folder, tmp_path / "copy")).id == tiny.id


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "Upgrade fiftyone-mwd"),
        ({"threshold": 3}, "threshold: Input should be less than 1"),
        ({"backbone": "hf-hub:someone/else"}, "backbone"),
        ({"backbone": "resnet18"}, "do not fit its card"),
    ],
)
def test_a_bad_card_is_refused_with_its_fault(tiny, tmp_path, change, message):
    folder = shutil.copytree(tiny.folder, tmp_path / "copy")
    (folder / "card.json").write_text(json.dumps(tiny.card.model_dump() | change))
    with pytest.raises(mwd.MwdError, match=message):
        mwd.load_model(folder).network()


def test_bad_choices_name_the_good_ones(tiny, tmp_path):
    with pytest.raises(mwd.MwdError, match="whales, sharks"):
        mwd.load_model(animals=["kraken"])
    with pytest.raises(mwd.MwdError, match="Only the starter"):
        mwd.load_model(tiny, animals=["fish"])
    with pytest.raises(mwd.MwdError, match="has no card"):
        mwd.load_model(tmp_path)
    with pytest.raises(mwd.MwdError, match="auto, cuda"):
        choose_device("tpu")


def test_a_failed_download_stops_at_once_and_says_what_to_do(card, tmp_path, name):
    offline = {
        "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}",
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "MWD_CACHE_DIR": str(tmp_path / "cache"),
    }
    done = run_mwd("sort", card, "--name", name, "--no-app", env=os.environ | offline)
    assert done.returncode == 2
    assert "--model DIR" in done.stderr and "Traceback" not in done.stderr and "Retrying" not in done.stderr
