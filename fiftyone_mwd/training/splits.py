"""Splitting examples so that nothing leaks: recordings, near-duplicates and blurred copies stay together."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.training.likeness import near_duplicates, near_identical

FEWEST_OF_A_CLASS = 5
_CLASS_ADVICE = {
    True: ("with the animal", "present", "The likeliest are first in the Sightings view."),
    False: ("without it", "empty", "False alarms teach the most."),
}


@dataclass(frozen=True)
class Groups:
    """`of` numbers each example's group. `repeats` are near-identical to an earlier one with the same label."""

    of: dict[str, int]
    repeats: frozenset[str]


@dataclass(frozen=True)
class TrainingSplit:
    train: list[Example]
    validation: list[Example]
    held_out: list[Example]
    """Not in the fixed validation set, but too close to it to train on. They help to choose the threshold."""
    thinned: list[Example]
    groups: Groups

    @property
    def validates_on_included(self) -> bool:
        return any(example.included_from for example in self.validation)


def find_groups(examples: Sequence[Example], thumbnails: NDArray[np.uint8]) -> Groups:
    index_of = {example.key: index for index, example in enumerate(examples)}
    joined, repeats = DisjointSet(range(len(examples))), set()
    first_of: dict[str, int] = {}
    for index, example in enumerate(examples):
        if example.recording:
            joined.merge(index, first_of.setdefault(example.recording, index))
        if example.source in index_of:
            joined.merge(index, index_of[example.source])
    sources = {example.source for example in examples}
    for earlier, later in near_duplicates(thumbnails):
        joined.merge(earlier, later)
        one, other = examples[earlier], examples[later]
        dispensable = one.key not in repeats and not (one.source or other.source or other.key in sources)
        if (
            dispensable
            and one.present == other.present
            and near_identical(thumbnails[earlier], thumbnails[later])
        ):
            repeats.add(other.key)
    return Groups(
        {example.key: int(joined[index]) for index, example in enumerate(examples)}, frozenset(repeats)
    )


def partition(
    examples: Sequence[Example], groups: Groups, shares: Sequence[float], seed: int
) -> list[list[Example]]:
    """Deals whole groups into parts, each with about its share of either class."""
    counts: dict[int, NDArray[np.float64]] = {}
    for example in sorted(examples, key=lambda example: example.key):
        counted = not example.source and example.key not in groups.repeats
        counts.setdefault(groups.of[example.key], np.zeros(2))[int(example.present)] += counted
    totals = np.maximum(np.sum(list(counts.values()), 0), 1)
    wanted = np.outer(shares, totals)
    held, part_of = np.zeros_like(wanted), {}
    shuffled = np.random.default_rng(seed).permutation(list(counts)).tolist()
    for group in sorted(shuffled, key=lambda group: -(counts[group] / totals).max()):
        # A part that lacks a class altogether comes first, the largest of them before the others.
        supplies = ((held == 0) & (counts[group] > 0)).sum(1)
        fullness = ((held + counts[group] / 2) / wanted) @ counts[group]
        part_of[group] = int(np.lexsort((fullness, -supplies))[0])
        held[part_of[group]] += counts[group]
    return [[e for e in examples if part_of[groups.of[e.key]] == part] for part in range(len(shares))]


def split_examples(
    examples: Sequence[Example], groups: Groups, *, share: float, seed: int, fixed: Collection[str] = ()
) -> TrainingSplit:
    """`fixed` names an earlier round's validation set. It is kept as long as it has both classes.

    Validation is drawn from the survey's own pictures, and from included ones only if its own are too few.
    """
    own, included = ([e for e in examples if bool(e.included_from) == wanted] for wanted in (False, True))
    try:
        return _split(examples, own, groups, share, seed, frozenset(fixed))
    except MwdError as too_few_own:
        try:
            return _split(examples, included, groups, share, seed, frozenset())
        except MwdError:
            raise too_few_own from None


def _split(
    examples: Sequence[Example],
    eligible: Sequence[Example],
    groups: Groups,
    share: float,
    seed: int,
    fixed: frozenset[str],
) -> TrainingSplit:
    real = [example for example in eligible if not example.source and example.key not in groups.repeats]
    require_enough(real, groups)
    validation = [example for example in eligible if example.key in fixed]
    if len({example.present for example in validation}) < 2:
        validation = partition(real, groups, (1 - share, share), seed)[1]
    closed, chosen = (
        {groups.of[example.key] for example in validation},
        {example.key for example in validation},
    )
    open_examples = [example for example in examples if groups.of[example.key] not in closed]
    split = TrainingSplit(
        train=[example for example in open_examples if example.key not in groups.repeats],
        validation=validation,
        held_out=[
            example
            for example in examples
            if groups.of[example.key] in closed
            and not (example.source or example.key in groups.repeats or example.key in chosen)
        ],
        thinned=[
            example for example in examples if example.key in groups.repeats and example.key not in chosen
        ],
        groups=groups,
    )
    for present, (what, verdict, _) in _CLASS_ADVICE.items():
        for part in (split.train, split.validation):
            if not any(example.present == present and not example.source for example in part):
                raise MwdError(
                    f"The pictures {what} cannot be shared between training and validation without splitting a "
                    f"recording. Mark some from other videos or dives as {verdict}."
                )
    return split


def holding_out(split: TrainingSplit, *, share: float, seed: int) -> TrainingSplit:
    """With some more of the training pictures held out, to choose a threshold on."""
    train, aside = partition(split.train, split.groups, (1 - share, share), seed)
    held_out = [*split.held_out, *(example for example in aside if not example.source)]
    if (
        not any(example.present for example in held_out)
        or len({e.present for e in train if not e.source}) < 2
    ):
        raise MwdError(
            "A recall target needs pictures with the animal from a third video or dive. Mark some as present."
        )
    return replace(split, train=train, held_out=held_out)


def require_enough(examples: Sequence[Example], groups: Groups | None = None) -> None:
    """Raises an error that says what to label next."""
    wanted = []
    for present, (what, verdict, hint) in _CLASS_ADVICE.items():
        alike = [example for example in examples if example.present == present and not example.source]
        if len(alike) < FEWEST_OF_A_CLASS:
            more = plural(FEWEST_OF_A_CLASS - len(alike), "more picture")
            wanted.append(
                f"Mark at least {more} {what} as {verdict} (distinct ones so far: {len(alike)}). {hint}"
            )
        elif groups and len({groups.of[example.key] for example in alike}) < 2:
            wanted.append(f"All pictures {what} are from one recording. Mark some from another as {verdict}.")
    if wanted:
        raise MwdError(" ".join(["Too few labels to train on.", *wanted]))
