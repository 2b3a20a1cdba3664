"""Which frames each pass reads."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fiftyone_mwd.media.packets import PacketPlanner
from fiftyone_mwd.media.sampling import EachSecond, EveryNth, Group
from fiftyone_mwd.media.video import VideoReader
from fiftyone_mwd.scoring.passes import closer_look
from fiftyone_mwd.scoring.records import peaks_of
from tests.support import footage

RATES, KEY_FRAME_GAPS = st.sampled_from([23.976, 25, 29.97, 50, 60]), st.integers(1, 300)


def chosen_by(sampling, rate, key_frame_gap, frames=1500):
    groups = (range(first, min(first + key_frame_gap, frames)) for first in range(0, frames, key_frame_gap))
    times = [
        seconds
        for group in groups
        for seconds in sampling.choose(
            Group([n / rate for n in group if n % 10 == 0], group[0] / rate, group.stop / rate, True)
        )
    ]
    return np.rint(np.array(times) * rate).astype(int)


@given(RATES, KEY_FRAME_GAPS)
def test_a_scan_leaves_no_gap_much_over_a_second(rate, key_frame_gap):
    numbers = chosen_by(EachSecond(rest_follows=False), rate, key_frame_gap)
    gaps = np.diff([*numbers, 1500]) / rate
    assert numbers[0] == 0 and gaps.min() > 0 and gaps.max() <= 1.1 + 1e-9 and gaps.mean() >= 0.5
    if rate / 2 <= key_frame_gap <= rate * 1.1:
        assert not (numbers % key_frame_gap).any(), "only key frames"


@given(RATES, KEY_FRAME_GAPS)
def test_a_scan_and_the_rest_read_every_nth_frame_once(rate, key_frame_gap):
    scan = EachSecond(rest_follows=True)
    first = chosen_by(scan, rate, key_frame_gap)
    rest = chosen_by(EveryNth(frozenset(first / rate)), rate, key_frame_gap)
    assert sorted([*first, *rest]) == list(range(0, 1500, 10))
    assert scan.is_whole == (not len(rest))


def test_a_scan_of_a_cameras_video_decodes_its_key_frames_alone(tmp_path):
    path = footage.write_video(tmp_path / "a.mp4", 125, options={"g": "25", "sc_threshold": "0"})
    with VideoReader(path) as reader:
        planner, scan = PacketPlanner.for_stream(reader.stream), EachSecond(rest_follows=False)
        planned = planner.plan(
            reader.packets(), scan, reader._seconds, every=10, first_pts=reader.origin_ticks
        )
        assert [packet.is_keyframe for packet, _ in planned] == [True] * 5


@pytest.mark.parametrize(
    ("file", "codec"), [("a.mp4", "libx264"), ("a.mp4", "libx265"), ("a.ts", "libx264"), ("a.avi", "mpeg4")]
)
def test_a_scan_gives_true_frames_in_any_format(tmp_path, file, codec):
    with VideoReader(footage.write_video(tmp_path / file, 100, codec=codec)) as reader:
        frames = reader.frames(10, EachSecond(rest_follows=False))
        found = [(round(one.seconds * 30), footage.number_in(reader.picture(one.frame))) for one in frames]
        assert reader.damage.describe() is None
    numbers, shown = zip(*found, strict=True)
    assert numbers == shown and len(numbers) <= 5 and np.diff([*numbers, 100]).max() <= 33


def test_a_closer_look_is_at_the_ends_of_sightings_and_around_near_misses():
    probabilities = np.full(20, 0.01)
    probabilities[[3, 4, 5, 12]] = 0.9, 0.9, 0.9, 0.4
    times = closer_look(np.arange(20.0), probabilities, np.arange(40) / 2, 0.5, 2)
    assert times == [2.5, 5.5, 11.5, 12.5]


def test_a_long_near_miss_does_not_crowd_out_a_short_one_and_a_steady_background_is_no_near_miss():
    probabilities = np.full(100, 0.1)
    probabilities[10:30], probabilities[60] = 0.45, 0.3
    assert {59.5, 60.5} < set(closer_look(np.arange(100.0), probabilities, np.arange(200) / 2, 0.5, 2))
    assert closer_look(np.arange(100.0), np.full(100, 0.4), np.arange(200) / 2, 0.5, 2) == []


def test_the_peak_of_a_flat_top_lies_in_its_middle():
    heatmap = np.zeros((1, 10, 10), np.float32)
    heatmap[0, 2:5, 4:9] = heatmap[0, 0, 0] = 0.8
    assert peaks_of(heatmap)[0] == pytest.approx([0.65, 0.35])
