"""What is shown is what was counted, by the model that is named, over the files that are named."""

import json
from pathlib import Path

import fiftyone.operators as foo
import pytest

import fiftyone_mwd as mwd
from fiftyone_mwd.deployments.species import scientific_name
from fiftyone_mwd.media.stills import read_still
from fiftyone_mwd.survey.app.overview import overview
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.training import metrics
from fiftyone_mwd.training.metrics import threshold_for_recall
from operators.score_footage import ScoreFootage
from tests.support import footage
from tests.support.commands import read_csv
from tests.support.labelled import SMALL_QUICK, write_class_folders
from tests.support.models import write_altered_model
from tests.support.surveys import export, named, rows, still


@pytest.fixture
def between_train_and_score(sorted_card, tmp_path):
    """The new round has a threshold that every one of the old model's scores would reach."""
    mwd.import_labels(sorted_card.videos, write_class_folders(tmp_path / "labelled", 12))
    mwd.train(sorted_card.videos, settings=SMALL_QUICK, pool=0)
    mwd.apply_threshold(sorted_card.videos, 1e-6)
    return sorted_card


def test_old_scores_never_meet_the_new_threshold(between_train_and_score, tmp_path):
    videos = between_train_and_score.videos
    mwd.mark(named(videos, "water.mp4"), "present")
    assert videos.load_saved_view("Sightings").values("mwd_source_name") == ["animal.mp4"]
    assert len(videos.load_saved_view("Uncertain")) == 0
    exported = [row for row in rows(videos, tmp_path, view="Sightings") if row["kind"] == "video"]
    assert [(Path(row["file"]).name, row["model"]) for row in exported] == [("animal.mp4", "tiny")]
    shown = overview(open_survey(videos))
    assert (shown["model"]["name"], shown["sightings"], shown["stale"]) == ("round 1", 0, 2)
    assert "0 sightings in 0 videos" in mwd.apply_threshold(videos, 0.9).findings
    assert "in 2 files, are not counted" in mwd.apply_threshold(videos, 0.9).findings
    assert mwd.evaluate(videos).missed_videos == []
    assert named(between_train_and_score.images, "water.mp4").exists("mwd_outcome").count() == 0
    batch = json.loads(export(videos, "megadetector", tmp_path).path.read_text())
    assert {"tiny", "round 1"} == set(batch["info"]["detector"].removeprefix("fiftyone-mwd: ").split(" and "))
    assert "<tr><td>tiny</td><td>2</td><td>1</td></tr>" in export(videos, "report", tmp_path).path.read_text()


def test_scoring_from_the_images_ranked_view_scores_the_videos(between_train_and_score):
    images = between_train_and_score.images
    view = images.load_saved_view("Ranked")._serialize()
    context = foo.ExecutionContext({"dataset_name": images.name, "view": view, "params": {}})
    assert "in 2 videos" in ScoreFootage().run(context, lambda progress: None)


