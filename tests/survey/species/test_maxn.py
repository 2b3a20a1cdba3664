import shutil

import fiftyone as fo
import pytest
from fiftyone import ViewField as F

import fiftyone_mwd as mwd
from fiftyone_mwd.survey.store.opening import open_survey
from tests.support.baited import maxn, maxn_cells, video, write_shoals
from tests.support.commands import read_csv
from tests.support.surveys import calls

UNKNOWN, UNCOUNTED = (None, "not ruled out"), (None, "not counted")


def test_the_model_counts_and_a_person_outranks_it(counted):
    videos, bay = counted.videos, video(counted.videos, "bay.mp4")
    table = maxn(videos)
    discs = table["reef", "disc"]
    assert discs.decided_by == "model" and discs.number >= 2 and 2 <= discs.seconds < 3
    assert discs.first_arrival_seconds == pytest.approx(1, abs=0.2)
    assert table["reef", "square"].first_arrival_seconds == pytest.approx(7, abs=0.2)
    assert maxn_cells(videos)["sand", "square"] == UNCOUNTED
    assert table["mud", "disc"].number is None and "has not been shown to find" in table["mud", "disc"].doubt

    mwd.mark(bay, "present", species="Disc", count=1, seconds=[1])
    discs = maxn(videos)["reef", "disc"]
    assert (discs.number, discs.decided_by, discs.seconds) == (1, "person", 1)
    assert 2 <= discs.unchecked.seconds < 3
    mwd.mark(
        bay, "present", species="Discus aureus", points=[(0.1, 0.1), (0.2, 0.2), (0.5, 0.5)] * 2, seconds=[2]
    )
    assert maxn_cells(videos)["reef", "disc"] == (6, "person")
    assert counted.images.exists("mwd_points").values("mwd_points.keypoints.label") == [["disc"]]
    assert mwd.undo(videos).summary == "6 × disc for bay.mp4 at 2.0 s"
    assert maxn_cells(videos)["reef", "disc"] == (1, "person")
    assert not counted.images.exists("mwd_points")

    mwd.mark(video(videos, "deep.mp4"), "empty", species="disc")
    cells = maxn_cells(videos)
    assert (cells["mud", "disc"], cells["mud", "square"]) == ((0, "person"), UNKNOWN)
    mwd.mark(video(videos, "deep.mp4"), "empty")
    mwd.add_species(videos, "triangle")
    cells = maxn_cells(videos)
    assert (cells["mud", "square"], cells["mud", "triangle"]) == ((0, "person"), UNKNOWN)
    mwd.mark(video(videos, "deep.mp4"), "present", seconds=[1])
    assert maxn_cells(videos)["mud", "square"] == UNKNOWN, "the animal that was missed may be one"


def test_each_species_has_sightings_and_a_threshold_of_its_own(counted, baited_card, name, tmp_path):
    def sightings():
        return video(counted.videos, "bay.mp4").values("mwd_species_sightings.detections.label")[0]

    assert sightings() == ["disc", "square"]
    assert counted.images.match(F("mwd_species_found").contains("square")).count() == 2
    mwd.rename_species(name, "square", "box")
    assert sightings() == ["disc", "box"]
    mwd.apply_threshold(name, 0.0000001, species="box")
    assert maxn(counted.videos)["mud", "box"].sightings and not maxn(counted.videos)["mud", "disc"].sightings
    assert calls(counted.videos, tmp_path)["deep.mp4"] != "empty"
    mwd.undo(name)
    assert set(sightings()) == {"disc", "square"}

    for _ in range(2):
        mwd.sort(baited_card, name=name, csv=tmp_path / "sort.csv")
    rows = [row for row in read_csv(tmp_path / "sort.csv") if row["file"] == "reef/bay.mp4"]
    assert list(rows[0])[8:] == ["p_disc", "p_square", "n_disc"]
    assert 2 <= float(max(rows, key=lambda row: float(row["n_disc"]))["seconds"]) < 3

    shutil.rmtree(open_survey(name).work.index)
    assert maxn_cells(counted.videos)["reef", "disc"] == UNKNOWN
    mwd.score(name)
    assert maxn_cells(counted.videos)["reef", "disc"][1] == "model"


