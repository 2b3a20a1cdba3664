"""The recipe `quick`: a linear head on what the frozen encoder describes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.info import Size
from fiftyone_mwd.model.card import ModelCard
from fiftyone_mwd.model.encoder import LARGE, PATCH, Descriptions
from fiftyone_mwd.model.folder import indexed_card
from fiftyone_mwd.model.head import Head
from fiftyone_mwd.model.starter import OUTPUTS, shipped_head
from fiftyone_mwd.progress import OnProgress, Progress
from fiftyone_mwd.training.blurring import groups_within
from fiftyone_mwd.training.describing import Describer
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.training.fitting import HeadBank, calibration, fit_heads
from fiftyone_mwd.training.metrics import measure
from fiftyone_mwd.training.options import COST_OF_LARGE
from fiftyone_mwd.training.splits import Groups, partition

GOOD_ENOUGH_AUC = 0.93
_FOLDS = 5
_PENALTIES, _GAIN_WORTH_A_WEAKER_PENALTY = (1.0, 0.3), 0.005
_EVERYDAY_SHARE_OF_NEGATIVES = 0.25
_MOST_OWN_WEIGHT = 5


@dataclass(frozen=True, kw_only=True)
class QuickSettings:
    size: Size | None = None
    """Width and height, in multiples of 14. By default small, or large if that does clearly better."""
    steps: int | None = None
    counter: bool = True
    """Whether points also teach the counter, which first takes most of a second for each of their pictures."""

    def __post_init__(self) -> None:
        if self.size and (len(self.size) != 2 or any(side < 2 * PATCH or side % PATCH for side in self.size)):
            raise MwdError(f"size must be a width and a height in multiples of {PATCH}, not {self.size!r}")
        if self.steps is not None and self.steps < 1:
            raise MwdError(f"steps must be 1 or more, not {self.steps!r}")


@dataclass(frozen=True)
class QuickFit:
    describer: Describer
    head: Head
    out_of_fold: dict[str, float]
    """Each training picture's probability from a head that never saw its recording."""
    auc: float | None
    bank: HeadBank | None
    """None for the starter's head."""
    folds: list[list[Example]]

    @property
    def card(self) -> ModelCard:
        outputs = ("animal",) if self.bank else OUTPUTS
        return indexed_card(self.describer.encoder, name="quick", outputs=outputs, threshold=0.5)

    def probabilities(self, examples: Sequence[Example], report: OnProgress) -> np.ndarray:
        return self.head.probabilities(self.describer.describe(examples, report)) if examples else np.empty(0)


def small_size_sentence(card: ModelCard) -> str:
    """For a model that fell short at a size that it was held to, and so never tried the large one."""
    tried = (card.training or {}).get("sizes_tried", ())
    if len(tried) != 1 or not tried[0].get("falls_short") or card.preprocessing.width >= LARGE[0]:
        return ""
    return (
        f"Its cross-validated AUC is only {tried[0]['cross_validated_auc']:.2f}. If the animals are small in the "
        f"picture, train at the large size (--large). {COST_OF_LARGE}"
    )


def borrow_starter(train: Sequence[Example], describer: Describer, report: OnProgress) -> QuickFit:
    """For labels with too few empties to learn "any animal" from. The starter has seen none of them."""
    borrowed = QuickFit(describer, shipped_head(), {}, None, None, [])
    real = [example for example in train if not example.source]
    probabilities = borrowed.probabilities(real, report).tolist()
    return replace(borrowed, out_of_fold={e.key: p for e, p in zip(real, probabilities, strict=True)})


def fit(
    train: Sequence[Example],
    groups: Groups,
    everyday: Sequence[Example],
    settings: QuickSettings,
    describer: Describer,
    *,
    seed: int,
    report: OnProgress,
    start_from: QuickFit | None = None,
) -> QuickFit:
    """Fits a head on everything, and beside it one for each fold, which choose its penalty and calibrate it."""
    examples = [*train, *everyday]
    described = describer.describe(examples, report)
    features = described.centres
    folds = start_from.folds if start_from else partition(train, groups, [1 / _FOLDS] * _FOLDS, seed)
    fold_of = {example.key: index for index, part in enumerate(folds) for example in part}
    fold = np.array([fold_of[example.key] for example in train] + [-1] * len(everyday))
    present = np.array([example.present for example in examples])
    real = np.array([not example.source for example in examples]) & (fold >= 0)
    sees = fold[:, None] != np.arange(_FOLDS + 1)  # the last column leaves nothing out
    steps = settings.steps or int(np.clip(len(examples) // 8, 80, 600))
    bank = fit_heads(
        features,
        present,
        np.tile(sees, len(_PENALTIES)),
        np.repeat(_PENALTIES, _FOLDS + 1).tolist(),
        chances=_chances(present, fold < 0, np.array([bool(e.included_from) for e in examples])),
        steps=steps,
        seed=seed,
        may_be_animal=_may_be_animal(examples, described),
        start_from=start_from.bank if start_from else None,
        on_step=lambda step: report(Progress("Training", step, steps, "steps")),
    )
    taught_both = (sees & (real & present)[:, None]).any(0) & (sees & (real & ~present)[:, None]).any(0)
    tested = np.flatnonzero(real & taught_both[fold])
    cross_validated = len(set(present[tested])) == 2
    if not cross_validated:  # too few recordings: the head is calibrated on what it has seen
        tested = np.flatnonzero(real)
    logits = bank.peak_logits(features[tested]).reshape(len(tested), len(_PENALTIES), -1)
    unseen = logits[np.arange(len(tested)), :, fold[tested] if cross_validated else _FOLDS]
    aucs = [measure(present[tested], column, 0).auc or 0 for column in unseen.T]
    chosen = int(aucs[1] > aucs[0] + _GAIN_WORTH_A_WEAKER_PENALTY)
    slope, offset = calibration(unseen[:, chosen], present[tested])
    column = chosen * (_FOLDS + 1) + _FOLDS
    head = Head.linear((bank.weights[:, column] * slope).numpy(), float(bank.biases[column]) * slope + offset)
    probabilities = zip(tested, expit(unseen[:, chosen] * slope + offset).tolist(), strict=True)
    out_of_fold = (
        {examples[index].key: probability for index, probability in probabilities} if cross_validated else {}
    )
    return QuickFit(describer, head, out_of_fold, aucs[chosen] if cross_validated else None, bank, folds)


def _may_be_animal(examples: Sequence[Example], described: Descriptions) -> np.ndarray:
    """A blurred negative says where the animals are in its source, and so in that one's decoy."""
    outlines = {example.source: example.animals for example in examples if example.animals}
    allowed = np.ones(described.centres.shape[:2], bool)
    for index, example in enumerate(examples):
        if example.present and (animals := outlines.get(example.source or example.key)):
            allowed[index] = groups_within(animals, described.members[index], len(allowed[index]))
    return allowed


def _chances(present: np.ndarray, everyday: np.ndarray, included: np.ndarray) -> np.ndarray:
    """Either class is drawn as often as the other, and no other pictures drown the survey's own."""

    def weights_of(members: np.ndarray) -> np.ndarray:
        own = members & ~included
        weights = members * np.where(
            own, np.clip((members & included).sum() / max(1, own.sum()), 1, _MOST_OWN_WEIGHT), 1
        )
        return weights / max(1, weights.sum())

    everyday_share = _EVERYDAY_SHARE_OF_NEGATIVES * everyday.any()
    shares = ((present, 1), (~present & ~everyday, 1 - everyday_share), (everyday, everyday_share))
    return np.sum([weights_of(members) * share for members, share in shares], 0) / 2
