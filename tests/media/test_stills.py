import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image

from fiftyone_mwd.errors import UnreadableMedia
from fiftyone_mwd.media.stills import StillCutShort, probe_still, read_still
from tests.support import footage

PICTURE = footage.scene(footage.ANIMAL_AT)
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    6: Image.Transpose.ROTATE_90,
    8: Image.Transpose.ROTATE_270,
}


def difference(one, other):
    return np.abs(one.astype(int) - other).mean()


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_turned_stills_come_out_upright(tmp_path, suffix, orientation):
    path, exif = tmp_path / f"a{suffix}", Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(PICTURE).transpose(STORED_AS[orientation]).save(path, exif=exif)
    info = probe_still(path)
    assert (info.width, info.height) == footage.SIZE
    assert difference(read_still(path), PICTURE) < 4


@pytest.mark.parametrize(
    ("file", "mode", "shown"), [("a.heic", "RGB", False), ("a.jpg", "CMYK", False), ("a.mpo", "RGB", True)]
)
def test_camera_formats_read_as_they_look(tmp_path, file, mode, shown):
    extra = {"save_all": True, "append_images": [Image.new("RGB", footage.SIZE)]} if file == "a.mpo" else {}
    Image.fromarray(PICTURE).convert(mode).save(tmp_path / file, **extra)
    assert difference(read_still(tmp_path / file), PICTURE) < 5
    assert probe_still(tmp_path / file).browser_can_show == shown


@pytest.mark.parametrize("white", [65535, 4095])
def test_deep_grey_keeps_its_tones(tmp_path, white):
    grey = PICTURE[..., 0]
    Image.fromarray((grey * (white / 255)).astype(np.uint16)).save(tmp_path / "a.tif")
    assert difference(read_still(tmp_path / "a.tif")[..., 1], grey) < 1


def test_a_still_cut_short_can_be_salvaged(tmp_path):
    path = footage.cut(footage.write_still(tmp_path / "a.jpg", footage.ANIMAL_AT), 0.8)
    with pytest.raises(StillCutShort):
        read_still(path)
    assert difference(read_still(path, salvage=True)[:90], PICTURE[:90]) < 4


@pytest.mark.parametrize("side", [16_000, 60_000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, side):
    data = bytearray(footage.write_still(tmp_path / "a.png").read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(UnreadableMedia, match="250 megapixels"):
        probe_still(tmp_path / "a.png")


@pytest.mark.parametrize(("degrees", "position"), [((16, 30, 0), (-16.5, 16.5)), ((0, 0, 0), (None, None))])
def test_capture_time_and_position_are_read(tmp_path, degrees, position):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {
        ExifTags.Base.DateTimeOriginal: "2024:07:01 09:30:00",
        ExifTags.Base.OffsetTimeOriginal: "+10:00",
    }
    exif[ExifTags.IFD.GPSInfo] = {1: "S", 2: degrees, 3: "E", 4: degrees}
    capture = probe_still(footage.write_still(tmp_path / "a.jpg", exif=exif)).capture
    assert capture.time.isoformat() == "2024-07-01T09:30:00+10:00"
    assert (capture.latitude, capture.longitude) == position
