"""Catalogues in tables and folders, and `mwd identify` without a database."""

import os
import subprocess
import sys
from datetime import date

import pytest

import fiftyone_mwd as mwd
from fiftyone_mwd.identity.names import read_catalogue
from tests.identity.synthetic_animals import photo_of
from tests.support.commands import read_csv, run_mwd

WITHOUT_FIFTYONE = "import sys; sys.modules['fiftyone'] = sys.modules['pymongo'] = None\n"
WITHOUT_FIFTYONE += "from fiftyone_mwd.cli import main; main()"


@pytest.fixture
def sheet(tmp_path):
    def write(text):
        for file in ("a.jpg", "b.jpg", "c.jpg", "d.mp4"):
            (tmp_path / file).touch()
        (tmp_path / "names.csv").write_text(text, encoding="utf-8")
        return tmp_path / "names.csv"

    return write


def test_the_command_writes_five_rows_a_query_without_fiftyone(tmp_path):
    names = ["=cmd", "Åse", "c", "d", "e", "f"]
    lines = [f"{photo_of(animal, tmp_path).path.name};{name}" for animal, name in enumerate(names)]
    (tmp_path / "names.csv").write_text("\n".join(["File;Label", *lines]), encoding="utf-8-sig")
    photo_of(1, tmp_path / "new" / "dive", day=2, direction=100)
    (tmp_path / "new" / "broken.jpg").write_text("not a picture")
    arguments = ["identify", "--catalogue", "names.csv", "--queries", "new", "--csv", "out.csv"]
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_FIFTYONE, *arguments],
        cwd=tmp_path,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "broken.jpg: not a picture" in done.stderr, done.stderr
    broken, *rows = read_csv(tmp_path / "out.csv")
    assert broken == {"file": "broken.jpg", "rank": "", "individual": "", "score": "", "decision": "unsure"}
    assert [(row["file"], row["rank"], row["decision"]) for row in rows] == [
        ("dive/animal-1-day-2.jpg", str(rank), "match") for rank in range(1, 6)
    ]
    assert rows[0]["individual"] == "Åse" and "=cmd" not in [row["individual"] for row in rows]
    scores = [float(row["score"]) for row in rows]
    assert scores == sorted(scores, reverse=True)


def test_the_catalogue_is_never_replaced_by_the_answers(sheet, tmp_path):
    names = sheet("file,label\na.jpg,Ada\n")
    with pytest.raises(mwd.MwdError, match="not a table from an earlier run"):
        mwd.identify(names, tmp_path, csv=names)
    assert names.read_text() == "file,label\na.jpg,Ada\n"


def test_the_command_wants_one_source_of_names():
    done = run_mwd("identify", "--catalogue", "names.csv")
    assert (done.returncode, done.stderr.strip()) == (
        2,
        "Give either --name, or both --catalogue and --queries",
    )


def test_names_are_tidied_and_missing_values_are_no_names(sheet):
    rows = "a.jpg,Rene\u0301e\u00a0 2,31/07/2024\nb.jpg,NA,\nc.jpg,Nan,01/08/2024\na.jpg,Renée 2,31/07/2024\n"
    files = read_catalogue(sheet("file,label,date\n" + rows)).files
    assert [(file.path.name, file.label, file.day) for file in files] == [
        ("a.jpg", "Renée 2", date(2024, 7, 31)),
        ("c.jpg", "Nan", date(2024, 8, 1)),
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a.jpg,Ada\nb.jpg,ADA", "line 3: 'ADA' and 'Ada' differ only in case"),
        ("a.jpg,Ada\na.jpg,Bo", "line 3: a.jpg is named both 'Ada' and 'Bo'"),
        ("d.mp4,Ada", "line 2: d.mp4 is not a still"),
        ("a.jpg,unknown", "names no individual"),
    ],
)
def test_an_ambiguous_catalogue_is_refused(sheet, rows, message):
    with pytest.raises(mwd.MwdError, match=message):
        read_catalogue(sheet(f"file,label\n{rows}\n"))
