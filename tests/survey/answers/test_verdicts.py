from pathlib import Path

import fiftyone as fo
import pytest
from fiftyone import ViewField as F

import fiftyone_mwd as mwd
from fiftyone_mwd.media.stills import read_still
from tests.support import footage
from tests.support.models import write_altered_model


def named(dataset, name):
    return dataset.match(F("mwd_source_name") == name)


def verdicts(images):
    reviewed = images.exists("mwd_verdict.label")
    columns = ("mwd_source_name", "mwd_verdict.scope", "mwd_verdict.label", "mwd_outcome")
    return sorted(zip(*reviewed.values(list(columns)), strict=True))


def test_stills_frames_sightings_and_videos_are_marked_and_outcomes_follow(sorted_card):
    videos, images = sorted_card.videos, sorted_card.images
    mwd.mark(named(images, "animal.jpg"), "empty", by="first")
    mwd.mark(named(images, "water.jpg"), "unusable")
    mwd.mark(videos.to_clips("mwd_sightings"), "present")
    mwd.mark(named(videos, "animal.mp4"), "present")
    mwd.mark(named(videos, "water.mp4"), "present")
    (scored, unscored) = mwd.mark(named(videos, "animal.mp4"), "empty", frame_numbers=[101, 105]).sample_ids
    assert images[scored].mwd_outcome == "TN" == images[unscored].mwd_outcome
    assert footage.number_in(read_still(Path(images[unscored].filepath))) == 104

    mwd.score(videos)
    assert verdicts(images) == [
        ("animal.jpg", "frame", "empty", "FP"),
        *[("animal.mp4", "frame", "empty", "TN")] * 2,
        ("animal.mp4", "sighting", "present", "TP"),
        ("animal.mp4", "video", "present", "TP"),
        ("water.jpg", "frame", "unusable", None),
        ("water.mp4", "video", "present", "FN"),
    ]
    assert named(images, "animal.jpg").first().mwd_verdict.by == "first"
    result = mwd.evaluate(videos)
    assert [path.name for path in result.missed_videos] == ["water.mp4"]
    assert (result.reviewed.count, result.reviewed.false_positives, result.reviewed.recall) == (4, 1, 1)
    assert (
        images.load_evaluation_results(result.eval_key).metrics()["accuracy"]
        == result.reviewed.accuracy
        == 0.75
    )


def test_verdicts_survive_a_new_model_a_new_stride_and_a_moved_drive(sorted_card, card, name, tiny, tmp_path):
    videos, images = sorted_card.videos, sorted_card.images
    mwd.mark(videos.to_frames(sample_frames="dynamic", sparse=True).match(F("mwd_prob") > 0.5), "present")
    mwd.mark(named(images, "water.jpg"), "empty")
    blind = write_altered_model(tiny, tmp_path / "blind", bias=-30)
    mwd.score(videos, field="before", model=tiny)
    mwd.sort(card.rename(tmp_path / "moved"), name=name, model=blind, every=7)
    assert verdicts(images) == [
        *[("animal.mp4", "frame", "present", "FN")] * 4,
        ("water.jpg", "frame", "empty", "TN"),
    ]
    comparison = mwd.evaluate(images, compare="before").comparison
    assert (len(comparison.fixed), len(comparison.broke), len(images.load_saved_view("Broke"))) == (0, 4, 4)


def test_undo_steps_back_and_never_takes_a_later_verdict(sorted_card):
    still = named(sorted_card.images, "animal.jpg")

    def label():
        return still.values("mwd_verdict.label")[0]

    for verdict in ("present", "empty", None):
        mwd.mark(still, verdict, by="first")
    mwd.undo(still, by="first")
    assert (label(), still.first().mwd_outcome) == ("empty", "FP")
    mwd.mark(still, "unusable", by="second")
    mwd.undo(still, by="first")
    assert label() == "unusable"
    mwd.undo(still, by="second")
    assert label() == "present"
    assert [mwd.undo(still, by="first").count for _ in range(2)] == [1, 0] and label() is None
    assert [(entry["label"], entry["by"]) for entry in still.first().mwd_history] == [
        *(("present", "first"), ("empty", "first"), (None, "first"), ("unusable", "second"))
    ]


