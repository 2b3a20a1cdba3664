import fiftyone.operators as foo
import pytest
import typer
from typer.testing import CliRunner

import fiftyone_mwd as mwd
from fiftyone_mwd.cli.export import audit, export
from fiftyone_mwd.exports.options import FORMATS
from operators.draw_audit import DrawAudit
from operators.export_results import ExportResults
from operators.import_detections import ImportDetections
from tests.support.camtrap import read_valid_package
from tests.support.commands import read_csv


def run(command, *arguments):
    app = typer.Typer()
    app.command()(command)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def submit(operator, dataset, **params):
    context = foo.ExecutionContext({"dataset_name": dataset.name, "params": params})
    assert "missing" not in operator.resolve_input(context).to_json()["type"]["properties"]
    return operator.run(context, lambda progress: None)


def test_the_commands_export_a_saved_view_and_draw_an_audit(season, tmp_path):
    name = season.videos.name
    assert (
        run(export, name, "csv", tmp_path / "a.csv", "--view", "Sightings", "--rows", "files").exit_code == 0
    )
    assert [row["file"] for row in read_csv(tmp_path / "a.csv")] == ["./=1+1.jpg", "reef/animal.mp4"]
    assert "0 of 20 frames answered" in run(audit, name, "--size", 20).output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["xls"], "Formats: csv, report"),
        (["csv", "--view", "Nope"], "Its views: Ranked"),
        (["csv", "--why"], "has no option why"),
        (["clips", "--pad-seconds", "-1"], "0 or more"),
        (["camtrap-dp", "--sampling-design", "random"], "one of opportunistic"),
        (["camtrap-dp", "--license", "CC BY"], "such as CC-BY-4.0"),
        (["camtrap-dp"], "No position is known for"),
        (["csv", "--field", "other"], "into the field other"),
    ],
)
def test_a_wrong_option_is_named(arguments, message, season, tmp_path):
    with pytest.raises(mwd.MwdError, match=message):
        run(export, season.videos.name, arguments[0], tmp_path / "out", *arguments[1:])
    assert not list(tmp_path.iterdir())


def test_the_species_tables_are_commands_and_operators(season, tmp_path):
    (sheet := tmp_path / "sites.csv").write_text("folder,latitude,longitude,date\n*,1,2,2024-07-01\n")
    options = ("--deployments", sheet, "--contributors", "Reef Lab", "--capture-method", "activityDetection")
    assert run(export, season.videos.name, "camtrap-dp", tmp_path / "package", *options).exit_code == 0
    package, tables = read_valid_package(tmp_path / "package")
    assert package["contributors"] == [{"title": "Reef Lab", "role": "contact"}]
    types = {row["mediaID"]: row["observationType"] for row in tables["observations"]}
    assert {row["fileName"] for row in tables["media"] if types[row["mediaID"]] == "unclassified"} == {
        "flat.mp4",
        "short.mp4",
    }
    folder = {"absolute_path": str(tmp_path)}
    submit(
        ExportResults(),
        season.videos,
        format="checkem",
        folder=folder,
        name="em",
        campaign="July",
        species="",
    )
    assert "No" in {row["successful_count"] for row in read_csv(tmp_path / "em" / "July_metadata.csv")}


def test_the_operators_run_from_their_forms(season, tmp_path):
    folder = {"absolute_path": str(tmp_path)}
    for format in FORMATS:
        context = foo.ExecutionContext({"dataset_name": season.videos.name, "params": {"format": format}})
        asked = ExportResults().resolve_input(context).to_json()["type"]["properties"]
        assert set(FORMATS[format].options) - {"seed"} <= set(asked)
    assert "results of 7 files" in submit(
        ExportResults(), season.videos, format="megadetector", folder=folder, name="md"
    )
    file = {"absolute_path": str(tmp_path / "md.json")}
    assert "Put 2 boxes" in submit(ImportDetections(), season.videos, file=file, per_video=1)
    assert "0 of 20 frames" in submit(DrawAudit(), season.videos, size=20, target_percent=5)
    assert DrawAudit()(season.videos, size=20).target == 0.05
