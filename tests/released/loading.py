"""Puts what an earlier commit wrote into the test database, under a fresh name, without our code touching it."""

import sqlite3
import tarfile
from contextlib import closing
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import fiftyone as fo
import pymongo
from bson import ObjectId, json_util

ARCHIVE = Path(__file__).with_name("written.tar.xz")
RELEASE_0_1, RELEASE_0_2, LAST_IN_FORMAT_1 = COMMITS = ("e065bab", "d4963fd", "d54f632")
ROOT_MARK, NAME_MARK = "/released-root", "released-survey"
_SHARED_COLLECTIONS = ("datasets", "execution_store", "fs.chunks", "fs.files", "runs", "views")


@dataclass(frozen=True)
class Released:
    """`root` holds `card`, `models`, `work` and `backup`. `story.py` says what people did."""

    name: str
    root: Path

    @property
    def videos(self):
        return fo.load_dataset(self.name, reload=True)

    @property
    def images(self):
        return fo.load_dataset(f"{self.name}-images", reload=True)

    @property
    def own_photos(self):
        return fo.load_dataset(f"{self.name}-photos", reload=True)

    @cached_property
    def reported(self):
        """What that commit said of the survey. Sample ids are the same in every copy."""
        return json_util.loads((self.root / "reported.json").read_text())


def unpack(commit, name, root):
    """The files alone, with `root` and `name` in place of the marks."""
    for path, content in _files().items():
        if path.parts[0] == commit:
            target = root / str(path.relative_to(commit)).replace(NAME_MARK, name)
            target.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix in (".json", ".jsonl") and "backup" not in path.parts:  # a backup has checksums
                content = content.decode().replace(ROOT_MARK, str(root)).replace(NAME_MARK, name).encode()
            target.write_bytes(content)
    for memo in root.rglob("media-ids.sqlite"):
        with closing(sqlite3.connect(memo, isolation_level=None)) as ids:
            ids.execute("UPDATE ids SET path = replace(path, ?, ?)", (ROOT_MARK, str(root)))
    return Released(name, root)


def load(commit, name, root):
    released = unpack(commit, name, root)
    text = (root / "database.json").read_text()
    written = json_util.loads(text)
    for document in (one for shared in _SHARED_COLLECTIONS for one in written[shared]["documents"]):
        text = text.replace(str(document["_id"]), str(ObjectId()))
    for collection, parts in json_util.loads(text).items():
        target = fo.core.odm.get_db_conn()[collection]
        target.create_indexes(list(map(_index, parts["indexes"])))
        if parts["documents"]:
            target.insert_many(parts["documents"])
    return released


def _index(listed):
    options = {option: value for option, value in listed.items() if option not in ("key", "v")}
    return pymongo.IndexModel(list(listed["key"].items()), **options)


@cache
def _files():
    with tarfile.open(ARCHIVE) as archive:
        return {
            Path(member.name): archive.extractfile(member).read() for member in archive if member.isfile()
        }
