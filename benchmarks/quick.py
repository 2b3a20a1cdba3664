"""The recipe `quick`: its accuracy on the test splits, and how long a first and a second round take."""

import json
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import arguments, auc, rows_of, share
from fiftyone_mwd.media.content import media_id
from fiftyone_mwd.model.encoder import SMALL
from fiftyone_mwd.scoring.records import peaks_of
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.training.describing import Describers
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.training.options import TrainOptions
from fiftyone_mwd.training.recipes import train_model


def examples_of(rows):
    return [Example(media_id(row["path"]), row["path"], row["present"], row.get("group")) for row in rows]


def report_accuracy(model, rows, cache):
    examples, threshold = examples_of(rows), model.card.threshold
    described = Describers(cache / "index").at(model.size).describe(examples)
    heatmaps = model.head.predict(described)[1]
    probabilities, present = heatmaps.max((1, 2)), np.array([row["present"] for row in rows])
    in_a_box = [
        any(
            left <= x <= left + width and top <= y <= top + height
            for left, top, width, height in json.loads(row["boxes"])
        )
        for row, (x, y) in zip(rows, peaks_of(heatmaps), strict=True)
        if row["present"]
    ]
    print(
        f"  {len(rows)} test pictures at {model.card.preprocessing.size}: AUC {auc(present, probabilities)}"
    )
    print(
        f"  at {threshold}: recall {share(probabilities[present] >= threshold)}, "
        f"precision {share(present[probabilities >= threshold])}"
    )
    print(f"  peak in a box {share(in_a_box)}; sizes tried {model.card.training['sizes_tried']}", flush=True)


def time_rounds(rows, scratch):
    """Through a survey, so that the times include rescoring and the database."""
    import fiftyone as fo

    import fiftyone_mwd as mwd

    images = fo.Dataset()
    images.add_samples([fo.Sample(str(row["path"]), truth=row["label"]) for row in rows])
    open_survey(images, work_dir=scratch / "work")
    for name, labelled in (("first", images.skip(20)), ("second", images)):
        mwd.import_labels(labelled, from_field="truth")
        started = time.perf_counter()
        mwd.train(images)
        print(
            f"  the {name} round, on {len(labelled)} verdicts among {len(images)} images: "
            f"{time.perf_counter() - started:.1f} s"
        )


def main():
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="+", default=["suim", "deepfish"])
    parser.add_argument("--cache", type=Path, help="keeps features between runs")
    parser.add_argument("--timed", action="store_true", help="time two rounds, from nothing cached")
    parser.add_argument("--keep", type=Path, help="a folder to leave the models in")
    parser.add_argument(
        "--small", action="store_true", help="keep to the small size, as an indexed survey does"
    )
    given = parser.parse_args()
    for name in given.sets:
        print(name)
        with tempfile.TemporaryDirectory() as folder:
            scratch, train = Path(folder), rows_of(given.data / name, "train")
            if given.timed:
                from tests.support.database import scratch_fiftyone

                with scratch_fiftyone():
                    time_rounds(train, scratch)
            else:
                cache, options = (
                    given.cache or scratch,
                    TrainOptions(settings={"size": SMALL} if given.small else {}),
                )
                model = train_model(
                    examples_of(train), (given.keep or scratch) / name, options, cache=cache
                ).model
                report_accuracy(model, rows_of(given.data / name, "test"), cache)


if __name__ == "__main__":
    main()
