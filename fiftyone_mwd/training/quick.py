"""The recipe `quick`: a frozen self-supervised backbone, cached features and a trained head."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.info import Size
from fiftyone_mwd.model.card import ModelCard, Preprocessing
from fiftyone_mwd.model.network import Localiser, pretrained_network
from fiftyone_mwd.model.weights import DINOV2
from fiftyone_mwd.progress import OnProgress, Progress
from fiftyone_mwd.training.cache import PictureCache
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.training.head import Features, Head, HeadBank, fit_heads
from fiftyone_mwd.training.metrics import measure
from fiftyone_mwd.training.splits import Groups, partition

_BLOCKS = (8, 11)  # the last knows best what a thing is, and the ninth where it is
_PATCH = 14
_SMALL, _LARGE = (266, 196), (518, 378)
_GOOD_ENOUGH_AUC, _GAIN_WORTH_THE_TIME, _FEWEST_TO_TELL = 0.93, 0.015, 100
_FOLDS = 5
_PENALTIES, _GAIN_WORTH_A_WEAKER_PENALTY = (3.0, 0.3), 0.005
_EVERYDAY_SHARE_OF_NEGATIVES = 0.25


@dataclass(frozen=True, kw_only=True)
class QuickSettings:
    size: Size | None = None
    """Width and height, in multiples of 14. By default small, or large if that does clearly better."""
    steps: int | None = None

    def __post_init__(self) -> None:
        if self.size and (
            len(self.size) != 2 or any(side < 2 * _PATCH or side % _PATCH for side in self.size)
        ):
            raise MwdError(f"size must be a width and a height in multiples of {_PATCH}, not {self.size!r}")
        if self.steps is not None and self.steps < 1:
            raise MwdError(f"steps must be 1 or more, not {self.steps!r}")


@dataclass(frozen=True)
class QuickFit:
    features: PictureCache
    head: Head
    out_of_fold: dict[str, float]
    """Each training picture's probability from a head that never saw its recording."""
    auc: float | None
    bank: HeadBank
    folds: list[list[Example]]
    sizes_tried: list[dict[str, object]] = field(default_factory=list)

    @property
    def card(self) -> ModelCard:
        return _card(self.features.size)

    def network(self) -> Localiser:
        network = pretrained_network(self.card)
        weight, bias = torch.from_numpy(self.head.weight).view(1, -1, 1, 1), torch.tensor([self.head.bias])
        network.head.load_state_dict({"project.weight": weight, "project.bias": bias})
        return network


def _card(size: Size) -> ModelCard:
    preprocessing = Preprocessing(width=size[0], height=size[1])
    return ModelCard(
        name="quick",
        backbone=DINOV2,
        feature_blocks=_BLOCKS,
        preprocessing=preprocessing,
        pooling="max",
        threshold=0.5,
    )


def is_quick(card: ModelCard) -> bool:
    return (card.backbone, card.feature_blocks) == (DINOV2, _BLOCKS)


def feature_cache(folder: Path, size: Size, device: str) -> PictureCache:
    @cache
    def network() -> Localiser:
        return pretrained_network(_card(size)).to(device)

    def features(pictures: np.ndarray) -> np.ndarray:
        backbone = network()
        with torch.inference_mode():
            return (
                backbone.features(torch.from_numpy(pictures).to(device))
                .permute(0, 2, 3, 1)
                .half()
                .cpu()
                .contiguous()
                .numpy()
            )

    name = f"{DINOV2}-{'-'.join(map(str, _BLOCKS))}-{size[0]}x{size[1]}"
    return PictureCache(folder / name, size, features, stage=f"Describing pictures at {size[0]}×{size[1]}")


def fit_best_size(
    train: Sequence[Example],
    groups: Groups,
    everyday: Sequence[Example],
    settings: QuickSettings,
    *,
    cache: Path,
    device: str,
    seed: int,
    report: OnProgress,
) -> QuickFit:
    """The large size scores five times slower, so it is tried only if the small one falls short."""

    def fit_at(size: Size) -> QuickFit:
        return fit(
            train, groups, everyday, settings, feature_cache(cache, size, device), seed=seed, report=report
        )

    fits = [fit_at((settings.size[0], settings.size[1]) if settings.size else _SMALL)]
    best, small_auc = fits[0], fits[0].auc or 1
    if settings.size is None and small_auc < _GOOD_ENOUGH_AUC and len(best.out_of_fold) >= _FEWEST_TO_TELL:
        fits.append(fit_at(_LARGE))
        best = fits[1] if (fits[1].auc or 0) >= small_auc + _GAIN_WORTH_THE_TIME else best
    return replace(
        best, sizes_tried=[{"size": one.features.size, "cross_validated_auc": one.auc} for one in fits]
    )


