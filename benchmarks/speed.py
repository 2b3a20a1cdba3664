"""Scoring speed on the benchmark video: decoding alone, the network alone, a plain loop and ours.

Without --survey it needs no FiftyOne.
"""

import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np
import torch

from benchmarks.common import arguments, machine
from benchmarks.paper_network import papers_network
from benchmarks.video import RATE, benchmark_video
from fiftyone_mwd.media.sampling import EachSecond, EveryNth
from fiftyone_mwd.media.video import VideoReader
from fiftyone_mwd.model.backends import choose_device
from fiftyone_mwd.model.starter import load_model
from fiftyone_mwd.scoring.pipeline import score_files
from fiftyone_mwd.scoring.records import ScoringJob
from fiftyone_mwd.scoring.setup import compiled_network, plan_backend, plan_exact
from fiftyone_mwd.workers.pool import usable_cores

EVERY = 10


class NoNetwork:
    """Leaves the pipeline with only its decoding to do."""

    def __init__(self, like):
        self.batch_size, self.on_cuda = like.batch_size, like.on_cuda

    def predict(self, pictures):
        return np.zeros(len(pictures), np.float32), np.zeros((len(pictures), 1, 1), np.float32)


def timed(work):
    started = time.perf_counter()
    result = work()
    return result, time.perf_counter() - started


def jobs_for(video, seconds, copies, sampling=EveryNth):
    frames = seconds * RATE // EVERY
    return [ScoringJob(str(n), video, "video", seconds, frames, sampling=sampling()) for n in range(copies)]


def pipeline(jobs, backend, size):
    return [
        scores.probabilities
        for _, finished in score_files(jobs, backend, size, every=EVERY)
        for scores in finished
    ]


def plain_loop(video, model, device):
    """OpenCV reads every frame, and PyTorch scores every tenth in float32. Returns the rate."""
    network, size = (model.encoder or model).network().to(device), model.size
    capture, probabilities, index = cv2.VideoCapture(str(video)), [], 0
    with torch.inference_mode():
        network(torch.zeros(1, *size[::-1], 3, dtype=torch.uint8, device=device))
        started = time.perf_counter()
        while (frame := capture.read()[1]) is not None:
            if index % EVERY == 0:
                picture = cv2.cvtColor(
                    cv2.resize(frame, size, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2RGB
                )
                output = network(torch.from_numpy(picture)[None].to(device))[0].cpu().numpy()
                probabilities.append(model.head.logits(output).max() if model.encoder else output)
            index += 1
    return len(probabilities) / (time.perf_counter() - started)


def network_alone(video, backend, size, count):
    with VideoReader(video) as reader:
        pictures = np.stack([reader.picture(timed.frame, size) for timed in reader.frames(RATE)])
    pictures = np.resize(pictures, (count, *pictures.shape[1:]))
    backend.predict(pictures[:2])
    batches = np.split(pictures, range(backend.batch_size, count, backend.batch_size))
    return count / timed(lambda: [backend.predict(batch) for batch in batches])[1]


def decisions(cut, seconds, model, plan, scores):
    """Against float32 on the very same pixels, which OpenCV's scaling and colours would not give."""
    exact = plan_exact(plan.choice).start(model)
    reference, threshold = (
        pipeline(jobs_for(cut, seconds, 1), exact, model.card.preprocessing.size)[0],
        model.card.threshold,
    )
    called = scores[: len(reference)] >= threshold
    lost, added = (reference >= threshold) & ~called, (reference < threshold) & called
    clear = np.abs(reference - threshold) > 0.05
    return (
        f"of float32's {(reference >= threshold).sum()} positives in {len(reference)} frames, lost {lost.sum()} "
        f"({(lost & clear).sum()} outside 0.05 of the threshold) and added {added.sum()} ({(added & clear).sum()})"
    )


def report(name, given, scratch):
    model, choice = papers_network(given.data) if name == "paper" else load_model(name), choose_device()
    size, threshold, on_cpu = model.card.preprocessing.size, model.card.threshold, choice.device == "openvino"
    video, cut = benchmark_video(given.data, given.seconds), benchmark_video(given.data, given.plain_seconds)
    jobs = jobs_for(video, given.seconds, given.copies)
    if on_cpu:
        compiled_network(model.encoder or model)
    plan, calibration = timed(
        lambda: plan_backend(model, jobs, choice, threshold=threshold, calibrations=scratch)
    )
    print(
        f"\n{model.card.name} at {size[0]}×{size[1]}. {plan.choice}. Calibration took {calibration:.0f} s.",
        flush=True,
    )

    plain = plain_loop(cut, model, "cpu" if on_cpu else choice.device)
    if given.survey:
        from benchmarks import speed_survey

        scores, seconds = speed_survey.end_to_end(model, video, scratch)
    else:
        scores, seconds = timed(lambda: pipeline(jobs, plan.start(model), size))
    ours, backend = sum(map(len, scores)) / seconds, plan.start(model)
    decoded, seconds = timed(
        lambda: pipeline(
            jobs_for(cut, given.plain_seconds, max(given.copies, usable_cores())), NoNetwork(backend), size
        )
    )
    decoding, network = (
        sum(map(len, decoded)) / seconds,
        network_alone(cut, backend, size, 64 if on_cpu else 2048),
    )
    # On a CPU the two share the cores. On a GPU they run side by side.
    ceiling = 1 / (1 / decoding + 1 / network) if on_cpu else min(decoding, network)
    print(
        f"  frames a second: decoding alone {decoding:.1f}, network alone {network:.1f}, "
        f"plain loop {plain:.2f}, ours {ours:.2f}"
    )
    print(
        f"  ours is {ours / plain:.2f}× the plain loop, and {ours / ceiling:.0%} of what the first two allow"
    )
    print(f"  {decisions(cut, given.plain_seconds, model, plan, scores[0])}", flush=True)
    scans = jobs_for(video, given.seconds, given.copies, lambda: EachSecond(rest_follows=False))
    seconds = timed(lambda: pipeline(scans, backend, size))[1]
    print(f"  the scan alone gets through {given.copies * given.seconds / seconds:.1f} s of video a second")
    if given.survey:
        print(f"  {speed_survey.apply_model(model, benchmark_video(given.data, 1), EVERY)}", flush=True)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--models", nargs="+", default=["starter", "paper"], help="or model folders")
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--plain-seconds", type=int, default=45, help="one loop of the clips lasts 44 s")
    parser.add_argument("--copies", type=int, default=1, help="files at once; on a GPU, give some dozens")
    parser.add_argument(
        "--survey", action="store_true", help="time ours end to end into a database, and apply_model"
    )
    given = parser.parse_args()
    print(machine())
    with ExitStack() as stack:
        if given.survey:
            from tests.support.database import scratch_fiftyone

            stack.enter_context(scratch_fiftyone())
        for name in given.models:
            report(name, given, Path(stack.enter_context(tempfile.TemporaryDirectory())))


if __name__ == "__main__":
    main()
