"""The Deployments panel: the sheet as a table to edit."""

from typing import Any, ClassVar

from fiftyone_mwd.survey.app.deployment_cards import SheetTable, StoredChange, edit_rows, sheet_table

from .base import Context, UndoingPanel, request, survey_of


class DeploymentsPanel(UndoingPanel):
    component = "MwdDeployments"
    settings: ClassVar[dict[str, Any]] = {"name": "mwd_deployments", "label": "Deployments", "icon": "place"}

    @request
    def table(self, ctx: Context) -> SheetTable:
        return sheet_table(survey_of(ctx))

    @request
    def edit(
        self, ctx: Context, rows: list[str], cells: dict[str, str], confirm: bool = False
    ) -> StoredChange:
        return edit_rows(survey_of(ctx), rows, cells, confirm=confirm)
