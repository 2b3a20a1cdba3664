"""Fitting all the heads of `quick`, at the size of picture that serves them best."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fiftyone_mwd.media.info import Size
from fiftyone_mwd.model.encoder import LARGE, SMALL
from fiftyone_mwd.progress import OnProgress
from fiftyone_mwd.training import quick
from fiftyone_mwd.training.describing import Describers
from fiftyone_mwd.training.examples import Example, with_verdicts
from fiftyone_mwd.training.species import SpeciesFit, fit_species
from fiftyone_mwd.training.splits import Groups

_GAIN_WORTH_THE_TIME, _FEWEST_TO_TELL = 0.015, 100


@dataclass(frozen=True)
class Heads:
    animal: quick.QuickFit
    species: SpeciesFit | None
    sizes_tried: list[dict[str, object]] = field(default_factory=list)

    @property
    def auc(self) -> float | None:
        """Cross-validated: that of the weaker head."""
        aucs = (self.animal.auc, self.species.auc if self.species else None)
        return min((auc for auc in aucs if auc is not None), default=None)

    @property
    def falls_short(self) -> bool:
        tested = max(len(self.animal.out_of_fold), len(self.species.examples) if self.species else 0)
        return self.auc is not None and self.auc < quick.GOOD_ENOUGH_AUC and tested >= _FEWEST_TO_TELL


def fit_best_size(
    train: Sequence[Example],
    groups: Groups,
    everyday: Sequence[Example],
    settings: quick.QuickSettings,
    *,
    describers: Describers,
    seed: int,
    report: OnProgress,
    species: Sequence[str] = (),
    borrows_starter: bool = False,
) -> Heads:
    """The large size scores five times slower, so it is tried only if the small one falls short."""

    def fit_at(size: Size) -> Heads:
        describer, judged = describers.at(size), with_verdicts(train)
        if borrows_starter:
            animal = quick.borrow_starter(judged, describer, report)
        else:
            animal = quick.fit(judged, groups, everyday, settings, describer, seed=seed, report=report)
        if not species:
            return Heads(animal, None)
        return Heads(
            animal,
            fit_species(
                train, groups, list(species), describer, steps=settings.steps, seed=seed, report=report
            ),
        )

    fits = [fit_at((settings.size[0], settings.size[1]) if settings.size else SMALL)]
    best, small_auc = fits[0], fits[0].auc or 1
    if settings.size is None and best.falls_short:
        fits.append(fit_at(LARGE))
        best = fits[1] if (fits[1].auc or 0) >= small_auc + _GAIN_WORTH_THE_TIME else best
    tried: list[dict[str, object]] = [
        {
            "size": one.animal.describer.encoder.size,
            "cross_validated_auc": one.auc,
            "falls_short": one.falls_short,
        }
        for one in fits
    ]
    return replace(best, sizes_tried=tried)
