"""How marking, importing and undoing grow with their size, on synthetic footage."""

import tempfile
import time
from functools import partial
from pathlib import Path

import fiftyone as fo

import fiftyone_mwd as mwd
from benchmarks.common import machine
from tests.support import footage
from tests.support.database import scratch_fiftyone
from tests.support.models import write_tiny_model

STILLS, SIGHTINGS = (300, 3000), (18, 180)
PHOTOS_PER_NAME = 3


def timed(steps):
    """Each step must change something, or its time would say nothing."""
    times = {}
    for title, step in steps.items():
        started = time.perf_counter()
        assert step().count, title
        times[title] = time.perf_counter() - started
    return times


def times_for_sightings(count, folder, model):
    (folder / "card").mkdir(parents=True)
    once = footage.write_video(folder / "once.mp4", 120, animal=range(10, 21))
    footage.copy_stream(once, folder / "card" / "a.mp4", loops=count)
    videos = mwd.sort(folder / "card", name=f"sightings-{count}", model=model).scored.videos
    sightings = videos.to_clips("mwd_sightings")
    assert len(sightings) == count
    return timed(
        {
            "marking the sightings of one video": lambda: mwd.mark(sightings, "present"),
            "undoing those marks": lambda: mwd.undo(videos),
        }
    )


def times_for_stills(count, folder):
    for seed in range(count):
        footage.write_still(folder / "labelled" / "empty" / f"{seed}.jpg", seed=seed)
    rows = (f"labelled/empty/{seed}.jpg,animal {seed // PHOTOS_PER_NAME}" for seed in range(count))
    (folder / "names.csv").write_text("\n".join(["file,label", *rows]))
    name = f"stills-{count}"

    def images():
        return fo.load_dataset(f"{name}-images")

    return timed(
        {
            "importing labelled stills, and keeping a copy of each": lambda: mwd.import_labels(
                name, folder / "labelled"
            ),
            "undoing the labels": lambda: mwd.undo(name),
            "marking stills": lambda: mwd.mark(images(), "present"),
            "undoing the marks": lambda: mwd.undo(name),
            "importing names": lambda: mwd.import_names(name, folder / "names.csv"),
            "undoing the names": lambda: mwd.undo(name),
        }
    )


def main():
    print(machine())
    with scratch_fiftyone(), tempfile.TemporaryDirectory() as scratch:
        model = write_tiny_model(Path(scratch, "model"))
        for times_for, sizes in (
            (partial(times_for_sightings, model=model), SIGHTINGS),
            (times_for_stills, STILLS),
        ):
            small, large = (times_for(count, Path(scratch, str(count))) for count in sizes)
            for step in small:
                growth = large[step] / small[step]
                print(f"{step}, {sizes}: {small[step]:.2f} s, {large[step]:.2f} s, {growth:.1f}×")


if __name__ == "__main__":
    main()
