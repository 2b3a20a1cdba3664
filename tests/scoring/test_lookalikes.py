"""Searching a synthetic index, whose groups are noise but for the things that we plant."""

from types import SimpleNamespace

import numpy as np
import pytest

from fiftyone_mwd.media.content import frame_of
from fiftyone_mwd.model.encoder import COMPONENTS, Descriptions
from fiftyone_mwd.scoring.index import Index
from fiftyone_mwd.scoring.lookalikes import find_lookalikes, patches_in
from fiftyone_mwd.scoring.records import FileScores

GRID = (4, 8)
THING = np.random.default_rng(1).normal(0, 25, COMPONENTS)
FIRST_PATCH = patches_in((0, 0, 1 / 8, 1 / 4), GRID)


def described(count, shown=(), *, group=0, blur=5, seed=0):
    random = np.random.default_rng(seed)
    centres = random.normal(0, 20, (count, 32, COMPONENTS))
    centres[list(shown), group] = THING + random.normal(0, blur, (len(shown), COMPONENTS))
    members = np.tile(np.arange(32, dtype=np.int16).reshape(GRID), (count, 1, 1))
    return Descriptions(centres.clip(-127, 127).astype(np.int8), members)


@pytest.fixture
def index(tmp_path):
    return Index(tmp_path, SimpleNamespace(id="synthetic", grid=GRID))


def add_video(index, key, frames, every=10):
    seconds = (np.arange(len(frames)) * every / 30).round(6)
    index.add([FileScores(key, "done", seconds=seconds, described=frames)], [key], every)


def search(index, videos, pictures=(), **options):
    example = described(1, [0], seed=99)
    return find_lookalikes(index, example, FIRST_PATCH, videos=videos, pictures=pictures, count=10, **options)


def test_a_long_sighting_is_one_moment_and_leaves_room_for_fainter_ones(index):
    add_video(index, "long", described(1200, [*range(600), 1100], seed=1))
    add_video(index, "brief", described(90, [45], group=11, blur=15, seed=2))
    add_video(index, "water", described(90, seed=3))
    index.add_pictures(["blank", "still"], described(2, [1], blur=15, seed=4))
    hits, searched = search(index, ["long", "brief", "water", "unscored"], ["blank", "still"])
    found = {hit.key: hit for hit in hits[:4]}
    (long_one,) = found.keys() - {"long@366.666667", "brief@15.000000", "still"}
    assert frame_of(long_one)[0] == "long" and frame_of(long_one)[1] < 200
    assert found["brief@15.000000"].region == (3 / 8, 1 / 4, 1 / 8, 1 / 4)
    assert min(hit.likeness for hit in hits[:4]) > 2 * max(hit.likeness for hit in hits[4:])
    assert searched == 5


def test_a_video_of_many_visits_does_not_come_before_all_others(index):
    add_video(index, "busy", described(900, range(0, 900, 30), seed=1))
    add_video(index, "other", described(30, [3], blur=15, seed=2))
    assert "other@1.000000" in [hit.key for hit in search(index, ["busy", "other"]).hits[:5]]


def test_the_examples_own_moment_is_left_out_and_its_return_is_not(index):
    add_video(index, "dive", described(300, [*range(30), 240]))
    hits, _ = search(index, ["dive"], own_key="dive@2.000000")
    assert hits[0].key == "dive@80.000000" and all(frame_of(hit.key)[1] > 10 for hit in hits)


def test_seabed_in_the_box_does_not_outweigh_the_animal(index):
    camera, seabed = described(120, [0], seed=1), described(1, seed=5).centres[0, 1:4]
    camera.centres[:, 1:4] = seabed
    add_video(index, "camera", camera)
    for number in range(8):
        add_video(index, f"other{number}", described(30, [3] * (number == 0), blur=15, seed=10 + number))
    loose, videos = patches_in((0, 0, 1 / 2, 1 / 4), GRID), sorted(index.video_keys())
    hits, _ = find_lookalikes(
        index, camera[[0]], loose, videos=videos, pictures=[], count=10, own_key="camera@0.000000"
    )
    assert hits[0].key == "other0@1.000000" and hits[0].likeness > 2 * hits[1].likeness


def test_the_fullest_stride_is_searched_and_a_damaged_file_counts_as_missing(index):
    add_video(index, "twice", described(10, seed=1), every=30)
    add_video(index, "twice", described(60, [7], seed=2), every=5)
    add_video(index, "cut", described(30, [3]))
    (file,) = (index.folder / "videos" / "cut").iterdir()
    file.write_bytes(file.read_bytes()[:-5000])
    hits, searched = search(index, ["twice", "cut"])
    assert (hits[0].key, searched) == ("twice@1.166667", 1)
    assert search(index, ["cut"]) == ([], 0)