def test_tags_become_verdicts_before_rescoring_rewrites_them(sorted_card):
    videos, images = sorted_card.videos, sorted_card.images
    named(images, "water.jpg").tag_samples(["fn", "keep"])
    named(images, "animal.jpg").tag_labels("FP", label_fields="mwd_heatmap")
    named(videos, "water.mp4").tag_samples("FN")
    named(videos, "animal.mp4").tag_labels("FP", label_fields="mwd_sightings")
    named(videos, "animal.mp4").match_frames(F("frame_number") == 91).tag_labels(
        "FN", label_fields="frames.mwd_heatmap"
    )
    mwd.score(videos, every=25)
    assert verdicts(images) == [
        ("animal.jpg", "frame", "empty", "FP"),
        ("animal.mp4", "frame", "present", "FN"),
        ("animal.mp4", "sighting", "empty", "FP"),
        ("water.jpg", "frame", "present", "FN"),
        ("water.mp4", "video", "present", "FN"),
    ]
    assert images.match(F("mwd_frame_number") == 91).values("mwd_verdict.via") == ["tag"]
    assert images.count_sample_tags() == {"keep": 1} and videos.count_label_tags() == {}
    assert mwd.collect_tags(videos).verdicts == 0


@pytest.mark.parametrize(
    ("confirm", "expected"), [(True, [("animal.mp4", "video", "empty", "FP")]), (False, [])]
)
def test_a_tag_on_every_frame_waits_to_be_confirmed(sorted_card, confirm, expected):
    videos, images = sorted_card.videos, sorted_card.images
    named(videos, "animal.mp4").tag_labels("FP")
    named(images, "water.jpg").tag_samples(["FN", "FP"])
    mwd.score(videos, every=3)
    result = mwd.collect_tags(videos)
    assert (verdicts(images), result.contradictory) == ([], 1)
    assert list(map(str, result.unconfirmed)) == ["FP on all 12 scored frames of animal.mp4"]
    assert mwd.collect_tags(videos, confirm=confirm).unconfirmed == []
    assert verdicts(images) == expected


def test_a_frame_marked_while_its_drive_is_away_keeps_its_verdict(sorted_card, card, name, tmp_path):
    away = card.rename(tmp_path / "away")
    (sample_id,) = mwd.mark(named(sorted_card.videos, "water.mp4"), "present", seconds=[0.5]).sample_ids
    with pytest.raises(mwd.MwdError, match="Connect its drive"):
        mwd.pull_frames(sorted_card.videos, seconds=[0.2])
    mwd.sort(away, name=name)
    sample = sorted_card.images[sample_id]
    assert (sample.mwd_verdict.label, sample.mwd_outcome) == ("present", "FN")
    assert footage.number_in(read_still(Path(sample.filepath))) == 15


def test_labels_come_in_from_a_table_or_a_field_and_leave_verdicts_standing(sorted_card, card, name):
    images = sorted_card.images
    mwd.mark(named(images, "water.jpg"), "unusable")
    footage.write_still(card / "new.jpg", seed=33)
    (card / "labels.csv").write_text(
        "file,label,group\nanimal.jpg,Minke,d1\nwater.jpg,no,d1\nnew.jpg,empty,\ndive/water.mp4,0,\n"
    )
    with pytest.raises(mwd.MwdError, match="line 2: 'Minke' is not one of"):
        mwd.import_labels(name, card / "labels.csv")
    assert mwd.import_labels(name, card / "labels.csv", target="minke").count == 3
    assert [(file, label) for file, _, label, _ in verdicts(images)] == [
        *(("animal.jpg", "present"), ("new.jpg", "empty"), ("water.jpg", "unusable"), ("water.mp4", "empty"))
    ]

    own = fo.Dataset()
    boxes = (fo.Detections(detections=[fo.Detection(bounding_box=[0, 0, 1, 1])]), fo.Detections(), None)
    own.add_samples(
        [
            fo.Sample(str(card / f"{file}.jpg"), truth=truth)
            for file, truth in zip(("animal", "water", "new"), boxes, strict=True)
        ]
    )
    mwd.import_labels(own, from_field="truth")
    assert own.values("mwd_verdict.label") == ["present", "empty", None]
