"""`mwd deployments`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.table import Table
from rich.text import Text

import fiftyone_mwd as mwd
from fiftyone_mwd.cli.console import output, progress_bar
from fiftyone_mwd.errors import MwdError

if TYPE_CHECKING:
    from fiftyone_mwd.survey.deployments.listing import DeploymentRow

_HEADINGS = ("deployment", "files", "date", "site", "start", "end", "effort (min)")


def deployments(
    name: Annotated[str, typer.Argument(help="The survey.")],
    deployment: Annotated[
        list[str] | None, typer.Argument(help="The deployments to show or change. By default all.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="COLUMN=VALUE", help="Such as site=Reef, soak_time=60 or start=2:30."),
    ] = None,
    confirm: Annotated[bool, typer.Option("--confirm", help="Accept the proposed time on deck.")] = False,
) -> None:
    """List a survey's deployments, or change some."""
    with progress_bar() as progress:
        if changes or confirm:
            from fiftyone_mwd.survey.deployments.editing import COLUMNS

            cells: dict[str, Any] = assignments(changes or [], COLUMNS)
            output.print(
                str(mwd.set_deployment(name, deployment or None, confirm=confirm, progress=progress, **cells))
            )
            return
        rows = {row.name.casefold(): row for row in mwd.list_deployments(name, progress=progress)}
    for unknown in (one for one in deployment or () if one.casefold() not in rows):
        raise MwdError(f"{name} has no deployment named {unknown!r}.")
    table = Table(*_HEADINGS, box=None)
    for column in table.columns:
        column.overflow = "fold"
    for key in deployment or rows:
        table.add_row(*map(Text, _cells(rows[key.casefold()])))
    output.print(table)


def assignments(texts: Sequence[str], columns: Sequence[str]) -> dict[str, str]:
    pairs = {}
    for text in texts:
        column, sign, value = text.partition("=")
        if not sign or column.strip() not in columns:
            raise MwdError(f"Write COLUMN=VALUE, not {text!r}. The columns are {', '.join(columns)}.")
        pairs[column.strip()] = value
    return pairs


def _cells(row: "DeploymentRow") -> list[str]:
    edges = ((row.start_seconds, row.start_by), (row.end_seconds, row.end_by))
    times = [f"{at // 60:.0f}:{at % 60:04.1f}{' (proposed)' * (by == 'proposal')}" for at, by in edges]
    effort = [*times, f"{row.effort_seconds / 60:.1f}"] if row.videos else []
    return [
        row.name,
        f"{row.videos + row.stills:,}",
        (row.date or "")[:16].replace("T", " "),
        row.site or "",
        *effort,
    ]
