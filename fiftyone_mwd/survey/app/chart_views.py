"""The samples behind each bar of the Survey panel's charts."""

from dataclasses import dataclass
from typing import Any

import fiftyone as fo

from fiftyone_mwd.errors import MwdError, plural
from fiftyone_mwd.scoring.sightings import HISTOGRAM_BINS
from fiftyone_mwd.survey.answers.claims import disagreements
from fiftyone_mwd.survey.store import queries as Q
from fiftyone_mwd.survey.store.records import File, Image
from fiftyone_mwd.survey.store.scores import MAIN_SCORES
from fiftyone_mwd.survey.store.survey import Survey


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
    fields, images = MAIN_SCORES, survey.images.dataset
    videos = [survey.videos.dataset] if survey.videos.exists else []
    if chart == "files":
        files = Q.ORIGINALS & Q.equal(File.status, None if value == "waiting" else str(value))
        return list(map(files.view, (images, *videos)))
    if chart == "probability":
        first, last = map(int, value)
        current = Q.scored_by(fields, survey.require_model().model_id)
        above = 2 if last + 1 == HISTOGRAM_BINS else (last + 1) / HISTOGRAM_BINS
        stills = Q.STILLS & Q.at_least(fields.prob, first / HISTOGRAM_BINS) & Q.below(fields.prob, above)
        holding = current & Q.with_frames_in_bins(fields, range(first, last + 1))
        return [(current & stills).view(images), *map(holding.view, videos)]
    if chart == "disputed":
        return [disagreements(images)]
    queries = {
        "verdicts": Q.marked(str(value)),
        "outcomes": Q.equal(fields.outcome, str(value)),
        "species": Q.equal(Image.species, str(value)),
    }
    if chart not in queries:
        raise MwdError(f"There is no chart {chart!r}")
    return [(Q.REAL & queries[chart]).view(images)]
