import shutil

import fiftyone as fo
import pytest
from fiftyone import ViewField as F
from PIL import Image

import fiftyone_mwd as mwd
from tests.support import footage
from tests.support.baited import maxn_cells, read_season, video
from tests.support.species import SMALL_SPECIES, shoal, write_species_table


def test_a_table_teaches_species_and_a_round_scores_them_without_the_footage(
    baited_card, name, indexed, tmp_path
):
    card = shutil.copytree(baited_card, tmp_path / "card")
    scored = mwd.sort(card, name=name, model=indexed).scored
    table = write_species_table(tmp_path / "labelled", points=True)
    imported = mwd.import_labels(name, table)
    assert imported.count == 48 and {one.name for one in mwd.list_species(name)} == {
        "disc",
        "square",
        "triangle",
    }
    again = mwd.import_labels(name, table)
    assert (again.count, again.same, again.kept) == (0, 48, 0)

    card.rename(tmp_path / "unplugged")
    mwd.rename_species(name, "square", "box")
    result = mwd.train(name, settings=SMALL_SPECIES)
    assert {one.name: one.counts for one in result.model.card.species} == {"disc": True, "box": False}
    assert "triangle" in str(result)
    labels = video(scored.videos, "bay.mp4").values("mwd_species_sightings.detections.label")[0]
    assert {"disc", "box"} == set(labels)
    cells = maxn_cells(scored.videos)
    assert cells["reef", "disc"][1] == "model" and cells["reef", "triangle"] == (None, "not ruled out")
    evaluation = mwd.evaluate(name)
    assert evaluation.species["disc"].reviewed.count == 48 and evaluation.species["box"].unseen.auc > 0.9
    assert evaluation.species["disc"].count_error < 1.5 and "box: at " in str(evaluation)


def test_boxes_in_a_field_become_species_and_counts_and_one_undo_takes_all_back(name, tmp_path):
    def boxes(*labels):
        found = [
            fo.Detection(label=label, bounding_box=[0.1 * n, 0.2, 0.1, 0.2]) for n, label in enumerate(labels)
        ]
        return fo.Detections(detections=found)

    dataset = fo.Dataset(name)
    for seed, labels in enumerate([("ray", "Ray", "$=eel.1"), ("$=eel.1",), ()]):
        path = footage.write_still(tmp_path / "photos" / f"{seed}.jpg", seed=seed)
        dataset.add_sample(fo.Sample(str(path), truth=boxes(*labels)))
    mwd.import_labels(dataset, from_field="truth", as_species=True)
    assert dataset.values("mwd_species") == [["$=eel.1", "ray"], ["$=eel.1"], None]
    assert dataset.values("mwd_verdict.label") == ["present", "present", "empty"]
    assert dataset.first().mwd_points.keypoints[0].points[0] == pytest.approx([0.05, 0.3])
    assert maxn_cells(dataset)["photos", "ray"] == (2, "person")
    assert maxn_cells(dataset.skip(1))["photos", "ray"] == (None, "not ruled out")

    mwd.mark(dataset.limit(1), "present", species="ray", count=5)
    assert mwd.import_labels(dataset, from_field="truth").kept == 1
    assert maxn_cells(dataset)["photos", "ray"] == (5, "person")
    copy = dataset.clone(f"{name}-copy")
    assert maxn_cells(copy)["photos", "ray"] == (5, "person")
    mwd.undo(dataset)
    mwd.undo(dataset)
    assert mwd.list_species(dataset) == [] and not dataset.match(F("mwd_species").length() > 0)
    for sample in dataset:
        sample.validate()


def test_a_head_may_give_a_zero_only_once_a_fair_test_has_passed(counted, name, tmp_path):
    rows = ["file,species"]
    for seed in range(40):
        Image.fromarray(shoal(7000 + seed, disc=2)[0]).save(tmp_path / f"{seed}.png")
        rows.append(f"{seed}.png,disc")
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    mwd.import_labels(name, tmp_path / "labels.csv")
    mwd.score(name)
    cells = maxn_cells(counted.videos)
    assert (cells["mud", "disc"], cells["sand", "disc"]) == ((0, "model"), (0, "model"))
    assert cells["mud", "square"] == (None, "not ruled out")
    mwd.mark(video(counted.videos, "deep.mp4"), "unusable", seconds=[1])
    mwd.score(video(counted.videos, "flat.mp4"), every=30)
    cells = maxn_cells(counted.videos)
    assert cells["mud", "disc"] == cells["sand", "disc"] == (None, "not ruled out")


def test_a_round_that_borrows_the_starters_head_vouches_for_no_species(name, tmp_path):
    for seed in range(12):
        Image.fromarray(shoal(seed, disc=1 + seed % 3)[0]).save(tmp_path / f"{seed:02}.png")
    images = mwd.sort(tmp_path, name=name, target="disc").scored.images
    for seed in range(10):
        mwd.mark(images.match(F("mwd_source_name") == f"{seed:02}.png"), "present", count=1 + seed % 3)
    card = mwd.train(name, settings={"size": (266, 196), "steps": 20}).model.card
    assert card.training["borrows_starter"] and [one.counts for one in card.species] == [True]
    assert {one.scorer.knows_the_species for one in read_season(images).read()} == {False}
    assert list(maxn_cells(images).values()) == [(3, "person")]
