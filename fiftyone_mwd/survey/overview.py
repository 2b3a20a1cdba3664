"""Where a survey stands, in the figures that the Survey panel shows. No query here touches the frames."""

from collections import Counter
from typing import Any

import numpy as np

from fiftyone_mwd.scoring.sightings import probability_histogram
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.claims import disputed
from fiftyone_mwd.survey.evaluation import shaped_by
from fiftyone_mwd.survey.evidence import evidence_for
from fiftyone_mwd.survey.outcomes import label_of, one_per_picture, picture_truth, scored_by
from fiftyone_mwd.survey.outputs import Output, threshold_and_gap
from fiftyone_mwd.survey.rounds import rounds_of
from fiftyone_mwd.survey.sighting_edits import KEPT_FRAMES, SUPERSEDED, model_sightings
from fiftyone_mwd.survey.survey import Survey
from fiftyone_mwd.survey.table import Document
from fiftyone_mwd.survey.unconfirmed_tags import unconfirmed_tags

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
                *(
                    f"{_FIELDS.sightings}.detections.{name}"
                    for name in ("support", "best_seconds", SUPERSEDED, KEPT_FRAMES)
                ),
                _FIELDS.sighting_rule,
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
        "disputed": len(disputed(survey)),
        "negatives": survey.images.count({F.ORIGIN: "negative", F.VERDICT: {"$ne": None}}),
        "rounds": [one.model_dump(mode="json") for one in rounds_of(survey)],
        "unconfirmed": [{"key": waiting.key, "text": str(waiting)} for waiting in unconfirmed_tags(survey)],
    }
    if output is None:
        return standing
    return (
        standing | _scores(output, videos, stills, reviewed) | {"doubt": evidence_for(survey, _FIELDS).doubt}
    )


def _scores(
    output: Output, videos: list[Document], stills: list[Document], reviewed: list[Document]
) -> dict[str, Any]:
    current = [still[_FIELDS.prob] for still in stills if scored_by(still, _FIELDS, output)]
    own = [video for video in videos if scored_by(video, _FIELDS, output)]
    sightings = [one for video in own for one in model_sightings(video, _FIELDS)]
    positive_stills = sum(probability >= output.threshold for probability in current)
    # The histograms' bins are a hundredth wide, and a trained model's threshold lies inside one.
    is_counted = all(KEPT_FRAMES in one for one in sightings) and all(
        threshold_and_gap(video[_FIELDS.sighting_rule])[0] == output.threshold for video in own
    )
    scored = sum(file.get(_FIELDS.prob) is not None for file in (*videos, *stills))
    seen = shaped_by(output)
    unseen = [
        s for s in one_per_picture(reviewed) if scored_by(s, _FIELDS, output) and s[F.MEDIA_ID] not in seen
    ]
    return {
        "model": {"name": output.model_name, "threshold": output.threshold, "is_starter": output.is_starter},
        "sightings": len(sightings),
        "positive_stills": positive_stills,
        "kept": positive_stills + sum(one[KEPT_FRAMES] for one in sightings) if is_counted else None,
        "stale": scored - len(own) - len(current),
        "footage": np.sum(
            [probability_histogram(current), *(video[_FIELDS.histogram] for video in own)], 0
        ).tolist(),
        "animals": [s[_FIELDS.prob] for s in unseen if picture_truth(s)],
    }
