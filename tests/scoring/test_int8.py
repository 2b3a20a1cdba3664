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
    layers = openvino.Core().compile_model(network, "CPU").get_runtime_model().get_ops()
    kinds = [
        (info["layerType"].astype(str), info["runtimePrecision"].astype(str))
        for info in (layer.get_rt_info() for layer in layers)
    ]
    assert sum(kind == "Convolution" and precision in ("i8", "u8") for kind, precision in kinds) >= 4 * 12
