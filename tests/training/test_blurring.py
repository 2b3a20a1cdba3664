from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.training.blurring import blur_out, decoy_outlines, outline_of, propose_outlines
from fiftyone_mwd.training.examples import Example, with_decoys
from tests.support import footage

boxes = st.tuples(st.floats(0, 0.6), st.floats(0, 0.6), st.floats(0.03, 0.4), st.floats(0.03, 0.4))


def bounds(outline):
    return *np.min(outline, 0), *np.max(outline, 0)


@given(st.lists(boxes, min_size=1, max_size=3))
def test_nothing_of_what_was_inside_remains_and_the_rest_is_untouched(regions):
    water = footage.scene(size=(640, 360))
    with_animals, near = water.copy(), np.zeros(water.shape[:2], bool)
    for x, y, width, height in regions:
        left, top, right, bottom = (
            round(x * 640),
            round(y * 360),
            round((x + width) * 640),
            round((y + height) * 360),
        )
        with_animals[top:bottom, left:right] = (255, 0, 0)
        near[max(0, top - 30) : bottom + 30, max(0, left - 30) : right + 30] = True
    outlines = [outline_of(region) for region in regions]
    blurred = blur_out(with_animals, outlines)
    assert np.array_equal(blurred, blur_out(water, outlines))
    assert np.array_equal(blurred[~near], water[~near])


def test_the_edge_is_feathered():
    stripes = np.zeros((200, 400, 3), np.uint8)
    stripes[::2] = 200
    contrast = blur_out(stripes, [outline_of((0.5, 0, 0.5, 1))])[50:150, :, 0].std(0)
    assert contrast[150] == 100 and contrast[200:].max() < 2
    assert ((contrast > 10) & (contrast < 90)).sum() >= 5


@given(st.lists(boxes, min_size=1, max_size=3), st.integers(0, 99))
def test_a_decoy_never_touches_an_animal(regions, seed):
    outlines = [outline_of(region) for region in regions]
    for left, top, right, bottom in map(bounds, decoy_outlines(outlines, seed)):
        assert all(right < a or left > c or bottom < b or top > d for a, b, c, d in map(bounds, outlines))


def test_each_negative_brings_a_positive_with_an_equal_blur():
    animal = outline_of((0.1, 0.1, 0.2, 0.3))
    source, negative = (
        Example("a", Path("a.jpg"), True),
        Example("a~1", Path("n.jpg"), source="a", animals=(animal,)),
    )
    decoy = with_decoys([source, negative])[2]
    assert (decoy.present, decoy.source, decoy.path) == (True, "a", source.path)
    assert np.ptp(decoy.blur[0], axis=0) == pytest.approx((0.2, 0.3), abs=1e-4)


def test_two_weak_spots_give_two_proposals_and_a_blank_map_none():
    heatmap = np.zeros((16, 16), np.uint8)
    assert propose_outlines(heatmap) == []
    heatmap[3, 3], heatmap[12, 11] = 20, 14
    centres = sorted(np.add(bounds(o)[:2], bounds(o)[2:]).tolist() for o in propose_outlines(heatmap))
    assert np.array(centres) / 2 == pytest.approx(np.array([[3.5, 3.5], [11.5, 12.5]]) / 16, abs=0.02)


@pytest.mark.parametrize(
    "region", [(10, 20, 100, 100), [(0, 0), (1, 1)], (0.2, 0.2, 0, 0.1), "box", (0, 0, float("nan"), 1)]
)
def test_a_bad_region_is_refused(region):
    with pytest.raises(MwdError, match="region"):
        outline_of(region)
