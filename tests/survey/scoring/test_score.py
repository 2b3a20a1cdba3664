from pathlib import Path

import fiftyone as fo
import pytest
from fiftyone import ViewField as F

import fiftyone_mwd as mwd
from fiftyone_mwd.media.stills import read_still
from fiftyone_mwd.media.video import probe_video
from fiftyone_mwd.survey.scoring import run as score_run
from fiftyone_mwd.survey.store.opening import open_survey
from tests.support import footage
from tests.support.models import write_altered_model
from tests.support.snapshots import differences, snapshot


def test_videos_get_frames_sightings_thumbnails_and_best_frames(sorted_card):
    animal, water = sorted_card.videos.sort_by("mwd_prob", reverse=True)
    assert list(animal.frames) == list(range(1, 121, 10))
    assert animal.frames[31].mwd_seconds == 1 and animal.frames[31].mwd_heatmap.map.shape == (4, 4)
    assert animal.mwd_prob == max(frame.mwd_prob for frame in animal.frames.values())
    assert sorted_card.videos.to_clips("mwd_sightings").values("support") == [[26, 66]]
    assert water.mwd_sightings.detections == [] and Path(water.mwd_thumbnail).exists()

    pulled = sorted_card.images.match(F("mwd_origin") == "frame")
    assert sorted(pulled.values("mwd_source")) == sorted([animal.mwd_media_id, water.mwd_media_id])
    best = pulled.match(F("mwd_source") == animal.mwd_media_id).first()
    assert footage.number_in(read_still(Path(best.filepath))) + 1 == best.mwd_frame_number
    assert (best.mwd_prob, best.mwd_heatmap.map.shape) == (animal.mwd_prob, (96, 128))


def test_saved_views_sort_the_files(card, name, tiny):
    footage.cut(footage.write_video(card / "short.mp4", 120, seed=11, muxer={"movflags": "faststart"}))
    videos = mwd.sort(card, name=name, model=tiny).scored.videos
    names = {
        view: videos.load_saved_view(view).values("mwd_source_name") for view in videos.list_saved_views()
    }
    assert names["Ranked"][0] == "animal.mp4"
    assert (names["Sightings"], names["Low scores"], names["Unreadable"]) == (
        ["animal.mp4"],
        ["water.mp4"],
        ["short.mp4"],
    )
    assert names["Uncertain"] == names["Stale"] == []
    assert "frames.mwd_heatmap" in videos.app_config.active_fields.paths
    assert "mwd_source_name" in fo.load_dataset(f"{name}-images").app_config.active_fields.paths


def test_a_new_stride_replaces_our_frames_and_keeps_the_users_fields_and_tags(sorted_card):
    video = sorted_card.videos.match(F("mwd_source_name") == "animal.mp4").first()
    video.frames[11]["note"] = "mine"
    video.frames[41].mwd_heatmap.tags.append("nice")
    video.mwd_sightings.detections[0].tags.append("calf")
    video.save()
    mwd.score(sorted_card.videos, every=25)
    video.reload(include_frames=True)
    assert [n for n, frame in video.frames.items() if frame.mwd_prob is not None] == [1, 26, 51, 76, 101]
    assert list(video.frames) == [1, 11, 26, 51, 76, 101] and video.frames[11].note == "mine"
    assert video.frames[51].mwd_heatmap.tags == ["nice"] and video.mwd_sightings.detections[0].tags == [
        "calf"
    ]
    assert sorted_card.images.count_values("mwd_best")[True] == 2


def test_a_new_threshold_changes_sightings_without_scoring(sorted_card):
    result = mwd.score(sorted_card.videos, threshold=1e-6)
    assert (result.frames_scored, result.sightings) == (0, 2)
    assert len(sorted_card.videos.load_saved_view("Sightings")) == 2


def test_applying_a_threshold_gives_the_sightings_and_best_frames_of_scoring_with_it(card, name, tiny):
    footage.write_video(card / "twice.mp4", 240, seed=20, animal=[*range(20, 50), *range(170, 200)])
    options = {"model": tiny, "every": 5}
    changed = mwd.sort(card, name=name, threshold=1e-6, **options).scored
    mwd.apply_threshold(name, 0.5)
    direct = mwd.sort(card, name=f"{name}-direct", threshold=0.5, **options).scored

    def outcome(scored):
        best = scored.images.match({"mwd_best": True}).sort_by("mwd_media_id")
        assert all(Path(path).exists() for path in best.values("filepath"))
        return snapshot(scored.videos)["videos"], best.values(
            ["mwd_media_id", "mwd_prob", "mwd_peak", "mwd_run"]
        )

    assert direct.sightings == 3 and differences(*([*outcome(one)] for one in (changed, direct))) == []


