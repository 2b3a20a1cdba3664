"""Whether blurred negatives and the review queue help the recipe `quick`, over several seeds."""

import json
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.common import arguments, rows_of
from benchmarks.quick import examples_of
from fiftyone_mwd.progress import silent
from fiftyone_mwd.training import quick
from fiftyone_mwd.training.blurring import outline_of
from fiftyone_mwd.training.examples import Example, blurred_key
from fiftyone_mwd.training.metrics import measure
from fiftyone_mwd.training.queue import EVEN_ODDS, QueueCandidate, rank, value_of
from fiftyone_mwd.training.recipes import grouped

SIZE = (266, 196)
BUDGETS = (10, 20, 40, 80, 160)
PICTURES_WITH_NEGATIVES = 60


def over_seeds(values):
    half_width = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return f"{np.mean(values):.3f} ± {half_width:.3f}"


class Trial:
    def __init__(self, folder, cache):
        self.rows = rows_of(folder, "train")
        self.train, self.test, self.cache = (
            examples_of(self.rows),
            examples_of(rows_of(folder, "test")),
            cache,
        )
        self.features = quick.feature_cache(cache, SIZE, "cpu")
        self.features.fill(self.train + self.test, silent)

    def head(self, examples, seed):
        examples, groups = grouped(examples, self.cache, silent)
        return quick.fit(
            examples, groups, [], quick.QuickSettings(), self.features, seed=seed, report=silent
        ).head

    def scores(self, head, examples):
        return [head.heatmap(self.features[example]).max() for example in examples]

    def auc(self, head):
        return measure([example.present for example in self.test], self.scores(head, self.test), 0.5).auc

    def some_of_each(self, count, seed):
        order = np.random.default_rng(seed).permutation(len(self.train))
        return [
            index
            for label in (True, False)
            for index in [i for i in order if self.train[i].present == label][: count // 2]
        ]

    def negative_of(self, index):
        source, outlines = self.train[index], tuple(map(outline_of, json.loads(self.rows[index]["boxes"])))
        return Example(
            blurred_key(source.key, outlines), source.path, source=source.key, animals=outlines, blur=outlines
        )


def blurred_negatives(trial, seeds):
    plain, taught = [], []
    for seed in range(seeds):
        chosen = trial.some_of_each(PICTURES_WITH_NEGATIVES, seed)
        examples = [trial.train[index] for index in chosen]
        negatives = [trial.negative_of(index) for index in chosen if trial.train[index].present]
        plain.append(trial.auc(trial.head(examples, seed)))
        taught.append(trial.auc(trial.head(examples + negatives, seed)))
    gain = np.subtract(taught, plain)
    print(
        f"  {PICTURES_WITH_NEGATIVES} labels: AUC {over_seeds(plain)}; "
        f"with negatives {over_seeds(taught)}; gain {over_seeds(gain)}",
        flush=True,
    )


def queue_against_random(trial, seeds):
    aucs = {(order, budget): [] for order in ("queue", "random") for budget in BUDGETS}
    for seed in range(seeds):
        start = trial.some_of_each(BUDGETS[0], seed)
        first_head = trial.head([trial.train[index] for index in start], seed)
        for order in ("queue", "random"):
            labelled, head = list(start), first_head
            for budget in BUDGETS:
                if budget > len(labelled):
                    rest = [
                        index
                        for index in np.random.default_rng(seed + 99).permutation(len(trial.train))
                        if index not in labelled
                    ]
                    picks = (
                        queue_order(trial, head, rest, budget - len(labelled))
                        if order == "queue"
                        else range(budget - len(labelled))
                    )
                    labelled += [rest[pick] for pick in picks]
                    head = trial.head([trial.train[index] for index in labelled], seed)
                aucs[order, budget].append(trial.auc(head))
    for budget in BUDGETS:
        print(
            f"  {budget} labels: queue {over_seeds(aucs['queue', budget])}, "
            f"random {over_seeds(aucs['random', budget])}",
            flush=True,
        )


def queue_order(trial, head, indices, count):
    candidates = []
    for example in (trial.train[index] for index in indices):
        heatmap, peak_embedding = head.heatmap_and_embedding(trial.features[example])
        candidates.append(
            QueueCandidate(
                value_of(heatmap.max(), EVEN_ODDS), example.recording, peak_embedding=peak_embedding
            )
        )
    return rank(candidates, count)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="+", default=["suim", "deepfish"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cache", type=Path, help="keeps features between runs")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.sets:
            print(name)
            trial = Trial(given.data / name, given.cache or Path(scratch))
            blurred_negatives(trial, given.seeds)
            queue_against_random(trial, given.seeds)


if __name__ == "__main__":
    main()
