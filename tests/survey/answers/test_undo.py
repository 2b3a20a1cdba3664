"""Undo takes back the last thing that this person did, whole, and says what it was."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import fiftyone as fo
import pytest
from fiftyone import ViewField as F

import fiftyone_mwd as mwd
from fiftyone_mwd.resolver.answers import SpeciesAnswer
from fiftyone_mwd.survey.answers.answering import answer
from fiftyone_mwd.survey.answers.history import commit, editing, new_stamp
from fiftyone_mwd.survey.store.labels import Animal
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.survey.store.species_history import standing, words_on
from tests.support import footage
from tests.support.peoples_work import BOX, OTHER_BOX, blur_in_the_panel, negatives_in, work_in
from tests.support.surveys import named, still


@pytest.fixture(autouse=True)
def first_person(monkeypatch):
    monkeypatch.setenv("MWD_REVIEWER", "first")


@pytest.fixture
def images(name, tmp_path):
    """Four unscored stills, a.jpg to d.jpg, of a user's own dataset."""
    paths = [
        footage.write_still(tmp_path / "photos" / f"{letter}.jpg", footage.ANIMAL_AT, seed=seed)
        for seed, letter in enumerate("abcd")
    ]
    dataset = fo.Dataset(name, persistent=True)
    dataset.media_type = "image"
    mwd.ingest(dataset, paths[0].parent)
    return dataset


def photo(images, letters):
    files = [f"{letter}.jpg" for letter in letters]
    return images.match(F("mwd_source_name").is_in(files) & (F("mwd_origin") == "still"))


def labels(images):
    return photo(images, "abcd").values("mwd_verdict.label")


def names(images):
    return photo(images, "abcd").values("mwd_individual")


def table(folder, text):
    (folder / "photos" / "table.csv").write_text("file,label,date\n" + text)
    return folder / "photos" / "table.csv"


def test_every_kind_of_action_is_undone_in_turn_and_named(images, tmp_path):
    actions = [
        lambda: mwd.mark(photo(images, "ab"), "present"),
        lambda: mwd.name_individual(photo(images, "ab"), "Ada"),
        lambda: mwd.spawn_negatives(photo(images, "ab"), regions=[BOX]),
        lambda: mwd.import_names(images, table(tmp_path, "c.jpg,Bo,2024-06-01\n")),
        lambda: mwd.import_labels(images, table(tmp_path, "c.jpg,empty,\n")),
        lambda: mwd.rule_out_individual(photo(images, "d"), "Bo"),
        lambda: blur_in_the_panel(photo(images, "d"), OTHER_BOX),
        lambda: mwd.locate_animal(photo(images, "a"), region=BOX, direction=90),
        lambda: mwd.rename_individual(images, "Ada", "Ava"),
        lambda: mwd.split_individual(photo(images, "b"), "Cy"),
        lambda: mwd.merge_individuals(images, "Cy", into="Bo"),
        lambda: mwd.mark(photo(images, "c"), None),
    ]
    states, summaries = [], []
    for action in actions:
        states.append(work_in(images))
        action()
        assert work_in(images) != states[-1]
    for state in reversed(states):
        undone = mwd.undo(images)
        assert work_in(images) == state
        assert undone.count == len(set(undone.sample_ids)) > 0
        summaries.append(undone.summary)
    assert all(summaries) and len(set(summaries)) == len(actions), summaries
    assert mwd.undo(images).count == 0


def test_the_result_names_the_action_and_both_histories_keep_it(images):
    marked, given = mwd.mark(photo(images, "ab"), "present"), mwd.name_individual(photo(images, "a"), "Ada")
    for done in (given, marked):
        undone = mwd.undo(images)
        assert (undone.action, sorted(undone.sample_ids)) == (done.action, sorted(done.sample_ids))
    sample = photo(images, "a").first()
    for (entry,), done in ((sample.mwd_history, marked), (sample.mwd_identity_history, given)):
        assert (entry["action"], entry["by"], entry["undone_by"]) == (done.action, "first", "first")
    assert mwd.undo(images, marked).count == 0, "nothing is undone twice"


