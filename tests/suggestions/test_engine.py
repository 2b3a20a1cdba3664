import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import normalize

from fiftyone_mwd.suggestions.crops import best_frames, crop_corners, cropped, overlap
from fiftyone_mwd.suggestions.grouping import LARGEST_GROUP, LEAST_LIKENESS, groups_of
from fiftyone_mwd.suggestions.prompts import Names, Prompts, phrases_for
from fiftyone_mwd.suggestions.ranking import Said, rank

AXES = np.eye(16, dtype=np.float32)
PROMPTS = Prompts(species=AXES[:2], unlisted=AXES[2:3], scenes=AXES[3:4])
FIRST, SECOND, NONE = range(3)
seeds = st.integers(0, 2**16)


def like(prompt, look, count=1, seed=0):
    """Crops that fit one prompt a little, as real ones do, and resemble all others with that look."""
    noise = np.random.default_rng(seed).normal(0, 0.002, (count, len(AXES)))
    return list(normalize(0.04 * AXES[prompt] + AXES[8 + look] + noise))


def suggested(vectors, said=None, examples=()):
    return rank(vectors, PROMPTS, said, examples).confidences.argmax(1).tolist()


@given(seeds, st.integers(1, 900), st.integers(1, 900))
def test_a_crop_holds_the_peak_and_lies_in_the_picture(seed, width, height):
    heatmap = (np.random.default_rng(seed).random((7, 9)) ** 8 * 254).astype(np.uint8)
    row, column = seed % 7, seed % 9
    heatmap[row, column] = 255
    left, top, right, bottom = corners = crop_corners(heatmap, (width, height))
    assert 0 <= left <= (column + 0.5) / 9 <= right <= 1 + 1e-9
    assert 0 <= top <= (row + 0.5) / 7 <= bottom <= 1 + 1e-9
    assert cropped(np.zeros((height, width, 3), np.uint8), corners).size
    assert overlap(corners, corners) == pytest.approx(1)


def test_a_crop_is_a_square_on_the_best_seen_animal_at_full_resolution():
    heatmap = np.zeros((20, 40), np.uint8)
    heatmap[1, 1] = heatmap[10:14, 24:32] = 255
    picture = np.zeros((2000, 4000, 3), np.uint8)
    picture[1000:1400, 2400:3200] = 1
    crop = cropped(picture, crop_corners(heatmap, (4000, 2000)))
    assert crop.sum() == picture.sum() and crop.shape[:2] == pytest.approx((880, 880), abs=2)


def test_a_cold_heatmap_leaves_the_whole_picture():
    assert crop_corners(np.zeros((4, 4), np.uint8), (400, 300)) == (0, 0, 1, 1)


def test_further_frames_are_the_likeliest_that_are_near_the_best_but_not_beside_it():
    scores = {10.0: 0.9, 10.3: 0.89, 11.0: 0.6, 12.0: 0.8, 12.3: 0.79, 8.0: 0.7, 40.0: 0.88}
    assert best_frames(scores, 10.0) == [10.0, 12.0, 8.0]


def test_phrases_hold_both_names():
    phrases = phrases_for(Names("green_turtle {0}", "Chelonia mydas"))
    assert all("green turtle {0}" in phrase for phrase in phrases) and "Chelonia mydas" in phrases[-1]


def test_unlisted_animals_and_scenes_are_none_of_these():
    vectors = [*like(0, 0), *like(1, 1), *like(2, 2), *like(3, 3)]
    assert suggested(vectors) == [FIRST, SECOND, NONE, NONE]
    assert rank(vectors, PROMPTS).confidences.sum(1) == pytest.approx(1)


def test_a_tie_goes_to_the_listed_species():
    assert suggested(normalize([0.04 * AXES[0] + 0.04 * AXES[3] + AXES[8]])) == [FIRST]


def test_a_near_tie_goes_with_its_lookalikes():
    doubtful = normalize([0.04 * AXES[0] + 0.03 * AXES[1] + AXES[8]])[0]
    assert suggested([doubtful]) == [FIRST]
    assert suggested([doubtful, *like(1, 0, 3), *like(0, 1, 3)])[0] == SECOND


@pytest.mark.parametrize(
    ("prompt", "said", "expected"),
    [
        (0, Said("present", (None, True)), SECOND),
        (0, Said("empty", (False, False)), NONE),
        (0, Said("present", (False, False)), NONE),
        (0, Said("present", (None, None)), FIRST),
        (0, Said("unusable", (False, False)), FIRST),
        (1, Said("empty", (False, None)), SECOND),  # it was listed later, so nobody was asked about it
    ],
)
def test_answers_sway_their_lookalikes_and_no_others(prompt, said, expected):
    examples = [(vector, said) for vector in like(prompt, 0, 4, seed=1)]
    assert suggested([*like(prompt, 0), *like(prompt, 1)], examples=examples) == [expected, prompt]


def test_what_is_settled_does_not_echo_its_answer_and_joins_no_group():
    said = [Said("present", (False, True))] * 3 + [Said()] * 2
    ranking = rank(like(0, 0, 5), PROMPTS, said)
    assert ranking.confidences.argmax(1).tolist() == [FIRST] * 3 + [SECOND] * 2
    assert [rows.tolist() for rows in ranking.groups] == [[3, 4]] and ranking.examples == 3
    assert rank(like(0, 0, 3), PROMPTS, said[:3]).groups == []


@given(seeds, st.integers(1, 150))
def test_every_two_of_a_group_are_alike(seed, count):
    random = np.random.default_rng(seed)
    vectors = normalize(AXES[random.integers(2, size=count)] + random.normal(0, seed % 5 / 40, (count, 16)))
    choices = random.integers(2, size=count)
    groups = groups_of(vectors, choices)
    assert sum(map(len, groups)) == len({row for rows in groups for row in rows})
    for rows in groups:
        assert 2 <= len(rows) <= LARGEST_GROUP and len(set(choices[rows])) == 1
        assert (vectors[rows] @ vectors[rows].T).min() >= LEAST_LIKENESS - 1e-6
