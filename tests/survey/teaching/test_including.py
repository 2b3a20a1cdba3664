"""Next season starts from this one."""

import shutil
import uuid

import fiftyone as fo
import fiftyone.operators as foo
import pytest
from fiftyone import ViewField as F

import fiftyone_mwd as mwd
from fiftyone_mwd.model.encoder import LARGE
from fiftyone_mwd.progress import silent
from fiftyone_mwd.survey.answers.resolver import Resolver
from fiftyone_mwd.survey.app.installing import PLUGIN_NAME, install_plugin
from fiftyone_mwd.survey.audit.fair_test import fair_test
from fiftyone_mwd.survey.store.datasets import survey_names
from fiftyone_mwd.survey.store.opening import open_survey, survey_named
from fiftyone_mwd.survey.store.scores import MAIN_SCORES
from fiftyone_mwd.survey.teaching.included_answers import with_included
from fiftyone_mwd.survey.teaching.training_set import training_set
from fiftyone_mwd.training import quick, sizes
from tests.support.commands import run_mwd
from tests.support.labelled import SMALL_QUICK, write_class_folders
from tests.support.snapshots import differences, snapshot
from tests.support.surveys import named


def season(labels=None, target="turtle"):
    survey = survey_named(f"season-{uuid.uuid4().hex[:8]}")
    survey.state_target(target)
    if labels:
        mwd.import_labels(survey.name, labels)
    return survey


def train(survey, **options):
    return mwd.train(survey.name, **{"settings": SMALL_QUICK, "pool": 0} | options)


def files_of(survey):
    return {path: path.stat().st_mtime_ns for path in survey.work.path.rglob("*")}


def form_of(survey, **params):
    install_plugin()
    context = foo.ExecutionContext({"dataset_name": survey.name, "params": params})
    return foo.get_operator(f"{PLUGIN_NAME}/train_model").resolve_input(context).type.properties


@pytest.fixture(scope="module")
def last_season(tmp_path_factory):
    """It has a round and blurred negatives, and its card is gone."""
    labels = write_class_folders(tmp_path_factory.mktemp("last") / "card")
    survey = season(labels)
    present = survey.images.dataset.match(F("mwd_verdict.label") == "present")
    mwd.spawn_negatives(present.limit(4), regions=[(0.05, 0.05, 0.9, 0.9)])
    train(survey)
    shutil.rmtree(labels)
    return survey


def test_a_season_trains_on_the_last_ones_answers_and_is_validated_on_its_own(last_season, tmp_path):
    this = season(write_class_folders(tmp_path / "card", 12, first_seed=300))
    before, files, stages = snapshot(last_season.name), files_of(last_season), []
    first = train(this, include=[last_season.name], progress=stages.append)
    assert survey_names()[0] == this.name, "the App would open the other"
    assert not differences(before, snapshot(last_season.name)) and files == files_of(last_season)
    assert (first.round.included, first.round.negatives, first.unavailable) == ({last_season.name: 16}, 4, 0)
    assert first.model.card.training["included"] == {last_season.name: 16}
    assert f"{last_season.name} gave 16 of the pictures" in str(first)
    described = max(one.total for one in stages if one.stage.startswith("Describing"))
    assert described < 12 + 8, "the others come from last season's index"
    own = set(this.images.dataset.values("mwd_media_id"))
    assert set(first.model.examples["validation"]) < own and first.round.validation_is_independent

    tested = mwd.cross_validate(this.name, folds=2, second_pass=False, settings=SMALL_QUICK)
    assert sum(fold.count for fold in tested.passes[0]) == 12
    assert form_of(this)["include"].default == [last_season.name] and "forgotten" not in form_of(this)
    again = train(this)
    assert (again.round.included, again.forgotten) == (first.round.included, "")

    assert f"--include {last_season.name}" in form_of(this, include=[])["forgotten"].view.label
    alone = train(this, include=[])
    assert "learnt from 16 answers that this round leaves out" in str(alone)
    assert alone.round.validation_set == first.round.validation_set
    assert not alone.round.included and form_of(this)["include"].default == []


def test_a_season_without_answers_gets_a_model_but_no_evidence_from_the_last_ones(last_season, tmp_path):
    this = season(write_class_folders(tmp_path / "card", 2, first_seed=300))
    assert "Mark at least 4 more" in form_of(this)["missing"].view.label
    assert "missing" not in form_of(this, include=[last_season.name])
    result = train(this, include=last_season.images.dataset)
    assert result.round.validated_on_included and "says nothing of this survey's footage" in str(result)
    assert result.round.validation.true_positives and not this.settings.get("validation")
    assert fair_test(this, MAIN_SCORES, this.model(), Resolver(this)) == (0, 0)
    with pytest.raises(mwd.MwdError, match="Mark at least 4 more"):
        mwd.cross_validate(this.name)


