"""Where a survey stands, in the figures that the Survey panel shows. No query here touches the frames."""

from collections import Counter
from typing import Any

import fiftyone as fo
import numpy as np

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.scoring.sightings import HISTOGRAM_BINS, probability_histogram
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.evaluation import trained_on
from fiftyone_mwd.survey.outcomes import label_of, one_per_picture, picture_truth, scored_by
from fiftyone_mwd.survey.outputs import Output
from fiftyone_mwd.survey.rounds import rounds_of
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.survey.tags import unconfirmed_tags

_FILES = {F.ORIGIN: {"$nin": ["frame", "negative"]}}
_FIELDS = F.OutputFields()


def overview(survey: Survey) -> dict[str, Any]:
    output = survey.output()
    reviewed = list(
        survey.images.find(F.REVIEWED, F.MEDIA_ID, F.VERDICT, _FIELDS.prob, _FIELDS.run, _FIELDS.outcome)
    )
    # An index holds these fields, so no still's heatmap is read.
    in_the_index = {"_id": 0, F.STATUS: 1, _FIELDS.run: 1, _FIELDS.prob: 1}
    stills = list(survey.images.samples.find({F.ORIGIN: "still"}, in_the_index))
    videos = (
        list(
            survey.videos.find(
                {},
                F.STATUS,
                _FIELDS.prob,
                _FIELDS.run,
                _FIELDS.histogram,
                f"{_FIELDS.sightings}.detections.confidence",
            )
        )
        if survey.videos
        else []
    )
    statuses = Counter(
        file.get(F.STATUS) for file in (*videos, *stills, *survey.images.find({F.MEDIA_ID: None}, F.STATUS))
    )
    standing = {
        "name": survey.name,
        "target": survey.target,
        "datasets": {
            table.dataset.media_type: table.dataset.name for table in survey.tables if table.first({}, "_id")
        },
        "files": {status or "waiting": count for status, count in statuses.items()},
        "verdicts": Counter(map(label_of, reviewed)),
        "outcomes": Counter(filter(None, (sample.get(_FIELDS.outcome) for sample in reviewed))),
        "negatives": survey.images.count({F.ORIGIN: "negative", F.VERDICT: {"$ne": None}}),
        "rounds": [one.model_dump(mode="json") for one in rounds_of(survey)],
        "unconfirmed": [{"key": waiting.key, "text": str(waiting)} for waiting in unconfirmed_tags(survey)],
    }
    return standing | (_scores(output, videos, stills, reviewed) if output else {})


def _scores(
    output: Output, videos: list[Document], stills: list[Document], reviewed: list[Document]
) -> dict[str, Any]:
    current = [still[_FIELDS.prob] for still in stills if scored_by(still, _FIELDS, output)]
    histograms = [video[_FIELDS.histogram] for video in videos if scored_by(video, _FIELDS, output)]
    scored = sum(file.get(_FIELDS.prob) is not None for file in (*videos, *stills))
    seen = trained_on(output)
    unseen = [
        s for s in one_per_picture(reviewed) if scored_by(s, _FIELDS, output) and s[F.MEDIA_ID] not in seen
    ]
    return {
        "model": {"name": output.model_name, "threshold": output.threshold, "is_starter": output.is_starter},
        "sightings": sum(len((video.get(_FIELDS.sightings) or {}).get("detections", ())) for video in videos),
        "positive_stills": sum(probability >= output.threshold for probability in current),
        "stale": scored - len(histograms) - len(current),
        "footage": np.sum([probability_histogram(current), *histograms], 0).tolist(),
        "animals": probability_histogram([s[_FIELDS.prob] for s in unseen if picture_truth(s)]),
    }


def chart_view(survey: Survey, dataset: fo.Dataset, chart: str, value: Any) -> fo.DatasetView:
    """The samples behind one bar of a chart. Among the videos, those that hold such frames."""
    videos = dataset.media_type == "video"
    if chart == "files":
        return dataset.match(
            {**({} if videos else _FILES), F.STATUS: None if value == "waiting" else str(value)}
        )
    if chart == "probability":
        first, last = map(int, value)
        if videos:
            return dataset.match(
                {"$or": [{f"{_FIELDS.histogram}.{bin}": {"$gt": 0}} for bin in range(first, last + 1)]}
            )
        above = 2 if last + 1 == HISTOGRAM_BINS else (last + 1) / HISTOGRAM_BINS
        return dataset.match({**F.REAL, _FIELDS.prob: {"$gte": first / HISTOGRAM_BINS, "$lt": above}})
    paths = {"verdicts": f"{F.VERDICT}.label", "outcomes": _FIELDS.outcome, "split": F.SPLIT}
    if chart not in paths:
        raise MwdError(f"There is no chart {chart!r}")
    where = {**F.REAL, paths[chart]: str(value)}
    return dataset.match(
        {F.MEDIA_ID: {"$in": survey.images.samples.distinct(F.SOURCE, where)}} if videos else where
    )
