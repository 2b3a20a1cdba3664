"""People's work on the catalogue, in a real database."""

from concurrent.futures import ThreadPoolExecutor

import fiftyone as fo
import pytest

import fiftyone_mwd as mwd
from tests.identity.synthetic_animals import write_catalogue
from tests.support.commands import read_csv


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    return write_catalogue(tmp_path_factory.mktemp("catalogue"), range(2), days=(1, 2))


@pytest.fixture
def images(name, catalogue):
    dataset = fo.Dataset(name)
    assert str(mwd.import_names(dataset, catalogue, by="importer")) == "Named 4 photos."
    return dataset


def names(images):
    return images.values("mwd_individual")


def test_rename_merge_and_split_are_undone_in_turn(images):
    states = [names(images)]
    for change in (
        lambda: mwd.rename_individual(images, "animal 0", " $Ada.  1 "),
        lambda: mwd.merge_individuals(images, "animal 1", into="$Ada. 1"),
        lambda: mwd.split_individual(images.limit(1), "Bo"),
    ):
        change()
        states.append(names(images))
    assert states[1:] == [["$Ada. 1"] * 2 + ["animal 1"] * 2, ["$Ada. 1"] * 4, ["Bo"] + ["$Ada. 1"] * 3]
    for state in reversed(states[:-1]):
        mwd.undo_naming(images)
        assert names(images) == state
    assert mwd.undo_naming(images).count == 0  # the import is another person's
    history = images.first().mwd_identity_history
    assert [(entry["via"], "undone_at" in entry) for entry in history] == [
        ("import", False),
        ("rename", True),
        ("split", True),
    ]


def test_no_name_is_lost_by_accident(images, catalogue):
    before = names(images)
    for change, message in (
        (lambda: mwd.name_individual(images, "animal 0"), "is named 'animal 1' already"),
        (lambda: mwd.name_individual(images, None), "is named 'animal 0' already"),
        (
            lambda: mwd.rename_individual(images, "animal 0", "animal 1"),
            "already. Choose another name, or merge",
        ),
        (lambda: mwd.rename_individual(images, "animal 0", "Animal 1"), "differ only in case"),
        (lambda: mwd.merge_individuals(images, "animal 0", into="animal 7"), "No individual is named"),
        (lambda: mwd.split_individual(images.limit(3), "Bo"), "that individual alone"),
        (lambda: mwd.split_individual(images.limit(1), " "), "cannot be empty"),
        (lambda: mwd.locate_animal(images, region=(10, 20, 300, 200), direction=None), "in 0..1"),
    ):
        with pytest.raises(mwd.MwdError, match=message):
            change()
    assert names(images) == before

    renamed = mwd.rename_individual(images, "animal 0", "Ada")
    assert mwd.import_names(images, catalogue).kept == 2
    mwd.name_individual(images.limit(1), "Bo", overwrite=True)
    mwd.undo_naming(images, renamed)  # the later name stands
    assert names(images) == ["Bo", *before[1:]]


def test_of_two_people_who_name_one_photo_at_once_one_is_told(images):
    mwd.name_individual(images, None, overwrite=True)
    with ThreadPoolExecutor(2) as people:
        attempts = {name: people.submit(mwd.name_individual, images.limit(1), name) for name in ("Ada", "Bo")}
    (winner,) = (name for name, attempt in attempts.items() if attempt.exception() is None)
    assert names(images) == [winner, None, None, None]


def test_the_capture_history_holds_confirmed_names_by_occasion(images, tmp_path):
    mwd.split_individual(images.limit(1), "=Bo")
    assert str(mwd.capture_history(images, tmp_path / "captures.csv")) == "3 individuals on 2 occasions."
    assert read_csv(tmp_path / "captures.csv") == [
        {"individual": "'=Bo", "2024-06-01": "1", "2024-06-02": "0"},
        {"individual": "animal 0", "2024-06-01": "0", "2024-06-02": "1"},
        {"individual": "animal 1", "2024-06-01": "1", "2024-06-02": "1"},
    ]
    assert mwd.capture_history(images, occasion="month").occasions == ("2024-06",)
    with pytest.raises(mwd.MwdError, match="exists already"):
        mwd.capture_history(images, tmp_path / "captures.csv")
    with pytest.raises(mwd.MwdError, match="No named photo has a group"):
        mwd.capture_history(images, occasion="group")
    mwd.name_individual(images.skip(1), None, overwrite=True)
    assert mwd.capture_history(images, empty_occasions=True).captures == {"=Bo": (1, 0)}


def test_names_come_from_a_field_and_outlive_a_backup(name, catalogue, tmp_path):
    dataset = fo.Dataset.from_images(sorted(map(str, catalogue.parent.glob("*.jpg"))), name=name)
    dataset.set_values("tag_number", [7, 7, None, 12])
    mwd.import_names(dataset, from_field="tag_number")
    mwd.locate_animal(dataset.limit(1), region=(0.25, 0.25, 0.5, 0.5), direction=-90)
    mwd.backup(dataset, tmp_path / "backup")
    restored = fo.load_dataset(mwd.restore(tmp_path / "backup", name=f"{name}-restored").name)
    assert names(restored) == ["7", "7", "12"]
    assert (restored.first().mwd_animal_region, restored.first().mwd_animal_direction) == (
        [0.25, 0.25, 0.5, 0.5],
        270,
    )
    mwd.undo_naming(restored)
    assert restored.count("mwd_animal_direction") == 0
