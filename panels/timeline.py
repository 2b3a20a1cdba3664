"""The Timeline panel, beside an open video."""

from typing import Any, ClassVar

from fiftyone_mwd.payloads import Heatmaps, Mark, VideoTimeline
from fiftyone_mwd.survey.app import timeline
from fiftyone_mwd.survey.app.deployment_cards import (
    DeploymentTimeline,
    StoredChange,
    deployment_timeline,
    edit_from_video,
)

from .base import Context, request, survey_of
from .review import AnsweringPanel


class TimelinePanel(AnsweringPanel):
    component = "MwdTimeline"
    settings: ClassVar[dict[str, Any]] = {
        "name": "mwd_timeline",
        "label": "Timeline",
        "icon": "timeline",
        "surfaces": "modal",
    }

    @request
    def curve(self, ctx: Context, video: str) -> VideoTimeline:
        return timeline.timeline(survey_of(ctx), video)

    @request
    def verdicts(self, ctx: Context, video: str) -> list[Mark]:
        return timeline.verdicts_on(survey_of(ctx), video)

    @request
    def deployment(self, ctx: Context, video: str) -> DeploymentTimeline:
        return deployment_timeline(survey_of(ctx), video)

    @request
    def count_time(
        self, ctx: Context, video: str, edges: dict[str, str], confirm: bool = False
    ) -> StoredChange:
        return edit_from_video(survey_of(ctx), video, edges, confirm=confirm)

    @request
    def heatmaps(self, ctx: Context, video: str, first: int, last: int) -> Heatmaps | None:
        return timeline.heatmaps_between(survey_of(ctx), video, first, last)
