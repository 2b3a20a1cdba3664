"""The whole engine, on synthetic animals."""

import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from fiftyone_mwd.errors import MwdError, UnreadableMedia
from fiftyone_mwd.identity import (
    Catalogue,
    Identification,
    Photo,
    Unreadable,
    calibration,
    crop_matching,
    hog_picture,
    match_picture,
    self_matching,
    subject,
)
from fiftyone_mwd.media.stills import read_still, shrunk
from tests.identity.synthetic_animals import SIZE, photo_of, placement, saved, scene

SECOND_POSE = {"direction": 70, "centre": (280, 260), "scale": 0.9}
QUERY_POSE = {"direction": 205, "centre": (400, 220), "scale": 1.1}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("synthetic")


@pytest.fixture(scope="module")
def cache(folder):
    return folder / "cache"


@pytest.fixture(scope="module")
def photos(folder):
    """Four animals on one day, and two of them again on the next."""
    return [photo_of(animal, folder) for animal in range(4)] + [
        photo_of(animal, folder, day=2, **SECOND_POSE) for animal in range(2)
    ]


@pytest.fixture(scope="module")
def catalogue(photos, cache):
    return Catalogue(photos, cache=cache)


@pytest.fixture(scope="module")
def query(folder):
    return photo_of(2, folder, day=3, **QUERY_POSE)


@pytest.fixture(scope="module")
def answer(catalogue, query):
    return catalogue.identify(query)


@pytest.fixture
def files_read(monkeypatch):
    paths = []

    def recording(path, **options):
        paths.append(path)
        return read_still(path, **options)

    monkeypatch.setattr(subject, "read_still", recording)
    return paths


def test_names_a_turned_and_moved_animal(answer):
    scores = [candidate.score for candidate in answer.candidates]
    assert (answer.decision, answer.candidates[0].individual) == ("match", "animal 2")
    assert answer.ratio < 0.5
    assert scores == sorted(scores, reverse=True)
    assert len({candidate.individual for candidate in answer.candidates}) == len(scores) == 4


def test_finds_the_animal_and_its_axis(answer):
    x, y, width, height = answer.region
    assert np.allclose([x + width / 2, y + height / 2], np.divide(QUERY_POSE["centre"], SIZE), atol=0.1)
    assert 0.2 < width * height < 0.65
    assert answer.direction == pytest.approx(QUERY_POSE["direction"] % 180, abs=20)


def test_evidence_joins_the_same_spots_of_the_whole_photos(answer):
    evidence = answer.candidates[0].evidence
    on_body = [
        cv2.transform(np.multiply(points, SIZE)[None], cv2.invertAffineTransform(placement(**pose)))[0]
        for points, pose in ((evidence.query_points, QUERY_POSE), (evidence.candidate_points, {}))
    ]
    assert len(evidence.query_points) >= 10
    assert np.median(np.linalg.norm(on_body[0] - on_body[1], axis=1)) < 3


@pytest.mark.parametrize("size", [1, 2, 6])
def test_even_a_tiny_catalogue_tells_known_from_stranger(photos, folder, cache, size):
    catalogue = Catalogue(photos[:size], cache=cache)
    assert catalogue.identify(photos[4]).decision == "match"
    assert catalogue.identify(photo_of(99, folder, direction=30)).decision != "match"
    assert catalogue.calibration.stranger_trials == 0


def test_a_photo_never_meets_itself_and_a_copy_only_outside_a_test(catalogue, photos, tmp_path):
    copy = saved(shrunk(read_still(photos[3].path), 300), tmp_path / "smaller.jpg")
    for answer in (catalogue.identify(photos[3]), catalogue.identify(copy, copies=False)):
        assert answer.decision != "match"
        assert "animal 3" not in [candidate.individual for candidate in answer.candidates]
    for query in (copy, replace(photos[3], path=Path(shutil.copy(photos[3].path, tmp_path)))):
        answer = catalogue.identify(query)
        assert (answer.decision, answer.candidates[0].individual) == ("match", "animal 3")


