"""With the real SigLIP 2, which is downloaded once."""

import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import fiftyone.operators as foo
import huggingface_hub
import numpy as np
import pytest
import skimage.data
from fiftyone import ViewField as F

import fiftyone_mwd as mwd
from fiftyone_mwd.model import siglip
from fiftyone_mwd.model.weights import downloaded_file
from fiftyone_mwd.suggestions.prompts import Names, Prompts
from fiftyone_mwd.suggestions.ranking import rank
from fiftyone_mwd.survey.app.installing import PLUGIN_NAME, install_plugin
from fiftyone_mwd.survey.store.opening import open_survey
from tests.support import footage
from tests.support.commands import run_mwd
from tests.support.surveys import named, still, verdicts

DISC, SHARK = "orange circle", "shark"
BOTH = f"{SHARK} (Selachimorpha), {DISC}"
OPERATOR = f"{PLUGIN_NAME}/suggest_species"


class Stopped(Exception):
    pass


def suggestions(images):
    images.reload()
    columns = ["mwd_source_name", "mwd_suggestion.label"]
    return sorted(zip(*images.exists("mwd_suggestion").values(columns), strict=True))


@pytest.fixture
def by_colour(monkeypatch):
    """For tests of the bookkeeping. The crops that reach the picture tower are kept, and get the disc's vector."""
    seen = []

    def picture_vectors(model, inputs):
        seen.extend(inputs)
        disc = Prompts.of([Names(DISC)], model).species[0]
        return np.tile(0.15 * disc + 0.99 * np.eye(siglip.DIMENSIONS, dtype=np.float32)[0], (len(inputs), 1))

    monkeypatch.setattr(siglip.Siglip, "picture_vectors", picture_vectors)
    return seen


@pytest.fixture
def hub():
    """Stands in for huggingface.co. It refuses everything, and notes what it was asked for."""
    asked = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(503)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}, asked
        server.shutdown()


def test_names_alone_tell_photos_apart():
    model = siglip.Siglip()
    prompts = Prompts.of([Names(SHARK, "Selachimorpha"), Names("cat")], model)
    vectors = model.picture_vectors(
        [siglip.network_input(skimage.data.chelsea()), siglip.network_input(footage.scene())]
    )
    assert rank(vectors, prompts).confidences.argmax(1).tolist() == [1, 2]
    generic = model.text_vectors(["a photo of a shark, a marine animal."])[0]
    assert (prompts.unlisted @ generic).max() < 0.99


def test_the_command_stops_without_the_model_and_takes_a_folder(
    sorted_card, name, hub, tmp_path, monkeypatch
):
    Prompts.of([Names(SHARK, "Selachimorpha"), Names(DISC)], siglip.Siglip())
    with pytest.raises(mwd.MwdError, match="lists no species"):
        mwd.suggest_species(name)
    env, asked = hub
    cache = shutil.copytree(env["MWD_CACHE_DIR"], tmp_path / "cache")
    env |= {"HF_HUB_CACHE": str(tmp_path / "hub"), "MWD_CACHE_DIR": str(cache)}
    refused = run_mwd("suggest", name, "--species", BOTH, env=env)
    assert refused.returncode == 2 and len(asked) == 1
    assert refused.stderr.index("1.5 GB") < refused.stderr.index("--weights FOLDER")

    folder = downloaded_file(siglip.REPOSITORY, "model.safetensors").parent
    done = run_mwd("suggest", name, "--weights", folder, env=env)
    shutil.rmtree(cache)
    assert done.returncode == 0 and f"{DISC} 2" in done.stdout and len(asked) == 1
    assert suggestions(sorted_card.images) == [("animal.jpg", DISC), ("animal.mp4", DISC)]
    assert verdicts(sorted_card.images) == []
    with pytest.raises(mwd.MwdError, match="no sighting"):
        mwd.suggest_species(named(sorted_card.videos, "water.mp4"))

    install_plugin()
    context = foo.ExecutionContext({"dataset_name": name, "params": {}})
    form = foo.get_operator(OPERATOR).resolve_input
    assert "download" not in form(context).type.properties
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", env["HF_HUB_CACHE"])
    assert "1.5 GB" in form(context).type.properties["download"].view.label


def test_a_folder_of_weights_must_be_whole(tmp_path):
    with pytest.raises(mwd.MwdError, match=r"lacks tokenizer\.json"):
        siglip.supply_weights(tmp_path)
    (tmp_path / "tokenizer.json").write_text("{")
    with pytest.raises(mwd.MwdError, match="cut short"):
        siglip.supply_weights(tmp_path)


def test_a_stopped_run_resumes_and_a_new_list_needs_no_pictures(card, name, tiny, by_colour):
    footage.write_video(card / "long.mp4", 150, animal=range(15, 140), seed=7)
    for seed in range(3):
        footage.write_still(card / f"more-{seed}.jpg", footage.ANIMAL_AT, seed=10 + seed)
    images = mwd.sort(card, name=name, model=tiny).scored.images
    frames = set(open_survey(name).work.path.rglob("frames*/**/*.jpg"))

    def stop(progress):
        if progress.unit == "crops":
            raise Stopped

    with pytest.raises(Stopped):
        mwd.suggest_species(name, SHARK, progress=stop)
    before = len(by_colour)
    result = mwd.suggest_species(name)
    assert before and result.new_crops == len(by_colour) - before and 8 <= len(by_colour) <= 9
    assert all((crop[..., 0] > 200).mean() > 0.1 for crop in by_colour)  # of a frame, the disc fills 3%
    assert set(open_survey(name).work.path.rglob("frames*/**/*.jpg")) == frames

    shutil.rmtree(card)
    result = mwd.suggest_species(name, DISC)
    assert (result.new_crops, result.unread, result.counts) == (0, [], {DISC: 6})
    assert images.distinct("mwd_suggestion.group") == [1]
    assert {key for one in result.suggestions.values() for key, _ in one.others} == {"shark"}

    part = mwd.suggest_species(images.match(F("mwd_source_name").starts_with("more")))
    assert len(part.suggestions) == 3 and images.count_values("mwd_suggestion.group")[2] == 3
    assert len(suggestions(images)) == 6


def test_kept_frames_serve_without_the_drive_and_later_runs_learn_from_names(
    sorted_card, card, name, by_colour
):
    away = card.rename(card.with_name("away"))
    result = mwd.suggest_species(name, BOTH)
    assert suggestions(sorted_card.images) == [("animal.mp4", DISC)]
    assert result.unread == ["animal.jpg"] and "Connect the drive with animal.jpg" in str(result)
    away.rename(card)
    assert mwd.suggest_species(name).counts == {DISC: 2}

    images = sorted_card.images
    mwd.mark(still(images, "water.jpg"), "present")
    mwd.mark(sorted_card.videos.to_clips("mwd_sightings"), "present", species=SHARK, only=True)
    answers = verdicts(images)
    install_plugin()
    foo.execute_operator(OPERATOR, dataset=images)
    assert suggestions(images) == [("animal.jpg", SHARK), ("animal.mp4", DISC), ("water.jpg", SHARK)]
    assert verdicts(images) == answers

    mwd.undo(name)
    mwd.undo(name)
    assert mwd.suggest_species(name).examples == 0
    assert suggestions(images) == [("animal.jpg", DISC), ("animal.mp4", DISC)]
