"""A time or a position is right, or it is named as unknown or assumed."""

from datetime import date, datetime, time, timedelta
from pathlib import Path

import openpyxl
import pytest
from PIL import ExifTags, Image

import fiftyone_mwd as mwd
from fiftyone_mwd.deployments.placing import Deployments
from fiftyone_mwd.deployments.records import Original
from fiftyone_mwd.deployments.sheet import Facts, read_deployments
from fiftyone_mwd.media import capture
from fiftyone_mwd.media.stills import probe_still
from fiftyone_mwd.media.video import probe_video
from fiftyone_mwd.progress import silent
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.survey.teaching.training_set import training_set
from tests.support import footage
from tests.support.commands import read_csv
from tests.support.surveys import calls, export, named, rows

BRISBANE = "folder,time_zone\n*,Australia/Brisbane"
NIGHT = {"creation_time": "2024-07-13T22:30:00.000000Z"}
MORNING = "2024-07-14T08:30:00+10:00"


def sheet_of(tmp_path, text):
    (tmp_path / "sheet.csv").write_text(text, encoding="utf-8")
    return tmp_path / "sheet.csv"


def placed(tmp_path, text, files):
    """`files` has each video's tags by its path. All last 20 s."""
    originals = [
        Original(name, Path("/card", name), capture.from_container(Path(name), tags), 20, 30)
        for name, tags in files.items()
    ]
    deployments = Deployments(read_deployments(sheet_of(tmp_path, text)), originals)
    return [(deployments.of(name).iso_time(0), " ".join(deployments.of(name).doubts)) for name in files]


@pytest.mark.parametrize(
    ("tags", "sheet", "expected", "doubt"),
    [
        ({"timecode": "08:29:31:10"}, "folder,site\n*,Reef", MORNING, ""),
        ({"timecode": "22:28:45:10"}, BRISBANE, "2024-07-13T22:30:00+10:00", ""),
        ({"timecode": "10:30:00:00"}, "folder,tz\n*,Pacific/Auckland", "2024-07-14T10:30:00+12:00", ""),
        ({"com.android.version": "14"}, BRISBANE, MORNING, ""),
        ({"com.android.version": "14"}, "folder,site\n*,Reef", "2024-07-13T22:30:00+00:00", "given in UTC"),
        ({"com.samsung.android.utc_offset": "+1000"}, "folder,site\n*,Reef", MORNING, ""),
        ({}, "folder,time_zone,clock\n*,UTC+10,UTC", MORNING, ""),
        ({}, "folder,time_zone,clock\n*,UTC+10,local", "2024-07-13T22:30:00+10:00", ""),
        ({}, "folder,time_zone,date\n*,UTC+10,2024-07-14", MORNING, "taken as UTC"),
        ({}, BRISBANE, "2024-07-13T22:30:00+10:00", "taken as local time"),
    ],
)
def test_a_clock_in_utc(tags, sheet, expected, doubt, tmp_path):
    ((start, doubts),) = placed(tmp_path, sheet, {"GX010012.MP4": NIGHT | tags})
    assert start == expected and doubt in doubts and bool(doubt) == bool(doubts)


def test_chapters_follow_each_other(tmp_path):
    own = {"creation_time": "2024-07-13T22:30:20Z"}
    files = {
        **{
            "GX010001.MP4": NIGHT | {"timecode": "08:30:00:00"},
            "GX020001.MP4": NIGHT | {"timecode": "08:30:20:00"},
        },
        **{"GX040001.MP4": NIGHT, "GOPR0002.MP4": NIGHT | {"timecode": "22:30:00:00"}, "GP010002.MP4": own},
    }
    assert [(start[11:19], bool(doubts)) for start, doubts in placed(tmp_path, BRISBANE, files)] == [
        *(
            ("08:30:00", False),
            ("08:30:20", False),
            ("08:31:00", True),
            ("22:30:00", False),
            ("22:30:20", False),
        )
    ]


@pytest.mark.parametrize(
    ("column", "cell", "starts", "doubt"),
    [
        ("date", "2024-07-14", ["2024-07-14"] * 2, "seems to have been reset"),
        ("site", "Reef", ["2016-01-01T00:03:00", "2016-01-01T01:03:00"], "flat battery"),
        ("True start", "14/07/2024 8:30 am", ["2024-07-14T08:30:00", "2024-07-14T09:30:00"], ""),
        ("true_start", "45487.3541666667\nTotal,,90974", ["2024-07-14T08:30:00", "2024-07-14T09:30:00"], ""),
        ("clock_correction", "3117 days 8 h 27 min", ["2024-07-14T08:30:00", "2024-07-14T09:30:00"], ""),
        ("clock_correction", "-00:03:01", ["2015-12-31T23:59:59", "2016-01-01T00:59:59"], ""),
    ],
)
def test_a_clock_that_was_reset_is_named_and_can_be_corrected(column, cell, starts, doubt, tmp_path):
    files = {f"reset/{hour}.mp4": {"creation_time": f"2016-01-01T0{hour}:03:00Z"} for hour in (0, 1)}
    found = placed(tmp_path, f"folder,clock,{column}\nreset,local,{cell}", files)
    assert [start for start, _ in found] == starts and all(
        doubt in d and bool(d) == bool(doubt) for _, d in found
    )


