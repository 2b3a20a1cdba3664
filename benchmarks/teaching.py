"""Whether the review queue and blurred negatives help the recipe `quick`, over several seeds."""

import json
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.cages import with_cage
from benchmarks.common import arguments, rows_of
from benchmarks.quick import examples_of
from fiftyone_mwd.model.encoder import SMALL, Descriptions
from fiftyone_mwd.progress import silent
from fiftyone_mwd.training import quick
from fiftyone_mwd.training.blurring import outline_of
from fiftyone_mwd.training.describing import Describers
from fiftyone_mwd.training.examples import Example, blurred_key
from fiftyone_mwd.training.metrics import DEFAULT_RECALL_TARGET, measure
from fiftyone_mwd.training.queue import EVEN_ODDS, QueueCandidate, both_values, rank
from fiftyone_mwd.training.recipes import VALIDATION_SHARE, grouped, threshold_on
from fiftyone_mwd.training.splits import FEWEST_OF_A_CLASS, partition, split_examples

KINDS = ("crabs", "dolphin", "sea_rays", "seal", "sharks", "turtle_tortoise", "whale")
"""The animals of which sea-animals has 130 training pictures, but for corals and fish, which show in many others."""
POSITIVE_SHARE, FALSE_ALARMS = 0.02, 0.05
QUEUE_ROUNDS, RANDOM_ROUNDS = (30, 50, 100, 150, 200), (30, 50, 90, 100, 150, 200, 300, 450, 600)
"""After how many answers there is a round. Random order does not depend on its rounds."""
COMPARED = (30, 50, 100, 200)
PICTURES_OF_A_CLASS, EMPTIES_WITH_A_CAGE = 30, 3
HELD_BACK = 0.25


def over_seeds(values):
    half_width = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return f"{np.mean(values):.3f} ± {half_width:.3f}"


class Teacher:
    """Rounds as the product runs them, with descriptions kept in memory and no model folder written."""

    def __init__(self, cache):
        self.cache, self._describer, self._known = cache, Describers(cache / "index").at(SMALL), {}
        self.encoder = self._describer.encoder

    def describe(self, examples, report=silent):
        for keys, some in self._describer.batches([e for e in examples if e.key not in self._known]):
            self._known |= {key: some[[at]] for at, key in enumerate(keys)}
        return Descriptions.joined(self._known[example.key] for example in examples)

    def round(self, examples, groups, seed, validation=()):
        """The head, its threshold and the validation set."""
        split = split_examples(examples, groups, share=VALIDATION_SHARE["quick"], seed=seed, fixed=validation)
        fit = quick.fit(split.train, groups, [], quick.QuickSettings(), self, seed=seed, report=silent)
        held_out = zip(split.held_out, fit.probabilities(split.held_out, silent), strict=True)
        unseen = fit.out_of_fold | {example.key: probability for example, probability in held_out}
        threshold = threshold_on([e for e in examples if e.key in unseen], unseen, DEFAULT_RECALL_TARGET)
        return fit.head, threshold, [example.key for example in split.validation]

    def figures(self, head, threshold, test):
        present, described = np.array([example.present for example in test]), self.describe(test)
        logits, own = (
            head.logits(described.centres).max(1),
            measure(present, head.probabilities(described), threshold),
        )
        return {
            f"recall at {FALSE_ALARMS:.0%} false alarms": np.mean(
                logits[present] > np.quantile(logits[~present], 1 - FALSE_ALARMS, method="higher")
            ),
            "recall at its own threshold": own.recall,
            "false alarms at its own threshold": own.false_alarm_rate,
            "AUC": measure(present, logits, 0).auc,
        }


def drawn(examples, present, count, random):
    alike = [example for example in examples if example.present == present]
    return [alike[index] for index in random.permutation(len(alike))[:count]]


def by_the_queue(teacher, head, answered, waiting, count):
    described = teacher.describe(waiting)
    values, embeddings = (
        both_values(head.probabilities(described), EVEN_ODDS),
        head.peak_embeddings(described),
    )
    candidates = [
        QueueCandidate(value, example.recording, peak_embedding=embedding, value_if_rare=if_rare)
        for example, value, if_rare, embedding in zip(waiting, *values, embeddings, strict=True)
    ]
    return [waiting[index] for index in rank(candidates, count, [example.present for example in answered])]


def teach_in_order(teacher, order, train, test, groups, seed):
    """The figures after each round, in a pool whose positives are thinned. The seed alone decides the first answers."""
    random = np.random.default_rng(seed)
    empties = drawn(train, False, len(train), random)
    animals = drawn(train, True, round(len(empties) * POSITIVE_SHARE / (1 - POSITIVE_SHARE)), random)
    first = drawn(
        [e for e in train if e not in animals and e.key not in groups.repeats],
        True,
        FEWEST_OF_A_CLASS,
        random,
    )
    answered = (
        first + [example for example in empties if example.key not in groups.repeats][:FEWEST_OF_A_CLASS]
    )
    pool = [*animals, *empties]
    pool = [pool[index] for index in random.permutation(len(pool))]
    head, _, validation = teacher.round(answered, groups, seed)
    for budget in QUEUE_ROUNDS if order == "queue" else RANDOM_ROUNDS:
        keys, count = {example.key for example in answered}, budget - len(answered)
        waiting = [example for example in pool if example.key not in keys]
        answered += (
            by_the_queue(teacher, head, answered, waiting, count) if order == "queue" else waiting[:count]
        )
        head, threshold, _ = teacher.round(answered, groups, seed, validation)
        found = sum(example.present for example in answered)
        yield budget, teacher.figures(head, threshold, test) | {"animals among the answers": found}


