import json
import shutil
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import fiftyone as fo
import pytest

import fiftyone_mwd as mwd
from fiftyone_mwd.survey.store.opening import open_survey
from tests.support.commands import run_mwd
from tests.support.labelled import SMALL_QUICK, write_class_folders

HUMAN_WORK = ["id", "mwd_verdict", "mwd_history", "mwd_regions", "mwd_individual", "tags", "note"]


def human_work(images):
    kept = images.match({"$or": [{"mwd_verdict": {"$ne": None}}, {"note": {"$ne": None}}]})
    return sorted(zip(*kept.values(HUMAN_WORK), strict=True), key=lambda values: values[0])


def test_all_human_work_and_models_reach_another_machine(sorted_card, card, name, tiny, tmp_path):
    videos, images = sorted_card.videos, sorted_card.images
    mwd.import_labels(videos, write_class_folders(card / "labelled"), target="disc")
    mwd.mark(videos.to_clips("mwd_sightings"), "present")
    mwd.spawn_negatives(images.match({"mwd_verdict.scope": "sighting"}), regions=[(0.5, 0.2, 0.3, 0.3)])
    trained = mwd.train(videos, settings=SMALL_QUICK, pool=0)
    mwd.score(videos.limit(1), model=tiny, field="first")
    videos.set_values("site", ["reef", "wreck"])
    images.match({"mwd_source_name": "water.jpg"}).set_values("note", ["=ünusual"])
    images.match({"mwd_source_name": "101.jpg"}).set_values("mwd_individual", ["T-1"])
    images.match({"mwd_source_name": "101.jpg"}).tag_samples("nice")
    before = human_work(images)

    assert run_mwd("backup", name, tmp_path / "backup").returncode == 0
    with pytest.raises(mwd.MwdError, match="dataset named"):
        mwd.restore(tmp_path / "backup")
    shutil.rmtree(open_survey(videos).work.path)
    fo.delete_datasets(f"{name}*")
    moved = card.rename(tmp_path / "new place")
    done = run_mwd("restore", tmp_path / "backup", "--footage", moved)
    assert done.returncode == 0 and "17 verdicts" in done.stdout, done.stderr

    survey = open_survey(name)
    videos, images = survey.videos.dataset, survey.images.dataset
    assert human_work(images) == before
    assert all(Path(path).exists() for path in images.values("filepath") + videos.values("filepath"))
    assert (videos.values("site"), survey.target, mwd.rounds(name)) == (
        ["reef", "wreck"],
        "disc",
        [trained.round],
    )
    assert survey.model("first").load().folder.is_relative_to(survey.work.path)
    result = mwd.sort(moved, name=name)
    assert result.complete and result.scored.model_name == "round 1" and result.scored.sightings
    assert mwd.train(name, settings=SMALL_QUICK, pool=0).round.validation_set == trained.round.validation_set