def test_a_clock_that_merely_differs_from_the_sheet_is_followed_and_named(tmp_path):
    files = {"a.mp4": NIGHT, "old.avi": {"date": "2020-08-28"}}
    found = placed(tmp_path, "folder,clock,date\n*,local,2026-03-01", files)
    assert [start for start, _ in found] == ["2024-07-13T22:30:00", "2020-08-28"]
    assert all("another day than the sheet" in doubts for _, doubts in found)


def test_a_date_without_a_time_is_no_midnight(tmp_path):
    assert placed(tmp_path, BRISBANE, {"old.avi": {"date": "2020-08-28"}}) == [("2020-08-28", "")]


def test_a_still_without_an_original_time_and_with_a_void_fix(tmp_path):
    exif, gps = Image.Exif(), ExifTags.GPS
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeDigitized: "2024:07:14 08:30:00"}
    position = {
        gps.GPSLatitude: (14, 0, 0),
        gps.GPSLatitudeRef: "S",
        gps.GPSLongitude: (145, 0, 0),
        gps.GPSLongitudeRef: "E",
    }
    for status, latitude in (("A", -14), ("V", None)):
        exif[ExifTags.IFD.GPSInfo] = position | {gps.GPSStatus: status}
        found = probe_still(footage.write_still(tmp_path / "a.jpg", exif=exif)).capture
        assert (found.time, found.latitude) == (datetime(2024, 7, 14, 8, 30), latitude)


def test_columns_are_read_under_their_usual_names_and_the_rest_are_listed(sorted_card, tmp_path):
    sheet = sheet_of(tmp_path, "Directory,Station,Lat,Long (WGS84),Tide,Boat\n*,Reef,-14.66,145.45,low,Kea")
    result = export(sorted_card.videos, "csv", tmp_path, deployments=sheet)
    assert {(row["site"], row["latitude"], row["longitude"]) for row in read_csv(result.path)} == {
        ("Reef", "-14.66", "145.45")
    }
    assert "These columns were not read: Tide, Boat." in result.notes


@pytest.mark.parametrize("dates", [("24-07-14", "24-07-15"), ("24/07/14", "24/07/15"), ("240714", "240715")])
def test_short_years_that_fit_two_ways_are_refused(dates, tmp_path):
    with pytest.raises(mwd.MwdError, match="could be 2014-07-24 or 2024-07-14"):
        read_deployments(sheet_of(tmp_path, "folder,date\nL,{}\nR,{}".format(*dates)))


