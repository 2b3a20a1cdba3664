import os
from pathlib import Path

import pytest

from fiftyone_mwd.media import content
from fiftyone_mwd.media.discovery import WORK_FOLDER_MARK, discover, recording_name


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


def test_every_file_is_accounted_for(tmp_path):
    touch(
        tmp_path,
        "a/GX010001.MP4",
        "a/b/c.HEIC",
        "._clip.MP4",
        ".Trashes/1/x.mp4",
        "a/GL010001.LRV",
        "a/x.THM",
    )
    touch(tmp_path, "1.CR3", "2.cr3", "notes", f"work/{WORK_FOLDER_MARK}", "work/frames/1.jpg")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    (tmp_path / "gone.mp4").symlink_to(tmp_path / "nowhere")
    os.mkfifo(tmp_path / "pipe.mp4")
    found = discover(tmp_path)
    assert found.media == [tmp_path / "a/GX010001.MP4", tmp_path / "a/b/c.HEIC"]
    assert (found.skipped, found.other) == (4, {".cr3": 2, "no extension": 1, ".mp4": 1})
    assert list(found.inaccessible) == [tmp_path / "gone.mp4"]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("a/GX010001.MP4", "a/GX020001.MP4", True),
        ("a/GOPR0003.MP4", "a/gp010003.mp4", True),
        ("a/GX010001.MP4", "a/GX010002.MP4", False),
        ("a/GX010001.MP4", "b/GX020001.MP4", False),
        ("a/GOPR0003.JPG", "a/GP010003.MP4", False),
    ],
)
def test_chapters_belong_to_one_recording(one, other, same):
    assert (recording_name(Path(one)) == recording_name(Path(other))) == same


def test_a_media_id_follows_content_even_when_size_and_date_are_kept(tmp_path):
    touch(tmp_path, "a.jpg", "b.jpg")
    ids = content.MediaIds(tmp_path / "memo")
    first, second, missing = ids.contents([tmp_path / "a.jpg", tmp_path / "b.jpg", tmp_path / "c.jpg"])
    assert first.media_id != second.media_id and isinstance(missing, FileNotFoundError)
    before = (tmp_path / "a.jpg").stat()
    (tmp_path / "a.jpg").write_text("b.jpg")
    os.utime(tmp_path / "a.jpg", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert list(ids.contents([tmp_path / "a.jpg"])) == [second]


def test_a_large_video_is_told_apart_by_its_end(tmp_path):
    for name in ("a.mp4", "b.mp4"):
        with (tmp_path / name).open("wb") as file:
            file.seek(200 * 2**20)
            file.write(name.encode())
    assert content.media_id(tmp_path / "a.mp4") != content.media_id(tmp_path / "b.mp4")