def test_a_blur_is_one_action_and_the_answer_before_it_stands(images):
    mwd.mark(photo(images, "a"), "present")
    before = work_in(images)
    blur_in_the_panel(photo(images, "b"), BOX)
    (negative,) = negatives_in(images).values("filepath")
    assert labels(images)[:2] == ["present", "present"]
    mwd.undo(images)
    assert work_in(images) == before and not Path(negative).exists()


@pytest.mark.parametrize("accepted", [True, False])
@pytest.mark.parametrize(
    "slip",
    [
        lambda images: mwd.mark(still(images, "animal.jpg"), "empty"),
        lambda images: mwd.mark(still(images, "animal.jpg"), None),
        lambda images: mwd.mark(negatives_in(images), "present"),
        lambda images: mwd.spawn_negatives(still(images, "animal.jpg"), regions=[OTHER_BOX]),
        lambda images: blur_in_the_panel(still(images, "animal.jpg"), BOX),
    ],
    ids=["source empty", "source withdrawn", "rejected", "replaced", "blurred again"],
)
def test_a_negative_that_went_comes_back(slip, accepted, name, tiny, tmp_path):
    footage.write_still(tmp_path / "card" / "animal.jpg", footage.ANIMAL_AT)
    images = mwd.sort(tmp_path / "card", name=name, model=tiny).scored.images
    mwd.mark(images, "present")
    mwd.spawn_negatives(images, regions=[BOX] if accepted else None)
    negatives_in(images).tag_samples("neat")
    before, (negative,) = work_in(images), negatives_in(images).values("id")
    slip(images)
    assert negative not in images.values("id")
    mwd.undo(images)
    assert work_in(images) == before
    assert negatives_in(images).values(["id", "tags"]) == ([negative], [["neat"]])


def test_an_import_after_a_confirmation_goes_first_and_leaves_its_files(images, tmp_path):
    mwd.name_individual(photo(images, "a"), "Ada")
    footage.write_still(tmp_path / "photos" / "e.jpg", seed=9)
    mwd.import_names(images, table(tmp_path, "b.jpg,Bo,2024-06-01\ne.jpg,Bo,2024-06-02\n"))
    assert mwd.undo(images).count == 2
    assert images.values(["mwd_individual", "mwd_seen_on"]) == (["Ada", *[None] * 4], [None] * 5)
    footage.write_still(tmp_path / "photos" / "f.jpg", seed=10)
    mwd.import_labels(images, table(tmp_path, "f.jpg,empty,\n"))
    assert mwd.undo(images).count == 1
    assert (len(images), images.count("mwd_verdict")) == (6, 0)


def test_undo_naming_passes_over_verdicts(images):
    mwd.name_individual(photo(images, "a"), "Ada")
    mwd.mark(photo(images, "a"), "present")
    assert mwd.undo_naming(images).count == 1
    assert (names(images)[0], labels(images)[0], mwd.undo_naming(images).count) == (None, "present", 0)
    assert mwd.undo(images).count == 1 and labels(images)[0] is None


def test_a_call_that_changed_nothing_or_was_refused_is_no_action(images):
    mwd.name_individual(photo(images, "a"), "Ada")
    mwd.name_individual(photo(images, "a"), "Ada")
    mwd.mark(photo(images, "b"), None)
    mwd.spawn_negatives(photo(images, "b"), regions=[BOX])
    with pytest.raises(mwd.MwdError):
        mwd.name_individual(photo(images, "ab"), "Bo")
    assert mwd.undo(images).count == 1 and names(images) == [None] * 4


def test_undo_outlives_the_process_and_a_backup(images, name, tmp_path):
    blur_in_the_panel(photo(images, "a"), BOX)
    before = work_in(images)
    mwd.name_individual(photo(images, "a"), "Ada")
    mwd.mark(photo(images, "a"), "empty")
    mwd.backup(images, tmp_path / "backup")
    script = "import sys, fiftyone_mwd as mwd; mwd.undo(sys.argv[1]); mwd.undo(sys.argv[1])"
    subprocess.run([sys.executable, "-c", script, name], check=True)
    assert work_in(images) == before

    copy = fo.load_dataset(
        mwd.restore(tmp_path / "backup", name=f"{name}-copy", footage=tmp_path / "photos").name
    )
    mwd.undo(copy)
    mwd.undo(copy)
    assert work_in(copy) == before
    assert negatives_in(copy).values("filepath") != negatives_in(images).values("filepath")


