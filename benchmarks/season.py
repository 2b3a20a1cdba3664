"""Passes on the composite season: how fast `--scan` is, what it finds, and what passes add to a full run."""

import itertools
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import fiftyone_mwd as mwd
from benchmarks import audit
from benchmarks.common import arguments, machine
from benchmarks.composite import REPORTED, SCENES, TUNING, VIDEO_SECONDS, composite_season
from benchmarks.speed import EVERY, plain_loop, timed
from benchmarks.video import RATE, assemble, seconds_in
from fiftyone_mwd.model.backends import choose_device
from fiftyone_mwd.model.starter import imagenet_starter, load_model
from fiftyone_mwd.scoring.passes import nearest
from fiftyone_mwd.scoring.pipeline import score_files
from fiftyone_mwd.scoring.records import ScoringJob
from fiftyone_mwd.scoring.setup import plan_exact
from fiftyone_mwd.survey.scoring import run
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.survey.store.scores import MAIN_SCORES
from tests.support.commands import MWD
from tests.support.database import scratch_fiftyone

PLAIN_SECONDS, FULL_SECONDS = 8, 50
"""Of each scene."""


def excerpts(season, seconds, folder):
    """The start of each scene's first video."""
    folder.mkdir()
    for video in sorted(season.glob("*.mp4"))[: len(SCENES)]:
        assemble(seconds_in(video)[:seconds], video, folder / video.name)
    return folder


def report_scan(season, passes, model, scratch):
    command = [MWD, "sort", season, "--name", "scan", "--model", model.folder, "--scan", "--no-app"]
    _, seconds = timed(lambda: subprocess.run(command, check=True))
    rates = [
        plain_loop(video, model, "cpu")
        for video in excerpts(season, PLAIN_SECONDS, scratch / "plain").iterdir()
    ]
    footage = len(passes) * VIDEO_SECONDS
    plain = footage * RATE / EVERY * np.mean(np.reciprocal(rates))
    print(
        f"--scan took {seconds:.0f} s for {footage} s of video, and the plain loop would take {plain:.0f} s"
    )
    print(f"  {plain / seconds:.1f}× the plain loop, and {footage / seconds:.1f}× real time", flush=True)


def scanned_curves():
    videos = open_survey("scan").videos
    return {video.name: tuple(map(np.array, videos.curve(video.id, MAIN_SCORES))) for video in videos.find()}


def report_found(season, passes, model):
    """A pass is found if a frame of it reaches the threshold. Of the full run, only those frames are scored."""
    stride, threshold = np.arange(0, VIDEO_SECONDS * RATE, EVERY), model.card.threshold
    truth = {name: np.any([(a <= stride) & (stride <= b) for a, b in own], 0) for name, own in passes.items()}
    jobs = [
        ScoringJob(name, season / name, "video", sampling=list(stride[truth[name]] / RATE)) for name in passes
    ]
    batches = score_files(jobs, plan_exact(choose_device()).start(model), model.size, every=EVERY)
    full = {scores.key: (scores.seconds, scores.probabilities) for _, done in batches for scores in done}
    scan, listed = scanned_curves(), [(name, *one) for name, own in passes.items() for one in own]

    def found(curves):
        numbers = {
            name: np.rint(seconds[scores >= threshold] * RATE) for name, (seconds, scores) in curves.items()
        }
        return np.array(
            [((first <= numbers[name]) & (numbers[name] <= last)).any() for name, first, last in listed]
        )

    by_full, by_scan = found(full), found(scan)
    is_long = np.array([last - first + 1 >= RATE for _, first, last in listed])
    print(
        f"{1 - np.mean(list(truth.values())):.1%} empty; the scan scored {sum(len(s) for s, _ in scan.values())}"
    )
    for words, these in (("a second or more", is_long), ("shorter", ~is_long)):
        counts = these.sum(), (these & by_full).sum(), (these & by_full & by_scan).sum()
        print("  {}: {} passes; the full run finds {}, and the scan {} of those".format(words, *counts))
    stood_for = np.concatenate([scan[name][1][nearest(scan[name][0], stride / RATE)] for name in passes])
    present = np.concatenate(list(truth.values()))
    figures = audit.simulate(stood_for, present, threshold, 500, 1000, np.random.default_rng(0))
    for figure, (real, covered, _) in zip(("recall", "false alarms"), figures, strict=True):
        print(f"  audits of 500 answers: {figure} {real}, covered in {covered}", flush=True)


def report_full(season, model, earlier, scratch):
    """Against `earlier` in one pass, with int8 calibrated beforehand."""
    folder = excerpts(season, FULL_SECONDS, scratch / "full")
    ours = timed(lambda: mwd.sort(folder, name="full", model=model))[1]
    run.FRAMES_WORTH_A_SCAN, starts = np.inf, []

    def note(progress):
        starts.append((progress.stage, time.perf_counter()))

    result, seconds = timed(lambda: mwd.sort(folder, name="earlier", model=earlier, progress=note))
    seconds -= sum(b - a for (stage, a), (_, b) in itertools.pairwise(starts) if "(once)" in stage)
    print(
        f"a full run takes {ours:.0f} s, which is {ours / seconds:.2f}× the {seconds:.0f} s of {earlier.card.name}"
    )
    print(f"  which ran on {result.scored.backend}")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--model", default="starter")
    parser.add_argument("--parts", nargs="+", default=["scan", "full"])
    parser.add_argument("--tuning", action="store_true", help="use the season that is for tuning")
    given = parser.parse_args()
    (season, passes), model = (
        composite_season(given.data, TUNING if given.tuning else REPORTED),
        load_model(given.model),
    )
    plan_exact(choose_device()).start(model)  # compiles it, once for a machine
    print(machine())
    with scratch_fiftyone(), tempfile.TemporaryDirectory() as scratch:
        if "scan" in given.parts:
            report_scan(season, passes, model, Path(scratch))
            report_found(season, passes, model)
        if "full" in given.parts:
            report_full(season, model, imagenet_starter(), Path(scratch))


if __name__ == "__main__":
    main()
