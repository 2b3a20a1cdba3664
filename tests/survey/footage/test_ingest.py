import shutil
from datetime import datetime

import fiftyone as fo
import pytest

import fiftyone_mwd as mwd
from fiftyone_mwd.survey.store.opening import find_survey, open_survey
from tests.support import footage


def test_metadata_capture_and_recordings_are_filled_in_without_ffprobe(tmp_path, name):
    tags = {"creation_time": "2024-07-01T09:30:00Z", "location": "-16.5000+145.7500/"}
    footage.write_video(tmp_path / "GX010001.MP4", 30, tags=tags, rotation=90)
    footage.write_video(tmp_path / "GX020001.MP4", 30, seed=1)
    footage.write_video(tmp_path / "avchd.MTS", 30, container="mpegts")
    (tmp_path / "bad.mp4").write_text("x")
    first, second, avchd, bad = mwd.ingest(name, tmp_path).videos
    assert (first.metadata.frame_width, first.metadata.frame_height, first.metadata.frame_rate) == (
        256,
        192,
        30,
    )
    assert (first.mwd_captured_at, first.mwd_location.point) == (datetime(2024, 7, 1, 9, 30), [145.75, -16.5])
    assert first.mwd_recording == second.mwd_recording != avchd.mwd_recording
    assert bad.mwd_status == "failed" and bad.metadata.frame_rate and bad.mwd_thumbnail
    avchd.tags.append("saves as a video")
    avchd.save()
    assert avchd.media_type == "video"


def test_a_moved_drive_is_relinked_with_its_scores_even_without_a_name(sorted_card, card, name, tmp_path):
    footage.write_video(card / "own.mp4", 10, seed=hash(name) % 10**6)
    scores = mwd.sort(card, name=name).scored.videos.values("mwd_prob")
    result = mwd.sort(card.rename(tmp_path / "elsewhere"))
    assert (result.name, result.ingested.relinked, result.ingested.added, result.scored.frames_scored) == (
        name,
        5,
        0,
        0,
    )
    assert result.scored.videos.values("mwd_prob") == scores
    assert all("elsewhere" in path for path in result.scored.videos.values("filepath"))


def test_a_second_card_at_the_same_path_adds_to_the_first(sorted_card, card, name, tmp_path):
    first_card = card.rename(tmp_path / "first")
    footage.write_video(card / "dive" / "animal.mp4", 30, seed=90)
    videos = mwd.sort(card, name=name).scored.videos
    old, new = (videos[one] for one in videos.match({"mwd_source_name": "animal.mp4"}).values("id"))
    assert old.mwd_replaced and old.mwd_prob > 0.5 > new.mwd_prob
    assert old.mwd_shown.endswith(".jpg"), "the App must not play the other card's video under these scores"

    result = mwd.score(videos, every=5)
    assert result.offline == 2 and old.mwd_prob > 0.5 and len(old.frames) == 12

    mwd.ingest(videos, first_card)
    assert (
        not old.mwd_replaced
        and old.mwd_shown is None
        and old.filepath == str(first_card / "dive" / "animal.mp4")
    )


def test_copies_share_a_sample_that_knows_every_path(card, name):
    shutil.copytree(card / "dive", card / "backup")
    result = mwd.ingest(name, card)
    assert (len(result.videos), result.copies) == (2, 2)
    assert [len(paths) for paths in result.videos.values("mwd_paths")] == [2, 2]


def test_a_work_folder_inside_the_footage_is_not_scanned(card, name, tiny):
    mwd.sort(card, name=name, model=tiny, work_dir=card / "work")
    assert list((card / "work" / "frames").rglob("*.jpg"))
    assert mwd.ingest(name, card).added == 0


def test_the_images_outlive_deleted_videos(sorted_card, card, name, tiny):
    sorted_card.images.tag_samples("mine")
    fo.delete_dataset(name)
    images = mwd.sort(card, name=name).scored.images
    assert len(images) == 4 and images.count_sample_tags() == {"mine": 4}


def test_other_peoples_datasets_are_not_taken_over(card, name):
    fo.Dataset(f"{name}-images")
    with pytest.raises(mwd.MwdError, match="another dataset has it"):
        mwd.ingest(name, card)


def test_a_folder_named_in_another_script_gives_a_survey(tmp_path, tiny):
    footage.write_still(tmp_path / "海龟" / "a.jpg", seed=777)
    assert mwd.sort(tmp_path / "海龟", model=tiny).name.startswith("海龟 ")


def test_a_newer_format_is_refused(card, name):
    videos = mwd.ingest(name, card).videos
    assert videos.info["mwd_format_version"] == 2
    videos.info["mwd_format_version"] = 3
    videos.save()
    with pytest.raises(mwd.MwdError, match="Upgrade"):
        open_survey(videos)
    videos.delete()


def test_a_survey_is_whole_from_either_dataset_while_the_other_is_empty(card, name, tmp_path):
    footage.write_still(tmp_path / "stills" / "a.jpg", seed=9)
    stills_only = mwd.ingest(name, tmp_path / "stills")
    assert mwd.ingest(stills_only.images, card / "dive").added == len(stills_only.videos) == 2
    videos_only = mwd.ingest(f"{name}-2", card / "dive").videos
    assert find_survey(videos_only).images.dataset.name == f"{name}-2-images"
