"""`mwd amend`."""

from pathlib import Path
from typing import Annotated

import typer

import fiftyone_mwd as mwd
from fiftyone_mwd.cli.console import output, progress_bar
from fiftyone_mwd.cli.deployments import assignments
from fiftyone_mwd.errors import MwdError


def amend(
    name: Annotated[str, typer.Argument(help="The survey.")],
    target: Annotated[
        str | None, typer.Option(help="A new spelling of its target. All verdicts stay.")
    ] = None,
    work_dir: Annotated[Path | None, typer.Option(help="Where its work folder has moved to.")] = None,
    deployments: Annotated[Path | None, typer.Option(help="A deployments sheet to keep with it.")] = None,
    fields: Annotated[
        list[str] | None,
        typer.Option(
            "--use-field", metavar="COLUMN=FIELD", help="A field of your own, to stand in for a column of it."
        ),
    ] = None,
) -> None:
    """Correct a survey's target, work folder or deployments sheet."""
    if not (target or work_dir or deployments or fields):
        raise MwdError("Give --target, --work-dir, --deployments or --use-field")
    if target or work_dir:
        mwd.amend(name, target=target, work_dir=work_dir)
        output.print(f"Amended {name}.")
    if deployments or fields:
        from fiftyone_mwd.survey.footage.own_fields import STAND_INS

        own = assignments(fields, STAND_INS) if fields else None
        with progress_bar() as progress:
            result = mwd.import_deployments(name, deployments, fields=own, progress=progress)
        output.print(str(result))
