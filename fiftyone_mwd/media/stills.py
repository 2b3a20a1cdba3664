"""Reading stills as they look, and writing JPEGs."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageFile, ImageOps, ImageSequence, UnidentifiedImageError

from fiftyone_mwd.errors import UnreadableMedia
from fiftyone_mwd.files import written_whole
from fiftyone_mwd.media import capture
from fiftyone_mwd.media.info import MediaInfo, Picture, Size

MAX_PIXELS = 250_000_000
_BROWSER_FORMATS = {"JPEG", "MPO", "PNG", "WEBP", "BMP"}
_BROWSER_MODES = {"RGB", "RGBA", "L", "LA", "P", "1"}
_PAGES_TRIED = 8
_JPEG_END = b"\xff\xd9"

pillow_heif.register_heif_opener(thumbnails=False)
Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow only warns up to twice this, so we check too


class StillCutShort(UnreadableMedia):
    """The header is sound, but the pixel data stops early."""


def probe_still(path: Path) -> MediaInfo:
    with _opened(path, path) as image:
        exif = image.getexif()
        orientation = exif.get(ExifTags.Base.Orientation, 1)
        # Pillow already gives a TIFF's size upright.
        on_its_side = orientation in (5, 6, 7, 8) and image.format != "TIFF"
        width, height = image.size[::-1] if on_its_side else image.size
        browser_can_show = (
            image.format in _BROWSER_FORMATS
            and image.mode in _BROWSER_MODES
            and (orientation == 1 or image.format in ("JPEG", "MPO"))
        )
        return MediaInfo(width, height, str(image.format), browser_can_show, capture.from_exif(exif))


def read_still(path: Path, *, longest_side: int | None = None, salvage: bool = False) -> Picture:
    """The upright picture, shrunk to `longest_side`. `salvage` accepts a file that is cut short."""
    try:
        return _read(path, path, longest_side, partly=False)
    except StillCutShort:
        if not salvage:
            raise
    # Pillow's own switch for this is global, and threads would flip it under each other.
    return _read(path, io.BytesIO(path.read_bytes() + _JPEG_END), longest_side, partly=True)


def damage_of(path: Path) -> str | None:
    """None for a still that is whole."""
    try:
        read_still(path, longest_side=64)
    except StillCutShort as error:
        return str(error)
    return unread_pages(path)


def unread_pages(path: Path) -> str | None:
    """Only a file's first picture is read. Smaller ones after it are previews, and an MPO's are of the same moment."""
    if path.suffix.lower() in (".jpg", ".jpeg", ".mpo"):
        return None
    with _opened(path, path) as image:
        size = image.size
        others = islice(ImageSequence.Iterator(image), 1, _PAGES_TRIED)
        return (
            "it holds more pictures, and only the first was read"
            if any(p.size == size for p in others)
            else None
        )


def _read(path: Path, source: Path | io.BytesIO, longest_side: int | None, *, partly: bool) -> Picture:
    with _opened(path, source) as image:
        if longest_side:
            scale = longest_side / max(image.size)
            image.draft(None, (max(1, round(image.width * scale)), max(1, round(image.height * scale))))
        try:
            image.load()
        except OSError as error:
            if error.errno or not partly:
                raise
            image.tile = []  # what has been decoded stays
        ImageOps.exif_transpose(image, in_place=True)
        picture = _as_rgb(image)
    return shrunk(picture, longest_side) if longest_side else picture


def resized(picture: Picture, size: Size) -> Picture:
    enlarging = size[0] > picture.shape[1] and size[1] > picture.shape[0]
    return cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR if enlarging else cv2.INTER_AREA)


def shrunk(picture: Picture, longest_side: int) -> Picture:
    height, width = picture.shape[:2]
    if max(height, width) <= longest_side:
        return picture
    return resized(picture, fitted((width, height), longest_side))


def fitted(size: Size, longest_side: int) -> Size:
    scale = longest_side / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def write_jpeg(picture: Picture, destination: Path, *, quality: int = 92) -> None:
    # Given a file, Pillow does not notice when a full disk takes only part of its last write.
    encoded = io.BytesIO()
    Image.fromarray(picture).save(encoded, "JPEG", quality=quality)
    with written_whole(destination) as draft:
        draft.write_bytes(encoded.getbuffer())


def _as_rgb(image: Image.Image) -> Picture:
    if not image.mode.startswith(("I", "F")):
        return np.array(image if image.mode == "RGB" else image.convert("RGB"))
    # Pillow would clip deep grey to white. Sensors often fill only 12 of the 16 bits.
    values = np.nan_to_num(np.asarray(image, dtype=np.float32))
    brightest = float(values.max())
    levels = (1, 255, 4095, 65535) if image.mode == "F" else (4095, 65535)
    white = next((level for level in levels if brightest <= level), brightest)
    return cv2.cvtColor(cv2.convertScaleAbs(values.clip(0), alpha=255 / white), cv2.COLOR_GRAY2RGB)


@contextmanager
def _opened(path: Path, source: Path | io.BytesIO) -> Iterator[ImageFile.ImageFile]:
    too_large = f"the picture is larger than the limit of {MAX_PIXELS // 1_000_000} megapixels"
    if path.stat().st_size == 0:
        raise UnreadableMedia("the file is empty (0 bytes)")
    try:
        with Image.open(source) as image:
            if image.width * image.height > MAX_PIXELS:
                raise UnreadableMedia(too_large)
            yield image
    except Image.DecompressionBombError:
        raise UnreadableMedia(too_large) from None
    except UnidentifiedImageError:
        raise UnreadableMedia("not a picture in any known format") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        if getattr(error, "errno", None):
            raise  # the disk's fault, not the file's
        if "truncated" in str(error):
            raise StillCutShort("the picture is cut short") from error
        raise UnreadableMedia(f"the picture is damaged ({error})") from error