def test_with_only_itself_to_compare_there_is_no_candidate(photos, cache):
    answer = Catalogue(photos[:1], cache=cache).identify(photos[0])
    assert (answer.decision, answer.candidates) == ("unsure", ())


def test_a_region_picks_one_of_two_animals(catalogue, tmp_path):
    pair = saved(np.hstack([scene(1, direction=10), scene(3, direction=100)]), tmp_path / "pair.jpg")
    for region, name in (((0.1, 0.1, 0.3, 0.8), "animal 1"), ((0.6, 0.1, 0.3, 0.8), "animal 3")):
        answer = catalogue.identify(replace(pair, region=region, direction=280))
        assert (answer.candidates[0].individual, answer.region, answer.direction) == (name, region, 280)


def test_unnamed_photos_are_ranked_but_are_no_candidates(photos, cache):
    unnamed = replace(photos[4], individual=None)
    catalogue = Catalogue([*photos[:4], unnamed], cache=cache)
    ranked = [entry.photo for entry in catalogue.rank_photos(photos[0])]
    assert ranked[0] == unnamed
    assert set(ranked[1:]) == set(photos[1:4])
    assert {candidate.photo for candidate in catalogue.identify(photos[0]).candidates} == set(photos[1:4])


def test_adding_a_photo_describes_only_that_photo(catalogue, photos, cache, tmp_path, files_read):
    added = photo_of(7, tmp_path)
    Catalogue([*photos, added], cache=cache)
    assert files_read == [added.path]


def test_a_damaged_cache_is_made_again(photos, query, answer, cache, tmp_path):
    shutil.copytree(cache, tmp_path / "cache")
    for number, path in enumerate((tmp_path / "cache").glob("*/texture/*")):
        path.write_bytes(path.read_bytes()[: 100 * (number % 2)])
    assert Catalogue(photos, cache=tmp_path / "cache").identify(query) == answer


def test_unreadable_photos_are_named_and_the_rest_go_on(photos, query, cache, tmp_path):
    (tmp_path / "notes.jpg").write_text("not a picture")
    bad = [Photo("notes", tmp_path / "notes.jpg", "x"), Photo("gone", tmp_path / "gone.jpg", "y")]
    reports = []
    catalogue = Catalogue([*bad, *photos], cache=cache, on_progress=reports.append)
    assert [entry.photo for entry in catalogue.unreadable] == bad
    assert any("notes.jpg: not a picture" in (report.note or "") for report in reports)
    results = list(catalogue.identify_all([*bad, query]))
    assert [type(result) for result in results] == [Unreadable, Unreadable, Identification]
    with pytest.raises(UnreadableMedia):
        catalogue.identify(bad[1])
    with pytest.raises(MwdError, match=r"no readable photo with a name.*notes\.jpg"):
        Catalogue(bad, cache=cache).identify(query)


@pytest.mark.parametrize("method", ["fused", "hog", "sift", "orb", "akaze"])
@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (200, 300)])
def test_a_blank_photo_matches_nothing(photos, query, cache, tmp_path, method, shape):
    blank = saved(np.full((*shape, 3), 90, np.uint8), tmp_path / "blank.jpg", individual="blank")
    assert Catalogue(photos, method=method, cache=cache).identify(blank).decision != "match"
    assert Catalogue([blank], method=method, cache=cache).identify(query).decision != "match"


def test_groups_are_proposed_without_names(photos, cache):
    catalogue = Catalogue([replace(photo, individual=None) for photo in photos], cache=cache)
    name_of = {photo.id: photo.individual for photo in photos}
    groups = [[name_of[photo.id] for photo in group] for group in catalogue.propose_groups()]
    assert groups == [["animal 0"] * 2, ["animal 1"] * 2, ["animal 2"], ["animal 3"]]


