"""What handing pictures and files around costs: between processes, and on a Ray cluster of two nodes on loopback."""

import os
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

from benchmarks.common import arguments, machine, rows_of
from benchmarks.speed import EVERY, NoNetwork
from benchmarks.video import benchmark_video
from fiftyone_mwd.model.backends import choose_device
from fiftyone_mwd.model.starter import load_model
from fiftyone_mwd.scoring import cluster
from fiftyone_mwd.scoring.pipeline import score_files
from fiftyone_mwd.scoring.records import ScoringJob
from fiftyone_mwd.scoring.setup import BackendPlan
from tests.support import footage
from tests.support.ray_cluster import LOOPBACK_ONLY, two_nodes


def rate(batches):
    """Frames a second, from the first batch on, so that starting is left out."""
    next(frames for frames, _ in batches if frames)
    started = time.perf_counter()
    return sum(frames for frames, _ in batches) / (time.perf_counter() - started)


def between_processes():
    """A video that costs next to nothing to decode, at the paper's size and in a GPU's batches."""
    with tempfile.TemporaryDirectory() as scratch:
        video = footage.write_video(Path(scratch, "synthetic.mp4"), 380)
        jobs = [ScoringJob(str(copy), video, "video") for copy in range(24)]
        backend, before = NoNetwork(SimpleNamespace(batch_size=64, on_cuda=False)), time.process_time()
        frames_a_second = rate(score_files(jobs, backend, (512, 512), every=1))
        milliseconds = 1000 * (time.process_time() - before) / (380 * len(jobs))
    print(
        f"With no network: {frames_a_second:.0f} frames a second; the main process spends {milliseconds:.2f} ms on each"
    )


def on_a_cluster(data):
    model, plan = load_model(), BackendPlan(choose_device("openvino"))
    files = {
        "stills": [(row["path"], "still") for row in rows_of(data / "suim", "train")[:300]],
        "videos of 5 s": [(benchmark_video(data, 5), "video")] * 16,
    }
    os.environ.update(LOOPBACK_ONLY)
    for what, paths in files.items():
        jobs = [ScoringJob(str(index), *file, is_original=False) for index, file in enumerate(paths)]
        local = rate(score_files(jobs, plan.start(model), model.card.preprocessing.size, every=EVERY))
        with two_nodes() as (address, _), cluster.connected(address) as slots:
            spread = rate(cluster.score_on_cluster(jobs, model, plan, slots, every=EVERY))
        print(
            f"{len(jobs)} {what}: {local:.1f} a second locally, {spread:.1f} on the cluster, {spread / local:.0%}"
        )


def main():
    data = arguments(__doc__).parse_args().data
    print(machine())
    between_processes()
    on_a_cluster(data)


if __name__ == "__main__":
    main()
