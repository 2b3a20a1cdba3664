from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fiftyone_mwd.media.gps import fix_in
from fiftyone_mwd.media.video import probe_video
from tests.support import footage

START = datetime(2024, 7, 1, 2)


def track(fixes, *, step_seconds=1, newer=False):
    """The boat drifts south by a thousandth of a degree each second."""
    return [
        footage.gps_packet(
            -14 - n / 1000, 145, START + timedelta(seconds=n * step_seconds), has_fix=fix, newer=newer
        )
        for n, fix in enumerate(fixes)
    ]


def capture(tmp_path, packets, **options):
    return probe_video(
        footage.write_video_with_gps(tmp_path / "a.mp4", packets, size=(64, 48), **options)
    ).capture


@pytest.mark.parametrize("newer", [False, True])
def test_the_site_is_the_last_fix_before_the_camera_goes_under(newer, tmp_path):
    found = capture(
        tmp_path, track([False, True, True, False, True], newer=newer), tags={"location": "+10+020/"}
    )
    assert (found.latitude, found.longitude) == (-14.002, 145)
    assert found.satellite_time == START.replace(tzinfo=UTC)


def test_a_track_without_a_fix_gives_nothing_and_that_of_a_time_lapse_no_time(tmp_path):
    assert capture(tmp_path, track([False, False])).latitude is None
    lapse = capture(tmp_path, track([True, True], step_seconds=30))
    assert (lapse.latitude, lapse.satellite_time) == (-14, None)


@given(st.booleans(), st.integers(0, 130), st.binary(max_size=8), st.integers(0, 200))
def test_a_damaged_packet_gives_a_possible_position_or_none(newer, at, noise, length):
    (packet,) = track([True], newer=newer)
    fix = fix_in((packet[:at] + noise + packet[at + len(noise) :])[:length])
    assert fix is None or (abs(fix.latitude) <= 90 and abs(fix.longitude) <= 180)
