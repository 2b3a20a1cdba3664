"""The `apply_threshold` verb."""

from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.display import configure_app
from fiftyone_mwd.survey.outcomes import refresh_outcomes
from fiftyone_mwd.survey.score_options import ScoreOptions
from fiftyone_mwd.survey.score_result import ScoreResult, tally
from fiftyone_mwd.survey.selection import everything
from fiftyone_mwd.survey.sighting_store import renew_sightings
from fiftyone_mwd.survey.survey import Samples, Survey


def apply_threshold(
    samples: Samples,
    threshold: float,
    *,
    gap_seconds: float | None = None,
    field: str = F.DEFAULT_FIELD,
    progress: OnProgress = silent,
) -> ScoreResult:
    """Updates the whole survey's sightings, best frames, outcomes and saved views from the stored scores.

    Stale videos keep their sightings, as a threshold means nothing to another model's scores.
    """
    options = ScoreOptions(threshold=threshold, gap_seconds=gap_seconds, field=field)
    survey, fields = Survey.of(samples), F.OutputFields(field)
    with survey.work.alone("scoring"):
        output = options.applied_to(survey.require_output(field))
        survey.set_output(field, output)
        refresh_outcomes(survey)
        configure_app(survey)
        renew_sightings(survey, fields, output, progress)
    result = ScoreResult(
        survey.videos and survey.videos.dataset, survey.images.dataset, output.model_name, threshold
    )
    tally(survey, everything(survey), fields, result, output, {})
    return result
