from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from fiftyone_mwd.deployments.counted import Trim, Trims
from fiftyone_mwd.deployments.placing import Deployments
from fiftyone_mwd.deployments.records import NOTHING, Original
from fiftyone_mwd.deployments.sheet import DeploymentSheet, read_deployments
from fiftyone_mwd.media.info import Capture

NOON = datetime(2024, 7, 1, 12)


def video(path, seconds=600, *, at=None, added=0):
    clock = Capture(None if at is None else NOON + timedelta(seconds=at))
    return Original(path, Path("/season", path), clock, seconds, 30, added_at=NOON + timedelta(days=added))


def still(path, *, at=None):
    return Original(
        path, Path("/season", path), Capture(None if at is None else NOON + timedelta(seconds=at))
    )


def places(files, tmp_path=None, sheet=None, **options):
    if sheet:
        (tmp_path / "sheet.csv").write_text(sheet)
    read = read_deployments(tmp_path / "sheet.csv") if sheet else DeploymentSheet()
    deployments = Deployments(read, files, **options)
    return [deployments.of(file.media_id) for file in files]


def laid(*arguments):
    return [(place.name, place.offset_seconds) for place in places(*arguments)]


def test_chapters_are_one_timeline_with_a_gap_for_a_missing_one():
    files = [video(f"D1/DCIM/100GOPRO/GX0{n}0042.MP4", 100 if n == 4 else 600) for n in (1, 2, 4)]
    assert laid(files) == [("D1", 0), ("D1", 600), ("D1", 1800)]
    assert places(files[1:])[0].effort_start_seconds == 600


def test_an_earlier_cards_recording_of_the_same_number_is_no_chapter():
    earlier = replace(video("a/GX010001.MP4"), media_id="earlier", is_replaced=True)
    assert laid([earlier, video("a/GX010001.MP4", added=1)]) == [("a", 0), ("a/GX010001", 0)]


def test_recordings_in_one_folder_are_apart_unless_the_sheet_joins_them(tmp_path):
    files = [video("dive/GX010001.MP4", 60, at=0), video("dive/GX010002.MP4", 30, at=500)]
    assert laid(files) == [("dive/GX010001", 0), ("dive/GX010002", 0)]
    assert laid(files, tmp_path, "folder,site\ndive,Reef") == laid(files)
    assert laid(files, tmp_path, "folder,Op Code\ndive,R7") == [("R7", 0), ("R7", 500)]
    untimed = [video(f"dive/clip {n}.MTS") for n in (10, 9)]
    assert laid(untimed, tmp_path, "opcode,depth_m\ndive,12") == [("dive", 600), ("dive", 0)]


def test_other_cameras_chapters_show_by_their_clocks():
    by_start = [
        video("a/DJI_0007.MP4", at=0),
        video("a/DJI_0008.MP4", 90, at=601),
        video("a/DJI_0009.MP4", at=900),
    ]
    assert laid(by_start) == [("a/DJI_0007", 0), ("a/DJI_0007", 600), ("a/DJI_0009", 0)]
    assert laid([video("b/1.mov", at=600), video("b/2.mov", 90, at=690)]) == [("b", 0), ("b", 600)]


def test_a_row_for_one_chapter_serves_its_recording(tmp_path):
    files = [video("a/GX010001.MP4"), video("a/GX020001.MP4")]
    sheet = "file,deployment,site,location,depth,bait,observer\nGX010001.MP4,R1,Reef,Ningaloo,33 ft,None,Ana"
    second = places(files, tmp_path, sheet)[1]
    assert (second.name, second.site, second.location, second.observer) == ("R1", "Reef", "Ningaloo", "Ana")
    assert (second.depth_m, second.bait) == (10.058, "none")


def test_deployments_that_are_numbered_for_each_site_are_not_joined(tmp_path):
    sheet = "folder,site,deployment\na,North,1\nb,South,1"
    assert laid([video("a/x.mp4"), video("b/x.mp4")], tmp_path, sheet) == [("North/1", 0), ("South/1", 0)]


def test_the_cameras_of_a_rig_share_a_timeline(tmp_path):
    files = [
        video(f"D{n}/{side}/GX010001.MP4", at=n * 9000 + lag)
        for n in (1, 2)
        for side, lag in (("L", 0), ("R", 4))
    ]
    for sheet in ("folder,rig\nL,A\nR,A", "folder,opcode\nD1,D1\nD2,D2"):
        found = [(place.name, place.camera, place.offset_seconds) for place in places(files, tmp_path, sheet)]
        assert found == [("D1", 0, 0), ("D1", 1, 4), ("D2", 0, 0), ("D2", 1, 4)]


def test_stills_of_a_folder_or_of_a_dated_row_are_a_deployment(tmp_path):
    files = [still("kelp/am/1.jpg", at=30), still("kelp/am/2.jpg", at=0), still("kelp/pm/1.jpg", at=90)]
    assert laid(files) == [("am", 30), ("am", 0), ("pm", 0)]
    assert laid(files, tmp_path, "folder,date\nkelp,2024-07-01") == [("kelp", 30), ("kelp", 0), ("kelp", 90)]


_PATHS = st.builds(
    "{}/{}/{}".format, *map(st.sampled_from, ("ab", ("a", "b", "B"), ("x.mp4", "x.mov", "y.mp4")))
)


@given(st.dictionaries(_PATHS, st.integers(0, 2), min_size=1))
def test_names_are_unique_and_later_footage_changes_none(added):
    files = [video(path, added=day) for path, day in sorted(added.items(), key=lambda pair: pair[1])]
    names = [name for name, _ in laid(files)]
    assert len({name.casefold() for name in names}) == len(files)
    earlier = [file for file in files if file.added_at < files[-1].added_at]
    assert [name for name, _ in laid(earlier)] == names[: len(earlier)]


def test_a_person_outranks_the_proposal_at_each_edge_and_the_soak_runs_from_the_start(tmp_path):
    files = [video(f"a/GX0{n}0001.MP4") for n in (1, 2, 3)]
    proposed = {file.media_id: Trim(start=700 - 600 * n, end=1700 - 600 * n) for n, file in enumerate(files)}
    found = places(files, trims=Trims({}, proposed))
    assert [place.counted for place in found] == [NOTHING, (100, 600), (0, 500)]
    assert found[0].could_count(5) and not found[0].counts(0) and found[2].effort_start_seconds == 700
    trims = Trims({file.media_id: Trim(start=60 - 600 * n) for n, file in enumerate(files)}, proposed)
    assert [place.counted for place in places(files, trims=trims)] == [(60, 600), None, (0, 500)]
    capped = places(files, tmp_path, "folder,soak time\n*,15", trims=trims)
    assert [place.counted for place in capped] == [(60, 600), (0, 360), NOTHING]
    assert not capped[0].could_count(5)
