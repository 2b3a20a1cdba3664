"""Nothing that a person made is lost through a recomputation, a passing failure or one slip."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import fiftyone as fo
import pytest

import fiftyone_mwd as mwd
from fiftyone_mwd.survey.app.timeline import timeline
from fiftyone_mwd.survey.scoring import run as score_run
from fiftyone_mwd.survey.store.opening import open_survey
from tests.support import footage
from tests.support.commands import run_mwd
from tests.support.labelled import SMALL_QUICK, write_class_folders
from tests.support.models import write_altered_model
from tests.support.snapshots import differences, snapshot
from tests.support.surveys import named, rows, still, verdicts


@pytest.fixture
def reviewed(sorted_card, tmp_path):
    mwd.import_labels(sorted_card.videos, write_class_folders(tmp_path / "labelled", 12))
    mwd.score(sorted_card.videos)
    return sorted_card


def sightings(video):
    video.reload()
    return sorted(
        (one.label, *one.support, getattr(one, "note", None)) for one in video.mwd_sightings.detections
    )


def test_a_drive_that_goes_away_during_a_rescore_costs_no_earlier_result(
    sorted_card, card, name, tiny, tmp_path
):
    sorted_card.videos.tag_labels("calf", "mwd_sightings")
    before = snapshot(name)

    def unplug(progress):
        if progress.stage == "Scoring" and card.exists():
            card.rename(tmp_path / "away")

    result = mwd.score(sorted_card.videos.view(), every=5, progress=unplug)
    assert result.offline == 2 and differences(snapshot(name), before) == []
    (tmp_path / "away").rename(card)
    other = write_altered_model(tiny, tmp_path / "other", bias=-1)
    stills = sorted_card.images.match({"mwd_origin": "still"})
    scores = stills.values("mwd_prob")
    assert mwd.score(sorted_card.videos, model=other, progress=unplug).offline == 4
    assert stills.values("mwd_prob") == scores


def test_a_refusal_replaces_no_earlier_scores(sorted_card, card, name, monkeypatch, tmp_path):
    monkeypatch.setattr(score_run, "MAX_SCORED_FRAMES", 100)
    before = named(sorted_card.videos, "animal.mp4").values("frames.mwd_prob")
    (problem,) = mwd.sort(card, name=name, every=1, csv=tmp_path / "out.csv").scored.problems
    assert (
        "its earlier scores are kept" in problem.reason
        and problem.reason in (tmp_path / "out.csv").read_text()
    )
    assert named(sorted_card.videos, "animal.mp4").values("frames.mwd_prob") == before


def test_edited_and_drawn_sightings_outlast_thresholds_strides_and_a_backup(
    sorted_card, card, name, tmp_path
):
    video = named(sorted_card.videos, "animal.mp4").first()
    video.mwd_sightings.detections[0].label = "calf"
    video.mwd_sightings.detections[0]["note"] = "scarred"
    video.mwd_sightings.detections.append(fo.TemporalDetection(label="animal", support=[100, 110]))
    video.save()
    expected = [("animal", 100, 110, None), ("calf", 26, 66, "scarred")]
    assert len(timeline(open_survey(name), video.id)["sightings"]) == 2
    for threshold, found in ((0.4, 1), (0.999999, 0), (0.5, 1)):
        assert mwd.apply_threshold(name, threshold).sightings == found
        assert sightings(video) == expected
    drawn = [row for row in rows(name, tmp_path, "sightings") if row["decided_by"] == "person"]
    assert [round(float(row["end_seconds"]), 1) for row in drawn] == [3.6]

    mwd.restore(mwd.backup(name, tmp_path / "backup").folder, name=f"{name}-copy")
    copy = mwd.sort(card, name=f"{name}-copy", every=5).scored.videos
    assert [(one[0], one[3]) for one in sightings(named(copy, "animal.mp4").first())] == [
        ("animal", None),
        ("calf", "scarred"),
    ]


@pytest.mark.parametrize("confirm", [True, False])
def test_a_tag_on_every_picture_waits_and_never_replaces_a_later_answer(reviewed, confirm):
    images, before = reviewed.images, verdicts(reviewed.images)
    images.tag_samples("FN")
    (waiting,) = mwd.collect_tags(images).unconfirmed
    assert str(waiting) == "FN on 16 pictures, which would replace 6 earlier answers"
    assert verdicts(images) == before and images.count_sample_tags() == {}
    mwd.mark(still(images, "water.jpg"), "empty")
    mwd.collect_tags(images, confirm=confirm)
    assert images.count_values("mwd_verdict.label")["empty"] == (1 if confirm else 7)


def test_a_step_that_would_replace_many_answers_asks_first(reviewed):
    images, before = reviewed.images, verdicts(reviewed.images)
    for verdict in ("present", None):
        with pytest.raises(mwd.MwdError, match=r"would replace \d+ verdicts"):
            mwd.mark(images, verdict)
    assert verdicts(images) == before
    present = images.match({"mwd_verdict.label": "present", "mwd_origin": "still"})
    mwd.spawn_negatives(present, regions=[(0.1, 0.1, 0.5, 0.5)])
    with pytest.raises(mwd.MwdError, match="would replace 6 regions"):
        mwd.spawn_negatives(present, regions=[(0.2, 0.2, 0.5, 0.5)])
    assert mwd.mark(images.load_saved_view("Ranked"), "present", overwrite=True).count == 16


def test_an_answer_outranks_the_older_tags_on_the_same_thing(sorted_card):
    videos, images = sorted_card.videos, sorted_card.images
    still(images, "water.jpg").tag_samples("FN")
    still(images, "animal.jpg").tag_samples(["FN", "FP"])
    named(videos, "water.mp4").tag_samples("FN")
    videos.tag_labels("FN", "mwd_sightings")
    for samples in (
        images.match({"mwd_origin": "still"}),
        named(videos, "water.mp4"),
        videos.to_clips("mwd_sightings"),
    ):
        mwd.mark(samples, "empty")
    assert mwd.collect_tags(videos).unsettled == 0
    assert [label for _, _, label in verdicts(images)] == ["empty"] * 4


def test_a_verdict_on_a_picture_leaves_the_one_on_its_video(sorted_card):
    images = sorted_card.images
    (holder,) = mwd.mark(named(sorted_card.videos, "animal.mp4"), "present").sample_ids
    for _ in range(2):
        mwd.mark(images.select(holder), "empty")
        images.select(holder).tag_samples("FP")
        mwd.collect_tags(images)
    assert verdicts(images) == [("animal.mp4", "frame", "empty"), ("animal.mp4", "video", "present")]


def test_reviewed_stills_teach_after_their_card_has_gone(reviewed, tmp_path):
    shutil.rmtree(tmp_path / "labelled")
    assert mwd.train(reviewed.videos, settings=SMALL_QUICK, pool=0).unavailable == 0


def test_another_target_never_joins_a_survey(name, tiny, tmp_path):
    for seed, animal in enumerate(("turtles", "whales")):
        footage.write_still(tmp_path / animal / name / "a.jpg", seed=seed)
    images = mwd.sort(tmp_path / "turtles" / name, model=tiny, target="turtle").scored.images
    with pytest.raises(mwd.MwdError, match="is about 'turtle'"):
        mwd.sort(tmp_path / "whales" / name, model=tiny, target="whale")
    (tmp_path / "labels.csv").write_text(f"file,label\nturtles/{name}/a.jpg,green")
    mwd.import_labels(name, tmp_path / "labels.csv", target="green")
    assert (len(images), open_survey(name).target) == (1, "turtle")
    assert run_mwd("amend", name, "--target", "green turtle").returncode == 0
    assert (open_survey(name).target, len(verdicts(images))) == ("green turtle", 1)


def test_a_model_that_is_tried_on_a_view_does_not_become_the_surveys(reviewed, tiny):
    videos = reviewed.videos
    mwd.train(videos, settings=SMALL_QUICK, pool=0)
    mwd.apply_threshold(videos, 0.3)
    assert mwd.score(videos.view(), model=tiny, every=5).model_name == "tiny"
    output = open_survey(videos).model()
    assert (output.model_name, output.every) == ("round 1", 10)
    assert mwd.score(videos, model=tiny).threshold == 0.5
    result = mwd.score(videos, model="round 1")
    assert (result.model_name, result.threshold) == ("round 1", 0.3)


def test_each_field_keeps_its_own_round_0(reviewed, tiny, tmp_path):
    videos = reviewed.videos
    mwd.score(
        videos, model=write_altered_model(tiny, tmp_path / "blind", bias=-30, name="blind"), field="other"
    )
    for field in ("mwd", "other"):
        mwd.train(videos, settings=SMALL_QUICK, pool=0, field=field)
    firsts = [mwd.evaluate(videos, field=field, compare=0).comparison for field in ("mwd", "other")]
    assert [(one.other_name, one.other.recall) for one in firsts] == [("tiny", 1), ("blind", 0)]


def test_a_moved_work_folder_is_missed_and_can_be_pointed_at(sorted_card, card, name, tmp_path):
    mwd.mark(named(sorted_card.videos, "water.mp4"), "present", frame_numbers=[11])
    before, old = snapshot(name), open_survey(name).work.path
    shutil.move(old, tmp_path / "moved")
    for step in (
        lambda: mwd.backup(name, tmp_path / "backup"),
        lambda: mwd.sort(card, name=name, work_dir=old),
    ):
        with pytest.raises(mwd.MwdError, match=r"is not there.*mwd amend"):
            step()
    assert not old.exists()
    mwd.sort(card, name=name, work_dir=tmp_path / "moved")
    assert differences(snapshot(name), before) == []
    shutil.move(tmp_path / "moved", tmp_path / "again")
    mwd.amend(name, work_dir=tmp_path / "again")
    assert mwd.backup(name, tmp_path / "backup").lacking == []


def test_a_backup_and_its_restore_name_the_pictures_that_were_lost(sorted_card, card, name, tmp_path):
    (marked,) = mwd.mark(named(sorted_card.videos, "water.mp4"), "present", frame_numbers=[11]).sample_ids
    picture = Path(sorted_card.images[marked].filepath)
    picture.unlink()
    shutil.rmtree(card)
    assert mwd.backup(name, tmp_path / "backup").lacking == [picture]
    assert [path.name for path in mwd.restore(tmp_path / "backup", name=f"{name}-copy").lacking] == [
        picture.name
    ]


def test_a_survey_outlasts_its_models_folder_and_its_hidden_mark(card, name, tiny, tmp_path):
    model = write_altered_model(tiny, tmp_path / "model")
    mwd.sort(card, name=name, model=model.folder, work_dir=card / "work")
    shutil.rmtree(model.folder)
    (card / "work" / ".mwd-work-folder").unlink()
    assert mwd.sort(card, name=name, every=5).scored.done == 4
    (card / "work" / ".mwd-work-folder").unlink()
    assert mwd.backup(name, tmp_path / "backup").lacking == []


@pytest.mark.parametrize(
    ("verb", "labels"),
    [
        ("import_labels", ("present", "empty")),
        ("import_labels", ("yes", "maybe")),
        ("import_names", ("Ada", "Bo")),
    ],
)
def test_a_refused_import_adds_nothing(verb, labels, sorted_card, name, tmp_path):
    shutil.copy(footage.write_still(tmp_path / "new.jpg", seed=70), tmp_path / "copy.jpg")
    (tmp_path / "labels.csv").write_text("file,label\nnew.jpg,{}\ncopy.jpg,{}".format(*labels))
    before = snapshot(name)
    for survey in (name, f"{name}-new"):
        with pytest.raises(mwd.MwdError, match="line 3"):
            getattr(mwd, verb)(survey, tmp_path / "labels.csv")
    assert differences(snapshot(name), before) == [] and not fo.dataset_exists(f"{name}-new")


def test_data_never_goes_into_another_embedded_database(database, tmp_path):
    def python(folder, script):
        plain = {
            name: value for name, value in os.environ.items() if not name.startswith("FIFTYONE_DATABASE")
        }
        environment = plain | {"FIFTYONE_DATABASE_DIR": str(tmp_path / folder)}
        environment["PATH"] = f"{database.executable.parent}{os.pathsep}{os.environ['PATH']}"
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-c", f"import fiftyone_mwd as mwd; mwd.setup(); {script}"]
        return subprocess.Popen(command, env=environment, text=True, **pipes)

    with python("first", "print('ready', flush=True); input()") as first:
        if first.stdout.readline().strip() != "ready":
            pytest.skip(f"Another embedded database is running already: {first.stderr.read()[-200:]}")
        refusal = python("second", "").communicate()[1]
        first.communicate("\n")
    assert f"Another FiftyOne is running with the database in {tmp_path / 'first'}" in refusal


def test_tags_on_the_samples_of_clips_and_frames_views_become_verdicts(sorted_card):
    videos = sorted_card.videos
    videos.tag_samples("FN")
    assert videos.to_clips("mwd_sightings").values("tags") == [["FN"]], "a copy, which must not count"
    videos.to_frames(sample_frames="dynamic", sparse=True)
    videos.untag_samples("FN")
    frames = named(videos, "water.mp4").to_frames(sample_frames="dynamic", sparse=True)
    frames.match({"frame_number": 21}).tag_samples("FN")
    videos.to_clips("mwd_sightings").tag_samples("fp")
    assert [str(mwd.collect_tags(videos)) for _ in range(2)] == ["Made 2 verdicts.", "Made 0 verdicts."]
    assert verdicts(sorted_card.images) == [
        ("animal.mp4", "sighting", "empty"),
        ("water.mp4", "frame", "present"),
    ]
