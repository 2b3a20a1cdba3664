from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from fiftyone_mwd.model.encoder import COMPONENTS, Descriptions
from fiftyone_mwd.progress import silent
from fiftyone_mwd.training import quick
from fiftyone_mwd.training.blurring import groups_within, outline_of
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.training.splits import Groups

QUARTERS = np.array([[0, 1], [2, 3]], np.int16).repeat(2, 0).repeat(2, 1)
TOP_LEFT = (outline_of((0, 0, 0.5, 0.5)),)


def test_an_outline_picks_its_groups_however_small_it_is():
    assert groups_within(TOP_LEFT, QUARTERS, 4).tolist() == [True, False, False, False]
    assert groups_within([outline_of((0.8, 0.8, 0.01, 0.01))], QUARTERS, 4).tolist() == [False] * 3 + [True]


def test_a_few_blurred_negatives_turn_the_head_from_a_shared_rope_to_the_animal():
    """Synthetic descriptions: a faint animal in the first group, and a plain rope in the last."""
    random = np.random.default_rng(0)

    def pictures(count, *, animal, rope):
        centres = random.normal(0, 2, (count, 4, COMPONENTS))
        centres[:, 0, 0] += 25 * animal
        centres[:, 3, 1] += 100 * rope
        return Descriptions(centres.astype(np.int8), np.tile(QUARTERS, (count, 1, 1)))

    answers = [Example(str(n), Path(), n < 10) for n in range(40)]
    negatives = [Example(f"{n}~", Path(), source=str(n), animals=TOP_LEFT) for n in range(10)]
    parts = [(10, True, True), (30, False, False), (10, False, True)]
    described = Descriptions.joined(pictures(n, animal=animal, rope=rope) for n, animal, rope in parts)
    describer = SimpleNamespace(describe=lambda examples, report: described[: len(examples)])
    groups = Groups({e.key: int(e.source or e.key) for e in answers + negatives}, frozenset())

    def animal_beats_rope(examples):
        head = quick.fit(examples, groups, [], quick.QuickSettings(), describer, seed=0, report=silent).head
        lone_animals, lone_ropes = (
            pictures(50, animal=True, rope=False),
            pictures(50, animal=False, rope=True),
        )
        return np.mean(head.probabilities(lone_animals) > head.probabilities(lone_ropes))

    assert animal_beats_rope(answers) == 0
    assert animal_beats_rope(answers + [replace(one, animals=()) for one in negatives]) < 0.5
    assert animal_beats_rope(answers + negatives) == 1
