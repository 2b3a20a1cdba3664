from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.progress import silent
from fiftyone_mwd.training.examples import Example
from fiftyone_mwd.training.likeness import thumbnails_of
from fiftyone_mwd.training.recipes import threshold_on
from fiftyone_mwd.training.splits import find_groups, partition, split_examples
from tests.support import footage


def unlike(examples):
    return np.random.default_rng(0).integers(256, size=(len(examples), 32, 32, 3), dtype=np.uint8)


def survey_of(seed, count=60):
    random = np.random.default_rng(seed)
    examples = [
        Example(f"p{seed}-{i}", Path(), i % 2 == 0, f"dive {random.integers(12)}" if i % 5 else None)
        for i in range(count)
    ]
    return examples + [Example(f"{e.key}~", Path(), source=e.key) for e in examples[:20] if e.present]


@given(st.integers(0, 1000))
def test_no_recording_or_negative_crosses_the_split_and_validation_stays_fixed(seed):
    examples = survey_of(seed)
    first = split_examples(examples, find_groups(examples, unlike(examples)), share=0.2, seed=seed)
    more = examples + survey_of(seed + 1)
    fixed = {example.key for example in first.validation}
    second = split_examples(more, find_groups(more, unlike(more)), share=0.2, seed=seed + 1, fixed=fixed)
    assert second.validation == first.validation and 6 <= len(fixed) <= 20
    for split in (first, second):
        aside = split.validation + split.held_out
        assert {e.recording for e in aside if e.recording}.isdisjoint(e.recording for e in split.train)
        assert {e.source for e in split.train if e.source} <= {e.key for e in split.train}
        assert not any(example.source for example in aside)


@given(st.integers(0, 1000), st.integers(2, 5))
def test_every_fold_has_both_classes(seed, folds):
    examples = survey_of(seed)
    parts = partition(examples, find_groups(examples, unlike(examples)), [1 / folds] * folds, seed)
    assert sum(map(len, parts)) == len(examples)
    assert all({example.present for example in part} == {True, False} for part in parts)


def test_resaved_copies_group_and_only_identical_ones_of_one_label_are_thinned(tmp_path):
    original = Image.fromarray(footage.scene((0.3, 0.3), size=(640, 480)))
    tiny_animal = np.array(original)
    tiny_animal[300:312, 400:416] += 40
    pictures = {
        "a": original,
        "b next frame": Image.fromarray(np.array(original) + 1),
        "b resized": original.resize((400, 300)),
        "c tiny animal": Image.fromarray(tiny_animal),
        "d other label": original,
        "e other water": Image.fromarray(footage.scene(seed=5)),
        "f other water": Image.fromarray(footage.scene(seed=6)),
    }
    for key, picture in pictures.items():
        picture.save(tmp_path / f"{key}.jpg", quality=90)
    examples = [Example(key, tmp_path / f"{key}.jpg", "other" not in key) for key in pictures]
    groups = find_groups(examples, thumbnails_of(examples, tmp_path / "cache", silent))
    assert [groups.of[key] == groups.of["a"] for key in pictures] == [True] * 5 + [False] * 2
    assert groups.of["e other water"] != groups.of["f other water"]
    assert groups.repeats == {"b next frame"}


@pytest.mark.parametrize(
    ("labels", "recording", "advice"),
    [
        ([True] * 9, None, "5 more pictures without it as empty"),
        ([True] * 3 + [False] * 9, None, "2 more pictures with the animal as present"),
        ([True, False] * 9, "one dive", "from one recording"),
    ],
)
def test_too_few_labels_says_what_to_label_next(labels, recording, advice):
    examples = [Example(str(index), Path(), present, recording) for index, present in enumerate(labels)]
    with pytest.raises(MwdError, match=advice):
        split_examples(examples, find_groups(examples, unlike(examples)), share=0.2, seed=0)


@given(st.integers(0, 1000), st.sampled_from([0, 4, 60]))
def test_included_pictures_validate_only_while_the_surveys_own_are_too_few(seed, own_count):
    included = [replace(example, included_from="last") for example in survey_of(seed + 1)]
    examples = survey_of(seed, own_count) + included
    split = split_examples(examples, find_groups(examples, unlike(examples)), share=0.2, seed=seed)
    assert {example.included_from for example in split.validation} == {None if own_count == 60 else "last"}
    assert {e.recording for e in split.validation if e.recording}.isdisjoint(e.recording for e in split.train)


@pytest.mark.parametrize(
    ("own_count", "own", "included", "expected"),
    [(3, 0.4, 0.2, 0.1), (3, 0.2, 0.4, 0.1), (40, 0.4, 0.2, 0.2)],
)
def test_included_pictures_can_lower_the_threshold_but_never_raise_it(own_count, own, included, expected):
    examples = [
        Example(str(n), Path(), True, included_from=None if n < own_count else "last") for n in range(300)
    ]
    scores = {example.key: included if example.included_from else own for example in examples}
    assert threshold_on(examples, scores, 0.97) == pytest.approx(expected, abs=1e-3)
