"""The Identify panel: confirming names, and the catalogue."""

from typing import Any, ClassVar

import fiftyone_mwd as mwd
from fiftyone_mwd.resolver.answers import Box
from fiftyone_mwd.survey.app import identity_cards
from fiftyone_mwd.survey.app.identity_cards import Card

from .base import Context, UndoingPanel, request, survey_of


class IdentifyPanel(UndoingPanel):
    component = "MwdIdentify"
    settings: ClassVar[dict[str, Any]] = {
        "name": "mwd_identify",
        "label": "Identify",
        "icon": "fingerprint",
        "priority": 3,
    }

    @request
    def standing(self, ctx: Context) -> Card:
        return identity_cards.summary(ctx.dataset)

    @request
    def card(self, ctx: Context, sample: str) -> Card:
        return identity_cards.query_card(survey_of(ctx), sample)

    @request
    def match_again(self, ctx: Context, sample: str) -> Card:
        if problems := mwd.match_again(_images(ctx, [sample])).problems:
            ctx.ops.notify(problems[0], variant="warning")
        return identity_cards.query_card(survey_of(ctx), sample)

    @request
    def catalogue(self, ctx: Context) -> list[Card]:
        return identity_cards.catalogue_cards(survey_of(ctx))

    @request
    def individual(self, ctx: Context, name: str) -> list[Card]:
        return identity_cards.individual_cards(survey_of(ctx), name)

    @request
    def confirm(self, ctx: Context, samples: list[str], name: str, new: bool) -> str:
        return mwd.name_individual(_images(ctx, samples), name, new=new).action

    @request
    def unname(self, ctx: Context, samples: list[str]) -> str:
        return mwd.name_individual(_images(ctx, samples), None, overwrite=True).action

    @request
    def rule_out(self, ctx: Context, samples: list[str], name: str) -> str:
        return mwd.rule_out_individual(_images(ctx, samples), name).action

    @request
    def locate(self, ctx: Context, sample: str, region: Box | None, direction: float | None) -> str:
        return mwd.locate_animal(_images(ctx, [sample]), region=region, direction=direction).action

    @request
    def rename(self, ctx: Context, name: str, new_name: str) -> str:
        return mwd.rename_individual(ctx.dataset, name, new_name).action

    @request
    def merge(self, ctx: Context, name: str, into: str) -> str:
        return mwd.merge_individuals(ctx.dataset, name, into=into).action

    @request
    def split(self, ctx: Context, samples: list[str], new_name: str) -> str:
        return mwd.split_individual(_images(ctx, samples), new_name).action


def _images(ctx: Context, ids: list[str]) -> Any:
    return survey_of(ctx).images.dataset.select(ids)
