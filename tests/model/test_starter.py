"""The shipped starter, and surveys that the ImageNet starter scored."""

import shutil

import cv2
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import fiftyone_mwd as mwd
from fiftyone_mwd.model import starter
from fiftyone_mwd.model.backends import BackendChoice
from fiftyone_mwd.model.encoder import COMPONENTS, SMALL, Encoder
from fiftyone_mwd.model.folder import Model
from fiftyone_mwd.model.imagenet_starter import classes_of
from fiftyone_mwd.scoring.setup import plan_exact
from fiftyone_mwd.survey.scoring.options import ScoreOptions
from fiftyone_mwd.survey.store.active_model import ActiveModel
from fiftyone_mwd.survey.store.opening import open_survey
from starter_training.cutouts import drawn_fish
from starter_training.water import open_water, with_gear
from tests.support import footage

CENTRES = np.random.default_rng(0).integers(-30, 30, (50, 32, COMPONENTS), dtype=np.int8)


@pytest.fixture
def stills(tmp_path):
    footage.write_still(tmp_path / "stills" / "animal.jpg", footage.ANIMAL_AT)
    return tmp_path / "stills"


def test_it_finds_a_small_fish_and_passes_over_water_and_ropes():
    random = np.random.default_rng(1)
    water = np.stack([open_water(random) for _ in range(6)])
    ropes, fish = np.stack([with_gear(one, random) for one in water]), water.copy()
    for picture in fish:
        picture[60:74, 170:210] *= 1 - cv2.resize(drawn_fish(random), (40, 14))[..., 3:] / 400
    model = mwd.load_model()
    backend = plan_exact(BackendChoice("torch", "float32", "")).start(model)
    found, heatmaps, *_ = backend.predict(np.r_[fish, water, ropes].clip(0, 255).astype(np.uint8))
    assert list(found >= model.card.threshold) == [True] * 6 + [False] * 12
    assert heatmaps[:6, 3:7, 11:16].max((1, 2)) == pytest.approx(found[:6])


def test_narrowing_keeps_the_encoder_and_finds_nothing_more():
    wide, whales, both = (mwd.load_model(animals=names) for names in (None, ["Whale"], ["seals", "whales"]))
    assert wide.encoder.id == whales.encoder.id == Encoder.standard(SMALL).id
    assert len({wide.id, whales.id, both.id}) == 3
    assert both.id == mwd.load_model(whales, animals=["whales", "seal", "whales"]).id
    least, more, most = (model.head.logits(CENTRES) for model in (whales, both, wide))
    assert (least <= more + 1e-4).all() and (more <= most + 1e-4).all()
    assert least.mean() < more.mean() < most.mean()


def test_a_written_starter_needs_no_connection_and_can_be_narrowed_anew(tmp_path):
    folder = mwd.write_starter(tmp_path / "whales", animals=["whales"]).folder
    assert mwd.load_model(folder).id == mwd.load_model(animals=["whales"]).id
    assert mwd.load_model(folder, animals=["fish"]).id == mwd.load_model(animals=["fish"]).id
    assert "CC BY 4.0" in (folder / "card.json").read_text()
    assert all(file.is_file() and not file.is_symlink() for file in folder.iterdir())
    assert mwd.load_model(folder).encoder.weights.parent == folder


def test_another_head_gets_another_folder(tmp_path, monkeypatch):
    before = mwd.load_model()
    save_file({name: values + 1 for name, values in load_file(starter.HEAD).items()}, tmp_path / "head")
    monkeypatch.setattr(starter, "HEAD", tmp_path / "head")
    after = mwd.load_model()
    assert after.folder != before.folder and after.id != before.id
    shutil.rmtree(after.folder)


@pytest.mark.parametrize("load", [mwd.load_model, starter.imagenet_starter])
@pytest.mark.parametrize("is_gone", [False, True])
def test_a_survey_gets_its_own_starter_back_as_it_was_narrowed(load, is_gone, tmp_path):
    model = mwd.load_model(load(), animals=["turtles"])
    active = ActiveModel.of(model, None)
    moved = active.model_copy(update={"model_folder": str(tmp_path / "gone")}) if is_gone else active
    assert moved.load().id == model.id != load().id


def test_the_imagenet_starters_survey_changes_only_when_asked(stills, name):
    released = starter.imagenet_starter()
    released = Model(released.card.model_copy(update={"name": "starter"}), released.folder)
    first = mwd.sort(stills, name=name, model=released, animals=["rays"], device="torch").scored
    survey, scores = open_survey(first.images), first.images.values("mwd_prob")
    assert first.model_name == "ImageNet starter" and "--model starter" in first.findings

    for animals in (None, ["rays"]):
        again = mwd.sort(stills, name=name, animals=animals, device="torch").scored
        assert (again.files_scored, again.images.values("mwd_prob")) == (0, scores)
    assert ScoreOptions(animals=["fish"]).load_model(survey).card.imagenet_classes == classes_of(["fish"])

    new = mwd.sort(stills, name=name, model="starter", device="torch").scored
    assert (new.files_scored, new.model_name) == (1, "starter")
    assert "--model starter" not in new.findings
