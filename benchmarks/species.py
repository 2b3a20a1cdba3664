"""Species heads: their AUC on the test splits, and what 20 species cost beside one."""

import json
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import arguments, rows_of, share, with_interval
from fiftyone_mwd.media.content import media_id
from fiftyone_mwd.model.encoder import LARGE, SMALL
from fiftyone_mwd.model.folder import read_model
from fiftyone_mwd.training.describing import Describers
from fiftyone_mwd.training.examples import Example, SpeciesLabel
from fiftyone_mwd.training.options import TrainOptions
from fiftyone_mwd.training.recipes import train_model

SIZES = {"auto": None, "small": SMALL, "large": LARGE}


def species_arguments(description, sets):
    parser = arguments(description)
    parser.add_argument("--sets", nargs="+", default=sets)
    parser.add_argument("--cache", type=Path, help="keeps features and models between runs")
    parser.add_argument("--size", choices=SIZES, default="auto")
    parser.add_argument("--labels", type=int, help="train on only so many pictures of each species")
    parser.add_argument("--no-counter", action="store_true", help="it is slow, and only places points")
    return parser


def rows_with_boxes(folder, split=None):
    """`boxes` becomes the boxes of each species. A set that names none has only fish."""
    rows = rows_of(folder, split)
    for row in rows:
        boxes, row["boxes"] = json.loads(row["boxes"] or "[]"), {}
        names = json.loads(row["species"] or "[]") if "species" in row else ["fish"] * len(boxes)
        for name, box in zip(names, boxes, strict=True):
            row["boxes"].setdefault(name, []).append(box)
    return rows


def species_to_report(folder):
    """All, but of kelp-camera the four that are in the most frames."""
    frames = Counter(name for row in rows_with_boxes(folder) for name in row["boxes"])
    return sorted(name for name, _ in frames.most_common(4 if folder.name == "kelp-camera" else None))


def examples_of(rows, *, points):
    def label(name, boxes):
        centres = tuple((x + width / 2, y + height / 2) for x, y, width, height in boxes)
        return SpeciesLabel(name, bool(boxes), points=centres if points and boxes else None)

    names = sorted({name for row in rows for name in row["boxes"]})
    return [
        Example(
            media_id(row["path"]),
            row["path"],
            row["present"],
            row["group"],
            species=tuple(label(name, row["boxes"].get(name, [])) for name in names),
        )
        for row in rows
    ]


def trained_on(folder, given, cache, *, points):
    """The model, the test rows and their descriptions. A model that lies in the cache is used again."""
    rows = rows_with_boxes(folder, "train")
    if given.labels:
        rows = [rows[at] for at in np.random.default_rng(0).permutation(len(rows))]
        kinds = {name: [row for row in rows if name in row["boxes"]] for name in species_to_report(folder)}
        kinds[None] = [row for row in rows if not row["boxes"]]
        rows = list({row["file"]: row for some in kinds.values() for row in some[: given.labels]}.values())
    out = cache / "models" / f"{folder.name}-{given.size}-{given.labels}-{points}-{given.no_counter}"
    settings = {"size": SIZES[given.size], "counter": not given.no_counter}
    if not out.exists():
        started, options = time.process_time(), TrainOptions(settings=settings)
        print(train_model(examples_of(rows, points=points), out, options, cache=cache))
        print(f"Training took {time.process_time() - started:.0f} s of CPU")
    model, test = read_model(out), rows_with_boxes(folder, "test")
    print(f"{folder.name}, from {'points' if points else 'names'}: {model.card.training['sizes_tried']}")
    return model, test, Describers(cache / "index").at(model.size).describe(examples_of(test, points=False))


def auc_of(truth, scores):
    """Far quicker than scikit-learn's, which counts in a bootstrap over several species."""
    absent, present = np.sort(scores[~truth]), scores[truth]
    below = sum(absent.searchsorted(present, side).sum() for side in ("left", "right"))
    return below / (2 * len(absent) * len(present)) if len(absent) and len(present) else np.nan


def report_presence(model, test, described, names):
    probabilities, cards = model.species_head.predict(described).probabilities, model.card.species
    columns = [at for at, card in enumerate(cards) if card.name in names]
    truth = np.array([[card.name in row["boxes"] for card in cards] for row in test])
    for at in columns:
        called = probabilities[:, at] >= cards[at].threshold
        print(
            f"  {cards[at].name}: AUC {with_interval(auc_of, truth[:, at], probabilities[:, at])}, "
            f"recall {share(called[truth[:, at]])}, false alarms {share(called[~truth[:, at]])}"
        )

    def mean_auc(truth, scores):
        return np.nanmean([auc_of(truth[:, at], scores[:, at]) for at in columns])

    print(
        f"  mean AUC of {len(columns)} of {len(names)} species: {with_interval(mean_auc, truth, probabilities)}"
    )


def report_costs(folder, cache):
    """The 20 species are the real ones repeated under other names."""
    examples, seconds = examples_of(rows_with_boxes(folder, "train"), points=False), {}
    described = Describers(cache / "index").at(SMALL).describe(examples)
    for count in (1, 1, 20):  # the first run fills the caches
        named = [
            replace(
                one,
                species=tuple(
                    replace(one.species[n % len(one.species)], species=str(n)) for n in range(count)
                ),
            )
            for one in examples
        ]
        with tempfile.TemporaryDirectory() as out:
            started = time.process_time()
            model = train_model(named, Path(out), TrainOptions(settings={"size": SMALL}), cache=cache).model
            trained, head = time.process_time(), model.species_head
            for _ in range(20):
                head.predict(described)
            seconds[count] = trained - started, (time.process_time() - trained) / 20 / len(described)
    for count, (training, frame) in seconds.items():
        print(f"{count} species: training {training:.1f} s, scoring {frame * 1e6:.0f} µs a frame, of CPU")
    print(f"20 species against 1: training {seconds[20][0] / seconds[1][0]:.2f}×")


def main():
    parser = species_arguments(__doc__, ["aquarium"])
    parser.add_argument("--points", action="store_true", help="teach with a point on each animal")
    parser.add_argument("--timed", action="store_true", help="time 20 species against one")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        cache = given.cache or Path(scratch)
        for folder in (given.data / name for name in given.sets):
            if given.timed:
                report_costs(folder, cache)
            else:
                report_presence(
                    *trained_on(folder, given, cache, points=given.points), species_to_report(folder)
                )


if __name__ == "__main__":
    main()
