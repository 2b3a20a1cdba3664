from datetime import datetime, timedelta

import av
import pytest

from fiftyone_mwd.media import clips
from fiftyone_mwd.media.clips import Cut, cut_clips
from fiftyone_mwd.media.video import VideoReader
from tests.support import footage

STARTED = datetime(2024, 7, 1, 9)
TAGS = {"creation_time": "2024-07-01T09:00:00Z"}
UNEVEN = [number for number in range(150) if number % 7 != 3 and not 20 < number < 50]
VIDEOS = {
    "sound.mp4": {"sound_seconds": 5, "tags": TAGS},
    "turned.mov": {"rotation": 90, "tags": TAGS},
    "open-gop.mp4": {"codec": "libx265"},
    "uneven.mp4": {"frames": UNEVEN},
    "sound.mkv": {"sound_seconds": 5, "tags": TAGS},
    "late.mts": {"container": "mpegts", "start": 300},
    "old.avi": {"codec": "mjpeg", "pixels": "yuvj420p", "tags": {"date": "2024-07-01T09:00:00"}},
}


def numbers_in(video):
    with VideoReader(video) as reader:
        return [footage.number_in(reader.picture(timed.frame)) for timed in reader.frames()]


@pytest.mark.parametrize("name", VIDEOS)
def test_a_clip_holds_its_frames_upright_with_sound_and_time(name, tmp_path):
    options = {"frames": 150, "size": (128, 96)} | VIDEOS[name]
    original = footage.write_video(tmp_path / name, **options)
    first, middle, last = cut_clips(original, [Cut(0, 0.3), Cut(2.95, 3.6), Cut(4.8, 7)], tmp_path / "out")
    all_numbers, held = numbers_in(original), numbers_in(middle.path)
    assert middle.copied_whole_because is None
    assert {n for n in all_numbers if 88 <= n <= 108} <= set(held) and len(held) < 45
    assert (numbers_in(first.path)[0], numbers_in(last.path)[-1]) == (0, all_numbers[-1])
    assert middle.start_seconds == pytest.approx(held[0] / footage.RATE, abs=0.002)
    with VideoReader(middle.path) as reader:
        started = STARTED + timedelta(seconds=int(middle.start_seconds)) if "tags" in options else None
        assert reader.info.capture.time == started
    if "sound_seconds" in options:
        with av.open(str(middle.path)) as container:
            heard = sum(frame.samples for frame in container.decode(audio=0)) / 16000
        assert heard == pytest.approx(3.6 - middle.start_seconds, abs=0.15)


def test_a_cut_that_loses_frames_gives_way_to_the_whole_file(tmp_path, monkeypatch):
    original, copy = footage.write_video(tmp_path / "dive.mp4", 90, size=(128, 96)), clips._copy_packets
    monkeypatch.setattr(
        clips, "_copy_packets", lambda path, reader, _, *rest: copy(path, reader, Cut(1, 1.2), *rest)
    )
    (clip,) = cut_clips(original, [Cut(1, 2)], tmp_path / "out")
    assert clip.copied_whole_because == "the cut lost frames"
    assert [path.read_bytes() for path in (tmp_path / "out").iterdir()] == [original.read_bytes()]
