"""A file stays the same footage while its pictures are the same."""

import shutil
from datetime import datetime
from pathlib import Path

import av
import fiftyone as fo
import pytest

import fiftyone_mwd as mwd
from fiftyone_mwd.media.content import media_id
from fiftyone_mwd.media.stills import read_still
from tests.support import footage
from tests.support.commands import read_csv
from tests.support.surveys import answer_the_audit, calls, export, named, reasons_to_keep, still, verdicts
from tests.support.tagging import tag_jpeg, tag_mp4


def tag_all(card):
    for path in card.rglob("*.jpg"):
        tag_jpeg(path, keyword="minke whale")
    for path in card.rglob("*.mp4"):
        tag_mp4(path)


def identities(*datasets):
    return [dataset.values(["id", "mwd_media_id"]) for dataset in datasets]


def half_copied(path, share=0.5, *, preallocated=False):
    """Returns what finishes the copy."""
    whole = path.read_bytes()
    length = int(len(whole) * share)
    length -= length % 188 if path.suffix == ".ts" else 0  # so that nothing shows the cut
    path.write_bytes(whole[:length].ljust(preallocated * len(whole), b"\0"))
    return lambda: path.write_bytes(whole)


def test_keywords_leave_verdicts_names_and_exports_whole_and_single(sorted_card, card, name, tmp_path):
    videos, images = sorted_card.videos, sorted_card.images
    mwd.mark(still(images, "water.jpg"), "present")  # an animal that the model missed
    mwd.name_individual(still(images, "water.jpg"), "Notch")
    mwd.mark(videos.to_clips("mwd_sightings"), "present")
    sheet = tmp_path / "sites.csv"
    sheet.write_text(
        "folder,site,date,latitude,longitude,species\n.,Reef,2024-07-01,-14.6,145.4,Chelonia mydas\n"
    )

    def state():
        records = read_csv(export(videos, "darwin-core", tmp_path, deployments=sheet).path)
        names = still(images, "water.jpg").values("mwd_individual")
        return identities(videos, images), verdicts(images), names, [row["occurrenceID"] for row in records]

    before = state()
    tag_all(card)
    again = mwd.sort(card, name=name)
    assert (again.ingested.added, again.scored.frames_scored) == (0, 0)
    assert state() == before and len(before[-1]) == 3
    filed = export(videos, "sorted", tmp_path).path
    assert [path.parent.name for path in filed.rglob("water.jpg")] == ["present"]
    assert still(images, "water.jpg").values("metadata.size_bytes") == [(card / "water.jpg").stat().st_size]


def test_a_tagged_file_is_connected_without_a_new_sort_or_the_memo(card, name, tiny, tmp_path):
    videos = mwd.sort(card, name=name, model=tiny, work_dir=tmp_path / "work").scored.videos
    tag_all(card)
    (tmp_path / "work" / "media-ids.sqlite").unlink()
    pulled = mwd.pull_frames(named(videos, "animal.mp4"), frame_numbers=[78]).first()
    assert footage.number_in(read_still(Path(pulled.filepath))) == 77
    result = mwd.score(videos, every=5)
    assert result.offline == 0 and result.frames_scored >= 36
    filed = export(videos, "sorted", tmp_path).path
    assert (filed / "present" / "animal.jpg").read_bytes() == (card / "animal.jpg").read_bytes()


def test_a_drive_that_was_tagged_and_moved_is_still_its_survey(tmp_path, name, tiny):
    footage.write_still(tmp_path / "card" / "a.jpg", seed=hash(name) % 10**6)
    mwd.sort(tmp_path / "card", name=name, model=tiny)
    tag_all(tmp_path / "card")
    result = mwd.sort((tmp_path / "card").rename(tmp_path / "elsewhere"))
    assert (result.name, result.ingested.relinked, result.ingested.added) == (name, 1, 0)


def test_a_tagged_and_an_untagged_copy_are_one_file(card, name):
    tag_all(shutil.copytree(card, card / "tagged"))
    result = mwd.ingest(name, card)
    assert (len(result.videos), len(result.images), result.copies) == (2, 2, 4)


