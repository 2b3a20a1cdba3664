"""Passes over a season, and new scores from its index."""

import shutil

import numpy as np
import pytest
from fiftyone import ViewField as F

import fiftyone_mwd as mwd
from fiftyone_mwd.survey.app.overview import overview
from fiftyone_mwd.survey.scoring import run
from fiftyone_mwd.survey.scoring.pass_log import passes_under_way
from fiftyone_mwd.survey.store.opening import open_survey
from tests.support import footage
from tests.support.commands import run_mwd
from tests.support.labelled import write_class_folders
from tests.support.surveys import answer_the_audit, calls, named, rows

CAMERA = {"g": "30", "sc_threshold": "0", "crf": "18"}
STEPS = {"steps": 20}


@pytest.fixture(scope="module")
def dive(tmp_path_factory):
    """In one video the animal stays from 3.2 s to 5.5 s, and comes back for a moment between two key frames."""
    folder = tmp_path_factory.mktemp("dive")
    footage.write_video(
        folder / "animal.mp4", 360, animal={*range(96, 166), *range(305, 315)}, options=CAMERA
    )
    footage.write_video(folder / "water.mp4", 150, seed=50, options=CAMERA)
    footage.write_still(folder / "animal.jpg", footage.ANIMAL_AT, seed=1)
    footage.write_still(folder / "water.jpg", seed=2)
    return folder


@pytest.fixture
def drive(dive, tmp_path):
    return shutil.copytree(dive, tmp_path / "drive")