def test_without_a_head_a_zero_needs_every_sighting_named(untaught):
    videos = untaught.videos
    cells = maxn_cells(videos)
    assert (cells["mud", "disc"], cells["reef", "disc"], cells["reef", "square"]) == (
        (0, "model"),
        UNKNOWN,
        UNKNOWN,
    )
    clips = video(videos, "bay.mp4").to_clips("mwd_sightings")
    mwd.mark(clips, "present", species="disc")
    cells = maxn_cells(videos)
    assert (cells["reef", "disc"], cells["reef", "square"]) == (UNCOUNTED, UNKNOWN)
    mwd.mark(clips, "present", species="disc", only=True)
    assert maxn_cells(videos)["reef", "square"] == (0, "model")
    mwd.mark(video(videos, "bay.mp4"), "present", seconds=[7.5])
    assert "no species yet" in maxn(videos)["reef", "square"].doubt
    mwd.mark(video(videos, "bay.mp4"), "present", seconds=[7.5], species="square", count=1)
    assert maxn_cells(videos)["reef", "square"] == (1, "person")

    mwd.add_species(videos, "triangle")
    assert maxn_cells(videos)["mud", "triangle"] == UNKNOWN
    assert maxn_cells(videos.to_clips("mwd_sightings"))["reef", "triangle"] == UNKNOWN


def test_calling_it_empty_or_withdrawing_takes_the_species_too(untaught):
    bay, images = video(untaught.videos, "bay.mp4"), untaught.images
    for undoing in ("empty", None):
        mwd.mark(bay, "present", species="disc", count=3, seconds=[2])
        mwd.mark(bay, "present", species=["disc", "square"], seconds=[2])
        assert images.exists("mwd_species").values("mwd_species") == [["disc", "square"]]
        assert maxn_cells(bay)["reef", "disc"] == (3, "person")
        mwd.mark(bay, undoing, seconds=[2])
        mwd.mark(bay, "present", seconds=[2])
        assert maxn_cells(bay)["reef", "disc"] == UNKNOWN and not images.exists("mwd_species")
    mwd.mark(bay, "present", species="disc", count=3, seconds=[2], by="first")
    mwd.mark(bay, "empty", species="disc", seconds=[2], by="second")
    mwd.mark(bay.to_clips("mwd_sightings"), "empty", by="second")
    assert maxn(bay)["reef", "disc"].number is None


def test_merging_adds_counts_and_undo_parts_them_again(untaught, name, tmp_path):
    videos, bay = untaught.videos, video(untaught.videos, "bay.mp4")
    mwd.mark(bay, "present", species="disc", count=3, seconds=[2])
    mwd.mark(bay, "present", species="square", count=2, seconds=[2])
    mwd.mark(video(videos, "flat.mp4"), "present", seconds=[2])
    mwd.mark(video(videos, "flat.mp4"), "empty", species="disc")
    before = maxn_cells(videos)
    merge = mwd.merge_species(videos, "square", "disc")
    mwd.rename_species(videos, "disc", "shape")
    assert maxn_cells(videos) == {
        ("reef", "shape"): (5, "person"),
        ("sand", "shape"): UNKNOWN,
        ("mud", "shape"): (0, "model"),
    }
    assert untaught.images.distinct("mwd_species") == ["shape"]
    with pytest.raises(mwd.MwdError, match="is named in 1 answer"):
        mwd.remove_species(videos, "shape")
    mwd.mark(bay, "present", species="square", count=4, seconds=[2])
    assert maxn_cells(videos)["reef", "shape"] == (4, "person")

    mwd.backup(videos, tmp_path / "backup")
    copy = fo.load_dataset(mwd.restore(tmp_path / "backup", name=f"{name}-copy").name)
    assert maxn_cells(copy)["reef", "shape"] == (4, "person")
    for samples in (copy, videos):
        mwd.undo(samples)
        mwd.undo(samples, merge)
        assert [one.name for one in mwd.list_species(samples)] == ["shape", "square"]
        mwd.undo(samples)
    assert maxn_cells(videos) == before


