"""The parts that need no backbone, on synthetic pictures."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.identity import Catalogue, Photo, sharpest
from fiftyone_mwd.identity.copies import copies_among, fingerprint
from fiftyone_mwd.identity.geometry import agreement
from fiftyone_mwd.identity.index import KeypointIndex
from fiftyone_mwd.identity.keypoints import Keypoints
from fiftyone_mwd.identity.paper import hog
from fiftyone_mwd.media.stills import shrunk
from tests.identity.synthetic_animals import scene

seeded = settings(derandomize=True, deadline=None, max_examples=15, database=None)


def grey(picture):
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def test_hog_has_the_papers_5940_values():
    assert hog(grey(scene(0))).shape == (5940,)


def test_surf_without_support_offers_akaze(monkeypatch, tmp_path):
    monkeypatch.delattr(cv2, "xfeatures2d", raising=False)
    with pytest.raises(MwdError, match=r"no SURF.*akaze"):
        Catalogue([], method="surf", cache=tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"method": "best"}, "'best'.*fused, hog"), ({"acceptance": 8}, "acceptance.*not 8")],
)
def test_bad_options_are_named(options, message, tmp_path):
    with pytest.raises(MwdError, match=message):
        Catalogue([], cache=tmp_path, **options)


@pytest.mark.parametrize(
    "region", [(10, 20, 300, 200), (0.2, 0.2, 0, 0.5), (1.1, 0, 0.5, 0.5), (0, 0, np.nan, 1), (0, 1)]
)
def test_a_region_outside_the_photo_is_refused(region):
    with pytest.raises(MwdError, match=r"not a part of a\.jpg"):
        Photo("a", Path("a.jpg"), region=region)


def test_an_overhanging_region_is_trimmed():
    assert Photo("a", Path("a.jpg"), region=(-0.25, 0.5, 0.75, 0.75)).region == (0, 0.5, 0.5, 0.5)


@seeded
@given(st.integers(160, 640), st.integers(40, 95), st.integers(0, 3))
def test_a_resized_resaved_or_turned_copy_is_recognised(side, quality, quarter_turns):
    original = grey(scene(0))
    encoded = cv2.imencode(
        ".jpg", np.rot90(shrunk(original, side), quarter_turns), [cv2.IMWRITE_JPEG_QUALITY, quality]
    )
    copy = fingerprint(cv2.imdecode(encoded[1], cv2.IMREAD_GRAYSCALE))
    others = np.array([fingerprint(original), fingerprint(grey(scene(1)))])
    assert copies_among(others, copy).tolist() == [True, False]


def test_a_small_animal_moving_before_a_fixed_camera_is_no_copy():
    before, after = (fingerprint(grey(scene(0, scale=0.1, centre=(x, 420)))) for x in (100, 500))
    assert not copies_among(before[None], after)[0]


@seeded
@given(st.integers(0, 1000), st.sampled_from([40, 1000]))
def test_the_index_finds_a_keypoint_only_in_allowed_photos(seed, first):
    random = np.random.default_rng(seed)
    photos = [
        random.integers(0, 120, (count, 128), np.uint8) for count in (first, 0, 200, random.integers(9))
    ]
    index = KeypointIndex(photos)
    found = index.nearest(photos[2], np.ones(4, bool), count=3, lists=2)
    assert (found.photos[:, 0] == 2).all()
    assert found.keypoints[:, 0].tolist() == list(range(200))
    assert 2 not in index.nearest(photos[2], np.arange(4) != 2, count=3, lists=2).photos


@seeded
@given(st.floats(0, 6.3), st.floats(0.5, 2))
def test_geometry_recovers_the_map_among_false_matches(angle, scale):
    random = np.random.default_rng(0)
    linear = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    points, frames = random.uniform(0, 100, (80, 2)), np.tile(6 * np.eye(2), (80, 1, 1))
    unused = np.zeros((80, 128), np.uint8)
    sides = Keypoints(points, frames, unused), Keypoints(points @ linear.T + 300, linear @ frames, unused)
    mine, shuffled = np.arange(80), random.permutation(80)
    half_true = agreement(*sides, mine, np.where(mine < 40, mine, shuffled), np.ones(80))
    assert np.allclose(half_true.linear, linear, atol=0.1 * scale)
    assert half_true.support > 3 * agreement(*sides, mine, shuffled, np.ones(80)).support


def test_the_sharpest_frame_is_judged_within_its_region():
    sharp = scene(0)
    soft = cv2.GaussianBlur(sharp, (0, 0), 2)
    noisy = (soft + np.random.default_rng(0).normal(0, 6, soft.shape)).clip(0, 255).astype(np.uint8)
    assert sharpest((frame, None) for frame in (soft, sharp, noisy)) == 1
    left = (0, 0, 0.5, 1)
    assert sharpest([(np.hstack([soft, sharp]), left), (np.hstack([sharp, soft]), left)]) == 1
    with pytest.raises(MwdError, match="no frames"):
        sharpest([])