@pytest.fixture(params=["tiny", "indexed"])
def model(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def in_passes(monkeypatch):
    monkeypatch.setattr(run, "FRAMES_WORTH_A_SCAN", 0)


def frames_of(videos, field="frame_number", file="animal.mp4"):
    return named(videos, file).values(f"frames.{field}")[0]


def sightings_of(videos):
    found = named(videos, "animal.mp4").first().mwd_sightings.detections
    return [(round(one.start_seconds, 2), round(one.end_seconds, 2)) for one in found]


def teach(videos, tmp_path):
    mwd.import_labels(videos, write_class_folders(tmp_path / "labels"))
    return mwd.train(videos, settings=STEPS, pool=0)


def test_a_scan_finds_the_animal_and_a_later_run_completes_the_files(drive, name, model, tmp_path):
    scanned = mwd.sort(drive, name=name, model=model, scan=True).scored
    videos = scanned.videos
    assert (scanned.scanned, scanned.done, scanned.positive_stills) == (2, 2, 1)
    assert (
        videos.values("mwd_status") == ["scanned"] * 2 and scanned.images.count_values("mwd_best")[True] == 2
    )
    assert sightings_of(videos) == [(3.17, 5.5)], "its ends are as exact as a full run's"
    assert frames_of(videos, file="water.mp4") == [1, 31, 61, 91, 121]
    assert sum(overview(open_survey(videos))["footage"]) == 36 + 15 + 2, "a frame stands for its stretch"
    assert sum(frames_of(videos, "mwd_duration")) == pytest.approx(12, abs=0.01)
    assert mwd.sort(drive, name=name, scan=True).scored.frames_scored == 0

    completed = mwd.sort(drive, name=name).scored
    assert (completed.scanned, completed.frames_scored + scanned.frames_scored) == (0, 36 + 15 + 2)
    assert frames_of(videos) == list(range(1, 360, 10))
    assert sightings_of(videos) == [(3.17, 5.5), (10.17, 10.5)]
    at_once = mwd.sort(drive, name=f"{name}-at-once", model=model).scored.videos
    assert frames_of(videos, "mwd_prob") == pytest.approx(frames_of(at_once, "mwd_prob"), abs=1e-5)


def test_a_file_that_was_only_scanned_is_never_empty(drive, name, validated, tmp_path):
    done = run_mwd("sort", drive, "--name", name, "--model", validated.folder, "--scan", "--no-app")
    assert done.returncode == 0 and "2 scanned" in done.stdout
    assert (calls(name, tmp_path)["water.mp4"], calls(name, tmp_path)["water.jpg"]) == ("low score", "empty")
    assert "empty" not in {row["call"] for row in rows(name, tmp_path, "frames") if "mp4" in row["file"]}
    mwd.sort(drive, name=name)
    assert calls(name, tmp_path)["water.mp4"] == "empty"


def test_an_audit_of_a_scan_draws_unscored_frames_too_and_finds_what_it_missed(drive, name, tiny):
    videos = mwd.sort(drive, name=name, model=tiny, scan=True).scored.videos

    def has_animal(file, seconds):
        return file == "animal.jpg" or (
            file == "animal.mp4" and (3.2 < seconds < 5.5 or 10.1 < seconds < 10.5)
        )

    result = answer_the_audit(videos, has_animal, size=100)
    assert (result.frames, result.answered) == (53, 53)
    assert result.estimate.recall.value == pytest.approx(8 / 9)


def test_the_default_finds_the_animals_first_and_says_how_far_each_pass_is(drive, name, indexed, in_passes):
    seen = {}

    def watch(progress):
        if progress.unit == "frames" and progress.stage not in seen:
            survey = open_survey(name)
            names = [one.name for one in passes_under_way(survey)]
            seen[progress.stage] = overview(survey)["sightings"], names
        seen.setdefault(progress.note, None)

    result = mwd.sort(drive, name=name, model=indexed, progress=watch).scored
    passes = ["scan", "closer look", "rest"]
    assert [seen[stage] for stage in ("Scanning", "Looking closer", "Scoring")] == [
        (n, passes) for n in (0, 1, 1)
    ]
    assert any("The index of these files will take up to 439.3 kB" in (note or "") for note in seen)
    assert (result.sightings, result.frames_scored, result.files_scored) == (2, 53, 4)
    assert result.images.match(F("mwd_origin") == "frame").values("mwd_best") == [True] * 3, (
        "no pass leaves any"
    )
    assert frames_of(result.videos) == list(range(1, 360, 10)) and not passes_under_way(open_survey(name))


@pytest.mark.parametrize("stage", ["Looking closer", "Scoring"])
def test_a_run_that_is_stopped_between_passes_does_none_of_them_again(drive, name, model, in_passes, stage):
    def stop(progress):
        if progress.stage == stage:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mwd.sort(drive, name=name, model=model, progress=stop)
    result = mwd.sort(drive, name=name).scored
    assert result.frames_scored <= 51 - 17 and frames_of(result.videos) == list(range(1, 360, 10))


def test_a_round_rescores_the_season_with_the_drive_unplugged(drive, dive, name, indexed, tmp_path):
    footage.zero_bytes(footage.write_video(drive / "damaged.mp4", 90, seed=70))
    sorted_first = mwd.sort(drive, name=name, model=indexed).scored
    videos, images = sorted_first.videos, sorted_first.images
    before, tiles = frames_of(videos, "mwd_prob"), videos.values("mwd_thumbnail")
    assert sorted_first.partial == 1
    shutil.rmtree(drive)
    trained = teach(videos, tmp_path)
    assert (
        trained.stale_videos == 0
        and not videos.load_saved_view("Stale")
        and not images.load_saved_view("Stale")
    )
    assert frames_of(videos, "mwd_prob") != before and set(tiles).isdisjoint(videos.values("mwd_thumbnail"))

    from_pixels = mwd.sort(dive, name=f"{name}-pixels", model=trained.model).scored
    assert sightings_of(videos) == sightings_of(from_pixels.videos) != []
    for field in ("mwd_prob", "mwd_peak", "mwd_heatmap.map"):
        assert np.allclose(frames_of(videos, field), frames_of(from_pixels.videos, field), atol=1e-5)
    stills = [named(one, "animal.jpg").first().mwd_prob for one in (images, from_pixels.images)]
    assert stills[0] == pytest.approx(stills[1], abs=1e-5)

    back = mwd.score(videos, model=indexed)
    assert back.backend is None and frames_of(videos, "mwd_prob") == before


def test_new_best_frames_are_pulled_once_the_drive_is_back(drive, name, indexed, tmp_path):
    images = mwd.sort(drive, name=name, model=indexed).scored.images
    away = drive.rename(tmp_path / "away")
    teach(name, tmp_path)
    away.rename(drive)
    result = mwd.sort(drive, name=name).scored
    best = named(result.videos, "animal.mp4").values("mwd_sightings.detections.best_seconds")[0]
    pulled = named(images, "animal.mp4").match(F("mwd_best") == True)  # noqa: E712
    assert result.frames_scored == 0 and sorted(pulled.values("mwd_seconds")) == best


@pytest.mark.parametrize("fault", ["deleted", "damaged"])
def test_an_index_that_is_lost_is_made_again_and_no_score_changes(drive, name, indexed, in_passes, fault):
    videos = mwd.sort(drive, name=name, model=indexed).scored.videos
    before, index = frames_of(videos, "mwd_prob"), open_survey(name).work.index
    for file in filter(lambda path: path.is_file(), list(index.rglob("*"))):
        file.unlink() if fault == "deleted" else file.write_bytes(b"damaged" * 999)
    stages = []
    assert (
        mwd.sort(drive, name=name, progress=lambda one: stages.append(one.stage)).scored.frames_scored == 53
    )
    assert frames_of(videos, "mwd_prob") == before and "Looking closer" not in stages
    assert mwd.sort(drive, name=name).scored.frames_scored == 0


def test_a_run_takes_up_a_round_and_a_threshold_that_come_while_it_scores(
    drive, name, indexed, in_passes, tmp_path
):
    rounds = []

    def curate(progress):
        if progress.stage == "Looking closer" and not rounds:
            rounds.append(teach(name, tmp_path))
            mwd.apply_threshold(name, 0.6)

    result = mwd.sort(drive, name=name, model=indexed, progress=curate).scored
    assert (result.model_name, result.threshold, result.stale, result.scanned) == ("round 1", 0.6, 0, 0)
    assert set(result.videos.values("mwd_sighting_rule")) == {"threshold=0.6/gap=2.0"}
    expected = mwd.sort(drive, name=f"{name}-after", model=rounds[0].model).scored.videos
    assert frames_of(result.videos, "mwd_prob") == pytest.approx(frames_of(expected, "mwd_prob"), abs=1e-5)


def test_damage_that_the_scan_met_is_not_forgotten(drive, name, model, in_passes):
    footage.zero_bytes(drive / "animal.mp4")
    for scan in (True, False):
        result = mwd.sort(drive, name=name, model=model, scan=scan).scored
        assert result.partial == 1 and "damaged at" in result.problems[0].reason


def test_a_copy_that_finishes_is_indexed_afresh(drive, name, indexed):
    whole = footage.write_video(
        drive / "animal.mp4", 120, animal=range(90, 120), muxer={"movflags": "faststart"}
    )
    content = whole.read_bytes()
    whole.write_bytes(content[: len(content) // 2])
    assert mwd.sort(drive, name=name, model=indexed).scored.sightings == 0
    whole.write_bytes(content)
    result = mwd.sort(drive, name=name).scored
    assert (result.sightings, result.partial) == (1, 0)


def test_a_backup_holds_no_index(drive, name, indexed, tmp_path):
    mwd.sort(drive, name=name, model=indexed)
    mwd.backup(name, tmp_path / "backup")
    assert (tmp_path / "backup/work/models").exists() and not (tmp_path / "backup/work/index").exists()
