import shutil

import pytest

from fiftyone_mwd.media.content import Identity, content_of, media_id
from fiftyone_mwd.media.recognition import KnownFile, recognise
from tests.support import footage
from tests.support.tagging import tag_jpeg


@pytest.fixture
def still(tmp_path):
    return footage.write_still(tmp_path / "a.jpg", quality=95)


def known(path, **facts):
    return KnownFile(Identity(*content_of(path)), [path], **facts)


def recognised(files, *paths):
    return recognise(files, {path: content_of(path) for path in paths})


def test_tagged_and_untagged_copies_share_an_id_when_new_and_when_known(still):
    copy = tag_jpeg(shutil.copyfile(still, still.with_stem("b")), keyword="whale")
    assert recognised([], still, copy).media_ids == {still: media_id(still), copy: media_id(still)}
    assert recognised([known(copy)], still).media_ids == {still: media_id(copy)}


def test_copies_that_are_known_apart_each_keep_their_id(still):
    copy = tag_jpeg(shutil.copyfile(still, still.with_stem("b")), keyword="whale")
    files = [known(still), known(copy)]
    result = recognised(files, tag_jpeg(still, keyword="minke"), tag_jpeg(copy, keyword="minke"))
    assert list(result.media_ids.values()) == [one.identity.media_id for one in files]


def test_another_picture_at_the_path_of_a_half_copy_is_new(still):
    half = known(footage.cut(still))
    result = recognised([half], footage.write_still(still, seed=1, quality=95))
    assert (result.media_ids, result.finished, result.superseded) == ({still: media_id(still)}, {}, set())


def test_a_half_that_turns_up_again_is_not_taken_for_the_file_that_it_became(still):
    whole = still.read_bytes()
    half, again = known(footage.cut(still)), shutil.copyfile(still, still.with_stem("b"))
    first_id = half.identity.media_id
    still.write_bytes(whole)
    assert recognised([half], still).finished == {first_id: first_id}

    grown = KnownFile(Identity(*content_of(still))._replace(media_id=first_id), [still])
    ids = recognised([grown], still, again).media_ids
    assert ids[still] == first_id != ids[again] and not grown.identity.matches(content_of(again))


def test_a_half_of_a_file_that_is_known_already_is_superseded(still):
    copy = footage.cut(shutil.copyfile(still, still.with_stem("b")))
    files = [known(still), known(copy)]
    result = recognised(files, shutil.copyfile(still, copy))
    assert (result.media_ids, result.superseded) == ({copy: media_id(still)}, {files[1].identity.media_id})


def test_no_footage_is_known_by_the_id_that_all_empty_files_share(still):
    empty = known(footage.cut(still, 0), was_readable=False)
    result = recognised([empty], footage.write_still(still))
    assert result.finished == {empty.identity.media_id: media_id(still)}


def test_a_file_with_only_an_id_is_known_by_the_original_that_exiftool_leaves(still):
    earlier = KnownFile(Identity(media_id(still)), [still], size_bytes=still.stat().st_size)
    backup = shutil.copyfile(still, still.with_name("a.jpg_original"))
    tag_jpeg(still, keyword="whale")
    assert recognised([earlier], still).media_ids == {still: earlier.identity.media_id}
    footage.write_still(still, seed=1)
    assert backup.exists() and recognised([earlier], still).media_ids == {still: media_id(still)}
