import shutil

import pytest
from fiftyone import ViewField as F

import fiftyone_mwd as mwd
from tests.support.labelled import SMALL_QUICK, write_class_folders


def test_rounds_compare_rescore_the_images_and_leave_videos_stale(sorted_card, name, tiny, tmp_path):
    videos, images = sorted_card.videos, sorted_card.images
    with pytest.raises(mwd.MwdError, match="Mark at least 5 more"):
        mwd.train(videos)
    mwd.import_labels(videos, write_class_folders(tmp_path / "first"))
    mwd.score(videos)
    video_scores = videos.values("frames.mwd_prob")

    first = mwd.train(videos, settings=SMALL_QUICK, pool=3, out=tmp_path / "model")
    assert (first.round.number, first.model.card.parent, first.stale_videos) == (1, tiny.id, 2)
    assert videos.values("frames.mwd_prob") == video_scores and len(videos.load_saved_view("Stale")) == 2
    assert images.count_values("mwd_candidate")[True] == 3 and not images.load_saved_view("Stale")
    assert images.exists("mwd_verdict").count_values("mwd_outcome") == {"TP": 8, "TN": 8}
    validation = images.match(F("mwd_split") == "validation").values("id")

    shutil.rmtree(tmp_path / "first")  # the card is back in the camera
    mwd.import_labels(videos, write_class_folders(tmp_path / "second", 6, first_seed=200))
    mwd.spawn_negatives(images.match(F("mwd_split") == "train").limit(8), regions=[(0.05, 0.05, 0.9, 0.9)])
    stages = []
    second = mwd.train(videos, settings=SMALL_QUICK, pool=3, seed=1, progress=stages.append)
    assert max(p.total for p in stages if p.stage.startswith("Describing")) < 16, "features are cached"
    assert (second.model.card.parent, second.unavailable) == (first.model.id, 0)
    assert (second.round.present + second.round.empty, second.round.negatives > 0) == (18, True)
    assert images.match(F("mwd_split") == "validation").values("id") == validation
    assert [(one.number, one.validation_set) for one in mwd.rounds(name)] == [
        (n, first.round.validation_set) for n in (1, 2)
    ]

    evaluation = mwd.evaluate(videos, compare=0)
    assert (evaluation.reviewed.count, evaluation.unseen.count, evaluation.comparison.this.count) == (
        22,
        4,
        16,
    )

    result = mwd.score(videos)
    assert result.model_name == "round 2" and not videos.load_saved_view("Stale")
    found = videos.match(F("mwd_source_name") == "animal.mp4").to_clips("mwd_sightings").values("support")
    assert any(first <= 31 and last >= 61 for first, last in found)


def test_the_queue_draws_across_videos_and_leaves_out_what_is_answered(sorted_card):
    videos = sorted_card.videos
    queue = mwd.review_queue(videos, size=6)
    assert len(queue) == 6 and {"animal.mp4", "water.mp4"} <= set(queue.values("mwd_source_name"))
    assert None not in queue.values("mwd_prob")
    answered = mwd.mark(queue.limit(2), "empty").sample_ids
    mwd.mark(videos.match(F("mwd_source_name") == "water.mp4"), "empty")
    queue = mwd.review_queue(videos, size=99)
    assert "water.mp4" not in queue.values("mwd_source_name") and set(answered).isdisjoint(queue.values("id"))