def test_verdicts_on_frames_sightings_and_videos_are_undone_with_their_outcomes(sorted_card):
    videos, images = sorted_card.videos, sorted_card.images
    video, states = named(videos, "animal.mp4"), []
    for action in (
        lambda: mwd.mark(video.to_clips("mwd_sightings"), "present"),
        lambda: mwd.mark(video, "empty", frame_numbers=[1, 41]),
        lambda: mwd.mark(videos, "empty"),
        lambda: mwd.mark(video.to_clips("mwd_sightings"), "empty"),
        lambda: named(videos, "water.mp4").tag_samples("FN") or mwd.collect_tags(videos),
    ):
        states.append(work_in(images))
        action()
    assert "FP" in images.distinct("mwd_outcome")
    for state in reversed(states):
        mwd.undo(videos)
        assert work_in(images) == state


def test_what_another_person_said_later_stands(images):
    mwd.mark(photo(images, "ab"), "empty")
    mwd.name_individual(photo(images, "ab"), "Ada")
    mwd.mark(photo(images, "a"), "present", by="second")
    mwd.name_individual(photo(images, "a"), "Bo", overwrite=True, by="second")
    for _ in range(2):
        mwd.undo(images)
    assert (labels(images)[:2], names(images)[:2]) == (["present", None], ["Bo", None])
    assert mwd.undo(images).count == 0
    for _ in range(2):
        mwd.undo(images, by="second")
    assert work_in(images) == {}, "what was undone does not come back"


def test_another_persons_later_blur_stands(images):
    blur_in_the_panel(photo(images, "a"), BOX)
    mwd.mark(photo(images, "a"), "present", by="second")
    mwd.spawn_negatives(photo(images, "a"), regions=[OTHER_BOX], by="second")
    theirs = work_in(images)
    mwd.undo(images)
    assert work_in(images) == theirs
    mwd.undo(images, by="second")
    assert (len(negatives_in(images)), images.count("mwd_regions.polylines")) == (0, 0)


@pytest.mark.parametrize("undo", ["undo", "undo_naming"])
@pytest.mark.parametrize(
    "change",
    [
        lambda images: mwd.rename_individual(images, "Ada", "Ava"),
        lambda images: mwd.split_individual(photo(images, "b"), "Ava"),
    ],
    ids=["rename", "split"],
)
def test_undoing_a_new_name_leaves_one_animal(images, change, undo):
    mwd.name_individual(photo(images, "ab"), "Ada")
    change(images)
    mwd.name_individual(photo(images, "c"), "Ava", by="second")
    assert photo(images, "c").first().id in getattr(mwd, undo)(images).sample_ids
    assert names(images) == ["Ada", "Ada", "Ada", None]
    mwd.undo(images, by="second")
    assert names(images) == ["Ada", "Ada", None, None]


def test_a_rename_is_not_undone_onto_another_animal(images):
    mwd.name_individual(photo(images, "ab"), "Ada")
    mwd.rename_individual(images, "Ada", "Ava")
    mwd.name_individual(photo(images, "c"), "Ada", by="second")
    with pytest.raises(mwd.MwdError, match="Ada"):
        mwd.undo(images)
    assert names(images) == ["Ava", "Ava", "Ada", None]
    mwd.rename_individual(images, "Ada", "Bo", by="second")
    mwd.undo(images)
    assert names(images) == ["Ada", "Ada", "Bo", None]


def test_a_rename_goes_back_to_its_own_old_name_after_anothers_undo(images):
    mwd.name_individual(photo(images, "a"), "Bo", by="second")
    mwd.name_individual(photo(images, "b"), "Ada")
    mwd.name_individual(photo(images, "a"), "Ada", overwrite=True, by="second")
    mwd.rename_individual(images, "Ada", "Ava")
    mwd.undo(images, by="second")
    mwd.name_individual(photo(images, "c"), "Ava", by="second")
    mwd.undo(images)
    assert names(images) == ["Bo", "Ada", "Ada", None]


