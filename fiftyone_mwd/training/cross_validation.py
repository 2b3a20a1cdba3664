"""k-fold cross-validation, with the paper's second pass that starts from the first's weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.progress import OnProgress, Progress
from fiftyone_mwd.training import quick
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.training.metrics import DEFAULT_RECALL_TARGET, Metrics, measure, threshold_for_recall
from fiftyone_mwd.training.options import TrainOptions
from fiftyone_mwd.training.paper import PaperSettings, PaperTrainer
from fiftyone_mwd.training.recipes import everyday_examples, grouped
from fiftyone_mwd.training.splits import Groups, deal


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
    report: OnProgress,
) -> CrossValidation:
    """Each fold's second pass starts from that same fold's weights, which have never seen its test pictures."""
    examples, groups = grouped(examples, cache, report)
    examples = [example for example in examples if example.key not in groups.repeats]
    most = min(
        len({groups.of[e.key] for e in examples if e.present == present and not e.source})
        for present in (True, False)
    )
    if not 2 <= folds <= most:
        raise MwdError(
            f"folds must be from 2 to {most}, the number of separate recordings in the rarer class"
        )
    parts, everyday, results = (
        deal(examples, groups, [1 / folds] * folds, options.seed),
        everyday_examples(options.everyday),
        [],
    )
    for index, part in enumerate(parts):
        report(Progress("Cross-validating", index, folds, "folds"))
        train = [example for other in parts if other is not part for example in other]
        test = [example for example in part if not example.source]
        run = _quick_passes if options.recipe == "quick" else _paper_passes
        passes = run(train, test, everyday, groups, options, 1 + second_pass, cache, report)
        results.append([measure([example.present for example in test], *scored) for scored in passes])
    return CrossValidation([list(one_pass) for one_pass in zip(*results, strict=True)])


def _quick_passes(
    train: list[Example],
    test: list[Example],
    everyday: list[Example],
    groups: Groups,
    options: TrainOptions,
    passes: int,
    cache: Path,
    report: OnProgress,
) -> list[tuple[np.ndarray, float]]:
    settings, device = options.recipe_settings(quick.QuickSettings), options.torch_device
    fit = quick.fit_best_size(
        train, groups, everyday, settings, cache=cache, device=device, seed=options.seed, report=report
    )
    fit.features.fill(test, report)
    scored = []
    for index in range(passes):
        if index:
            fit = quick.fit(
                train,
                groups,
                everyday,
                settings,
                fit.features,
                seed=options.seed + index,
                report=report,
                start_from=fit,
            )
        unseen = [example for example in train if example.key in fit.out_of_fold]
        target = options.recall_target or DEFAULT_RECALL_TARGET
        threshold = threshold_for_recall(
            [e.present for e in unseen], [fit.out_of_fold[e.key] for e in unseen], target
        )
        scored.append(
            (np.array([fit.head.heatmap(fit.features[example]).max() for example in test]), threshold)
        )
    return scored


def _paper_passes(
    train: list[Example],
    test: list[Example],
    everyday: list[Example],
    groups: Groups,
    options: TrainOptions,
    passes: int,
    cache: Path,
    report: OnProgress,
) -> list[tuple[np.ndarray, float]]:
    settings, network, scored = options.recipe_settings(PaperSettings), None, []
    for index in range(passes):
        trainer = PaperTrainer(
            settings, device=options.torch_device, seed=options.seed + index, start_from=network
        )
        trainer.fit(train, [], everyday=everyday, checkpoints=cache / "checkpoints", report=report)
        scored.append((trainer.probabilities(test), settings.card().threshold))
        network = trainer.network
    return scored