def test_edited_dates_and_places_are_read_again_but_a_persons_corrections_stay(tmp_path, name):
    paths = [footage.write_still(tmp_path / "card" / f"{seed}.jpg", seed=seed) for seed in (1, 2)]
    for path in paths:
        tag_jpeg(path, taken=datetime(2020, 1, 1, 9), south=14.0)
    images = mwd.ingest(name, tmp_path / "card").images
    corrected = images.last()
    corrected.mwd_captured_at, corrected.mwd_location = datetime(2022, 2, 2), fo.GeoLocation(point=[1.0, 2.0])
    corrected.save()
    for path in paths:
        tag_jpeg(path, taken=datetime(2024, 7, 1, 9), south=16.0)
    assert mwd.ingest(name, tmp_path / "card").added == 0
    assert images.values("mwd_captured_at") == [datetime(2024, 7, 1, 9), datetime(2022, 2, 2)]
    assert [place.point for place in images.values("mwd_location")] == [[145, -16], [1, 2]]


def test_a_still_that_was_turned_is_other_footage(card, name):
    images = mwd.ingest(name, card).images
    mwd.mark(still(images, "water.jpg"), "empty")
    tag_jpeg(card / "water.jpg", orientation=3)
    assert mwd.ingest(name, card).added == 1
    assert still(images, "water.jpg").values("mwd_verdict.label") == ["empty", None]


def test_copies_that_have_finished_each_become_the_one_sample_of_their_file(tmp_path, name, validated):
    card, late, indexed = tmp_path / "card", range(70, 90), {"movflags": "faststart"}
    finishers = [
        half_copied(footage.write_video(card / "no-index.mp4", 90, animal=late, seed=10)),
        half_copied(footage.write_video(card / "indexed.mp4", 90, animal=late, seed=20, muxer=indexed)),
        half_copied(footage.write_video(card / "looks-whole.ts", 90, animal=late, seed=30)),
        half_copied(footage.write_video(card / "zeros.mp4", 90, animal=late, seed=40), preallocated=True),
        half_copied(footage.write_video(card / "empty-1.mp4", 90, animal=late, seed=50), 0),
        half_copied(footage.write_video(card / "empty-2.mp4", 90, animal=late, seed=60), 0),
        half_copied(footage.write_still(card / "cut.jpg", (0.5, 0.85), quality=95)),
        half_copied(footage.write_still(card / "empty.jpg", footage.ANIMAL_AT, seed=1), 0),
    ]
    first = mwd.sort(card, name=name, model=validated).scored
    ids, half_id = first.videos.values("id"), media_id(card / "indexed.mp4")
    assert not any(first.videos.values("mwd_sightings.detections"))
    for finish in finishers:
        finish()
    again = mwd.sort(card, name=name)
    videos, stills = again.scored.videos, again.scored.images.match({"mwd_origin": "still"})
    assert again.complete and (len(videos), len(stills)) == (6, 2) and videos.values("id")[:5] == ids
    assert calls(videos, tmp_path) == dict.fromkeys((path.name for path in card.iterdir()), "present")
    assert videos.values("metadata.total_frame_count") == [90] * 6
    assert named(videos, "indexed.mp4").values(["mwd_media_id", "mwd_shown"]) == ([half_id], [None])
    assert len(videos.distinct("mwd_recording")) == 6
    assert mwd.sort(card, name=name).scored.frames_scored == 0


