import pytest

import fiftyone_mwd as mwd
from tests.support.baited import video
from tests.support.commands import read_csv


def test_maxn_has_a_row_for_each_deployment_and_species_and_says_what_is_blank(counted, tmp_path):
    videos = counted.videos
    mwd.mark(video(videos, "bay.mp4"), "present", species="disc", count=1, seconds=[1])
    mwd.mark(video(videos, "deep.mp4"), "empty", species="disc")
    result = mwd.export(videos, "maxn", tmp_path / "maxn.csv")
    header = "deployment,species,maxn,seconds,first_arrival_seconds,effort_seconds,decided_by"
    assert result.path.read_text().splitlines()[0] == header
    table = read_csv(result.path)
    arrivals = {(row["deployment"], row["species"]): row.pop("first_arrival_seconds") for row in table}
    assert float(arrivals["sand", "square"]) == pytest.approx(2, abs=0.2) and not arrivals["mud", "disc"]
    rows = {(row["deployment"], row["species"]): list(row.values())[2:] for row in table}
    assert len(rows) == result.count == 6
    assert rows["reef", "disc"] == ["1", "1.0", "9.0", "person"]
    assert rows["mud", "disc"] == ["0", "", "3.0", "person"]
    assert rows["mud", "square"] == ["", "", "3.0", "not ruled out"]
    assert rows["sand", "square"] == ["", "", "4.0", "not counted"]
    assert "sees more than a person counted" in str(result) and "disc in reef" in str(result)
