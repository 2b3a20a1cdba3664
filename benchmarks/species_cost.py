"""What 20 species cost against one: a round on a synthetic season's index, and sorting the benchmark video.

Both rounds train on the same 600 photos of 20 kinds of sea animal, and on SUIM's. One table names every kind, and the
other only the first.
"""

import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import fiftyone_mwd as mwd
from benchmarks.common import arguments, machine, rows_of
from benchmarks.index import indexed_season
from benchmarks.quick import examples_of
from benchmarks.video import benchmark_video
from fiftyone_mwd.files import cache_folder
from fiftyone_mwd.scoring.index import Index
from fiftyone_mwd.tables.writing import write_table
from fiftyone_mwd.training.describing import Describer
from tests.support.database import scratch_fiftyone

KINDS, PHOTOS_OF_A_KIND = 20, 30


def photos_by_kind(data):
    rows = defaultdict(list)
    for row in rows_of(data / "sea-animals", "train"):
        rows[row["label"]].append(row)
    return {kind: rows[kind][:PHOTOS_OF_A_KIND] for kind in sorted(rows)[:KINDS]}


def timed(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def time_rounds(data, share, scratch, repeats):
    """Gives the seconds of each round, and the last model, for either number of species."""
    model, photos = mwd.load_model("starter"), photos_by_kind(data)
    survey = indexed_season(data, share, scratch, model)
    examples = examples_of([row for rows in photos.values() for row in rows])
    described = Describer(Index(cache_folder() / "benchmarks" / "index", model.encoder)).describe(examples)
    Index(survey.work.index, model.encoder).add_pictures([one.key for one in examples], described)
    frames = survey.videos.frames.count_documents({}) + survey.images.count()
    print(f"A round on {frames:,} frames", flush=True)
    seconds, models = defaultdict(list), {}
    for named in (1, KINDS):
        listed = list(photos)[:named]
        rows = [
            (row["path"], "present", kind if kind in listed else "")
            for kind in photos
            for row in photos[kind]
        ]
        write_table(scratch / "species.csv", ("file", "label", "species"), rows)
        mwd.import_labels(survey.name, scratch / "species.csv", overwrite=True)
        for seed in range(repeats + 1):  # the first also fills the caches
            took, trained = timed(lambda seed=seed: mwd.train(survey.name, pool=0, seed=seed))
            assert len(trained.model.card.species) == named and not trained.stale_videos
            seconds[named] += [took] * (seed > 0)
        models[named] = trained.model
    return seconds, models


def time_sorts(video, models, repeats):
    seconds = defaultdict(list)
    for turn in range(repeats + 1):
        for named, model in models.items():
            took, _ = timed(
                lambda m=model, name=f"sort-{named}-{turn}": mwd.sort(video.parent, name=name, model=m)
            )
            seconds[named] += [took] * (turn > 0)
    return seconds


def report(what, seconds):
    one, many = (statistics.median(seconds[named]) for named in (1, KINDS))
    low, high = min(seconds[KINDS]) / max(seconds[1]), max(seconds[KINDS]) / min(seconds[1])
    print(
        f"  {what}: {one:.1f} s and {many:.1f} s, {many / one:.2f} times ({low:.2f}–{high:.2f})", flush=True
    )


def main():
    parser = arguments(__doc__)
    parser.add_argument("--share", type=float, default=0.02, help="of a season")
    parser.add_argument("--seconds", type=int, default=60, help="of video")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    print(machine())
    with scratch_fiftyone(), tempfile.TemporaryDirectory() as scratch:
        seconds, models = time_rounds(given.data, given.share, Path(scratch), given.repeats)
        report("a round", seconds)
        report("sorting", time_sorts(benchmark_video(given.data, given.seconds), models, given.repeats))


if __name__ == "__main__":
    main()
