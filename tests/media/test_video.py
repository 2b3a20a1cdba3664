from datetime import datetime

import av
import numpy as np
import pytest

from fiftyone_mwd.errors import UnreadableMedia
from fiftyone_mwd.media.packets import PacketPlanner
from fiftyone_mwd.media.proxy import write_proxy
from fiftyone_mwd.media.sampling import EveryNth
from fiftyone_mwd.media.video import VideoReader, probe_video
from tests.support import footage
from tests.support.footage import RATE, number_in, write_video

FORMATS = {
    "h264.mp4": {},
    "no-b-frames.mp4": {"options": {"g": "30", "bf": "0"}},
    "open-gop.mp4": {"options": {"g": "15", "x264-params": "open-gop=1"}},
    "one-key-frame.mov": {"options": {"g": "1000", "sc_threshold": "0"}},
    "h264.mkv": {"sound_seconds": 12},
    "h264.avi": {},
    "hevc-10-bit.mp4": {"codec": "libx265", "pixels": "yuv420p10le"},
    "mjpeg.avi": {"codec": "mjpeg", "pixels": "yuvj420p"},
    "late-clock.MTS": {"container": "mpegts", "start": 900},
    "mpeg2.ts": {"codec": "mpeg2video"},
}


@pytest.fixture(scope="module", params=FORMATS)
def video(request, tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / request.param, 270, **FORMATS[request.param])


def read(path, every=1, threads=1):
    with VideoReader(path, threads=threads) as reader:
        frames = [(timed.seconds, reader.picture(timed.frame)) for timed in reader.frames(every)]
        return frames, reader.damage.describe()


@pytest.mark.parametrize(("every", "threads"), [(7, 1), (10, 2)])
def test_every_nth_frame_has_its_true_time_and_the_pixels_of_a_full_decode(video, every, threads):
    frames, damage = read(video, every, threads)
    assert damage is None
    assert [number_in(picture) for _, picture in frames] == list(range(0, 270, every))
    assert [seconds for seconds, _ in frames] == pytest.approx(np.arange(0, 270, every) / RATE, abs=1e-3)
    assert np.array_equal(
        [picture for _, picture in frames], [picture for _, picture in read(video)[0][::every]]
    )


def test_seeking_finds_the_frame_on_show(video):
    with VideoReader(video) as reader:
        found = reader.frames_at([0, 0.05, 3.0, 3.0, 7.31, 100])
        assert [number_in(reader.picture(timed.frame)) for timed in found] == [0, 1, 90, 90, 219, 269]


def test_a_proxy_plays_in_browsers_on_the_same_clock(video, tmp_path):
    with VideoReader(video) as reader:
        list(write_proxy(reader, tmp_path / "proxy.mp4", damaged=False))
    assert probe_video(tmp_path / "proxy.mp4").browser_can_show
    frames, _ = read(tmp_path / "proxy.mp4", 50)
    assert [(round(seconds * RATE), number_in(picture)) for seconds, picture in frames] == [
        (n, n) for n in range(0, 270, 50)
    ]


def test_only_what_browsers_play_is_said_to_play(video):
    assert probe_video(video).browser_can_show == (
        video.suffix in (".mp4", ".mov", ".mkv") and "hevc" not in video.name
    )


def test_frames_after_the_last_wanted_one_are_not_decoded(tmp_path):
    path = write_video(tmp_path / "a.mp4", 90, options={"g": "30", "bf": "0", "sc_threshold": "0"})
    with VideoReader(path) as reader:
        planner = PacketPlanner.for_stream(reader.stream)
        planned = planner.plan(reader.packets(), EveryNth(), float, every=10, first_pts=0)
        assert len(list(planned)) == 3 * 21


def test_variable_rate_video_keeps_true_times(tmp_path):
    kept = [*range(30), *range(30, 120, 3)]
    frames, damage = read(write_video(tmp_path / "a.mp4", kept), 10)
    assert damage is None
    assert [(round(seconds * RATE), number_in(picture)) for seconds, picture in frames] == [
        (n, n) for n in kept[::10]
    ]