def test_the_validation_pictures_have_no_say_in_the_threshold(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(
        metrics,
        "threshold_for_recall",
        lambda truth, *rest: asked.append(truth) or threshold_for_recall(truth, *rest),
    )
    trained = mwd.train_from_labels(
        write_class_folders(tmp_path / "labelled"), tmp_path / "model", settings=SMALL_QUICK
    )
    assert len(asked[0]) == 16 - trained.validation.count and trained.model.card.validation_is_independent


def test_a_group_holds_videos_with_their_frames_and_other_chapters(name, tiny, tmp_path):
    for seed, file in enumerate(("a.mp4", "GH010001.MP4", "GH020001.MP4", "other.mp4")):
        footage.write_video(tmp_path / "card" / file, 10, seed=seed)
    scored = mwd.sort(tmp_path / "card", name=name, model=tiny).scored
    (tmp_path / "card" / "labels.csv").write_text(
        "file,label,group\na.mp4,empty,dive\nGH010001.MP4,empty,dive"
    )
    mwd.import_labels(name, tmp_path / "card" / "labels.csv")
    for dataset in (scored.videos, scored.images):
        assert sorted(dataset.count_values("mwd_recording").values()) == [1, 3]


def test_a_report_of_a_view_says_so(sorted_card, tmp_path):
    whole, part = (
        export(one, "report", tmp_path) for one in (sorted_card.videos, sorted_card.videos.limit(1))
    )
    assert "part of the survey" not in whole.path.read_text() + str(whole)
    assert all("part of the survey: 1 of its 4 files" in text for text in (part.path.read_text(), str(part)))


def test_confirming_a_weak_frame_leaves_a_sightings_probability(sorted_card, tmp_path):
    video = named(sorted_card.videos, "animal.mp4")
    mwd.mark(video, "present", frame_numbers=[71])
    (row,) = rows(video, tmp_path, "sightings")
    assert (float(row["probability"]), row["decided_by"]) == (video.first().mwd_prob, "person")
    (entry,) = json.loads(export(video, "megadetector", tmp_path).path.read_text())["images"]
    assert [one["frame_number"] for one in entry["detections"] if one["conf"] == 1] == [70]


def test_an_import_says_why_it_stored_nothing(sorted_card, card):
    (card / "labels.csv").write_text("File name,Class,Notes\nanimal.jpg,yes,\nwater.jpg,yes,")
    mwd.mark(sorted_card.images.match({"mwd_origin": "still"}), "present")
    mwd.mark(still(sorted_card.images, "water.jpg"), "empty")
    assert str(mwd.import_labels(sorted_card.videos, card / "labels.csv")) == (
        "Stored 0 verdicts. 1 file had the same verdict already. 1 file had another verdict already, which stands. "
        "To replace those, import with overwrite. These columns were not read: Notes."
    )


def test_darwin_core_names_only_people_who_gave_their_name(sorted_card, tmp_path, monkeypatch):
    monkeypatch.delenv("MWD_REVIEWER", raising=False)
    (tmp_path / "sheet.csv").write_text("folder,species,date\n*,Chelonia mydas,2024-07-14")
    mwd.import_deployments(sorted_card.videos, tmp_path / "sheet.csv")
    mwd.mark(still(sorted_card.images, "animal.jpg"), "present")
    mwd.mark(sorted_card.videos.to_clips("mwd_sightings"), "present", by="second")
    for options, names in (({}, ["", "second"]), ({"identified_by": "first"}, ["first", "second"])):
        out = export(sorted_card.videos, "darwin-core", tmp_path, **options).path
        assert [row["identifiedBy"] for row in read_csv(out)] == names


@pytest.mark.parametrize(
    ("text", "genus", "epithets"),
    [
        ("chelonia MYDAS", "Chelonia", "mydas"),
        ("Chelonia mydas (Linnaeus, 1758)", "Chelonia", "mydas"),
        ("Balaenoptera acutorostrata scammoni Deméré, 1986", "Balaenoptera", "acutorostrata scammoni"),
        ("Tursiops truncatus ssp. gephyreus", "Tursiops", "truncatus gephyreus"),
        ("Orcinus orca Linnaeus", "Orcinus", "orca"),
        ("Mobula sp.", "Mobula", ""),
    ],
)
def test_scientific_names(text, genus, epithets):
    assert (scientific_name(text).genus, " ".join(scientific_name(text).epithets)) == (genus, epithets)


@pytest.mark.parametrize(
    "text", ["minke whale", "Minke whale", "Green Sea Turtle", "manta rays", "clownfish"]
)
def test_a_common_name_is_no_genus(text):
    with pytest.raises(mwd.MwdError, match="not a scientific name"):
        scientific_name(text)


def test_variable_rate_video_goes_to_and_comes_from_megadetector_at_the_right_frames(name, tiny, tmp_path):
    kept = [*range(30), *range(30, 150, 3)]
    footage.write_video(tmp_path / "card" / "uneven.mp4", kept, animal=[90])
    scored = mwd.sort(tmp_path / "card", name=name, model=tiny).scored
    result = export(name, "megadetector", tmp_path)
    batch = json.loads(result.path.read_text())
    (entry,) = batch["images"]
    (found,) = entry["detections"]
    assert "The frame rate varies in uneven.mp4" in str(result) and found["mwd_seconds"] == 3
    assert found["frame_number"] == round(3 * entry["frame_rate"]) != kept.index(90)
    theirs = {
        **batch,
        "images": [entry | {"detections": [found | {"frame_number": kept.index(90), "mwd_seconds": None}]}],
    }
    for content in (batch, theirs):
        (tmp_path / "md.json").write_text(json.dumps(content))
        (sample_id,) = mwd.import_detections(name, tmp_path / "md.json").sample_ids
        assert footage.number_in(read_still(Path(scored.images[sample_id].filepath))) == 90


def test_the_chart_is_given_exact_counts_at_a_threshold_inside_a_bin(card, name, tiny, tmp_path):
    videos = mwd.sort(card, name=name, model=write_altered_model(tiny, tmp_path / "model")).scored.videos
    scores = sorted(videos.values("frames.mwd_prob", unwind=True))
    mwd.apply_threshold(videos, scores[5])
    stills = open_survey(name).images.samples.count_documents(
        {"mwd_origin": "still", "mwd_prob": {"$gte": scores[5]}}
    )
    assert overview(open_survey(name))["kept"] == sum(score >= scores[5] for score in scores) + stills
