from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from fiftyone_mwd.model.backends import RecheckedBackend, choose_device
from fiftyone_mwd.scoring import int8
from fiftyone_mwd.scoring.pipeline import score_files
from fiftyone_mwd.scoring.records import ScoringJob
from fiftyone_mwd.scoring.setup import plan_backend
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
    choice, fast = run([job], "auto")
    assert choice.precision == "int8" and "kept all" in choice.reason
    assert np.array_equal(fast >= 0.5, exact >= 0.5) and not np.array_equal(fast, exact)
    assert np.array_equal(run(small, "auto")[1], fast)
    assert run([job], "float32")[1] == pytest.approx(exact)


def test_int8_is_not_trusted_without_positives_to_check_it_on(tiny, tmp_path):
    choice = plan_backend(
        tiny, [job_of(tmp_path, ())], choose_device("openvino"), threshold=0.5, calibrations=tmp_path / "c"
    ).choice
    assert choice.precision == "float32" and "only 0 positives" in choice.reason
