"""Putting the plugin where the FiftyOne App looks for it."""

import shutil
from pathlib import Path

import fiftyone as fo
from filelock import FileLock

import fiftyone_mwd
from fiftyone_mwd.files import written_whole

PLUGIN_NAME = "@fiftyone-mwd/mwd"
_PARTS = ("fiftyone.yml", "plugin.py", "operators", "panels")
_OURS = ".copied-by-mwd"


def install_plugin() -> Path:
    """Copies the plugin's few files, because the App serves all of a plugin's folder and a checkout holds more."""
    package = Path(fiftyone_mwd.__file__).parent
    source = package / "_plugin" if (package / "_plugin").is_dir() else package.parent
    plugins = Path(fo.config.plugins_dir)
    folder = plugins / PLUGIN_NAME
    plugins.mkdir(parents=True, exist_ok=True)
    with FileLock(plugins / ".mwd.lock"):
        if folder.exists() and not (folder / _OURS).exists():
            return folder  # the user put it there
        if _contents(source) != _contents(folder):
            with written_whole(folder) as draft:
                for name, content in (_contents(source) | {Path(_OURS): b""}).items():
                    (draft / name).parent.mkdir(parents=True, exist_ok=True)
                    (draft / name).write_bytes(content)
                shutil.rmtree(folder, ignore_errors=True)
    return folder


def _contents(folder: Path) -> dict[Path, bytes]:
    paths = (path for part in _PARTS for path in (folder / part, *(folder / part).rglob("*")))
    return {
        p.relative_to(folder): p.read_bytes() for p in paths if p.is_file() and p.parent.name != "__pycache__"
    }
