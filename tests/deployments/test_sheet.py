from datetime import datetime
from pathlib import Path

import pytest

from fiftyone_mwd.deployments.placing import Deployments
from fiftyone_mwd.deployments.records import Original
from fiftyone_mwd.deployments.sheet import read_deployments
from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.media.info import Capture

NOON = datetime(2024, 7, 1, 12)


def deployment(tmp_path, text, path="/card/Reef/dive 1/a.mp4", position=()):
    (tmp_path / "sheet.csv").write_text(text, encoding="utf-8")
    file = Original("id", Path(path), Capture(NOON, *position))
    return Deployments(read_deployments(tmp_path / "sheet.csv"), [file]).of("id")


@pytest.mark.parametrize(
    "latitude", ["-14.5", "-14,5", "-1.45E+01", "−14.5", "14.5 S", "S 14 30", "14°30′00″S", "14° 30' s"]
)
def test_positions_as_people_write_them(latitude, tmp_path):
    assert deployment(tmp_path, f"folder;latitude;longitude\nreef;{latitude};145").latitude == -14.5


@pytest.mark.parametrize(
    "zone", ["Australia/Darwin", "australia/darwin", "UTC+9:30", "+0930", "9.5", "GMT +09:30"]
)
def test_time_zones_as_people_write_them(zone, tmp_path):
    assert deployment(tmp_path, f"Folder,Time zone\n*,{zone}").iso_time(5) == "2024-07-01T12:00:05+09:30"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("reef,145,14,", "line 2: '145' is not a latitude"),
        ("reef,-14 S,145,", "not a latitude"),
        ("reef,14 E,145,", "not a latitude"),
        ("reef,14,,", "both a latitude and a longitude"),
        ("reef,,,AEST", "not a time zone"),
        (",14,145,", "names no folder"),
        ("reef,14,145,\nREEF/,15,145,", "line 3: an earlier row"),
    ],
)
def test_a_doubtful_cell_is_refused_by_its_line(row, message, tmp_path):
    with pytest.raises(MwdError, match=message):
        deployment(tmp_path, f"folder,latitude,longitude,time_zone\n{row}")


def test_a_deeper_row_outranks_a_wider_one_and_the_files_own_position_both(tmp_path):
    text = "folder,site,latitude,longitude\nreef\\dive\xa01,Pinnacle,,\nreef,Ribbon,1,2\ndive,Other,5,6\n"
    found = deployment(tmp_path, text)
    assert (found.site, found.latitude) == ("Pinnacle", 1)
    assert deployment(tmp_path, text, position=(3, 4)).latitude == 3
    assert deployment(tmp_path, text, "/card/bay/a.mp4").site is None
    assert read_deployments(tmp_path / "sheet.csv").unused([Path("/card/Reef/dive 1/a.mp4")]) == ["dive"]


def test_a_unit_in_a_heading_is_followed_and_a_range_of_depths_refuses_nothing(tmp_path):
    (tmp_path / "sheet.csv").write_text("folder,Soak time (h),Depth [ft]\na,1.5,10\nb,30 min,10-12")
    sheet = read_deployments(tmp_path / "sheet.csv")
    assert [(one.soak_seconds, one.depth_m) for one in sheet.folders.values()] == [
        (5400, 3.048),
        (1800, None),
    ]
    assert sheet.unread_columns == ["depth in line 3"]