@pytest.mark.usefixtures("answer")  # fills the cache
def test_a_catalogue_calibrates_on_itself_once(photos, query, cache, tmp_path, monkeypatch):
    monkeypatch.setattr(calibration, "FEWEST_TRIALS", 4)
    monkeypatch.setattr(calibration, "STRANGERS_MATCHED", 0.2)
    monkeypatch.setattr(self_matching, "FEWEST_TRIALS", 4)
    shutil.copytree(cache, tmp_path / "cache")
    stages = []
    first, second = (
        Catalogue(
            photos, cache=tmp_path / "cache", on_progress=lambda progress: stages.append(progress.stage)
        )
        for _ in range(2)
    )
    assert (first.calibration.known_trials, first.calibration.stranger_trials) == (4, 6)
    assert second.calibration == first.calibration
    assert stages.count("Calibrating") == 6
    assert second.identify(query).decision == "match"


def test_a_large_catalogue_is_narrowed_without_losing_the_match(catalogue, query, answer, monkeypatch):
    monkeypatch.setattr(crop_matching, "_SEARCHED", 2)
    best, *others = catalogue.identify(query).candidates
    assert best.individual == "animal 2"
    assert sum(bool(other.evidence.query_points) for other in others) <= 1
    assert sum(bool(other.evidence.query_points) for other in answer.candidates[1:]) == 3


def test_evaluation_keeps_a_day_in_one_fold(catalogue):
    result = catalogue.evaluate()
    assert [trial.known for trial in result.trials] == [True, True, False, False, True, True]
    assert (result.top(1).count, result.named_rightly().count) == (4, 4)
    assert result.called("match", known=False).count == 0


def test_evaluation_splits_by_photo_only_when_told_to(photos, cache):
    same_day = Catalogue(
        [replace(photo, date=photos[0].date) for photo in photos], method="sift", cache=cache
    )
    with pytest.raises(MwdError, match="at least 2 folds when split by occasion"):
        same_day.evaluate()
    with pytest.raises(MwdError, match="no group to split by"):
        same_day.evaluate(split="group")
    assert same_day.evaluate(folds=6, split="photo").top(1).count == 4


@pytest.mark.parametrize("method", ["sift", "orb", "akaze"])
def test_the_papers_keypoint_methods_name_the_animal(photos, query, cache, method):
    loose, strict = (
        Catalogue(photos, method=method, cache=cache, acceptance=acceptance).identify(query).candidates[0]
        for acceptance in (0.8, 0.3)
    )
    assert loose.individual == "animal 2"
    assert loose.score == len(loose.evidence.query_points) > strict.score


def test_hog_turns_the_animal_upright_and_heeds_a_given_direction(cache, tmp_path):
    def framed(animal, direction, told):
        picture = scene(animal, direction=direction)
        path = tmp_path / f"{animal}-{direction}.jpg"
        return saved(picture, path, individual=str(animal), region=(0.2, 0.1, 0.6, 0.8), direction=told)

    catalogue = Catalogue([framed(animal, 0, 0) for animal in range(3)], method="hog", cache=cache)
    found, right, wrong = (
        catalogue.identify(framed(1, 140, told)).candidates[0] for told in (None, 140, 320)
    )
    assert found.individual == right.individual == "1"
    assert right.score > wrong.score


def test_pictures_show_matches_and_hog_cells(answer, cache):
    picture = match_picture(answer.query, answer.candidates[0])
    x, y = np.multiply(answer.candidates[0].evidence.query_points[0], (800, 600)).round().astype(int)
    assert picture.shape == (600, 1600, 3)
    assert (picture[y - 5 : y + 6, x - 5 : x + 6].astype(int) @ (1, -1, 0)).max() > 150  # magenta
    cells = hog_picture(answer.query, cache=cache)
    assert cells.shape == (512, 768, 3)
    assert cells[:, 384:].max() == 255
