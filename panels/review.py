"""The Review panel, with its contact sheet and its blur editor."""

from typing import Any, ClassVar

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.payloads import Card, Change, Entry, Numbers, Queue, QueueKind, QueueModel, Regions, Side
from fiftyone_mwd.survey.answers import answering
from fiftyone_mwd.survey.app import blur_editing, review_cards, review_queues
from fiftyone_mwd.survey.store.opening import open_survey
from fiftyone_mwd.tables.labelled_files import Verdict, verdict_of

from .base import Context, UndoingPanel, change_of, request, survey_of


class AnsweringPanel(UndoingPanel):
    """A panel that takes verdicts, and has the blur editor and the search."""

    @request
    def answer(
        self,
        ctx: Context,
        entries: list[Entry],
        verdict: Verdict | None,
        kind: QueueKind | None = None,
        position: int = 0,
    ) -> Change:
        """Returns once the verdicts are on disk. The panel has shown each verdict that this replaces."""
        survey = survey_of(ctx)
        subjects = list(filter(None, review_cards.subjects_of(survey, entries)))
        via = "timeline" if kind is None else "audit" if kind == "audit" else f"queue:{kind}"
        label = verdict_of(verdict) if verdict else None
        result = answering.answer(survey, [(subject, label) for subject in subjects], overwrite=True, via=via)
        if label and len(result.sample_ids) < len(entries):
            raise MwdError("It is no longer in the survey.")
        if kind:
            review_queues.remember_position(survey, kind, position)
        return change_of(result)

    @request
    def cards(self, ctx: Context, entries: list[Entry], kind: QueueKind | None = None) -> list[Card]:
        return review_cards.cards_for(survey_of(ctx), entries, blind=kind == "audit")

    @request
    def search(self, ctx: Context, example: Entry, region: Numbers | None) -> None:
        """Review then opens the results as its queue."""
        review_queues.search_queue(survey_of(ctx), example, region)

    @request
    def blur_preview(self, ctx: Context, sample: str, regions: Regions) -> str:
        return blur_editing.preview(survey_of(ctx), sample, regions)

    @request
    def blur_accept(self, ctx: Context, sample: str, regions: Regions) -> str:
        return blur_editing.accept(survey_of(ctx), sample, regions)

    @request
    def score(self, ctx: Context, sample: str) -> float | None:
        return blur_editing.score_of(survey_of(ctx), sample)


class ReviewPanel(AnsweringPanel):
    component = "MwdReview"
    settings: ClassVar[dict[str, Any]] = {
        "name": "mwd_review",
        "label": "Review",
        "icon": "fact_check",
        "priority": 2,
    }

    @request
    def queue(self, ctx: Context, kind: QueueKind | None = None, redraw: bool = False) -> Queue:
        survey = open_survey(ctx.dataset) if len(ctx.dataset) else survey_of(ctx)
        return review_queues.open_queue(
            survey, kind, lambda: ctx.view.select(ctx.selected) if ctx.selected else ctx.view, redraw=redraw
        )

    @request
    def scorer(self, ctx: Context) -> QueueModel:
        return review_queues.current_scorer(survey_of(ctx))

    @request
    def neighbours(self, ctx: Context, sample: str) -> dict[Side, str]:
        return review_cards.neighbours_of(survey_of(ctx), sample)

    @request
    def entries_about(self, ctx: Context, entries: list[Entry], samples: list[str]) -> list[int]:
        return review_cards.entries_about(survey_of(ctx), entries, samples)

    @request
    def move(self, ctx: Context, kind: QueueKind, position: int) -> None:
        review_queues.remember_position(survey_of(ctx), kind, position)
