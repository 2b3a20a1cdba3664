"""The samples behind each bar of the Survey panel's charts."""

from dataclasses import dataclass
from typing import Any

import fiftyone as fo

from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.scoring.sightings import HISTOGRAM_BINS
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.claims import disagreements
from fiftyone_mwd.survey.survey import Survey

_FIELDS = F.OutputFields()


@dataclass(frozen=True)
class ChartView:
    view: fo.DatasetView
    remark: str | None
    """What the bar counts that this view cannot show, since a grid holds either videos or images."""


def chart_view(survey: Survey, open_now: fo.Dataset, chart: str, value: Any) -> ChartView:
    """In the open dataset, unless the samples are all in the other."""
    views = sorted(
        _views(survey, chart, value), key=lambda view: (not len(view), view.dataset_name != open_now.name)
    )
    others = [plural(len(view), view.media_type) for view in views[1:] if len(view)]
    return ChartView(views[0], f"That bar also stands for {others[0]}." if others else None)


def _views(survey: Survey, chart: str, value: Any) -> list[fo.DatasetView]:
    images, videos = survey.images.dataset, [survey.videos.dataset] if survey.videos else []
    if chart == "files":
        where = {**F.ORIGINALS, F.STATUS: None if value == "waiting" else str(value)}
        return [dataset.match(where) for dataset in (images, *videos)]
    if chart == "probability":
        first, last = map(int, value)
        current = {_FIELDS.run: {"$regex": f"^{survey.require_output().model_id}"}}
        above = 2 if last + 1 == HISTOGRAM_BINS else (last + 1) / HISTOGRAM_BINS
        stills = {F.ORIGIN: "still", _FIELDS.prob: {"$gte": first / HISTOGRAM_BINS, "$lt": above}}
        holding = {"$or": [{f"{_FIELDS.histogram}.{bin}": {"$gt": 0}} for bin in range(first, last + 1)]}
        return [images.match(current | stills), *(dataset.match(current | holding) for dataset in videos)]
    if chart == "disputed":
        return [disagreements(images)]
    paths = {"verdicts": f"{F.VERDICT}.label", "outcomes": _FIELDS.outcome}
    if chart not in paths:
        raise MwdError(f"There is no chart {chart!r}")
    return [images.match({**F.REAL, paths[chart]: str(value)})]