def fit(
    train: Sequence[Example],
    groups: Groups,
    everyday: Sequence[Example],
    settings: QuickSettings,
    features: PictureCache,
    *,
    seed: int,
    report: OnProgress,
    start_from: QuickFit | None = None,
) -> QuickFit:
    """Fits a head on everything, and beside it one for each fold, which choose its penalty and calibrate it."""
    examples = [*train, *everyday]
    features.fill(examples, report)
    folds = start_from.folds if start_from else partition(train, groups, [1 / _FOLDS] * _FOLDS, seed)
    fold_of = {example.key: index for index, part in enumerate(folds) for example in part}
    fold = np.array([fold_of[example.key] for example in train] + [-1] * len(everyday))
    present = np.array([example.present for example in examples])
    real = np.array([not example.source for example in examples]) & (fold >= 0)
    sees = fold[:, None] != np.arange(_FOLDS + 1)  # the last column leaves nothing out
    steps = settings.steps or int(np.clip(len(examples) // 8, 80, 600))

    def features_of(index: int) -> Features:
        return features[examples[index]]

    bank = fit_heads(
        features_of,
        present,
        np.tile(sees, len(_PENALTIES)),
        np.repeat(_PENALTIES, _FOLDS + 1).tolist(),
        chances=_chances(present, fold < 0),
        steps=steps,
        seed=seed,
        start_from=start_from.bank if start_from else None,
        on_step=lambda step: report(Progress("Training", step, steps, "steps")),
    )
    taught_both = (sees & (real & present)[:, None]).any(0) & (sees & (real & ~present)[:, None]).any(0)
    tested = np.flatnonzero(real & taught_both[fold])
    cross_validated = len(set(present[tested])) == 2
    if not cross_validated:  # too few recordings: the head is calibrated on what it has seen
        tested = np.flatnonzero(real)
    logits = np.array([bank.peak_logits(features_of(index)) for index in tested.tolist()]).reshape(
        len(tested), len(_PENALTIES), -1
    )
    unseen = logits[np.arange(len(tested)), :, fold[tested] if cross_validated else _FOLDS]
    aucs = [measure(present[tested], column, 0).auc or 0 for column in unseen.T]
    chosen = int(aucs[1] > aucs[0] + _GAIN_WORTH_A_WEAKER_PENALTY)
    slope, offset = _calibration(unseen[:, chosen], present[tested])
    column = chosen * (_FOLDS + 1) + _FOLDS
    head = Head((bank.weights[:, column] * slope).numpy(), float(bank.biases[column]) * slope + offset)
    probabilities = zip(tested, expit(unseen[:, chosen] * slope + offset).tolist(), strict=True)
    out_of_fold = (
        {examples[index].key: probability for index, probability in probabilities} if cross_validated else {}
    )
    return QuickFit(features, head, out_of_fold, aucs[chosen] if cross_validated else None, bank, folds)


def _chances(present: np.ndarray, everyday: np.ndarray) -> np.ndarray:
    """Either class is drawn as often as the other, and everyday photos cannot drown the survey's own empties."""
    everyday_share = _EVERYDAY_SHARE_OF_NEGATIVES * everyday.any()
    shares = ((present, 1), (~present & ~everyday, 1 - everyday_share), (everyday, everyday_share))
    return np.sum([members * share / max(1, members.sum()) for members, share in shares], 0) / 2


def _calibration(logits: np.ndarray, present: np.ndarray) -> tuple[float, float]:
    """The penalty leaves logits near 0. This stretches them into probabilities, and never turns them round."""
    centre, spread = float(logits.mean()), max(float(logits.std()), 1e-6)
    fitted = LogisticRegression(C=3, class_weight="balanced").fit(
        (logits[:, None] - centre) / spread, present
    )
    slope = max(float(fitted.coef_[0, 0]), 0.5) / spread
    return slope, float(fitted.intercept_[0]) - slope * centre
