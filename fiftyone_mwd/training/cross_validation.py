"""k-fold cross-validation, with the paper's second pass that starts from the first's weights."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.progress import OnProgress, Progress
from fiftyone_mwd.training import quick
from fiftyone_mwd.training.describing import Describers
from fiftyone_mwd.training.examples import Example, without_species
from fiftyone_mwd.training.metrics import DEFAULT_RECALL_TARGET, Metrics, measure, threshold_on
from fiftyone_mwd.training.options import TrainOptions
from fiftyone_mwd.training.paper import PaperSettings, PaperTrainer
from fiftyone_mwd.training.recipes import everyday_examples, grouped
from fiftyone_mwd.training.sizes import fit_best_size
from fiftyone_mwd.training.splits import Groups, partition, require_enough


@dataclass(frozen=True)
class CrossValidation:
    """`passes[0]` has each fold's figures for the first pass, and `passes[1]` for the warm-started one."""

    passes: list[list[Metrics]]

    def mean(self, figure: str, *, pass_index: int = -1) -> float | None:
        values = [value for fold in self.passes[pass_index] if (value := getattr(fold, figure)) is not None]
        return float(np.mean(values)) if values else None

    def __str__(self) -> str:
        figures = {name: self.mean(name) for name in ("recall", "precision", "accuracy", "f1", "auc")}
        means = ", ".join(f"{name} {value:.1%}" for name, value in figures.items() if value is not None)
        return f"Mean of {len(self.passes[-1])} folds: {means}"


def cross_validate_examples(
    examples: Sequence[Example],
    options: TrainOptions,
    *,
    folds: int,
    second_pass: bool,
    cache: Path,
    describers: Describers | None = None,
    report: OnProgress,
) -> CrossValidation:
    """Each fold's second pass starts from that same fold's weights, which have never seen its test pictures.

    Only the survey's own pictures are tested.
    """
    if any(example.species for example in examples) and all(one.present is not False for one in examples):
        raise MwdError(
            "Cross-validation measures whether there is any animal, and no picture is marked empty. "
            "Training reports the figures of each species."
        )
    examples = without_species(examples)
    require_enough([example for example in examples if not example.included_from])
    examples, groups = grouped(examples, cache, report)
    examples = [example for example in examples if example.key not in groups.repeats]
    own = [example for example in examples if not example.included_from]
    most = min(
        len({groups.of[e.key] for e in own if e.present == present and not e.source})
        for present in (True, False)
    )
    if not 2 <= folds <= most:
        raise MwdError(
            f"folds must be from 2 to {most}, the number of separate recordings in the rarer class"
        )
    parts, results = partition(own, groups, [1 / folds] * folds, options.seed), []
    describers = describers or Describers(cache / "index", options.device)
    setting = _Setting(options, everyday_examples(options.everyday), groups, cache, describers, report)
    run = setting.quick_passes if options.recipe == "quick" else setting.paper_passes
    for index, part in enumerate(parts):
        report(Progress("Cross-validating", index, folds, "folds"))
        tested = {groups.of[example.key] for example in part}
        train = [example for example in examples if groups.of[example.key] not in tested]
        test = [example for example in part if not example.source]
        present = [bool(example.present) for example in test]
        passes = itertools.islice(run(train, test), 1 + second_pass)
        results.append([measure(present, *scored) for scored in passes])
    return CrossValidation([list(one_pass) for one_pass in zip(*results, strict=True)])


@dataclass(frozen=True)
class _Setting:
    """What every fold shares. Each method yields a pass's test probabilities and threshold, pass after pass."""

    options: TrainOptions
    everyday: list[Example]
    groups: Groups
    cache: Path
    describers: Describers
    report: OnProgress

    def quick_passes(self, train: list[Example], test: list[Example]) -> Iterator[tuple[np.ndarray, float]]:
        options, report = self.options, self.report
        data = (train, self.groups, self.everyday, options.recipe_settings(quick.QuickSettings))
        fit = fit_best_size(*data, describers=self.describers, seed=options.seed, report=report).animal
        for seed in itertools.count(options.seed + 1):
            unseen = [example for example in train if example.key in fit.out_of_fold]
            recall_target = options.recall_target or DEFAULT_RECALL_TARGET
            threshold = threshold_on(unseen, fit.out_of_fold, recall_target) if unseen else fit.card.threshold
            yield fit.probabilities(test, report), threshold
            fit = quick.fit(*data, fit.describer, seed=seed, report=report, start_from=fit)

    def paper_passes(self, train: list[Example], test: list[Example]) -> Iterator[tuple[np.ndarray, float]]:
        settings, network = self.options.recipe_settings(PaperSettings), None
        for seed in itertools.count(self.options.seed):
            trainer = PaperTrainer(settings, device=self.options.torch_device, seed=seed, start_from=network)
            trainer.fit(
                train, [], everyday=self.everyday, checkpoints=self.cache / "checkpoints", report=self.report
            )
            yield trainer.probabilities(test), settings.card().threshold
            network = trainer.network
