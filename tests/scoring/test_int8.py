import json
from dataclasses import replace

import numpy as np
import openvino
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from fiftyone_mwd.media.stills import resized
from fiftyone_mwd.model import compiling
from fiftyone_mwd.model.backends import OpenVinoBackend, RecheckedBackend, TorchBackend, choose_device
from fiftyone_mwd.model.card import ModelCard, Preprocessing
from fiftyone_mwd.model.folder import write_model
from fiftyone_mwd.model.network import Localiser
from fiftyone_mwd.scoring import int8
from fiftyone_mwd.scoring.pipeline import score_files
from fiftyone_mwd.scoring.records import ScoringJob
from fiftyone_mwd.scoring.setup import compiled_network, plan_backend
from tests.support import footage
from tests.support.models import TINY_CARD


class Lookup:
    """A back end whose "pictures" are indices into its probabilities."""

    batch_size = 8

    def __init__(self, probabilities):
        self.probabilities = probabilities

    def predict(self, indices):
        return self.probabilities[indices], self.probabilities[indices][:, None, None]


@given(st.integers(0, 10_000), st.floats(0, 1.5), st.floats(0.05, 0.95))
def test_an_accepted_check_loses_no_positive_of_the_frames_that_it_saw(seed, noise, threshold):
    random = np.random.default_rng(seed)
    logits = random.normal(0, 4, 100)
    exact, fast = expit(logits), expit(logits + random.normal(0, noise, 100))
    check = int8.judge(exact, fast, threshold, job_frames=1000)
    scores, _ = RecheckedBackend(Lookup(fast), Lookup(exact), doubtful=check.doubtful(threshold)).predict(
        np.arange(100)
    )
    assert not check.accepted or (scores[exact >= threshold] >= threshold).all()
    assert check.accepted or noise > 0.1


@pytest.mark.parametrize("noise", [0.1, 0.3, 0.5])
def test_a_check_with_few_frames_near_the_threshold_still_covers_unseen_ones(noise):
    random, lost, positives = np.random.default_rng(0), 0, 0
    for _ in range(100):
        seen = random.choice([-1, 1], 80) * random.uniform(1.6, 6, 80)
        check = int8.judge(expit(seen), expit(seen + random.normal(0, noise, 80)), 0.5, job_frames=1000)
        barely_positive = expit(random.normal(0, noise, 100))
        lost, positives = lost + (barely_positive < check.doubtful(0.5)[0]).sum(), positives + 100
    assert lost / positives < 0.002


def test_int8_that_loses_a_clear_positive_is_refused():
    exact = np.array([0.9] * 20 + [0.01] * 80)
    assert not int8.judge(exact, np.r_[0.2, exact[1:]], 0.5, job_frames=1000).accepted


def job_of(tmp_path, animal):
    return ScoringJob(
        "a", footage.write_video(tmp_path / "a.mp4", 150, animal=animal), "video", 5, int8.FRAMES_THAT_REPAY
    )


def test_a_large_job_is_calibrated_once_and_keeps_its_decisions(tiny, tmp_path):
    job = job_of(tmp_path, range(40, 110))

    def run(jobs, precision):
        plan = plan_backend(
            tiny,
            jobs,
            choose_device("openvino"),
            threshold=0.5,
            calibrations=tmp_path / "c",
            precision=precision,
        )
        (scores,) = (
            s for _, finished in score_files(jobs, plan.start(tiny), (128, 128), every=5) for s in finished
        )
        return plan.choice, scores.probabilities

    small = [replace(job, expected_frames=30)]
    choice, exact = run(small, "auto")
    assert choice.precision == "float32" and "too small" in choice.reason
    choice, fast = run([job], "int8")
    assert choice.precision == "int8" and "kept all" in choice.reason
    assert np.array_equal(fast >= 0.5, exact >= 0.5) and not np.array_equal(fast, exact)
    assert np.array_equal(run(small, "int8")[1], fast)
    for saves_time, precision in ((True, "int8"), (False, "float32")):  # whatever this CPU measured
        report = tmp_path / "c" / tiny.id / "check.json"
        report.write_text(json.dumps(json.loads(report.read_text()) | {"saves_time": saves_time}))
        assert run(small, "auto")[0].precision == precision
    assert run([job], "float32")[1] == pytest.approx(exact)


def test_int8_is_not_trusted_without_positives_to_check_it_on(tiny, tmp_path):
    choice = plan_backend(
        tiny, [job_of(tmp_path, ())], choose_device("openvino"), threshold=0.5, calibrations=tmp_path / "c"
    ).choice
    assert choice.precision == "float32" and "only 0 positives" in choice.reason


def convolutions_in(network):
    """The precision that each runs in."""
    exact = {"INFERENCE_PRECISION_HINT": "f32"}
    layers = openvino.Core().compile_model(network, "CPU", exact).get_runtime_model().get_ordered_ops()
    facts = (layer.get_rt_info() for layer in layers)
    return [
        one["runtimePrecision"].astype(str) for one in facts if one["layerType"].astype(str) == "Convolution"
    ]


def test_a_transformer_keeps_its_scores_and_all_its_layers_run_as_int8_convolutions(tmp_path):
    torch.manual_seed(0)
    size = Preprocessing(width=96, height=64)
    card = ModelCard(
        name="a", backbone="vit_tiny_patch16_224", preprocessing=size, pooling="max", threshold=0.5
    )
    model = write_model(Localiser(card).eval(), card, tmp_path / "model")
    pictures = np.stack(
        [resized(footage.scene(footage.ANIMAL_AT, seed=seed), size.size) for seed in range(4)]
    )
    exact = TorchBackend(model, "cpu").predict(pictures)[1]
    assert OpenVinoBackend(compiled_network(model)).predict(pictures)[1] == pytest.approx(exact, abs=1e-5)
    compiling.quantise(model, pictures, tmp_path / "int8")
    network = tmp_path / "int8" / compiling.NETWORK
    assert OpenVinoBackend(network).predict(pictures)[1] == pytest.approx(exact, abs=0.05)
    assert sum(precision in ("i8", "u8") for precision in convolutions_in(network)) >= 4 * 12


def test_a_grey_models_first_convolution_stays_in_float32(tmp_path):
    card = TINY_CARD.model_copy(update={"preprocessing": Preprocessing(width=64, height=64, colour="grey")})
    model = write_model(Localiser(card).eval(), card, tmp_path / "model")
    compiled_network(model)
    compiling.quantise(model, resized(footage.scene(footage.ANIMAL_AT), (64, 64))[None], tmp_path / "int8")
    *stem, first, second = convolutions_in(tmp_path / "int8" / compiling.NETWORK)[:4]
    assert (stem, first) == (["f32", "f32"], "f32") and second in ("i8", "u8")