def test_what_was_said_of_a_half_covers_nothing_unseen(tmp_path, name, tiny):
    card = tmp_path / "card"
    finish_video = half_copied(footage.write_video(card / "a.ts", 120, animal=[*range(20), *range(100, 120)]))
    finish_still = half_copied(footage.write_still(card / "a.jpg", (0.5, 0.85), quality=95))
    first = mwd.sort(card, name=name, model=tiny, work_dir=tmp_path / "work").scored
    videos, images = first.videos, first.images
    mwd.mark(videos.to_clips("mwd_sightings"), "empty")
    mwd.mark(videos, "empty", frame_numbers=[31])
    mwd.mark(videos, "empty")
    mwd.mark(still(images, "a.jpg"), "empty")
    made = [*mwd.make_playable(videos), *(tmp_path / "work" / "stills").iterdir()]
    assert len(made) == 2
    finish_video()
    finish_still()
    mwd.sort(card, name=name)
    assert verdicts(images) == [("a.ts", "frame", "empty"), ("a.ts", "sighting", "empty")]
    assert calls(videos, tmp_path) == {"a.ts": "present", "a.jpg": "present"}
    assert not any(path.exists() for path in made)
    assert all(Path(path).exists() for path in images.values("filepath"))


def test_no_undo_brings_back_an_empty_that_was_said_of_a_half(tmp_path, name):
    finish = half_copied(footage.write_still(tmp_path / "card" / "a.jpg", quality=95))
    images = mwd.ingest(name, tmp_path / "card").images
    mwd.mark(images, "empty")
    mwd.mark(images, "present")
    finish()
    mwd.ingest(name, tmp_path / "card")
    assert verdicts(images) == [("a.jpg", "frame", "present")]
    assert mwd.undo(images).count == 1 and verdicts(images) == []


@pytest.mark.parametrize("is_reviewed", [False, True])
def test_a_half_copy_of_a_known_file_goes_unless_somebody_worked_on_it(tmp_path, name, tiny, is_reviewed):
    original = footage.write_video(tmp_path / "card" / "a.ts", 60, animal=range(20))
    finish = half_copied(shutil.copyfile(original, tmp_path / "card" / "copy.ts"))
    first = mwd.sort(tmp_path / "card", name=name, model=tiny).scored
    if is_reviewed:
        mwd.mark(named(first.videos, "copy.ts"), "present", frame_numbers=[1])
    finish()
    mwd.sort(tmp_path / "card", name=name)
    assert len(first.videos) == len(first.images.distinct("mwd_source")) == 1 + is_reviewed
    assert len(verdicts(first.images)) == is_reviewed


def test_a_backup_finds_footage_that_was_tagged_since(sorted_card, card, name, tmp_path):
    mwd.mark(still(sorted_card.images, "water.jpg"), "present")
    mwd.backup(sorted_card.videos, tmp_path / "backup")
    tag_all(card)
    mwd.restore(tmp_path / "backup", footage=card, name=f"{name}-2")
    images = fo.load_dataset(f"{name}-2-images")
    assert len(fo.load_dataset(f"{name}-2")) == 2
    assert still(images, "water.jpg").values("mwd_verdict.label") == ["present"]


def test_a_survey_without_fingerprints_gets_them_at_its_next_sort(sorted_card, card, name):
    for dataset in (sorted_card.videos, sorted_card.images):
        dataset.clear_sample_fields(["mwd_fingerprint", "mwd_written", "mwd_header_capture"])
    assert mwd.sort(card, name=name).scored.frames_scored == 0
    tag_all(card)
    assert mwd.sort(card, name=name).ingested.added == 0


def test_an_audit_of_a_half_frees_no_finished_original(tmp_path, name, tiny):
    path = footage.write_video(tmp_path / "card" / "a.ts", 120, animal=range(21))
    with av.open(path) as video:  # a cut just before a key frame leaves a video that looks whole
        cut = max(packet.pos for packet in video.demux(video=0) if packet.is_keyframe)
    finish = half_copied(path, (cut + 1) / path.stat().st_size)
    videos = mwd.sort(tmp_path / "card", name=name, model=tiny).scored.videos
    answer_the_audit(videos, lambda file, seconds: seconds <= 0.7)
    assert reasons_to_keep(videos, tmp_path) == {"a.ts": ""}
    finish()
    mwd.sort(tmp_path / "card", name=name)
    assert "audit" in reasons_to_keep(videos, tmp_path)["a.ts"]
    answer_the_audit(videos, lambda file, seconds: seconds <= 0.7)
    assert reasons_to_keep(videos, tmp_path) == {"a.ts": ""}