def test_a_round_says_when_it_follows_another_surveys_model_without_its_answers(last_season, tmp_path):
    this = season(write_class_folders(tmp_path / "card", 10, first_seed=300))
    mwd.score(this.name, model=last_season.model().model_folder)
    advice = f"mwd train --name {this.name} --include {last_season.name}"
    assert advice in form_of(this)["forgotten"].view.label
    assert "forgotten" not in form_of(this, include=[last_season.name])
    assert advice in str(train(this))


def test_a_model_from_a_table_is_missed_only_until_its_labels_are_imported(tmp_path):
    labels, this = write_class_folders(tmp_path / "table", 10), season()
    model = mwd.train_from_labels(labels, tmp_path / "model", settings=SMALL_QUICK).model
    mwd.import_labels(this.name, write_class_folders(tmp_path / "card", 2, first_seed=300))
    mwd.score(this.name, model=model)
    assert "or import its labels" in form_of(this)["forgotten"].view.label
    mwd.import_labels(this.name, labels)
    assert "forgotten" not in form_of(this)


def test_shared_footage_counts_once_and_this_surveys_word_wins(card, name, tiny):
    other = mwd.sort(card, name=f"{name}-other", model=tiny).scored
    mwd.mark(named(other.videos, "animal.mp4"), "present", frame_numbers=[41, 51, 61])
    mwd.mark(named(other.videos, "water.mp4"), "present", frame_numbers=[11])
    mwd.mark(named(other.images, "animal.jpg"), "present")
    mwd.mark(named(other.images, "water.jpg"), "present")
    mwd.spawn_negatives(named(other.images, "water.jpg"), regions=[(0.2, 0.2, 0.3, 0.3)])
    still = card / "water.jpg"  # a comment changes its bytes, but not its picture
    still.write_bytes(b"\xff\xd8\xff\xfe\x00\x06reef" + still.read_bytes()[2:])
    this = mwd.sort(card, name=name, model=tiny).scored
    mwd.mark(named(this.videos, "animal.mp4"), "present", frame_numbers=[41])
    mwd.mark(named(this.videos, "animal.mp4"), "unusable", frame_numbers=[61])
    mwd.mark(named(this.videos, "water.mp4"), "empty")
    mwd.mark(named(this.images, "water.jpg"), "empty")
    shutil.rmtree(card)

    survey = open_survey(name)
    own = training_set(survey, None, silent)
    examples = with_included(survey, own, [open_survey(other.videos)]).examples
    video, photo = (named(this.videos, "animal.mp4").first(), named(this.images, "animal.jpg").first())
    assert {e.key: e.present for e in examples if e.included_from} == {
        f"{video.mwd_media_id}@1.666667": True,
        photo.mwd_media_id: True,
    }
    assert [(e.key, e.present) for e in examples[:3]] == [(e.key, e.present) for e in own.examples]
    assert len({e.recording for e in examples if e.key.startswith(video.mwd_media_id)}) == 1
    assert len({e.recording for e in examples}) == 4


def test_surveys_that_cannot_be_included_are_refused_by_name(last_season):
    this = season(target="Turtle ")
    refusals = [
        ("no-such-season", "no survey or dataset named 'no-such-season'"),
        (season(target="minke whale").name, "is about 'minke whale'"),
        (this.images.dataset, "its own answers"),
        (last_season.images.dataset.limit(3), "not a view"),
        (fo.Dataset(), "is not a survey"),
        (season().name, "nothing to include"),
    ]
    for include, message in refusals:
        with pytest.raises(mwd.MwdError, match=message):
            train(this, include=[include])
    assert not mwd.rounds(this.name)


def test_an_included_survey_that_has_gone_stops_the_round_until_it_is_cleared(tmp_path):
    gone = season(write_class_folders(tmp_path / "gone", 2))
    this, name = season(write_class_folders(tmp_path / "card", 10, first_seed=300)), gone.name
    train(this, include=[name])
    fo.delete_datasets(f"{name}*")
    with pytest.raises(mwd.MwdError, match=f"The last round included {name}.*--no-include"):
        train(this)
    form = form_of(this)
    assert "missing" in form and name in [choice.value for choice in form["include"].view.choices]
    done = run_mwd("train", "--name", this.name, "--no-include")
    assert done.returncode == 0, done.stderr
    assert [one.included for one in mwd.rounds(this.name)] == [{name: 2}, {}]


def test_a_weak_round_that_was_kept_small_points_to_the_large_size(last_season, monkeypatch):
    this = season()
    monkeypatch.setattr(sizes, "_FEWEST_TO_TELL", 5)
    assert "--large" not in str(train(this, include=last_season.name))
    monkeypatch.setattr(quick, "GOOD_ENOUGH_AUC", 1.1)
    assert "train at the large size (--large). Scoring then needs the footage again" in str(train(this))

    assert "an index of its own" in form_of(this, size="large")["size_cost"].view.label
    asked = {}
    monkeypatch.setattr(mwd, "train", lambda samples, **options: asked.update(options))
    params = {"size": "large", "include": [last_season.name]}
    foo.execute_operator(f"{PLUGIN_NAME}/train_model", dataset=this.name, params=params)
    assert (asked["settings"], asked["include"]) == ({"size": LARGE}, [last_season.name])
