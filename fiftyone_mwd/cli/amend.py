"""`mwd amend`."""

from pathlib import Path
from typing import Annotated

import typer

import fiftyone_mwd as mwd
from fiftyone_mwd.cli.console import output, progress_bar
from fiftyone_mwd.errors import MwdError


def amend(
    name: Annotated[str, typer.Argument(help="The survey.")],
    target: Annotated[
        str | None, typer.Option(help="A new spelling of its target. All verdicts stay.")
    ] = None,
    work_dir: Annotated[Path | None, typer.Option(help="Where its work folder has moved to.")] = None,
    deployments: Annotated[Path | None, typer.Option(help="A deployments sheet to keep with it.")] = None,
) -> None:
    """Correct a survey's target, work folder or deployments sheet."""
    if not (target or work_dir or deployments):
        raise MwdError("Give --target, --work-dir or --deployments")
    if target or work_dir:
        mwd.amend(name, target=target, work_dir=work_dir)
        output.print(f"Amended {name}.")
    if deployments:
        with progress_bar() as progress:
            result = mwd.import_deployments(name, deployments, progress=progress)
        output.print(str(result))
