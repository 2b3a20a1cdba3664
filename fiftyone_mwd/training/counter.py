"""The counter: a second species head, which sees every patch of a larger picture and is taught by points alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

import numpy as np

from fiftyone_mwd.model.encoder import Descriptions
from fiftyone_mwd.model.species_head import SpeciesHead
from fiftyone_mwd.progress import OnProgress, Progress
from fiftyone_mwd.training.describing import Describer
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.training.species_fitting import fit_members
from fiftyone_mwd.training.species_needs import FEWEST_OF_A_CLASS
from fiftyone_mwd.training.species_truth import SpeciesTruth

_MOST_PICTURES, _PICTURES_FOR_EACH_BARE_ONE = 200, 8
_MEMBERS, _BATCH = 2, 4


@dataclass(frozen=True)
class CounterFit:
    names: list[str]
    head: SpeciesHead


def fit_counter(
    examples: Sequence[Example],
    names: Sequence[str],
    describer: Describer,
    *,
    steps: int | None,
    seed: int,
    report: OnProgress,
) -> CounterFit | None:
    """For those of the species that have points on enough pictures. It decides nothing, so it may see validation."""
    names = _with_enough_points(examples, names)
    chosen = pictures_to_learn_from(examples, names)
    # Unlike the other heads it needs the pictures themselves, whose drive may be away.
    batches = list(describer.batches(chosen, report, skip_unreadable=True))
    place_of = {key: at for at, key in enumerate(chain(*(keys for keys, _ in batches)))}
    chosen = [example for example in chosen if example.key in place_of]
    if not (names := _with_enough_points(chosen, names)):
        return None
    described = Descriptions.joined(some for _, some in batches)[[place_of[one.key] for one in chosen]]
    truth = SpeciesTruth.of(chosen, names)
    total = steps or int(np.clip(3 * len(chosen), 150, 500))
    head = fit_members(
        described,
        truth,
        np.ones((len(chosen), _MEMBERS), bool),
        steps=total,
        batch_size=_BATCH,
        seed=seed,
        on_step=lambda step: report(Progress("Training the counter", step, total, "steps")),
    )
    # A short training leaves the counts too high or too low throughout, which one factor for each species mends.
    is_counted = truth.counts > 0
    factors = truth.counts.sum(0, where=is_counted) / head.predict(described).crowding.sum(
        0, where=is_counted
    )
    return CounterFit(
        names, replace(head, votes=head.votes * factors, is_counted=np.asarray(is_counted.any(0)))
    )


def pictures_to_learn_from(examples: Sequence[Example], names: Sequence[str]) -> list[Example]:
    """Each takes most of a second to describe, so species take turns up to a limit, and rounds choose the same ones."""
    by_key = sorted(examples, key=lambda example: example.key)
    turns = zip_longest(*(_with_points(by_key, name) for name in names))
    chosen = list(dict.fromkeys(filter(None, chain(*turns))))[:_MOST_PICTURES]
    bare = [one for one in by_key if one.species and not any(label.is_present for label in one.species)]
    return chosen + bare[: len(chosen) // _PICTURES_FOR_EACH_BARE_ONE]


def _with_enough_points(examples: Sequence[Example], names: Sequence[str]) -> list[str]:
    return [name for name in names if len(_with_points(examples, name)) >= FEWEST_OF_A_CLASS]


def _with_points(examples: Sequence[Example], name: str) -> list[Example]:
    return [one for one in examples if any(label.species == name and label.points for label in one.species)]