def test_a_workbook_reads_like_its_csv(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the season"])
    sheet = book.create_sheet("Deployments")
    for row in (
        ["Season 2024"],
        ["Folder", "Site", "Lat", "Lon", "Date", "Frame interval", "Clock correction"],
        [1, "Reef", -14.66, 145, datetime(2024, 7, 14), time(0, 0, 5), timedelta(hours=25)],
        [2.0],
    ):
        sheet.append(row)
    sheet.merge_cells("B3:B4")
    book.save(tmp_path / "sheet.xlsx")
    first = {"latitude": -14.66, "longitude": 145, "day": date(2024, 7, 14), "frame_interval_seconds": 5}
    assert read_deployments(tmp_path / "sheet.xlsx").folders == {
        "1": Facts(site="Reef", clock_correction_seconds=90_000, **first),
        "2": Facts(site="Reef"),
    }
    sheet["C4"] = "=C3"
    book.save(tmp_path / "sheet.xlsx")
    with pytest.raises(mwd.MwdError, match="formula in C4 has no value"):
        read_deployments(tmp_path / "sheet.xlsx")


def test_every_frame_of_a_time_lapse_is_scored_at_its_true_time(name, validated, tmp_path):
    tags = {"creation_time": "2024-07-14T12:00:00Z"}
    footage.write_video(tmp_path / "card" / "lapse" / "a.mp4", 40, animal=[13, 14, 25], tags=tags)
    footage.write_video(tmp_path / "card" / "plain.mp4", 40, seed=9)
    sheet = sheet_of(tmp_path, "folder,frame_interval,clock\nlapse,5,local")
    videos = mwd.sort(tmp_path / "card", name=name, model=validated).scored.videos
    assert calls(videos, tmp_path, deployments=sheet) == {"a.mp4": "low score", "plain.mp4": "empty"}
    assert mwd.sort(tmp_path / "card", name=name, deployments=sheet).scored.frames_scored == 40
    assert mwd.sort(tmp_path / "card", name=name).scored.frames_scored == 0
    mwd.apply_threshold(name, 0.45)
    assert [row["time"][11:] for row in rows(videos, tmp_path, "sightings")] == ["12:01:02", "12:02:02"]
    out = export(videos, "clips", tmp_path, pad_seconds=0).path
    last = read_csv(out / "manifest.csv")[-1]
    started = datetime(2024, 7, 14, 12) + timedelta(seconds=5 * round(30 * float(last["start_seconds"])))
    assert last["time"] == probe_video(out / last["file"]).capture.time.isoformat() == started.isoformat()


def test_a_stereo_rig_sees_each_animal_once_and_stays_on_one_side_of_a_split(name, tiny, tmp_path):
    for seed, (side, second, animal) in enumerate(
        [("L", 0, range(30, 61)), ("R", 1, [*range(31), *range(200, 221)])]
    ):
        tags = {"creation_time": f"2024-07-14T10:00:0{second}Z"}
        footage.write_video(
            tmp_path / "card" / side / f"{side}.mp4", 240, seed=50 * seed, animal=animal, tags=tags
        )
    sheet = sheet_of(tmp_path, "folder,rig,species,site\nL,A,Chelonia mydas,Reef\nR,A,Chelonia mydas,Reef")
    videos = mwd.sort(tmp_path / "card", name=name, model=tiny, deployments=sheet).scored.videos

    def occurrences(samples):
        return [row["associatedMedia"][0] for row in read_csv(export(samples, "darwin-core", tmp_path).path)]

    assert occurrences(videos) == ["L", "R"], "the right camera alone saw the second animal"
    assert occurrences(named(videos, "R.mp4")) == ["R", "R"]
    mwd.mark(named(videos, "R.mp4").to_clips("mwd_sightings"), "present")
    assert occurrences(videos) == ["R", "R"] and export(videos, "wildbook", tmp_path).count == 2
    mwd.mark(named(videos, "L.mp4"), "empty", frame_numbers=[101])
    assert len({example.recording for example in training_set(open_survey(name), None, silent).examples}) == 1


def test_every_export_and_the_capture_history_agree_on_the_day(name, tiny, tmp_path):
    card = tmp_path / "card"
    footage.write_video(card / "GX010001.MP4", 30, animal=range(30), tags=NIGHT)
    footage.write_still(card / "a.jpg", footage.ANIMAL_AT)
    sheet = sheet_of(tmp_path, "folder,time_zone,clock,species,site\n*,UTC+10,utc,Chelonia mydas,Reef")
    images = mwd.sort(card, name=name, model=tiny, deployments=sheet).scored.images
    (card / "names.csv").write_text("file,label,date\na.jpg,Ada,2023-05-06")
    mwd.import_names(name, card / "names.csv")
    mwd.name_individual(named(images, "GX010001.MP4"), "Bo")
    days = ["2024-07-14", "2023-05-06"]
    assert [row["eventDate"][:10] for row in read_csv(export(name, "darwin-core", tmp_path).path)] == days
    wildbook = read_csv(export(name, "wildbook", tmp_path).path / "encounters-1.csv")
    assert [row["Encounter.day"] for row in wildbook] == ["14", "6"]
    assert all(f"<td>{day}</td>" in export(name, "report", tmp_path).path.read_text() for day in days)
    assert mwd.capture_history(name).occasions == tuple(sorted(days))


def test_headers_that_an_earlier_release_read_are_completed_but_corrections_stay(name, tiny, tmp_path):
    for seed, file in enumerate(("GX010001.MP4", "GX010002.MP4")):
        footage.write_video(tmp_path / "card" / file, 10, seed=seed, tags=NIGHT | {"timecode": "08:30:00:00"})
    videos = mwd.sort(tmp_path / "card", name=name, model=tiny).scored.videos
    for field in ("mwd_header_version", "mwd_clock_kind", "mwd_utc_offset"):
        videos.clear_sample_field(field)
    videos.set_values("mwd_captured_at", [datetime(2024, 7, 13, 22, 30), datetime(2024, 8, 1, 9)])
    assert [row["time"] for row in rows(videos, tmp_path)] == [MORNING, "2024-08-01T09:00:00"]