def test_joined_transport_streams_run_on_one_clock(tmp_path):
    parts = [write_video(tmp_path / f"{seed}.ts", 90, seed=seed).read_bytes() for seed in (0, 1)]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    with VideoReader(tmp_path / "joined.ts") as reader:
        assert [timed.seconds for timed in reader.frames(30)] == pytest.approx(range(6))
        assert reader.clock_was_reset
        (timed,) = reader.frames_at([4.0], seekable=False)
        assert number_in(reader.picture(timed.frame)) == 30


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_turned_video_comes_out_upright(tmp_path, rotation):
    path = write_video(tmp_path / "a.mp4", 6, rotation=rotation)
    info = probe_video(path)
    assert (info.width, info.height) == footage.SIZE
    assert number_in(read(path)[0][5][1]) == 5


def test_the_longer_of_two_videos_is_the_main_one(tmp_path):
    sources = [
        write_video(tmp_path / "still.mp4", 1, size=(512, 384)),
        write_video(tmp_path / "main.mp4", 30),
    ]
    with av.open(str(tmp_path / "both.mp4"), "w") as output:
        inputs = [av.open(str(source)) for source in sources]
        streams = [output.add_stream_from_template(source.streams.video[0]) for source in inputs]
        for source, stream in zip(inputs, streams, strict=True):
            for packet in source.demux():
                if packet.size:
                    packet.stream = stream
                    output.mux(packet)
    assert len(read(tmp_path / "both.mp4")[0]) == 30
    assert not probe_video(tmp_path / "both.mp4").browser_can_show


@pytest.mark.parametrize("every", [1, 10])
def test_a_trimmed_video_whose_header_claims_more_frames_is_whole(tmp_path, every):
    trimmed = footage.copy_stream(write_video(tmp_path / "a.mp4", 60), tmp_path / "b.mp4", skip_frames=7)
    frames, damage = read(trimmed, every)
    assert (damage, frames[0][0]) == (None, 0)
    assert [number_in(picture) for _, picture in frames] == list(range(7, 60, every))


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("file", ["a.mp4", "a.mkv", "a.avi"])
def test_a_video_cut_short_keeps_what_was_read(tmp_path, file, threads):
    path = write_video(tmp_path / file, 120, muxer={"movflags": "faststart"} if file == "a.mp4" else {})
    frames, damage = read(footage.cut(path), 10, threads)
    assert 4 <= len(frames) <= 8
    assert "cut short" in damage and "of 4.0 s" in damage


@pytest.mark.parametrize(("every", "threads"), [(1, 1), (10, 1), (10, 2)])
@pytest.mark.parametrize("file", ["a.mp4", "a.mkv", "a.ts"])
def test_reading_goes_on_past_damage_wherever_it_lies(tmp_path, file, every, threads):
    whole = write_video(tmp_path / file, 120, options={"g": "30", "bf": "0", "crf": "10"}).read_bytes()
    for share in (0.3, 0.42, 0.5, 0.61):
        (tmp_path / file).write_bytes(whole)
        frames, damage = read(footage.zero_bytes(tmp_path / file, share=share), every, threads)
        assert (damage or "").startswith("damaged at"), share
        assert frames[-1][0] > 3.3


def test_unreadable_videos_say_why(tmp_path):
    (tmp_path / "zero.mp4").touch()
    (tmp_path / "playlist.mp4").write_text(
        f"ffconcat version 1.0\nfile {write_video(tmp_path / 'real.mp4', 3).name}\n"
    )
    reasons = {
        footage.cut(write_video(tmp_path / "flat-battery.mp4")): "no index",
        tmp_path / "zero.mp4": "0 bytes",
        tmp_path / "playlist.mp4": "not a video",
        footage.write_sound_only(tmp_path / "sound.mp4"): "sound only",
        write_video(tmp_path / "wide.mp4", 1, size=(8400, 48)): "limit of 8K",
    }
    for path, reason in reasons.items():
        with pytest.raises(UnreadableMedia, match=reason):
            probe_video(path)


def test_capture_time_and_position_are_read(tmp_path):
    tags = {"creation_time": "2024-07-01T09:30:00Z", "location": "-16.5000+145.7500/"}
    capture = probe_video(write_video(tmp_path / "a.mp4", 3, tags=tags)).capture
    assert (capture.time, capture.latitude, capture.longitude) == (datetime(2024, 7, 1, 9, 30), -16.5, 145.75)
