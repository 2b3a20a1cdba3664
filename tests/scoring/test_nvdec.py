"""What a CPU can test of the GPU's path: FFmpeg's own decoder stands in for NVDEC's."""

import numpy as np
import pytest

from fiftyone_mwd.media import nvdec
from fiftyone_mwd.model.backends import TorchBackend
from fiftyone_mwd.scoring import decoding
from fiftyone_mwd.scoring.pipeline import score_files
from fiftyone_mwd.scoring.records import ScoringJob
from tests.support import footage


def decoded(path, monkeypatch, *, on_gpu):
    """The pictures that count, and whether the decoder had to start again."""
    monkeypatch.setattr(decoding, "has_nvdec", lambda: on_gpu)
    messages = list(decoding.decode(ScoringJob("a", path, "video"), (128, 96), 10, 1))
    restarts = [
        index + 1 for index, message in enumerate(messages) if isinstance(message, decoding.StartAgain)
    ]
    *frames, end = messages[max(restarts, default=0) :]
    return ([(seconds, picture.tobytes()) for seconds, picture in frames], end), bool(restarts)


@pytest.mark.parametrize(
    ("fault", "starts_again"), [(None, False), ("damage", True), ("wrong pixels", True), ("container", True)]
)
def test_at_any_doubt_the_cpu_reads_the_video_again(tmp_path, monkeypatch, fault, starts_again):
    monkeypatch.setitem(nvdec.DECODERS, "h264", "h264")
    path = footage.write_video(
        tmp_path / ("a.ts" if fault == "container" else "a.mp4"), 90, rotation=0 if fault else 90
    )
    if fault == "damage":
        footage.zero_bytes(path)
    if fault == "wrong pixels":
        monkeypatch.setattr(nvdec, "_AGREEING_LEVELS", -1)
    assert decoded(path, monkeypatch, on_gpu=True) == (
        decoded(path, monkeypatch, on_gpu=False)[0],
        starts_again,
    )


def test_workers_meant_for_nvdec_give_the_same_scores_with_or_without_one(tiny, tmp_path):
    jobs = [ScoringJob("a", footage.write_video(tmp_path / "a.mp4", animal=range(30)), "video")]
    backend, results = TorchBackend(tiny, "cpu"), []
    for backend.on_cuda in (False, True):
        results += [
            s.probabilities
            for _, finished in score_files(jobs, backend, (128, 128), every=10)
            for s in finished
        ]
    assert len(results[1]) == 6 and np.allclose(*results, atol=0.05)
