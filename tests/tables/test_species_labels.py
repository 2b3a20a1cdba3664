import pytest

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.tables.labelled_files import read_labelled_files
from fiftyone_mwd.tables.species_labels import SpeciesLabel

NO_RAY, NO_SHARK = SpeciesLabel("Ray", False), SpeciesLabel("Reef shark", False)


@pytest.fixture
def read(tmp_path):
    def read(*lines):
        for name in "abcde":
            (tmp_path / f"{name}.jpg").touch()
        (tmp_path / "labels.csv").write_text("\n".join(lines), encoding="utf-8")
        files = read_labelled_files(tmp_path / "labels.csv").files
        assert len({file.path for file in files}) == len(files)
        return {file.path.stem: (file.label, *file.species) for file in files}

    return read


def test_a_labelled_file_lacks_the_species_that_it_does_not_list(read):
    assert read(
        "file,label,species,count",
        "a.jpg,,Reef shark,2.0",
        "b.jpg,empty,,",
        "a.jpg,,Ray,",
        "c.jpg,, REEF  shark,0",
        "d.jpg,,,",
        "e.jpg,unusable,ray,1",
    ) == {
        "a": ("present", SpeciesLabel("Reef shark", True, 2), SpeciesLabel("Ray", True)),
        "b": ("empty", NO_SHARK, NO_RAY),
        "c": ("", NO_SHARK, NO_RAY),
        "e": ("unusable",),
    }


def test_points_need_no_label_and_may_have_decimal_commas(read):
    assert read("File;Species;X;Y", "a.jpg;Ray;0,25;0,5", "b.jpg;Empty;;", "a.jpg;ray;1;0") == {
        "a": ("present", SpeciesLabel("Ray", True, 2, ((0.25, 0.5), (1, 0)))),
        "b": ("Empty", NO_RAY),
    }


def test_a_label_beside_a_species_is_about_that_species(read):
    assert read("file,species,label", "a.jpg,Reef shark,yes", "a.jpg,Ray,no", "b.jpg,Ray,empty") == {
        "a": ("yes", SpeciesLabel("Reef shark", True), NO_RAY),
        "b": ("empty", NO_SHARK, NO_RAY),
    }


def test_a_table_that_names_no_species_is_read_as_verdicts(read):
    assert read("file,label,species,count", "a.jpg,present,,many") == {"a": ("present",)}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["a.jpg,,Ray,many"], "line 2: count must be a number"),
        (["a.jpg,,Ray,-1"], "whole number"),
        (["a.jpg,,Ray,1.5"], "whole number"),
        (['a.jpg,,Ray,"1,000"'], "without a comma"),
        (["a.jpg,,Ray,,320,200"], "Divide pixels"),
        (["a.jpg,,Ray,,0.5"], "x and y must both"),
        (["a.jpg,,Ray,2", "a.jpg,,ray,3"], "line 3: .* the counts 2 and 3"),
        (["a.jpg,,Ray,3,0.5,0.5"], "the counts 1 and 3"),
        (["a.jpg,,Ray,,0.5,0.5", "a.jpg,,Ray"], "only some rows"),
        (["a.jpg,empty,Ray,2"], "labelled empty"),
        (["a.jpg,empty", "a.jpg,,Ray"], "labelled empty"),
        (["a.jpg,yes,Ray", "a.jpg,no,Ray"], "contradict"),
        (["a.jpg,,Ray", "b.jpg,,,4"], "line 3: .* no species"),
    ],
)
def test_faults_are_named_with_their_line(read, rows, message):
    with pytest.raises(MwdError, match=message):
        read("file,label,species,count,x,y", *rows)
