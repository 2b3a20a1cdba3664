"""What our panels share. Each is drawn by a JavaScript component, which calls the methods marked `@request`."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar, TypeAlias

import fiftyone.operators as foo
from fiftyone.operators import types

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.payloads import Change
from fiftyone_mwd.survey.answers import history
from fiftyone_mwd.survey.scoring.undoing import undo_in
from fiftyone_mwd.survey.store.opening import find_or_inherit, find_survey
from fiftyone_mwd.survey.store.survey import Survey

Context: TypeAlias = foo.ExecutionContext


def request(method: Callable[..., Any]) -> Callable[..., dict[str, Any]]:
    """Passes the component's arguments by name, and answers with a value or with a message for the user.

    `./run lint` checks the component's calls against the method's signature.
    """

    @functools.wraps(method)
    def answer(panel: Any, ctx: Context) -> dict[str, Any]:
        try:
            return {"value": method(panel, ctx, **ctx.params.get("arguments", {}))}
        except (MwdError, OSError) as error:
            return {"problem": str(error)}

    answer.__dict__["is_request"] = True
    return answer


def survey_of(ctx: Context) -> Survey:
    survey = find_or_inherit(ctx.dataset)
    if survey is None:
        raise MwdError(
            "Nothing here has been scored yet. Open the Survey panel, and add a folder or score this dataset."
        )
    return survey


class ComponentPanel(foo.Panel):
    component: ClassVar[str]
    settings: ClassVar[dict[str, Any]]

    @property
    def config(self) -> foo.PanelConfig:
        return foo.PanelConfig(**self.settings)

    def render(self, ctx: Context) -> types.Property:
        return types.Property(types.Object(), view=types.View(component=self.component, composite_view=True))


class UndoingPanel(ComponentPanel):
    """A panel in which a person changes things. All share the survey's one history."""

    @request
    def undo(self, ctx: Context) -> Change | None:
        action = undo_in(survey_of(ctx))
        return change_of(action) if action.action else None

    @request
    def last_action(self, ctx: Context) -> str | None:
        survey = find_survey(ctx.dataset)
        return history.undoable(survey) if survey else None


def change_of(action: history.Action) -> Change:
    return {"action": action.action, "summary": action.summary, "samples": action.sample_ids}
