"""The `score` verb."""

from collections.abc import Sequence

from fiftyone_mwd.model.backends import Device
from fiftyone_mwd.model.starter import ModelChoice
from fiftyone_mwd.progress import OnProgress, silent
from fiftyone_mwd.scoring.setup import PrecisionChoice
from fiftyone_mwd.survey import describing
from fiftyone_mwd.survey import fields as F
from fiftyone_mwd.survey.display import configure_app, declare_output
from fiftyone_mwd.survey.outcomes import refresh_outcomes
from fiftyone_mwd.survey.outputs import Output
from fiftyone_mwd.survey.score_options import ScoreOptions
from fiftyone_mwd.survey.score_result import ScoreResult, tally
from fiftyone_mwd.survey.score_run import ScoreRun
from fiftyone_mwd.survey.selection import Selection, select
from fiftyone_mwd.survey.survey import Samples, Survey, as_collection
from fiftyone_mwd.survey.tags import collect_survey_tags
from fiftyone_mwd.survey.tiles import restore_pictures


def score(
    samples: Samples,
    *,
    model: ModelChoice | None = None,
    animals: Sequence[str] | None = None,
    field: str = F.DEFAULT_FIELD,
    every: int | None = None,
    threshold: float | None = None,
    gap_seconds: float | None = None,
    device: Device = "auto",
    precision: PrecisionChoice = "auto",
    workers: int | None = None,
    ray: str | None = None,
    progress: OnProgress = silent,
) -> ScoreResult:
    """Gives every Nth frame and every still a probability and a heatmap. Repeating it resumes.

    A dataset stands for its whole survey, videos and images; a view for its own files. A model or a stride
    that is tried on a view does not become the survey's.
    """
    options = ScoreOptions(
        model=model,
        animals=animals,
        field=field,
        every=every,
        threshold=threshold,
        gap_seconds=gap_seconds,
        device=device,
        precision=precision,
        workers=workers,
        ray=ray,
    )
    collection = as_collection(samples)
    options.load_model(Survey.find(collection))
    survey = Survey.of(collection)
    chosen = select(survey, collection)
    files = sum(table.count(F.ORIGINALS) for table in survey.tables)
    stills = sum(s.get(F.ORIGIN) in (None, "still") for s in survey.images.with_ids(chosen.images, F.ORIGIN))
    return score_selection(survey, chosen, options, progress, is_a_trial=len(chosen.videos) + stills < files)


def score_selection(
    survey: Survey, chosen: Selection, options: ScoreOptions, report: OnProgress, *, is_a_trial: bool = False
) -> ScoreResult:
    fields = F.OutputFields(options.field)
    with survey.work.alone("scoring"):
        earlier = survey.output(options.field)
        model = options.load_model(survey)
        output = options.applied_to(
            Output.of(model, earlier, survey.remembered_outputs(options.field).get(model.id))
        )
        declare_output(survey, fields)
        _remember(
            survey, options.field, output, is_a_trial
        )  # first, so that a rerun after a full disk knows the model
        model = survey.work.own_copy(model)
        output = output.model_copy(update={"model_folder": str(model.folder)})
        _remember(survey, options.field, output, is_a_trial)
        for table, ids in ((survey.videos, chosen.videos), (survey.images, chosen.images)):
            if table:
                describing.describe(survey, table, ids, previews=False, report=report)
        configure_app(survey)
        collect_survey_tags(survey)
        restore_pictures(survey, chosen, report)
        run = ScoreRun(survey, model, output, options, report)
        try:
            run.score(chosen)
        finally:
            refresh_outcomes(survey)
        configure_app(survey)
    tally(survey, chosen, fields, run.result, output, run.passed_over)
    return run.result


def _remember(survey: Survey, field: str, output: Output, is_a_trial: bool) -> None:
    current = survey.output(field)
    if not (is_a_trial and current):
        survey.set_output(field, output)
    elif current.model_id == output.model_id:
        survey.set_output(field, output.model_copy(update={"every": current.every}))
    else:
        survey.remember_output(field, output)
