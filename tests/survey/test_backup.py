import shutil
from pathlib import Path

import fiftyone as fo
import pytest

import fiftyone_mwd as mwd
from fiftyone_mwd.survey.survey import Survey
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
    shutil.rmtree(Survey.of(videos).work.path)
    fo.delete_datasets(f"{name}*")
    moved = card.rename(tmp_path / "new place")
    done = run_mwd("restore", tmp_path / "backup", "--footage", moved)
    assert done.returncode == 0 and "17 verdicts" in done.stdout, done.stderr

    survey = Survey.of(name)
    videos, images = survey.videos.dataset, survey.images.dataset
    assert human_work(images) == before
    assert all(Path(path).exists() for path in images.values("filepath") + videos.values("filepath"))
    assert (videos.values("site"), survey.target, mwd.rounds(name)) == (
        ["reef", "wreck"],
        "disc",
        [trained.round],
    )
    assert survey.output("first").load_model().folder.is_relative_to(survey.work.path)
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
