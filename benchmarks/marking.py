"""How marking, importing and undoing grow with their size, on synthetic footage."""

import tempfile
import time
from pathlib import Path

import fiftyone_mwd as mwd
from benchmarks.common import machine
from tests.support import footage
from tests.support.database import scratch_fiftyone
from tests.support.models import write_tiny_model

SIZES = (18, 180)


def seconds(step, *arguments):
    started = time.perf_counter()
    step(*arguments)
    return time.perf_counter() - started


def times_for(count, folder, model):
    (folder / "card").mkdir(parents=True)
    footage.copy_stream(
        footage.write_video(folder / "once.mp4", 120, animal=range(10, 21)),
        folder / "card" / "a.mp4",
        loops=count,
    )
    for seed in range(count):
        footage.write_still(folder / "labelled" / "empty" / f"{seed}.jpg", seed=seed)
    videos = mwd.sort(folder / "card", name=f"marking-{count}", model=model).scored.videos
    sightings = videos.to_clips("mwd_sightings")
    assert len(sightings) == count
    return {
        "marking the sightings of one video": seconds(mwd.mark, sightings, "present"),
        "undoing that": seconds(mwd.undo, videos),
        "importing labelled stills": seconds(mwd.import_labels, videos, folder / "labelled"),
    }


def main():
    print(machine())
    with scratch_fiftyone(), tempfile.TemporaryDirectory() as scratch:
        model = write_tiny_model(Path(scratch, "model"))
        small, large = (times_for(count, Path(scratch, str(count)), model) for count in SIZES)
    for step in small:
        print(f"{step}, {SIZES}: {small[step]:.2f} s, {large[step]:.2f} s, {large[step] / small[step]:.1f}×")


if __name__ == "__main__":
    main()
