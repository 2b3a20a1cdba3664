"""Crashes, limits and dead ends."""

import errno
import os
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import av
import fiftyone as fo
import fiftyone.operators as foo
import huggingface_hub
import pytest

import fiftyone_mwd as mwd
from fiftyone_mwd.deployments.sheet import read_deployments
from fiftyone_mwd.exports.megadetector_reader import read_megadetector
from fiftyone_mwd.media.stills import damage_of, read_still
from fiftyone_mwd.media.video import VideoReader
from fiftyone_mwd.model.weights import pretrained_weights
from fiftyone_mwd.survey.app import jobs
from fiftyone_mwd.survey.store.opening import open_survey
from operators.export_results import ExportResults
from tests.support import footage
from tests.support.surveys import named, rows, still


def test_a_clone_or_a_merge_exports_and_evaluates_like_its_survey(sorted_card, name, tmp_path):
    videos, images = sorted_card.videos, sorted_card.images
    mwd.mark(named(videos, "water.mp4"), "present", frame_numbers=[11])
    mwd.mark(still(images, "animal.jpg"), "present")
    merged = fo.Dataset(f"{name}-merged")
    merged.merge_samples(videos)
    expected = rows(videos.view(), tmp_path, root=tmp_path)
    for copy in (videos.clone(f"{name}-clone"), merged):
        assert rows(copy, tmp_path, root=tmp_path) == expected
        assert mwd.evaluate(copy).reviewed.false_negatives == 1
    assert mwd.evaluate(images.clone(f"{name}-pictures")).reviewed == mwd.evaluate(images).reviewed

    orphan = videos.clone(f"{name}-orphan")
    for dataset in filter(lambda other: other.startswith(name) and other != orphan.name, fo.list_datasets()):
        fo.delete_dataset(dataset)
    assert [(row["call"], row["model"][:16]) for row in rows(orphan, tmp_path)] == [
        *(("present", "an unknown model"), ("low score", "an unknown model"))
    ]


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_threads_can_read_a_still_that_is_cut_short(suffix, tmp_path):
    path = footage.cut(footage.write_still(tmp_path / f"short{suffix}", size=(1600, 1200)))
    with ThreadPoolExecutor(4) as threads:
        reads = [
            (threads.submit(read_still, path, salvage=True), threads.submit(damage_of, path))
            for _ in range(12)
        ]
    assert all(picture.result()[:100].any() and damage.result() for picture, damage in reads)


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("short_of_a_packet", [0, 77])
def test_a_transport_stream_that_ends_inside_a_frame_is_cut_short(threads, short_of_a_packet, tmp_path):
    path = footage.write_video(tmp_path / "a.ts", 60, container="mpegts")
    with av.open(str(path)) as container:
        starts = [packet.pos for packet in container.demux(video=0) if packet.is_keyframe]
    whole = path.read_bytes()
    for start in [None, *starts[1:]]:
        path.write_bytes(whole[: start and start + 5 * 188 - short_of_a_packet])
        with VideoReader(path, threads=threads) as reader:
            list(reader.frames(10))
            assert bool(reader.damage.describe()) == bool(start)


def test_dv_is_read_at_its_true_rate(tmp_path):
    with av.open(str(tmp_path / "tape.dv"), "w") as output:
        stream = output.add_stream("dvvideo", 25, width=720, height=576, pix_fmt="yuv420p")
        for number in range(50):
            frame = av.VideoFrame.from_ndarray(footage.scene(size=(720, 576)), format="rgb24")
            frame.pts, frame.time_base = number, Fraction(1, 25)
            output.mux(stream.encode(frame))
    with VideoReader(tmp_path / "tape.dv") as reader:
        assert (reader.info.frame_rate, len(list(reader.frames(10))), reader.damage.describe()) == (
            25,
            5,
            None,
        )


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(70 * 10**6))


