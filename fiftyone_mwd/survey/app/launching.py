"""Opening the FiftyOne App on a survey."""

import logging
import os
import socket
import urllib.request
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager

import fiftyone as fo

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey.app.installing import install_plugin
from fiftyone_mwd.survey.app.job_workers import job_workers
from fiftyone_mwd.survey.store.database import prepare_database
from fiftyone_mwd.survey.store.datasets import Samples, as_collection, survey_names
from fiftyone_mwd.survey.store.internals import app_server
from fiftyone_mwd.survey.store.opening import find_survey
from fiftyone_mwd.survey.store.views import RANKED

_LOOPBACK = "127.0.0.1"
_PORTS_TRIED = 50


def setup(*, progress: OnProgress = silent) -> None:
    """Finds or installs the database and installs the plugin, so that plain FiftyOne works too."""
    prepare_database(progress)
    install_plugin()


@contextmanager
def open_app(
    samples: Samples | None = None,
    *,
    port: int | None = None,
    browser: bool = True,
    progress: OnProgress = silent,
) -> Iterator[fo.Session]:
    """Serves the App on loopback, with workers for its jobs, while the block lasts. By default, the last survey."""
    setup(progress=progress)
    if samples is None:
        samples = next(iter(survey_names()), None)
        if samples is None:
            raise MwdError("There is no survey yet. Make one with: mwd sort FOLDER")
    collection = as_collection(samples)
    survey = find_survey(collection, progress)
    if survey and isinstance(collection, fo.Dataset):
        if not len(collection):
            collection = survey.images.dataset
        if collection.has_saved_view(RANKED):
            collection = collection.load_saved_view(RANKED)
    for chatty in ("fiftyone.core.session.session", "fiftyone.core.service", "fiftyone.core.config"):
        logging.getLogger(chatty).setLevel(logging.ERROR)  # advice on remote servers and retired options
    port = _free_port(port)
    with job_workers(), _server(port):
        spaces = _grid_beside_survey_panel()
        session = fo.launch_app(
            collection, spaces=spaces, port=port, address=_LOOPBACK, remote=True, auto=False
        )
        try:
            if browser:
                webbrowser.open(session.url)
            yield session
        finally:
            fo.close_app()


def _grid_beside_survey_panel() -> fo.Space:
    grid, panel = fo.Panel(type="Samples", pinned=True), fo.Panel(type="mwd_survey")
    halves = [fo.Space(children=[one], active_child=one.component_id) for one in (grid, panel)]
    return fo.Space(children=halves, orientation="horizontal", sizes=[0.64, 0.36])


@contextmanager
def _server(port: int) -> Iterator[None]:
    """Started first, because a session that finds no answer connects ten seconds later and resets the page."""
    os.environ.setdefault("FIFTYONE_PLUGINS_CACHE_ENABLED", "true")  # or every click loads all plugins again
    with app_server(f"{__package__}.server", _LOOPBACK, port):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.open(f"http://{_LOOPBACK}:{port}/fiftyone", timeout=120).close()
        yield


def _free_port(asked: int | None) -> int:
    """FiftyOne would join a server that is there already, which may lack the plugin or use another database."""
    first = asked or fo.config.default_app_port
    for port in range(first, first + (1 if asked else _PORTS_TRIED)):
        with socket.socket() as probe:
            if probe.connect_ex((_LOOPBACK, port)):
                return port
    raise MwdError(f"Port {first} is in use. Choose another with --port.")
