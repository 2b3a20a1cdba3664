import pytest

from fiftyone_mwd.tables.sheets import path_as_text
from fiftyone_mwd.tables.writing import write_table


def test_headings_and_cells_stay_text_and_numbers_stay_numbers(tmp_path):
    rows = [[path_as_text("=a.jpg"), -1.5], ["@é, too", None], ["caf\udce9.jpg", " +1"]]
    write_table(tmp_path / "new" / "a.csv", ["file", "=day"], rows)
    assert (tmp_path / "new" / "a.csv").read_bytes().decode() == (
        "file,'=day\r\n./=a.jpg,-1.5\r\n\"'@é, too\",\r\ncaf\\udce9.jpg,' +1\r\n"
    )


def test_a_table_that_fails_halfway_leaves_the_earlier_one(tmp_path):
    write_table(tmp_path / "a.csv", ["share"], [[1]])
    with pytest.raises(ZeroDivisionError):
        write_table(tmp_path / "a.csv", ["share"], ([1 / count] for count in (2, 0)))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"share\r\n1\r\n"]