def queue_against_random(teacher, data, seeds, tuning, orders=("queue", "random")):
    rows = rows_of(data / "sea-animals")
    examples = examples_of(rows)
    kind_of = {example.key: row["label"] for example, row in zip(examples, rows, strict=True)}
    train, test = (
        list({e.key: e for e, row in zip(examples, rows, strict=True) if row["split"] == split}.values())
        for split in ("train", "test")
    )
    groups = grouped([replace(e, present=kind_of[e.key] in KINDS) for e in train], teacher.cache, silent)[1]
    if tuning:
        train, test = partition(train, groups, (1 - HELD_BACK, HELD_BACK), 0)
    results = defaultdict(lambda: np.zeros((len(seeds), len(KINDS))))
    for column, kind in enumerate(KINDS):
        sets = [[replace(e, present=kind_of[e.key] == kind) for e in part] for part in (train, test)]
        for row, seed in enumerate(seeds):
            for order in orders:
                for budget, figures in teach_in_order(teacher, order, *sets, groups, seed):
                    for name, value in figures.items():
                        results[name, order, budget][row, column] = value
    return results


def report_queue(results):
    names = list(dict.fromkeys(name for name, _, _ in results))
    for name in names:
        print(f"  {name}, as the mean of {len(KINDS)} kinds")
        for budget in COMPARED:
            queue, same, thrice = (
                results[name, *one].mean(1)
                for one in (("queue", budget), ("random", budget), ("random", 3 * budget))
            )
            print(
                f"    {budget} answers: queue {over_seeds(queue)}, random {over_seeds(same)}; "
                f"random with {3 * budget} {over_seeds(thrice)}; lead over that {over_seeds(queue - thrice)}"
            )
    for budget in COMPARED:
        leads = (results[names[0], "queue", budget] - results[names[0], "random", 3 * budget]).mean(0)
        print(
            f"  each kind's lead at {budget}:",
            *(f"{k} {lead:+.2f}" for k, lead in zip(KINDS, leads, strict=True)),
        )


def negative_of(source, row):
    outlines = tuple(map(outline_of, json.loads(row["boxes"])))
    key = blurred_key(source.key, outlines)
    return Example(key, source.path, source=source.key, animals=outlines, blur=outlines)


def blurred_negatives(teacher, folder, seeds, tuning):
    """Every training positive has the cage, and few empties. Among the tested, half of either class has it."""
    rows, cages = rows_of(folder, "train"), teacher.cache / "cages" / folder.name
    examples = examples_of(rows)
    row_of = {example.key: row for example, row in zip(examples, rows, strict=True)}
    train, held_back = partition(*grouped(examples, teacher.cache, silent), (1 - HELD_BACK, HELD_BACK), 0)
    tested = [row_of[example.key] for example in held_back] if tuning else rows_of(folder, "test")
    tested.sort(key=lambda row: row["present"])
    test = examples_of([with_cage(row, cages) if at % 2 else row for at, row in enumerate(tested)])
    results = defaultdict(list)
    for seed in seeds:
        random = np.random.default_rng(seed)
        animals, empties = (
            [row_of[example.key] for example in drawn(train, present, PICTURES_OF_A_CLASS, random)]
            for present in (True, False)
        )
        caged = examples_of([with_cage(row, cages) for row in animals + empties[:EMPTIES_WITH_A_CAGE]])
        answers = caged + examples_of(empties[EMPTIES_WITH_A_CAGE:])
        negatives = list(map(negative_of, caged, animals))
        for arm, taught in (("without", answers), ("with", answers + negatives)):
            head, threshold, _ = teacher.round(*grouped(taught, teacher.cache, silent), seed)
            alarms = (
                head.probabilities(teacher.describe([e for e in test[1::2] if not e.present])) >= threshold
            )
            figures = teacher.figures(head, threshold, test) | {"false alarms on a cage": alarms.mean()}
            for name, value in figures.items():
                results[name, arm].append(value)
    return results


def report_negatives(results):
    for name in dict.fromkeys(name for name, _ in results):
        plain, taught = results[name, "without"], results[name, "with"]
        print(
            f"  {name}: {over_seeds(plain)}; with negatives {over_seeds(taught)}; "
            f"change {over_seeds(np.subtract(taught, plain))}",
            flush=True,
        )


def main():
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=["queue", "negatives"], default=["queue", "negatives"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--tuning", action="store_true", help="measure on a part of the training splits")
    parser.add_argument("--cache", type=Path, help="keeps descriptions between runs")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        teacher, seeds = Teacher(given.cache or Path(scratch)), range(given.seeds)
        for name in ("suim", "deepfish") if "negatives" in given.parts else ():
            print(f"Blurred negatives, on {name} with a composite bait cage")
            report_negatives(blurred_negatives(teacher, given.data / name, seeds, given.tuning))
        if "queue" in given.parts:
            print(f"The queue, on sea-animals with one kind as {POSITIVE_SHARE:.0%} of the pool")
            report_queue(queue_against_random(teacher, given.data, seeds, given.tuning))


if __name__ == "__main__":
    main()