def test_a_backup_that_was_cut_short_restores_nothing(sorted_card, name, tmp_path):
    mwd.mark(sorted_card.images, "empty")
    listing = mwd.backup(name, tmp_path / "backup").folder / "images.jsonl"
    listing.write_text("".join(listing.read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(mwd.MwdError, match="holds 3 of its 4 samples"):
        mwd.restore(tmp_path / "backup", name=f"{name}-restored")
    assert not fo.list_datasets(f"{name}-restored*")


def test_what_people_put_on_videos_frames_and_datasets_is_carried_too(sorted_card, card, name, tmp_path):
    videos = sorted_card.videos
    video = videos.match({"mwd_source_name": "animal.mp4"}).first()
    video.frames[11]["note"] = "on a scored frame"
    video.frames[12]["boxes"] = fo.Detections(
        detections=[fo.Detection(label="calf", bounding_box=[0, 0, 1, 1])]
    )
    video.frames[41].mwd_heatmap.tags.append("nice")
    video.mwd_sightings.detections[0].tags.append("calf")
    video.save()
    videos.description, videos.info["sailed"] = "The first trip", datetime(2024, 7, 1)
    videos.save()
    videos.save_view("Calves", videos.to_clips("mwd_sightings").match({"mwd_sightings.tags": "calf"}))
    mwd.backup(name, tmp_path / "backup")

    copy = mwd.restore(tmp_path / "backup", footage=card, name=f"{name}-copy").name
    assert mwd.sort(card, name=copy).scored.files_scored == 4
    restored = fo.load_dataset(copy)
    for path in ("frames.note", "frames.boxes", "frames.mwd_heatmap.tags", "mwd_sightings.detections.tags"):
        assert restored.values(path) == videos.values(path)
    assert (restored.description, restored.info["sailed"]) == ("The first trip", datetime(2024, 7, 1))
    assert restored.load_saved_view("Calves").values("support") == [[26, 66]]


def test_a_backup_in_format_1_opens_whole(name):
    """The folder is what that release wrote for a synthetic card."""
    result = mwd.restore(Path(__file__).with_name("backup-format-1"), name=name)
    survey = open_survey(name)
    images = survey.images.dataset.sort_by("mwd_origin")
    assert (result.verdicts, result.damaged, survey.target) == (2, [], "disc")
    assert images.values(["mwd_origin", "mwd_verdict.label", "mwd_individual"]) == (
        ["frame", "negative", "still"],
        ["present", "empty", "empty"],
        ["T-1", None, None],
    )
    assert all(Path(path).exists() for path in images.values("filepath")[:2])
    assert survey.videos.dataset.values("site") == ["wreck"]


def test_damaged_pictures_are_named_and_cost_no_verdict(sorted_card, card, name, tmp_path):
    mwd.mark(sorted_card.images, "empty")
    cut, lost = sorted((mwd.backup(name, tmp_path / "backup").folder / "work" / "frames").rglob("*.jpg"))
    whole = cut.read_bytes()
    cut.write_bytes(whole[:100])
    lost.unlink()
    done = run_mwd("restore", tmp_path / "backup", "--name", f"{name}-copy", "--footage", card)
    assert done.returncode == 1 and "4 verdicts" in done.stdout
    assert str(cut) in done.stderr and str(lost) in done.stderr
    survey = open_survey(mwd.score(f"{name}-copy").videos)
    assert (survey.work.path / cut.relative_to(tmp_path / "backup" / "work")).read_bytes() == whole


def test_a_listing_is_named_if_a_value_has_changed_but_not_for_its_line_endings(name, tmp_path):
    mwd.restore(Path(__file__).with_name("backup-format-1"), name=name)
    listing = mwd.backup(name, tmp_path / "backup").folder / "images.jsonl"
    written = listing.read_text()
    listing.write_text(written + "\n", encoding="utf-8-sig", newline="\r\n")
    assert mwd.restore(listing.parent, name=f"{name}-same").damaged == []
    listing.write_text(written.replace("T-1", "T-7"))
    result = mwd.restore(listing.parent, name=f"{name}-changed")
    assert (result.damaged, result.verdicts) == ([listing], 2)


def test_a_restore_that_was_killed_is_refused_as_a_survey_and_can_be_repeated(sorted_card, name, tmp_path):
    mwd.mark(sorted_card.images, "empty")
    folder, copy = mwd.backup(name, tmp_path / "backup").folder, f"{name}-copy"
    script = "import os, sys, fiftyone_mwd as mwd\n"
    script += (
        "mwd.restore(sys.argv[1], name=sys.argv[2], progress=lambda p: 'images' in p.stage and os._exit(9))"
    )
    assert subprocess.run([sys.executable, "-c", script, folder, copy]).returncode == 9
    with pytest.raises(mwd.MwdError, match="only partly restored"):
        mwd.score(copy)
    assert mwd.restore(folder, name=copy).verdicts == 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 4, "fields": "of a later kind"}, "Upgrade fiftyone-mwd"),
        ({"samples": {"videos": 2}}, "must name the same parts"),
        (
            {"fields": {"videos": [], "images": [{"name": "a.b", "ftype": "fiftyone.core.fields.Field"}]}},
            "backup.json is damaged",
        ),
        ({"settings": {"output:mwd": {"threshold": "high"}}}, "threshold: Input should be a valid number"),
    ],
)
def test_a_bad_manifest_is_refused_with_its_fault(name, tmp_path, change, message):
    folder = shutil.copytree(Path(__file__).with_name("backup-format-1"), tmp_path / "backup")
    manifest = folder / "backup.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change), encoding="utf-8-sig")
    with pytest.raises(mwd.MwdError, match=message):
        mwd.restore(folder, name=name)
    assert not fo.list_datasets(f"{name}*")


def test_no_survey_can_take_anothers_work_folder(sorted_card, card, name, tmp_path):
    taken, other = open_survey(name).work.path, f"{name}-other"
    folder = mwd.backup(name, tmp_path / "backup").folder
    for attempt in (
        lambda: mwd.restore(folder, name=other, work_dir=taken),
        lambda: mwd.ingest(other, card, work_dir=taken),
        lambda: mwd.ingest(fo.Dataset(), card, work_dir=taken),
    ):
        with pytest.raises(mwd.MwdError, match=f"is the work folder of {name}"):
            attempt()
    assert not fo.dataset_exists(other)
    fo.delete_dataset(name)
    assert mwd.ingest(name, card, work_dir=taken).added == 2
