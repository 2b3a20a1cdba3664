"""The Timeline panel, beside an open video."""

from typing import Any, ClassVar

from fiftyone_mwd.payloads import Heatmaps, Mark, VideoTimeline
from fiftyone_mwd.survey.app import timeline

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
    def heatmaps(self, ctx: Context, video: str, first: int, last: int) -> Heatmaps | None:
        return timeline.heatmaps_between(survey_of(ctx), video, first, last)
