"""`mwd app` and `mwd setup`."""

import time
from contextlib import ExitStack, suppress
from typing import Annotated

import typer

import fiftyone_mwd as mwd
from fiftyone_mwd.cli.console import output, progress_bar

Port = Annotated[
    int | None, typer.Option(min=1, max=65535, help="The App's port. Default: the first free one from 5151.")
]
Browser = Annotated[bool, typer.Option(help="Open the App in your browser.")]


def app(
    name: Annotated[
        str | None, typer.Argument(help="A survey or dataset. Default: the survey used last.")
    ] = None,
    port: Port = None,
    browser: Browser = True,
) -> None:
    """Open a survey in the FiftyOne App."""
    with ExitStack() as serving, suppress(KeyboardInterrupt):
        with progress_bar() as progress:
            url = serving.enter_context(mwd.open_app(name, port=port, browser=browser, progress=progress)).url
        serve_until_stopped(url)


def serve_until_stopped(url: str) -> None:
    with suppress(KeyboardInterrupt):
        output.print(f"The App is at {url}  Press Ctrl+C to stop it.")
        while True:
            time.sleep(60)


def setup() -> None:
    """Prepare the database and install the plugin, for use from Python or plain FiftyOne."""
    with progress_bar() as progress:
        mwd.setup(progress=progress)
    output.print("The database and the plugin are ready.")
