"""FiftyOne's entry point. It runs whenever plugins are listed, so it imports little."""

import importlib
import importlib.util
from pathlib import Path
from typing import Any

# FiftyOne loads this file alone. As a package, it can reach the folders beside it.
__path__ = [str(Path(__file__).parent)]
__package__ = __name__
if __spec__:
    __spec__.submodule_search_locations = __path__


def register(plugin: Any) -> None:
    if importlib.util.find_spec("fiftyone_mwd") is None:
        raise ImportError(
            "This plugin needs the Python package fiftyone_mwd, which `fiftyone plugins download` does not "
            "install. In FiftyOne's environment, run `pip install .` in a clone of the plugin's repository."
        )
    for part in (".operators", ".panels"):
        for kind in importlib.import_module(part, __name__).REGISTERED:
            plugin.register(kind)
