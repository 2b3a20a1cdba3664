"""The Identify panel: confirming names, and the catalogue."""

from typing import Any, ClassVar

import fiftyone_mwd as mwd
from fiftyone_mwd.payloads import Change, IndividualCard, NamingSummary, PhotoCard, QueryCard
from fiftyone_mwd.resolver.answers import Box
from fiftyone_mwd.survey.app import identity_cards

from .base import Context, UndoingPanel, change_of, request, survey_of


class IdentifyPanel(UndoingPanel):
    component = "MwdIdentify"
    settings: ClassVar[dict[str, Any]] = {
        "name": "mwd_identify",
        "label": "Identify",
        "icon": "fingerprint",
        "priority": 3,
    }

    @request
    def summary(self, ctx: Context) -> NamingSummary:
        return identity_cards.summary(ctx.dataset)

    @request
    def card(self, ctx: Context, sample: str) -> QueryCard:
        return identity_cards.query_card(survey_of(ctx), sample)

    @request
    def match_again(self, ctx: Context, sample: str) -> QueryCard:
        if problems := mwd.match_again(_images(ctx, [sample])).problems:
            ctx.ops.notify(problems[0], variant="warning")
        return identity_cards.query_card(survey_of(ctx), sample)

    @request
    def catalogue(self, ctx: Context) -> list[IndividualCard]:
        return identity_cards.catalogue_cards(survey_of(ctx))

    @request
    def individual(self, ctx: Context, name: str) -> list[PhotoCard]:
        return identity_cards.individual_cards(survey_of(ctx), name)

    @request
    def confirm(self, ctx: Context, samples: list[str], name: str, new: bool) -> Change:
        return change_of(mwd.name_individual(_images(ctx, samples), name, new=new))

    @request
    def unname(self, ctx: Context, samples: list[str]) -> Change:
        return change_of(mwd.name_individual(_images(ctx, samples), None, overwrite=True))

    @request
    def rule_out(self, ctx: Context, samples: list[str], name: str) -> Change:
        return change_of(mwd.rule_out_individual(_images(ctx, samples), name))

    @request
    def locate(self, ctx: Context, sample: str, region: Box | None, direction: float | None) -> Change:
        return change_of(mwd.locate_animal(_images(ctx, [sample]), region=region, direction=direction))

    @request
    def rename(self, ctx: Context, name: str, new_name: str) -> Change:
        return change_of(mwd.rename_individual(ctx.dataset, name, new_name))

    @request
    def merge(self, ctx: Context, name: str, into: str) -> Change:
        return change_of(mwd.merge_individuals(ctx.dataset, name, into=into))

    @request
    def split(self, ctx: Context, samples: list[str], new_name: str) -> Change:
        return change_of(mwd.split_individual(_images(ctx, samples), new_name))


def _images(ctx: Context, ids: list[str]) -> Any:
    return survey_of(ctx).images.dataset.select(ids)
