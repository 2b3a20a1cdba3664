import pytest

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.survey.store import database as finder


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """An empty PATH, and a function that puts a script on it."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("MWD_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(finder, "_fiftyones_place", lambda: tmp_path / "own" / "mongod")

    def install(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
        return folder / name

    return install


def written_by(folder, version):
    (folder / "log").mkdir(parents=True)
    (folder / "WiredTiger").touch()
    (folder / "log" / "mongo.log").write_text(
        f'{{"buildInfo":{{"version":"{version}"}}}}\nWaiting for connections'
    )
    return folder


def test_with_nothing_at_hand_the_message_says_what_to_install(programs, tmp_path):
    programs("mongod", "echo db version v4.4.0")
    with pytest.raises(MwdError, match=r"MongoDB 6 or later.*micromamba.*FIFTYONE_DATABASE_URI"):
        finder.find_mongod(tmp_path / "data")


def test_fiftyones_own_comes_before_the_one_on_the_path(programs, tmp_path):
    on_path = programs("mongod", "echo db version v7.0.1")
    assert finder.find_mongod(tmp_path / "data") == on_path
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "mongod").touch()
    assert finder.find_mongod(tmp_path / "data") == tmp_path / "own" / "mongod"


def test_existing_data_gets_the_version_that_wrote_it(programs, tmp_path):
    programs("mongod", "echo db version v8.0.1")
    programs("conda", f'echo "$@" > {tmp_path}/asked; /bin/mkdir -p "$4/bin"; : > "$4/bin/mongod"')
    assert "mongodb-7.0" in str(finder.find_mongod(written_by(tmp_path / "data", "7.0.14")))
    assert (tmp_path / "asked").read_text().split()[-2:] == ["conda-forge", "mongodb=7.0"]


def test_data_of_an_unknown_version_is_left_alone(programs, tmp_path):
    programs("mongod", "echo db version v8.0.1")
    with pytest.raises(MwdError, match="Cannot tell which MongoDB"):
        finder.find_mongod(written_by(tmp_path / "data", "unknown"))