def test_a_survey_about_one_animal_needs_no_list_and_keeps_its_work_when_it_gets_one(
    baited_card, name, validated
):
    scored = mwd.sort(baited_card, name=name, model=validated, target="disc").scored
    videos, bay = scored.videos, video(scored.videos, "bay.mp4")
    assert not [field for field in scored.images.get_field_schema() if "species" in field]
    assert maxn_cells(videos) == {
        ("reef", "disc"): UNCOUNTED,
        ("sand", "disc"): (0, "model"),
        ("mud", "disc"): (0, "model"),
    }
    mwd.mark(bay, "present", count=3, seconds=[2])
    mwd.mark(bay, "present", seconds=[2])
    mwd.mark(video(videos, "flat.mp4"), "present", count=0)
    assert mwd.list_species(videos) == []
    assert maxn_cells(videos)["reef", "disc"] == (3, "person")

    mwd.mark(bay, "present", species="square", seconds=[7.5])
    cells = maxn_cells(videos)
    assert (cells["reef", "disc"], cells["sand", "disc"]) == ((3, "person"), (0, "person"))
    assert (cells["reef", "square"], cells["sand", "square"]) == (UNCOUNTED, UNKNOWN)
    mwd.undo(videos)
    assert mwd.list_species(videos) == [] and maxn_cells(videos)["reef", "disc"] == (3, "person")


@pytest.mark.parametrize(
    ("verdict", "options", "cause"),
    [
        ("present", {"count": 2}, "needs species="),
        ("present", {"species": "disc", "count": -1}, "whole number"),
        ("present", {"species": "disc", "count": 1.5}, "whole number"),
        ("empty", {"species": "disc", "count": 2}, "needs the verdict present"),
        ("empty", {"species": "dics"}, "It lists: disc, square"),
        ("present", {"species": ["disc", "square"], "count": 2}, "of one species"),
        ("present", {"species": "disc", "points": [(120, 40)]}, "in 0..1"),
        ("present", {"species": "disc", "points": [(0.1, 0.4)]}, "on one picture"),
        ("present", {"species": " "}, "needs a name"),
    ],
)
def test_a_statement_that_makes_no_sense_stores_nothing(listed, verdict, options, cause):
    with pytest.raises(mwd.MwdError, match=cause):
        mwd.mark(listed.videos, verdict, **options)
    assert not listed.images.exists("mwd_species_history") and len(mwd.list_species(listed.videos)) == 2


def test_without_a_head_a_late_name_gives_no_first_arrival(name, validated, tmp_path):
    write_shoals(tmp_path / "card" / "reef" / "soak.mp4", [{}, {"disc": 1}, *[{}] * 11, {"disc": 1}])
    videos = mwd.sort(tmp_path / "card", name=name, model=validated, species="disc, square").scored.videos
    clips = videos.to_clips("mwd_sightings")
    mwd.mark(clips.skip(1), "present", species="square", count=1)
    assert maxn(videos)["reef", "square"].first_arrival_seconds is None
    assert "first arrival is blank for square in reef" in str(
        mwd.export(videos, "maxn", tmp_path / "maxn.csv")
    )
    mwd.mark(clips.limit(1), "present", species="disc", only=True)
    assert maxn(videos)["reef", "square"].first_arrival_seconds == pytest.approx(13, abs=0.2)
    for _ in range(3):
        mwd.undo(videos)
    assert len(mwd.list_species(videos)) == 2, "what the sort set up is nobody's last step"
