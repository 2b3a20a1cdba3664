import os
import subprocess
import sys
import zipfile
from pathlib import Path

import fiftyone as fo
import fiftyone.operators as foo
import pytest
import yaml

import fiftyone_mwd as mwd
from fiftyone_mwd.survey.app.installing import PLUGIN_NAME, install_plugin

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module", autouse=True)
def plugin():
    return install_plugin()


def test_the_registered_operators_are_those_in_the_manifest_and_in_the_code(plugin):
    manifest = yaml.safe_load((plugin / "fiftyone.yml").read_text())
    registered = {op.name for op in foo.list_operators() if op.plugin_name == PLUGIN_NAME}
    assert registered == {*manifest["operators"], *manifest.get("panels", [])}
    package = type(foo.get_operator(f"{PLUGIN_NAME}/score_footage")).__module__.rsplit(".", 2)[0]
    written = {
        kind().name
        for part in ("operators", "panels")
        for kind in sys.modules[f"{package}.{part}"].REGISTERED
    }
    assert registered == written


def test_the_app_is_given_the_plugins_files_and_no_others(plugin):
    assert {path.name for path in plugin.iterdir()} - {"__pycache__"} == {
        *(".copied-by-mwd", "fiftyone.yml", "plugin.py", "operators", "panels")
    }


def test_operators_run_from_a_form_and_from_python(card, name, tiny):
    videos = fo.Dataset(name)
    params = {"folder": {"absolute_path": str(card)}, "score": False}
    added = foo.execute_operator(f"{PLUGIN_NAME}/add_folder", dataset=videos, params=params)
    assert added.result == {"message": "Found 4 videos and stills, 4 added."}
    params = {"model": "folder", "model_folder": {"absolute_path": str(tiny.folder)}, "every": 20}
    foo.execute_operator(
        f"{PLUGIN_NAME}/score_footage", dataset=videos, selected=[videos.first().id], params=params
    )
    assert videos.count("frames") == 6
    assert foo.get_operator(f"{PLUGIN_NAME}/score_footage")(videos, model=tiny).done == 4


def test_a_wheel_carries_the_plugin_and_leaves_no_stray_names(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    assert {path.name.split("-")[0] for path in (tmp_path / "site").iterdir()} == {"fiftyone_mwd"}
    script = (
        "import sys, fiftyone_mwd as mwd, fiftyone.operators as foo; mwd.setup();"
        f"print(mwd.__file__, foo.operator_exists('{PLUGIN_NAME}/score_footage'), 'torch' in sys.modules)"
    )
    elsewhere = {"PYTHONPATH": str(tmp_path / "site"), "FIFTYONE_PLUGINS_DIR": str(tmp_path / "plugins")}
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | elsewhere,
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == [
        str(tmp_path / "site" / "fiftyone_mwd" / "__init__.py"),
        "True",
        "False",
    ], done.stderr


def test_importing_us_turns_telemetry_off():
    script = "import os, fiftyone_mwd\n"
    script += "print(*map(os.getenv, ['OPENVINO_TELEMETRY_OPTOUT', 'NO_ALBUMENTATIONS_UPDATE']))"
    assert (
        subprocess.run([sys.executable, "-c", script], env={}, capture_output=True, text=True).stdout
        == "1 1\n"
    )
    assert all(getattr(mwd, name) for name in mwd.__all__)
