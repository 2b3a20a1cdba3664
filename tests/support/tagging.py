"""Editing a file's tags as a photo manager does: its bytes move, and its pictures stay."""

import struct

import numpy as np
from PIL import ExifTags, Image


def exif_with(*, taken=None, orientation=None, keyword=None, south=None):
    exif = Image.Exif()
    if taken:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken:%Y:%m:%d %H:%M:%S}"
    if orientation:
        exif[ExifTags.Base.Orientation] = orientation
    if keyword:
        exif[ExifTags.Base.ImageDescription] = keyword
    if south:
        exif.get_ifd(ExifTags.IFD.GPSInfo).update(
            {1: "S", 2: (south, 0.0, 0.0), 3: "E", 4: (145.0, 0.0, 0.0)}
        )
    return exif.tobytes()


def tag_jpeg(path, **tags):
    """Replaces its EXIF."""
    data, exif = path.read_bytes(), exif_with(**tags)
    if (start := data.find(b"Exif\0\0") - 4) > 0:
        data = data[:start] + data[start + 2 + int.from_bytes(data[start + 2 : start + 4]) :]
    path.write_bytes(data[:2] + b"\xff\xe1" + (len(exif) + 2).to_bytes(2) + exif + data[2:])
    return path


def tag_mp4(path, keyword="whale"):
    """Puts a box before the frames, which moves them all."""
    data = bytearray(path.read_bytes())
    box = struct.pack(">I4s16x", 24 + len(keyword), b"uuid") + keyword.encode()
    table = data.find(b"moov")
    while (table := data.find(b"stco", table + 1)) > 0:
        offsets = slice(table + 12, table + 12 + 4 * int.from_bytes(data[table + 8 : table + 12]))
        data[offsets] = (np.frombuffer(bytes(data[offsets]), ">u4") + len(box)).astype(">u4").tobytes()
    first = int.from_bytes(data[:4])
    path.write_bytes(data[:first] + box + data[first:])
    return path
