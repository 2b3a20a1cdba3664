"""Splitting examples so that nothing leaks: recordings, near-duplicates and blurred copies stay together."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.training.likeness import near_duplicates, near_identical
from fiftyone_mwd.training.species_needs import FEWEST_OF_A_CLASS as FEWEST_OF_A_CLASS
from fiftyone_mwd.training.species_needs import lacking_sentence, teachable_species, what_species_lack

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
    has_both_verdicts: bool = True
    """On both sides. If not, it can teach species only."""

    @property
    def species_lack(self) -> dict[str, str]:
        return what_species_lack([*self.train, *self.validation, *self.held_out], self.train)

    @property
    def species(self) -> list[str]:
        """Those that it can teach."""
        return [name for name, lack in self.species_lack.items() if not lack]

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
            and (one.present, set(one.species)) == (other.present, set(other.species))
            and near_identical(thumbnails[earlier], thumbnails[later])
        ):
            repeats.add(other.key)
    return Groups(
        {example.key: int(joined[index]) for index, example in enumerate(examples)}, frozenset(repeats)
    )


def partition(
    examples: Sequence[Example], groups: Groups, shares: Sequence[float], seed: int
) -> list[list[Example]]:
    """Deals whole groups into parts, each with about its share of either class and of each species."""
    names = sorted({label.species for example in examples for label in example.species if label.is_present})
    column_of = {name: at for at, name in enumerate([False, True, None, *names])}
    counts: dict[int, NDArray[np.float64]] = {}
    for example in sorted(examples, key=lambda example: example.key):
        counted = not example.source and example.key not in groups.repeats
        classes = [example.present, *(label.species for label in example.species if label.is_present)]
        of_group = counts.setdefault(groups.of[example.key], np.zeros(len(column_of)))
        of_group[[column_of[one] for one in classes]] += counted
    totals = np.maximum(np.sum(list(counts.values()), 0), 1)
    wanted = np.outer(shares, totals)
    held, part_of = np.zeros_like(wanted), {}
    shuffled = np.random.default_rng(seed).permutation(list(counts)).tolist()
    for group in sorted(shuffled, key=lambda group: -(counts[group] / totals).max()):
        # A part that lacks a class altogether comes first, the largest of them before the others.
        is_new = (held == 0) & (counts[group] > 0)
        supplies = is_new[:, :2].sum(1)
        # The first or the bulk of a species goes to the largest part: it must be learnt before it can be validated.
        teaches = (is_new.all(0) | (counts[group] > totals / 2))[3:].any() & (np.array(shares) == max(shares))
        fullness = ((held + counts[group] / 2) / wanted) @ counts[group]
        part_of[group] = int(np.lexsort((fullness, -is_new[:, 3:].sum(1), -supplies, ~teaches))[0])
        held[part_of[group]] += counts[group]
    return [[e for e in examples if part_of[groups.of[e.key]] == part] for part in range(len(shares))]


def split_examples(
    examples: Sequence[Example], groups: Groups, *, share: float, seed: int, fixed: Collection[str] = ()
) -> TrainingSplit:
    """`fixed` names an earlier round's validation set. It is kept as long as it has both classes.

    Validation is drawn from the survey's own pictures, and from included ones only if its own are too few.
    It is drawn anew if that lets another species be learnt.
    """
    split = _split_for_all(examples, groups, share, seed, frozenset(fixed))
    if fixed and any(split.species_lack.values()):
        with suppress(MwdError):
            afresh = _split_for_all(examples, groups, share, seed, frozenset())
            if (
                set(afresh.species) > set(split.species)
                and afresh.has_both_verdicts >= split.has_both_verdicts
            ):
                return afresh
    return split


def _split_for_all(
    examples: Sequence[Example], groups: Groups, share: float, seed: int, fixed: frozenset[str]
) -> TrainingSplit:
    own, included = ([e for e in examples if bool(e.included_from) == wanted] for wanted in (False, True))
    try:
        return _split_for_verdicts(examples, own, groups, share, seed, fixed)
    except MwdError as too_few_own:
        with suppress(MwdError):
            return _split_for_verdicts(examples, included, groups, share, seed, frozenset())
        kept = [example for example in own if example.key in fixed]
        real = _distinct(own, groups)
        drawn = partition(real, groups, (1 - share, share), seed)[1] if real and not kept else kept
        for validation in (drawn, []):
            if (split := _split(examples, validation, groups)).species:
                return replace(split, has_both_verdicts=False)
        raise MwdError(f"{too_few_own} {lacking_sentence(split.species_lack)}".strip()) from None


def _split_for_verdicts(
    examples: Sequence[Example],
    eligible: Sequence[Example],
    groups: Groups,
    share: float,
    seed: int,
    fixed: frozenset[str],
) -> TrainingSplit:
    def lacking(split: TrainingSplit) -> list[bool]:
        parts = (split.train, split.validation)
        sides = [{example.present for example in part if not example.source} for part in parts]
        return [present for present in _CLASS_ADVICE if any(present not in side for side in sides)]

    real = _distinct(eligible, groups)
    if shortage := _shortage_of_verdicts(real, groups):
        raise MwdError(shortage)
    validation = [example for example in eligible if example.key in fixed]
    if not {True, False} <= {example.present for example in validation}:
        validation = partition(real, groups, (1 - share, share), seed)[1]
        if lacking(_split(examples, validation, groups)):  # the species may have drawn a class to one side
            plain = [replace(example, species=()) for example in real]
            keys = {example.key for example in partition(plain, groups, (1 - share, share), seed)[1]}
            validation = [example for example in real if example.key in keys]
    split = _split(examples, validation, groups)
    for present in lacking(split):
        what, verdict, _ = _CLASS_ADVICE[present]
        raise MwdError(
            f"The pictures {what} cannot be shared between training and validation without splitting a "
            f"recording. Mark some from other videos or dives as {verdict}."
        )
    return split


def _distinct(examples: Sequence[Example], groups: Groups) -> list[Example]:
    return [example for example in examples if not example.source and example.key not in groups.repeats]


def _split(examples: Sequence[Example], validation: list[Example], groups: Groups) -> TrainingSplit:
    closed, chosen = (
        {groups.of[example.key] for example in validation},
        {example.key for example in validation},
    )
    open_examples = [example for example in examples if groups.of[example.key] not in closed]
    return TrainingSplit(
        train=[example for example in open_examples if example.key not in groups.repeats],
        validation=validation,
        held_out=[
            example
            for example in _distinct(examples, groups)
            if groups.of[example.key] in closed and example.key not in chosen
        ],
        thinned=[
            example for example in examples if example.key in groups.repeats and example.key not in chosen
        ],
        groups=groups,
    )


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


def require_enough(examples: Sequence[Example]) -> None:
    """Raises an error that says what to label next, unless "any animal" or some species can be learnt."""
    if (shortage := _shortage_of_verdicts(examples)) and not teachable_species(examples, examples):
        raise MwdError(f"{shortage} {lacking_sentence(what_species_lack(examples, examples))}".strip())


def _shortage_of_verdicts(examples: Sequence[Example], groups: Groups | None = None) -> str:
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
    return " ".join(["Too few labels to train on.", *wanted]) if wanted else ""
