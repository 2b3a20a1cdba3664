import io
import shutil
from datetime import datetime

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from fiftyone_mwd.media import stills
from fiftyone_mwd.media.content import content_of, media_id, starts_with
from fiftyone_mwd.media.fingerprint import fingerprint
from tests.support import footage
from tests.support.tagging import exif_with, tag_jpeg, tag_mp4

STILLS = ["jpg", "png", "tif", "webp", "heic", "avif"]
VIDEOS = {"mp4": "libx264", "mov": "libx264", "mkv": "libx264", "avi": "mpeg4", "wmv": "wmv2"}
MORNING, EVENING = datetime(2024, 7, 1, 9), datetime(2024, 7, 1, 21)


def fingerprint_of(path):
    found = content_of(path).fingerprint
    assert found
    return found


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    paths = [footage.write_still(folder / f"a.{suffix}", exif=exif_with(taken=MORNING)) for suffix in STILLS]
    paths += [footage.write_video(folder / f"a.{suffix}", 8, codec=codec) for suffix, codec in VIDEOS.items()]
    return {path.suffix[1:]: path for path in paths}


@pytest.mark.parametrize("suffix", STILLS)
def test_a_still_keeps_its_fingerprint_under_new_tags_but_not_when_turned_or_changed(
    samples, suffix, tmp_path
):
    def written(animal=None, **tags):
        return footage.write_still(tmp_path / f"b.{suffix}", animal, exif=exif_with(taken=EVENING, **tags))

    tagged = written(keyword="minke whale", orientation=1)
    assert media_id(tagged) != media_id(samples[suffix])
    assert fingerprint_of(tagged) == fingerprint_of(samples[suffix])
    assert fingerprint_of(written(orientation=3)) != fingerprint_of(samples[suffix])
    assert fingerprint_of(written(footage.ANIMAL_AT)) != fingerprint_of(samples[suffix])


def test_an_orientation_in_xmp_counts_as_it_does_for_the_picture(samples, tmp_path):
    turned = footage.write_still(tmp_path / "a.jpg", xmp=b'<x tiff:Orientation="6"/>')
    assert stills.read_still(turned).shape[:2] == footage.SIZE
    assert fingerprint_of(turned) != fingerprint_of(samples["jpg"])


@pytest.mark.parametrize(("suffix", "codec"), VIDEOS.items())
def test_a_video_keeps_its_fingerprint_under_new_tags_but_not_with_other_frames(
    samples, suffix, codec, tmp_path
):
    path, original = tmp_path / f"b.{suffix}", samples[suffix]
    footage.write_video(path, 8, codec=codec, tags={"title": "minke whale", "creation_time": "2020-01-01"})
    assert media_id(path) != media_id(original) and fingerprint_of(path) == fingerprint_of(original)
    assert fingerprint_of(footage.write_video(path, 8, codec=codec, animal=[5])) != fingerprint_of(original)
    assert fingerprint_of(footage.write_video(path, 7, codec=codec)) != fingerprint_of(original)


def test_an_mp4_is_the_same_when_its_frames_move_and_another_when_it_shows_them_otherwise(samples, tmp_path):
    original = samples["mp4"]
    moved = tag_mp4(shutil.copyfile(original, tmp_path / "moved.mp4"))
    copied = footage.copy_stream(original, tmp_path / "copied.mp4")
    assert fingerprint_of(moved) == fingerprint_of(copied) == fingerprint_of(original)

    upright, upside_down = (np.array([n << 16, 0, 0, 0, n << 16], ">i4").tobytes() for n in (1, -1))
    before, _, after = original.read_bytes().rpartition(upright)
    (tmp_path / "turned.mp4").write_bytes(before + upside_down + after)
    others = [
        tmp_path / "turned.mp4",
        footage.copy_stream(original, tmp_path / "trimmed.mp4", skip_frames=3),
        footage.write_video(tmp_path / "encoded.mp4", 8, options={"crf": "30"}),
        footage.write_video(tmp_path / "sound.mp4", 8, sound_seconds=0.2),
        footage.zero_bytes(shutil.copyfile(original, tmp_path / "damaged.mp4"), count=1),
    ]
    assert len({fingerprint_of(path) for path in [original, *others]}) == 6


def test_blank_pictures_are_told_apart_by_their_time_or_else_by_their_bytes(tmp_path):
    def still(**tags):
        Image.new("RGB", (1920, 1080)).save(tmp_path / "a.jpg", exif=exif_with(**tags))
        return content_of(tmp_path / "a.jpg").fingerprint

    def video(**tags):
        with av.open(str(tmp_path / "a.mp4"), "w") as output:
            output.metadata.update(tags)
            stream = output.add_stream("libx264", 30, width=256, height=192)
            for _ in range(90):
                output.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((192, 256, 3), np.uint8))))
            output.mux(stream.encode(None))
        return content_of(tmp_path / "a.mp4").fingerprint

    assert still(taken=MORNING, keyword="night") == still(taken=MORNING) != still(taken=EVENING)
    morning, evening = MORNING.isoformat(), EVENING.isoformat()
    assert (
        video(creation_time=morning, title="x")
        == video(creation_time=morning)
        != video(creation_time=evening)
    )
    assert still() is None and video() is None


def test_little_is_read_of_a_large_video(samples, tmp_path):
    data = samples["mp4"].read_bytes()
    frames, index, size = data.index(b"mdat") - 4, data.rindex(b"moov") - 4, 2**31
    with (tmp_path / "a.mp4").open("wb") as file:
        file.write(data[:frames] + size.to_bytes(4) + data[frames + 4 : index])
        file.seek(frames + size - 8192)
        file.write(np.random.default_rng(0).bytes(8192) + data[index:])

    class Counting(io.FileIO):
        count = 0

        def read(self, size):
            self.count += size
            return super().read(size)

    with Counting(tmp_path / "a.mp4") as file:
        assert fingerprint(file, (tmp_path / "a.mp4").stat().st_size, is_video=True)
        assert file.count < 5 * 2**20


@pytest.mark.parametrize("suffix", [*STILLS, *VIDEOS])
@given(share=st.floats(0, 0.9), preallocated=st.booleans())
def test_a_half_copy_is_the_start_of_its_file_and_never_passes_for_it(samples, suffix, share, preallocated):
    whole, half = samples[suffix], samples[suffix].with_stem("half")
    data = whole.read_bytes()
    half.write_bytes(
        data[: min(int(share * len(data)), len(data) - 600)].ljust(preallocated * len(data), b"\0")
    )
    assert content_of(half).fingerprint != fingerprint_of(whole)
    assert starts_with(whole, content_of(half).written)
    assert not starts_with(half, content_of(whole).written)


@pytest.mark.parametrize("suffix", [*STILLS, *VIDEOS])
@given(damage=st.dictionaries(st.integers(-900, 900), st.sampled_from([0, 1, 127, 255]), min_size=1))
def test_a_damaged_header_raises_nothing(samples, suffix, damage):
    data = bytearray(samples[suffix].read_bytes())
    for place, value in damage.items():
        data[place] = value
    found = fingerprint(io.BytesIO(data), len(data), is_video=suffix in VIDEOS)
    assert found is None or len(found) == 24


def test_a_progressive_jpeg_counts_to_its_last_scan(tmp_path):
    path = footage.write_still(tmp_path / "a.jpg", progressive=True)
    before = fingerprint_of(path)
    assert fingerprint_of(tag_jpeg(path, keyword="whale")) == before
    path.write_bytes(path.read_bytes()[:-6] + b"\1\2\3\4\xff\xd9")
    assert fingerprint_of(path) != before