@pytest.mark.parametrize(
    ("file", "write", "message"),
    [
        ("a.csv", lambda path: sparse(path, 9 * 10**8), "900 MB, more than the limit of 64 MB"),
        ("a.xlsx", zip_bomb, "more than the limit of 64 MB"),
        ("a.xlsx", lambda path: path.write_text("folder,site"), "cannot be read as an .xlsx workbook"),
        ("a.csv", lambda path: path.write_text("x" * 200_000), "line 1: a cell is longer than the limit"),
        (
            "a.csv",
            lambda path: path.write_text("folder,site\n*," + "x" * 200_000),
            "line 2: a cell is longer",
        ),
        ("a.json", lambda path: sparse(path, 2 * 10**9), "2,000 MB, more than the limit of 256 MB"),
        ("a.json", lambda path: path.write_text("[" * 10**5), "nested too deeply"),
        ("backup.json", lambda path: path.write_text("[" * 10**5), "nested too deeply"),
    ],
)
def test_input_past_a_limit_is_refused_by_name(file, write, message, tmp_path):
    write(tmp_path / file)
    readers = {"a.json": read_megadetector, "backup.json": lambda path: mwd.restore(path.parent)}
    with pytest.raises(mwd.MwdError, match=message):
        readers.get(file, read_deployments)(tmp_path / file)


def test_a_job_worker_starts_under_nice():
    script = "from fiftyone_mwd.survey.app.job_workers import lower_priority; import os; os.nice(15); "
    script += "os.geteuid() or os.setuid(65534); lower_priority('other'); print(os.nice(0))"
    assert int(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout) >= 15


def test_the_next_export_removes_what_a_killed_one_left(sorted_card, tmp_path):
    script = "import os, sys, pathlib; from fiftyone_mwd.files import new_target\n"
    script += "with new_target(pathlib.Path(sys.argv[1]), folder=True): os._exit(9)"
    subprocess.run([sys.executable, "-c", script, tmp_path / "out" / "clips"])
    assert len(list((tmp_path / "out").iterdir())) == 1
    mwd.export(sorted_card.videos, "csv", tmp_path / "out" / "a.csv")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["a.csv"]


def test_deleted_tiles_are_made_again_without_scoring(card, name, tiny):
    footage.write_still(card / "deep.tif", seed=8)
    footage.cut(footage.write_video(card / "flat.mp4", 20, seed=60))
    mwd.sort(card, name=name, model=tiny)
    work = open_survey(name).work.path
    tiles = {
        path for folder in ("thumbnails", "previews", "frames") for path in (work / folder).rglob("*.jpg")
    }
    tiles |= {Path(path) for path in fo.load_dataset(name).values("mwd_thumbnail")}
    for folder in ("thumbnails", "previews", "notices", "frames"):
        shutil.rmtree(work / folder)
    assert mwd.sort(card, name=name).scored.frames_scored == 0
    assert len(tiles) == 6 and all(tile.exists() for tile in tiles)


def test_a_full_disk_during_a_download_is_named(monkeypatch):
    def download(*arguments):
        raise RuntimeError(f"Data processing error: {os.strerror(errno.ENOSPC)} (os error 28)")

    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", lambda *arguments, **options: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with pytest.raises(mwd.MwdError, match=r"No space left on device\. Make room"):
        pretrained_weights("not-here-yet")


def test_the_same_job_is_queued_once(sorted_card):
    for every in (5, 5, 7):
        request = {"dataset_name": sorted_card.videos.name, "params": {"every": every}}
        jobs.queue_job("@fiftyone-mwd/mwd/no_worker_takes_this", "Score", request)
    queued = jobs.jobs_on([sorted_card.videos])
    for job in queued:
        jobs.cancel_job(job.id)
    assert len(queued) == 2


def test_a_name_with_a_dot_keeps_its_extension(sorted_card, tmp_path):
    for name in ("reef v1.2", "all.CSV"):
        params = {"folder": str(tmp_path / "out"), "name": name}
        ExportResults().run(
            foo.ExecutionContext({"dataset_name": sorted_card.videos.name, "params": params}), print
        )
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["all.CSV", "reef v1.2.csv"]


def test_fiftyone_is_kept_from_tracking_even_if_it_was_imported_first():
    script = "import fiftyone as fo, fiftyone_mwd; print(fo.config.do_not_track)"
    unset = {name: value for name, value in os.environ.items() if name != "FIFTYONE_DO_NOT_TRACK"}
    assert subprocess.check_output([sys.executable, "-c", script], env=unset, text=True).strip() == "True"