def test_a_photo_that_got_its_name_back_does_not_block_undoing_a_rename(images):
    mwd.name_individual(photo(images, "ab"), "Ada")
    mwd.name_individual(photo(images, "b"), "Bo", overwrite=True, by="second")
    mwd.rename_individual(images, "Ada", "Ava")
    mwd.undo(images, by="second")
    mwd.undo(images)
    assert names(images) == ["Ada", "Ada", None, None]


def test_a_tag_that_was_undone_does_not_come_back(images):
    mwd.mark(photo(images, "a"), "present")
    photo(images, "a").tag_labels(["FP", "calf"], "mwd_verdict")
    assert mwd.collect_tags(images).verdicts == 1
    mwd.undo(images)
    assert (mwd.collect_tags(images).verdicts, labels(images)[0]) == (0, "present")
    assert images.distinct("mwd_verdict.tags") == ["calf"]


def test_regions_that_a_person_drew_come_back_as_they_were(images):
    drawn = fo.Polyline(points=[[(0.1, 0.1), (0.5, 0.1), (0.5, 0.5)]], tags=["neat"], class_name="turtle")
    photo(images, "a").set_values("mwd_regions", [fo.Polylines(polylines=[drawn])])
    blur_in_the_panel(photo(images, "a"), BOX)
    mwd.undo(images)
    (line,) = photo(images, "a").first().mwd_regions.polylines
    assert line.to_dict() | {"_id": None} == drawn.to_dict() | {"_id": None}
    assert images.distinct("mwd_regions.polylines.id") == [line.id]


def test_a_negative_that_was_accepted_in_the_apps_own_editor_stays_so(sorted_card):
    picture = still(sorted_card.images, "animal.jpg")
    mwd.mark(picture, "present")
    mwd.spawn_negatives(picture)
    negatives_in(sorted_card.images).set_values("mwd_verdict", [fo.Classification(label="empty")])
    mwd.name_individual(picture, "Ada")
    assert negatives_in(sorted_card.images).values("mwd_verdict.label") == ["empty"]


def test_species_counts_and_several_animals_outlive_undo_and_a_backup(images, name, tmp_path):
    survey, key = open_survey(images), photo(images, "a").first()._id

    def said(samples):
        image = open_survey(samples).images.plus("mwd_animals", "mwd_species_history").get(key)
        words = standing(words_on([image])).get((image.source_key, "frame", image.key), {})
        return tuple(word.said for word in words.values()), image.animals

    def place(*animals):
        with editing(survey) as table:
            (image := table.get(key)).animals = animals
            commit(survey, [image], new_stamp("locate", None, "the animals"))

    two = (SpeciesAnswer("Chelonia mydas", True, 2), SpeciesAnswer("Caretta caretta", False))
    three = replace(two[0], count=3)
    main = Animal(BOX, "Chelonia mydas", "Ada", view="left", direction=90, is_main=True)
    point = Animal((0.2, 0.3, 0, 0), "Chelonia mydas", "Bo")
    states = []
    for action, expected in (
        (lambda: answer(survey, [(key, "present")], species={key: two}), (two, ())),
        (lambda: place(main, point), (two, (main, point))),
        (
            lambda: mwd.rename_individual(images, "Ada", "Ava"),
            (two, (replace(main, individual="Ava"), point)),
        ),
        (lambda: place(point), (two, (point,))),
        (lambda: answer(survey, [(key, "present")], species={key: [three]}), ((three, two[1]), (point,))),
    ):
        states.append(said(images))
        action()
        assert said(images) == expected
    mwd.backup(images, tmp_path / "backup")
    copy = fo.load_dataset(mwd.restore(tmp_path / "backup", name=f"{name}-copy").name)
    assert said(copy) == said(images)
    for state in reversed(states):
        for samples in (images, copy):
            mwd.undo(samples)
            assert said(samples) == state
            samples[str(key)].validate()