def test_a_tag_on_a_sighting_that_a_threshold_removes_becomes_its_verdict_first(sorted_card):
    mwd.apply_threshold(sorted_card.videos, 1e-6)
    sorted_card.videos.match(F("mwd_source_name") == "water.mp4").tag_labels("FP", "mwd_sightings")
    assert mwd.apply_threshold(sorted_card.videos, 0.5).sightings == 1
    assert sorted_card.images.exists("mwd_verdict").values("mwd_verdict.label") == ["empty"]


def test_two_models_sit_side_by_side_and_a_view_scores_only_itself(sorted_card, tiny, tmp_path):
    videos = sorted_card.videos
    before = videos.values("frames.mwd_prob")
    blind = write_altered_model(tiny, tmp_path / "blind", bias=-30)
    result = mwd.score(videos.to_clips("mwd_sightings"), model=blind, field="other", every=30)
    assert result.done == 1
    assert videos.values("other_prob") == [0, None]
    assert videos.values("frames.mwd_prob") == before
    assert videos.has_saved_view("Sightings (other)")


def test_a_users_own_datasets_are_scored_in_place(card, tiny, name):
    images = fo.Dataset(f"{name}-own")
    paths = [card / "animal.jpg", card / "water.jpg", card / "animal.jpg", card / "gone.jpg"]
    images.add_samples([fo.Sample(filepath=str(path), site="reef") for path in paths])
    result = mwd.score(images, model=tiny)
    assert (result.frames_scored, result.done, result.failed, result.positive_stills) == (2, 3, 1, 2)
    assert images.values("site") == ["reef"] * 4 and not fo.dataset_exists(f"{name}-own-images")

    videos = fo.Dataset(name)
    videos.add_sample(fo.Sample(filepath=str(card / "dive" / "animal.mp4")))
    videos.info = {"replaced": "by the user"}
    result = mwd.score(videos, model=tiny)
    assert result.sightings == 1 and result.images.name == f"{name}-images" and len(result.images) == 1


def test_variable_rate_frames_are_numbered_by_the_players_clock(tmp_path, name, tiny):
    footage.write_video(tmp_path / "a.mp4", [*range(30), *range(30, 120, 3)], animal=[7])
    video = mwd.sort(tmp_path, name=name, model=tiny, every=1).scored.videos.first()
    rate = video.metadata.frame_rate
    assert all(number == round(frame.mwd_seconds * rate) + 1 for number, frame in video.frames.items())
    assert [round(f.mwd_seconds * 30) for f in video.frames.values() if f.mwd_prob > 0.5] == [7]


def test_too_many_frames_for_the_database_are_refused_before_decoding(card, name, tiny, monkeypatch):
    monkeypatch.setattr(score_run, "MAX_SCORED_FRAMES", 100)
    (problem,) = mwd.sort(card, name=name, model=tiny, every=1).scored.problems
    assert problem.path.name == "animal.mp4" and "raise --every" in problem.reason
    assert mwd.sort(card, name=name, every=2).complete


def test_proxies_are_made_on_request_and_only_where_needed(card, name, tiny):
    footage.write_video(card / "old.avi", 20, codec="mjpeg", pixels="yuvj420p")
    videos = mwd.sort(card, name=name, model=tiny).scored.videos
    (planned,) = filter(None, videos.values("mwd_shown"))
    assert not Path(planned).exists()
    assert mwd.make_playable(videos) == [Path(planned)]
    assert probe_video(Path(planned)).browser_can_show


def test_a_second_run_on_one_survey_is_refused(sorted_card):
    with (
        open_survey(sorted_card.videos).work.exclusive("scoring"),
        pytest.raises(mwd.MwdError, match="Another run"),
    ):
        mwd.score(sorted_card.videos)


@pytest.mark.parametrize(
    "option", [{"every": 0}, {"threshold": 1.5}, {"field": "a.b"}, {"precision": "int4"}]
)
def test_bad_options_are_refused_before_anything_is_made(card, name, option):
    with pytest.raises(mwd.MwdError, match=next(iter(option))):
        mwd.sort(card, name=name, **option)
    assert not fo.dataset_exists(name)
