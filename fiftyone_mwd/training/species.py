"""Teaching species: a head for all that have enough examples, each with a threshold and a validation of its own."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from fiftyone_mwd.model.card import ModelCard, SpeciesCard
from fiftyone_mwd.model.species_head import SpeciesHead
from fiftyone_mwd.progress import OnProgress, Progress
from fiftyone_mwd.training.describing import Describer
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.training.fitting import calibration
from fiftyone_mwd.training.metrics import measure, threshold_on
from fiftyone_mwd.training.species_fitting import fit_members
from fiftyone_mwd.training.species_needs import FEWEST_OF_A_CLASS, lacking_sentence, tallies_of
from fiftyone_mwd.training.species_truth import SpeciesTruth
from fiftyone_mwd.training.splits import Groups, TrainingSplit, partition

_FOLDS, _BATCH = 5, 32
_UNTESTED_THRESHOLDS, _UNTESTED_FALSE_ALARMS = (0.02, 0.2), 0.05


@dataclass(frozen=True)
class SpeciesFit:
    names: list[str]
    head: SpeciesHead
    describer: Describer
    examples: list[Example]
    out_of_fold: NDArray[np.float32]
    """Examples × species: probabilities from a member that never saw the recording. NaN where there is none."""

    @property
    def auc(self) -> float | None:
        """The mean over the species that could be cross-validated."""
        truth = SpeciesTruth.of(self.examples, self.names)
        tested = truth.is_asked & ~np.isnan(self.out_of_fold)
        aucs = [
            measure(truth.is_present[rows, at], self.out_of_fold[rows, at], 0).auc
            for at, rows in enumerate(tested.T)
        ]
        known = [auc for auc in aucs if auc is not None]
        return float(np.mean(known)) if known else None


def fit_species(
    train: Sequence[Example],
    groups: Groups,
    names: list[str],
    describer: Describer,
    *,
    steps: int | None,
    seed: int,
    report: OnProgress,
) -> SpeciesFit:
    """Each member leaves out one fold of the recordings. So the head is their mean, and they calibrate it too."""
    examples = [example for example in train if any(label.species in names for label in example.species)]
    described, truth = describer.describe(examples, report), SpeciesTruth.of(examples, names)
    parts = partition(examples, groups, [1 / _FOLDS] * _FOLDS, seed)
    fold_of = {example.key: index for index, part in enumerate(parts) for example in part}
    fold = np.array([fold_of[example.key] for example in examples])
    sees = fold[:, None] != np.arange(_FOLDS)
    total = steps or int(np.clip(len(examples), 150, 800))
    head = fit_members(
        described,
        truth,
        sees,
        steps=total,
        batch_size=_BATCH,
        seed=seed,
        on_step=lambda step: report(Progress("Training species", step, total, "steps")),
    )
    knows = (sees.T @ truth.is_present) & (sees.T @ ~np.isnan(truth.counts))  # counts include the zeros
    knows |= ~knows.any(0)
    votes = (knows / knows.sum(0)).astype(np.float32)
    evidence = np.log(head.totals(described))
    unseen = np.where(knows[fold], evidence[np.arange(len(fold)), fold], np.nan)
    unseen[[bool(example.source) for example in examples]] = np.nan
    slope, offset = np.ones((2, len(names)), np.float32)
    for at in range(len(names)):
        rows = truth.is_asked[:, at] & ~np.isnan(unseen[:, at])
        if len(set(truth.is_present[rows, at])) == 2:
            slope[at], offset[at] = calibration(unseen[rows, at], truth.is_present[rows, at])
    tallies = tallies_of(examples)
    is_counted = np.array([tallies[name].counted >= FEWEST_OF_A_CLASS for name in names])
    head = replace(head, votes=votes, slope=slope, offset=offset, is_counted=is_counted)
    return SpeciesFit(names, head, describer, examples, expit(unseen * slope + offset))


def species_cards(
    fit: SpeciesFit,
    split: TrainingSplit,
    recall_target: float,
    has_points: Collection[str],
    report: OnProgress,
) -> tuple[SpeciesCard, ...]:
    aside = [example for example in (*split.validation, *split.held_out) if example.species]
    scores = fit.out_of_fold
    if aside:
        scores = np.concatenate(
            [scores, fit.head.predict(fit.describer.describe(aside, report)).probabilities]
        )
    examples, tallies = [*fit.examples, *aside], tallies_of(fit.examples)
    truth, validating = SpeciesTruth.of(examples, fit.names), {example.key for example in split.validation}

    def card_of(at: int, name: str) -> SpeciesCard:
        rows = np.flatnonzero(truth.is_asked[:, at] & ~np.isnan(scores[:, at]))
        unseen = [replace(examples[row], present=bool(truth.is_present[row, at])) for row in rows]
        score_of = {examples[row].key: float(scores[row, at]) for row in rows}
        validation = [example for example in unseen if example.key in validating]
        others = [example for example in unseen if example.key not in validating]
        can_do_without = any(example.present for example in others) and not split.validates_on_included
        deciding = others if can_do_without else unseen
        if any(example.present for example in deciding):
            threshold = threshold_on(deciding, score_of, recall_target)
        else:
            threshold = _untested_threshold(list(score_of.values()))
        present = [bool(example.present) for example in validation]
        metrics = measure(present, [score_of[example.key] for example in validation], threshold)
        return SpeciesCard(
            name=name,
            threshold=threshold,
            counts=bool(fit.head.is_counted[at]),
            points=name in has_points,
            present=tallies[name].present,
            absent=tallies[name].absent,
            validation=metrics.as_far_as_tested.as_dict() if any(present) else None,
            validation_is_independent=can_do_without and len(set(present)) == 2,
        )

    return tuple(card_of(at, name) for at, name in enumerate(fit.names))


def _untested_threshold(without_it: list[float]) -> float:
    """For a species from one recording. Nothing tells its recall, so this is as low as false alarms allow."""
    highest = np.quantile(without_it, 1 - _UNTESTED_FALSE_ALARMS) if without_it else 1
    return round(float(np.clip(highest, *_UNTESTED_THRESHOLDS)), 4)


def species_sentence(card: ModelCard, name_of: Callable[[str], str] = str) -> str:
    """`name_of` gives the name to show for a species' key."""

    def described(species: SpeciesCard) -> str:
        figures = species.validation or {}
        facts = [f"{species.present:,} pictures", "counted" if species.counts else ""]
        facts.append("not validated" if not figures else f"recall {figures['recall']:.0%}")
        if figures.get("auc") is not None:
            facts.append(f"false alarms {figures['false_alarm_rate']:.0%}, AUC {figures['auc']:.2f}")
        return f"{name_of(species.name)} ({', '.join(filter(None, facts))})"

    learnt = f"Species learnt: {', '.join(map(described, card.species))}." if card.species else ""
    lacking = lacking_sentence({name_of(name): lack for name, lack in card.unlearnt_species.items()})
    return f"{learnt} {lacking}".strip()
