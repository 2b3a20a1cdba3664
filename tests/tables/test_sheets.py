from datetime import date

import pytest

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.tables.labelled_files import read_labelled_files, verdict_of
from fiftyone_mwd.tables.sheets import as_text


@pytest.fixture
def read(tmp_path):
    for name in ("a/é, 1.jpg", "b.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    def read(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        files = read_labelled_files(tmp_path / "labels.csv", labels="names").files
        return [
            (file.path.relative_to(tmp_path).as_posix(), verdict_of(file.label), file.day) for file in files
        ]

    return read


@pytest.mark.parametrize(
    "text",
    [
        'file,label,date\n"a/é, 1.jpg",present,2024-07-13\nb.jpg,empty,2024-07-02\n',
        "\ufeffFile;LABEL ;Date;\r\na\\é, 1.jpg;Present;13/07/2024;\r\n;;;\r\nb.jpg;EMPTY;02/07/2024;\r\n",
        "Season 2024, labels\n\nnotes\tdate\tlabel\tfile\nx\t7/13/24\tyes\ta/e\u0301, 1.jpg\n\t7/2/24\tno\tb.jpg\n",
        "sep=;\nfile;label;date\n./a/é, 1.jpg;1;13 Jul 2024\nfile;label;date\nb.jpg;0;45475\nunlabelled.jpg;;\n",
        'file, label, date\r"a/é, 1.jpg", TRUE, 2024:07:13 10:00:00\rb.jpg, FALSE, 02.07.2024\r',
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(read, text):
    assert read(text) == [("a/é, 1.jpg", "present", date(2024, 7, 13)), ("b.jpg", "empty", date(2024, 7, 2))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label,date\nb.jpg,empty,01/02/2024", "line 2: the date '01/02/2024' could be"),
        ("file,label,date\nb.jpg,empty,July 2024", "not a whole date"),
        ("file,label\nc.jpg,empty", "line 2: there is no file 'c.jpg'"),
        ("file,label\nb.jpg,maybe", "'maybe' is not one of present, empty, unusable"),
        ("file,label\na/é, 1.jpg,empty", "more cells than the header"),
        ('file,label\nb.jpg,"empty\nb.jpg,empty', "a quote is out of place"),
        ("file,label,label\nb.jpg,empty,present", "two columns named label"),
        ("b.jpg,empty", "needs a header row with the columns file, label"),
        ("file,label\n", "no labelled files"),
    ],
)
def test_a_doubtful_table_gets_a_message_that_names_the_cause(read, text, message):
    with pytest.raises(MwdError, match=message):
        read(text)


def test_another_encoding_is_named(read):
    with pytest.raises(MwdError, match="Save it as 'CSV UTF-8'"):
        read("file,label\né.jpg,empty", "cp1252")


def test_formulas_stay_text():
    assert as_text(["=1+1", "t-1", -16.5]) == ["'=1+1", "t-1", -16.5]
